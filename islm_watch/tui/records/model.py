"""One watch's records, with what lately happened to each."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property

from islm_watch.identity import Record, Values
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.service import live
from islm_watch.service.live import Database, LoggedChange, RecordHistory
from islm_watch.tui.charts import Point
from islm_watch.tui.text import value_text
from islm_watch.values.model import Value

LATELY = timedelta(hours=24)
LINKS = ("url", "image")
NUMERIC = ("price", "number")


@dataclass
class MarkedRecord:
    record: Record
    kind: str | None = None  # of change, if there was one lately
    old: Values = field(default_factory=dict)  # each changed field's value before its last change
    latest: LoggedChange | None = None

    @cached_property
    def text(self) -> str:
        return " ".join([self.kind or "", *map(value_text, self.record.raw.values())]).casefold()


@dataclass
class RecordSet:
    rules: RuleTree | None = None
    records: list[MarkedRecord] = field(default_factory=list)
    marked_since: datetime | None = None

    @property
    def fields(self) -> list[FieldRule]:
        """Links last: they are long, and tell a reader least."""
        fields = self.rules.fields if self.rules else ()
        return sorted(fields, key=lambda rule: rule.type in LINKS)

    def listed(self, query: str, sort_field: str | None, descending: bool) -> list[MarkedRecord]:
        words = query.casefold().split()
        found = [item for item in self.records if all(word in item.text for word in words)]
        if sort_field is None:
            return found
        filled = [item for item in found if item.record.values.get(sort_field) is not None]
        filled.sort(key=lambda item: _sortable(item.record.values[sort_field]), reverse=descending)
        return filled + [item for item in found if item.record.values.get(sort_field) is None]


def load_records(
    db: Database, watch_id: int, now: datetime, *, gone: bool = False, limit: int = -1
) -> RecordSet:
    """Marks the last day's changes or, after a quiet day, those of the last check with any."""
    with db.snapshot():
        rules = live.rules_of(db, watch_id)
        changes = live.changes_of(db, watch_id, limit if limit > 0 else live.MOST_CHANGES)
        records = (live.gone_records if gone else live.current_records)(db, watch_id, limit)
    since = min(now - LATELY, changes[0].at) if changes else None
    marked = {record.key: MarkedRecord(record, "removed" if gone else None) for record in records}
    for logged in reversed(changes):
        if since and logged.at >= since and (item := marked.get(logged.change.key)):
            _mark(item, logged)
    return RecordSet(rules, list(marked.values()), since)


def _mark(item: MarkedRecord, logged: LoggedChange) -> None:
    item.latest = logged
    item.old |= logged.change.old
    if item.kind is None or logged.change.kind != "changed":  # a new record that changes is new
        item.kind = logged.change.kind


def number_of(value: Value) -> Decimal | None:
    return Decimal(value) if isinstance(value, Decimal | int) else None


def _sortable(value: Value) -> tuple[Decimal, str]:
    number = number_of(value)
    return (Decimal(0), value_text(value).casefold()) if number is None else (number, "")


def series(life: RecordHistory, name: str) -> list[Point]:
    """The field's values in order of time, with a gap while the record was gone."""
    points = [Point(life.first_seen, number_of(life.first_values.get(name)))]
    if len(life.changes) >= live.MOST_CHANGES:  # the early ones were not read
        points = []
    for logged in reversed(life.changes):
        gone = logged.change.kind == "removed"
        points.append(Point(logged.at, None if gone else number_of(logged.change.values.get(name))))
    return points


def plottable_fields(life: RecordHistory, rules: RuleTree | None) -> list[str]:
    """Those that moved most come first. A counter has no history: it is never a change."""
    numeric = [f for f in (rules.fields if rules else ()) if f.type in NUMERIC and not f.volatile]
    levels = {f.name: {point.value for point in series(life, f.name)} - {None} for f in numeric}
    return sorted((name for name in levels if levels[name]), key=lambda name: -len(levels[name]))
