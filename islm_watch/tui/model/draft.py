"""A watch in the making: what a page offers, and the fields that the user keeps."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from islm_watch.errors import IslmWatchError
from islm_watch.fetch.once import fetch_once, source_url
from islm_watch.identity.record import Raw
from islm_watch.mining.lists import distinct_lists, find_lists
from islm_watch.page.parse import parse
from islm_watch.page.tree import Page
from islm_watch.rules.extract import extract
from islm_watch.rules.from_url import list_rules, rules_from_url
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree

MOST_LISTS = 8


class DraftError(IslmWatchError):
    """The watch cannot be made as it stands."""


@dataclass(eq=False)
class DraftField:
    rule: FieldRule
    name: str
    kept: bool = True


@dataclass(eq=False)
class Offer:
    """Something on the page that can be watched."""

    url: str
    rules: RuleTree
    rows: list[Raw]
    fields: list[DraftField]

    @property
    def kind(self) -> str:
        return "text" if self.rules.text else "one item" if self.rules.is_single else "list"

    @property
    def kept(self) -> list[DraftField]:
        return [field for field in self.fields if field.kept]

    def preview(self) -> tuple[list[str], list[list[Any]]]:
        kept = sorted(self.kept, key=lambda field: field.rule.type in ("url", "image"))
        return [f.name for f in kept], [[row[f.rule.name] for f in kept] for row in self.rows]

    def sample(self, field: DraftField) -> Any:
        return next((row[field.rule.name] for row in self.rows if row[field.rule.name]), None)

    def rename(self, field: DraftField, name: str) -> None:
        if self.rules.text:
            raise DraftError("a watched text has one field, and it is called text")
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise DraftError("a field's name is letters, digits and _, and starts with a letter")
        if any(o is not field and o.name.casefold() == name.casefold() for o in self.fields):
            raise DraftError(f"another field is called {name}")
        field.name = name

    def settings(self) -> dict[str, Any]:
        """In the shape of the YAML."""
        rules, kept = self.rules, self.kept
        settings = {
            "url": self.url,
            "within": rules.within and {"xpath": rules.within},
            "exclude": [{"xpath": path} for path in rules.exclude],
            "text": rules.text,
            "records": rules.records and {"xpath": rules.records},
            "fields": not rules.text
            and {field.name: _field_settings(field.rule) for field in kept},
            "ignore": [field.name for field in kept if field.rule.volatile],
        }
        return {key: value for key, value in settings.items() if value}


def offers_at(address: str) -> list[Offer]:
    """What the URL alone would watch comes first, then the page's other lists."""
    url = source_url(address)
    page = parse(fetch_once(url)[0])
    offers = [_offer(url, page, rules) for rules in _rule_trees(page)]
    if not (offers := [offer for offer in offers if offer.rows]):
        raise DraftError("nothing to watch was found on the page")
    return offers


def _rule_trees(page: Page) -> list[RuleTree]:
    first = rules_from_url(page, RuleSpec())
    lists = islice(distinct_lists(find_lists(page)), MOST_LISTS)
    others = [found for found in lists if found.records_path != first.records]
    return [first, *(list_rules(page, found.records_path, found.blocks) for found in others)]


def _offer(url: str, page: Page, rules: RuleTree) -> Offer:
    fields = [DraftField(rule, rule.name) for rule in rules.fields]
    return Offer(url, rules, extract([page], rules).rows, fields)


def _field_settings(rule: FieldRule) -> dict[str, Any]:
    settings = {"xpath": rule.path, "type": rule.type, "regex": rule.regex, "many": rule.many}
    return {key: value for key, value in settings.items() if value}
