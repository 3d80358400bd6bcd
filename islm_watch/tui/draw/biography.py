"""One record's fields and the events of its life."""

from datetime import datetime

from textual.content import Content

from islm_watch.changes.model import Change
from islm_watch.identity.record import Record
from islm_watch.store.queries import RecordHistory
from islm_watch.tui.draw.columns import hanging
from islm_watch.tui.draw.history_plot import Point
from islm_watch.tui.draw.records import movement
from islm_watch.tui.text import NOTHING, cell, fit, joined, line, value_text
from islm_watch.tui.theme import MUTED, STRONG, WARN
from islm_watch.tui.words import CHANGES, badge, stamp

LONGEST_NAME = 20
LONGEST_VALUE = 5000


def field_lines(record: Record, width: int) -> list[Content]:
    margin = min(LONGEST_NAME, max((line(name).cell_length for name in record.raw), default=0))
    lines = []
    for name, value in record.raw.items():
        text = value_text(value)[:LONGEST_VALUE]
        label = fit(line(name, MUTED), margin).pad_right(2)
        lines += hanging(label, line(text) if text else NOTHING, width)
    return lines


def events_of(life: RecordHistory, now: datetime) -> list[list[Content]]:
    """Newest first. A record of the baseline has no `added` change, so its start is told too."""
    rows = [(logged.at, _event(logged.change)) for logged in life.changes]
    if not any(logged.change.kind == "added" for logged in life.changes):
        rows.append((life.first_seen, line("· first seen", MUTED)))
    return [[line(stamp(at, now), MUTED), text] for at, text in rows]


def range_of(points: list[Point]) -> Content:
    values = [point.value for point in points if point.value is not None]
    if min(values) == max(values):
        return line(f"always {values[0]}", MUTED)
    return line(f"lowest {min(values)} · highest {max(values)} · last {values[-1]}", MUTED)


def _event(change: Change) -> Content:
    names = [n for n in change.raw if n in change.old or f"{n}_currency" in change.old]
    edits = joined((_edit(change, name) for name in names), "; ")
    if change.kind == "changed":
        return Content.styled("~ ", WARN) + edits
    return joined([badge(CHANGES, change.kind), edits])


def _edit(change: Change, name: str) -> Content:
    sign = movement(change.old.get(name), change.values.get(name))
    return Content.assemble(
        line(name, MUTED),
        " ",
        cell(change.old_raw.get(name, change.old.get(name))),
        (" → ", MUTED),
        cell(change.raw.get(name), STRONG),
        ("" if sign == "~" else f" {sign}", WARN),
    )
