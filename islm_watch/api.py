"""Mine, extract, verify and repair pages from Python, with no config, database or daemon."""

from collections.abc import Mapping
from datetime import datetime
from itertools import islice
from typing import Any, Self, TypeAlias

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from islm_watch.check.model import Job, Memory, Outcome, RepairMode, remember
from islm_watch.check.pages import full_pages
from islm_watch.check.run import run_check
from islm_watch.config.load import watch_from
from islm_watch.errors import IslmWatchError, PageError, RuleError
from islm_watch.identity import Change, Record
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.repair.model import Repair
from islm_watch.rules import extract as extraction
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import typed_values
from islm_watch.scoring.ranking import find_lists
from islm_watch.serial import from_json, to_json
from islm_watch.service.preview import Preview, preview_lists
from islm_watch.verify import checks
from islm_watch.verify.model import Finding, Verdict

__all__ = [
    "Change",
    "Document",
    "Extractor",
    "FieldRule",
    "Finding",
    "IslmWatchError",
    "Outcome",
    "PageError",
    "Preview",
    "Record",
    "Repair",
    "RuleError",
    "RuleTree",
    "Verdict",
    "extract",
    "learn",
    "mine",
    "repair",
    "verify",
]

Source: TypeAlias = str | bytes | Document  # a page's text, its bytes, or a whole response


class Extractor(Struct, frozen=True):
    """Rule versions, with the profile and the records that verification and repair go by."""

    spec: RuleSpec
    memory: Memory
    url: str = ""  # links are resolved against it, unless a `Document` brings its own

    @property
    def rules(self) -> RuleTree:
        if self.memory.active is None:
            raise RuleError("the extractor has no rules; make one with learn()")
        return self.memory.active.version.rules

    def to_json(self) -> str:
        return to_json(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            extractor = from_json(text, cls)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise RuleError(f"this is not a saved extractor: {error}") from error
        if not _agrees_with_itself(extractor.memory):
            raise RuleError("this is not a saved extractor: its parts name different fields")
        return extractor


def mine(page: Source, *, url: str = "", limit: int = 5) -> list[Preview]:
    """The lists on a page, best first, each with its `rules` and its `rows` of raw text."""
    parsed = parse(_document(page, url))
    return [preview for _, preview in islice(preview_lists(parsed, find_lists(parsed)), limit)]


def learn(page: Source, *, url: str = "", **settings: Any) -> Extractor:
    """Learn from one page. `settings` are a watch's, as in YAML: `records`, `fields`, `key`, ...

    Raises `RuleError` where they do not fit the page, and `PageError` for an outage page.
    """
    document = _document(page, url)
    blank = Extractor(_spec(settings), Memory(), document.url)
    learned, outcome = repair(document, blank)
    if not outcome.trusted:
        raise (PageError if outcome.status == "unavailable" else RuleError)(outcome.reason)
    return learned


def extract(page: Source, extractor: Extractor) -> list[dict[str, Any]]:
    """The typed values that the rules read, unverified."""
    job = _job(page, extractor)
    rows = extraction.extract(full_pages(job), extractor.rules).rows
    return [typed_values(row, extractor.rules, job.now) for row in rows]


def verify(page: Source, extractor: Extractor) -> Verdict:
    """What moved. No findings mean that all is well; `repair` settles the doubtful ones."""
    found = extraction.extract(full_pages(_job(page, extractor)), extractor.rules)
    active, known = extractor.memory.active, extractor.memory.records
    assert active is not None  # it has rules
    return checks.verify(found, active.profile, pair_records(found, known), known)


def repair(
    page: Source, extractor: Extractor, *, mode: RepairMode = "auto", approve: Repair | None = None
) -> tuple[Extractor, Outcome]:
    """A whole check: verify, repair if need be, and compare with the last page.

    Returns the extractor for the next page, unchanged unless the outcome is trusted. To take a
    repair that was only proposed, call again with `approve=outcome.repair`.
    """
    job = replace(_job(page, extractor), repair=mode, adopt=approve.new_rules if approve else None)
    outcome = run_check(job)
    return replace(extractor, memory=remember(extractor.memory, outcome)), outcome


def _agrees_with_itself(memory: Memory) -> bool:
    """An edit by hand can rename a field in the rules, but not in what was learned of it."""
    for learned in filter(None, [memory.active, *memory.earlier]):
        rules = learned.version.rules
        names = {field.name for field in rules.fields}
        live = {field.name for field in rules.live_fields}
        if len(names) < len(rules.fields) or not names >= set(rules.key):
            return False
        if (names and not live) or not live <= learned.profile.fields.keys():
            return False
    return True


def _spec(settings: Mapping[str, Any]) -> RuleSpec:
    return watch_from("extractor", {"url": "http://localhost/", **settings}).spec


def _job(page: Source, extractor: Extractor) -> Job:
    now = datetime.now().astimezone()
    return Job([_document(page, extractor.url)], now, extractor.spec, extractor.memory)


def _document(page: Source, url: str) -> Document:
    if isinstance(page, str):
        return Document(url, page.encode(errors="replace"), encoding="utf-8")
    return Document(url, page) if isinstance(page, bytes) else page
