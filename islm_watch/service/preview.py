"""What a page offers to watch, before there is a watch: for `mine`, `add` and the dashboard."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from islm_watch.check.model import Job
from islm_watch.check.run import run_check
from islm_watch.config.settings.selectors import field_setting, region_setting
from islm_watch.errors import PageError, RuleError
from islm_watch.identity import Raw
from islm_watch.learn.from_selectors import fit_path
from islm_watch.learn.from_url import list_rules
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.page.selectors import select
from islm_watch.page.tree import Page
from islm_watch.rules.extract import extract
from islm_watch.rules.scope import narrow
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.scoring.ranking import MinedList, distinct_lists


@dataclass(frozen=True)
class Preview:
    rules: RuleTree
    rows: list[Raw]
    note: str | None = None  # what the check remarked on, such as a field that it found nowhere

    @property
    def kind(self) -> Literal["list", "one item", "text"]:
        is_one = self.rules.is_single and len(self.rows) < 2  # several addresses make a list
        return "text" if self.rules.text else "one item" if is_one else "list"


def preview_spec(documents: Sequence[Document], spec: RuleSpec) -> Preview:
    """What a watch's first check would find. Raises where that check would not trust the page."""
    outcome = run_check(Job(list(documents), datetime.now().astimezone(), spec))
    if outcome.new_version is None:
        error = PageError if outcome.status == "unavailable" else RuleError
        raise error(outcome.reason)
    rows = [record.raw for record in outcome.records]
    return Preview(outcome.new_version.rules, rows, outcome.reason)


def scoped_page(document: Document, spec: RuleSpec) -> Page:
    """The page, less what `within` and `exclude` leave out."""
    page = parse(document)
    within = spec.within and fit_path(spec.within, [page.root])
    if within and not select(within, page.root):
        raise RuleError("the `within` selector matches nothing on the page")
    return narrow(page, within, tuple(fit_path(path, [page.root]) for path in spec.exclude))


def preview_lists(page: Page, lists: Iterable[MinedList]) -> Iterator[tuple[MinedList, Preview]]:
    """The lists that differ from each other and have something to read, in the order given."""
    for found in distinct_lists(lists):
        rules = list_rules(page, found.records_path, found.blocks)
        if rules.fields and (rows := extract([page], rules).rows):
            yield found, Preview(rules, rows)


def settings_for(rules: RuleTree) -> dict[str, Any]:
    """The rules in the shape of a watch's YAML."""
    settings = {
        "within": rules.within and region_setting(rules.within),
        "exclude": [region_setting(path) for path in rules.exclude],
        "text": rules.text,
        "records": rules.records and region_setting(rules.records),
        "fields": not rules.text
        and {f.name: _field_settings(f, rules.records) for f in rules.fields_from("list")},
        "ignore": [rule.name for rule in rules.fields if rule.volatile],
    }
    return {key: value for key, value in settings.items() if value}


def followed_settings(rules: RuleTree) -> dict[str, Any]:
    """The fields that are read on each record's own page, in the shape of `follow.fields`."""
    return {rule.name: _field_settings(rule, None) for rule in rules.fields_from("page")}


def _field_settings(rule: FieldRule, records: str | None) -> dict[str, Any]:
    settings = {"type": rule.type, "regex": rule.regex, "many": rule.many}
    place = field_setting(rule.path, records)
    return place | {key: value for key, value in settings.items() if value}
