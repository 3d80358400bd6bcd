"""The records of one watch or of several, now or earlier, with what lately happened to each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property

from msgspec.structs import replace

from islm_watch.alerts.describe import record_title
from islm_watch.identity import Raw, Record, Values
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.service.live import LoggedChange, StoredList, WatchRow
from islm_watch.tui.text import value_text
from islm_watch.values.model import Value

LATELY = timedelta(hours=24)
LINKS = ("url", "image")
NUMERIC = ("price", "number")
SAMPLED = 50  # rows by which the columns are ordered
PROSE = 60  # characters; a column of longer values is cut short wherever it stands


@dataclass
class MarkedRecord:
    record: Record
    watch: WatchRow
    rules: RuleTree | None
    kind: str | None = None  # of change, if there was one lately
    old: Values = field(default_factory=dict)  # each changed field's value before its last change
    latest: LoggedChange | None = None

    @property
    def identity(self) -> tuple[int, str]:
        return self.watch.id, self.record.key

    @cached_property
    def text(self) -> str:
        return " ".join([self.kind or "", *map(value_text, self.record.raw.values())]).casefold()


@dataclass
class RecordSet:
    records: list[MarkedRecord] = field(default_factory=list)
    fields: list[FieldRule] = field(default_factory=list)  # the useful ones first
    marked_since: datetime | None = None
    moments: list[datetime] = field(default_factory=list)  # when the list changed, newest first

    def listed(
        self, query: str, sort_field: str | None, descending: bool, *, by_watch: bool = False
    ) -> list[MarkedRecord]:
        """With `by_watch`, a word of the query may also be in the watch's name."""
        words = query.casefold().split()
        found = [
            item
            for item in self.records
            if all(w in item.text or (by_watch and w in item.watch.name.casefold()) for w in words)
        ]
        if sort_field is None:
            return found
        filled = [item for item in found if item.record.values.get(sort_field) is not None]
        filled.sort(key=lambda item: _sortable(item.record.values[sort_field]), reverse=descending)
        return filled + [item for item in found if item.record.values.get(sort_field) is None]


def marked_records(
    lists: Sequence[StoredList], now: datetime, *, gone: bool = False, at: datetime | None = None
) -> RecordSet:
    """Marks the last day's changes or, after a quiet day, those of the last check with any.

    With `at`, the records are those of that time, and the marks those of the check that gave them.
    """
    items = [
        MarkedRecord(record, stored.watch, stored.rules, "removed" if gone else None)
        for stored in lists
        for record in stored.records
    ]
    changes = [logged for stored in lists for logged in stored.changes]
    starts = [stored.first_seen for stored in lists]
    rules = [stored.rules for stored in lists]
    moments = sorted({*(each.at for each in changes), *filter(None, starts)}, reverse=True)
    changes = sorted((c for c in changes if not at or c.at <= at), key=lambda c: (c.at, c.id))
    since = (changes[-1].at if at else min(now - LATELY, changes[-1].at)) if changes else None
    marked = {item.identity: item for item in items}
    for logged in changes:
        item = marked.get((logged.watch_id, logged.change.key))
        if item and since and logged.at >= since:
            _mark(item, logged)
    sample = [item.record.raw for item in items[:: max(1, len(items) // SAMPLED)]]
    key = next((tree.key for tree in rules if tree), ())
    return RecordSet(items, useful_first(_all_fields(rules), sample, key), since, moments)


def _all_fields(trees: Iterable[RuleTree | None]) -> list[FieldRule]:
    """Fields of one name share a column, which is lost only if all of them are."""
    fields: dict[str, FieldRule] = {}
    for rule in (rule for tree in trees if tree for rule in tree.fields):
        first = fields.setdefault(rule.name, rule)
        fields[rule.name] = replace(first, lost=first.lost and rule.lost)
    return list(fields.values())


def _mark(item: MarkedRecord, logged: LoggedChange) -> None:
    item.latest = logged
    item.old |= logged.change.old
    if item.kind is None or logged.change.kind != "changed":  # a new record that changes is new
        item.kind = logged.change.kind


def useful_first(
    fields: Sequence[FieldRule], rows: Sequence[Raw], key: Sequence[str] = ()
) -> list[FieldRule]:
    """What names a record, its prices and its stock come first, and what tells least comes last."""
    rows = rows[:SAMPLED]
    texts = {f.name: [value_text(row.get(f.name)) for row in rows] for f in fields}
    # With each field's name for its value, the title is the name of the field that gives it.
    naming = record_title(
        {n: n for n in texts if any(texts[n])}, RuleTree("", tuple(fields), tuple(key))
    )

    def rank(rule: FieldRule) -> int:
        filled = [text for text in texts[rule.name] if text]
        if rule.lost or (rows and not filled):
            return 8
        if rule.name == naming:
            return 0
        if rule.type in ("price", "availability") and 2 * len(filled) >= len(rows):
            return 1 if rule.type == "price" else 2
        if len(filled) > 2 and len(set(texts[rule.name])) == 1:
            return 7
        if rule.type in LINKS:
            return 6
        if rule.extra or rule.volatile:
            return 5
        return 4 if sum(map(len, filled)) > PROSE * len(filled) else 3

    return sorted(fields, key=rank)


def number_of(value: Value) -> Decimal | None:
    return Decimal(value) if isinstance(value, Decimal | int) else None


def _sortable(value: Value) -> tuple[Decimal, str]:
    number = number_of(value)
    return (Decimal(0), value_text(value).casefold()) if number is None else (number, "")
