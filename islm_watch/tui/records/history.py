"""One record: its fields, each change to it, and a plot of its prices and numbers."""

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widget import Widget

from islm_watch.alerts.describe import record_link, record_title
from islm_watch.identity import Change, Record
from islm_watch.rules.tree import RuleTree
from islm_watch.service.live import MOST_CHANGES, RecordHistory
from islm_watch.tui.charts import Point, history_plot
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column, hanging
from islm_watch.tui.records.cells import movement
from islm_watch.tui.records.model import NUMERIC, number_of
from islm_watch.tui.text import NOTHING, cell, fit, joined, line, value_text
from islm_watch.tui.theme import MUTED, STRONG, WARN
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.words import CHANGES, badge, stamp
from islm_watch.tui.work import background, open_link

LONGEST_NAME = 20
LONGEST_VALUE = 5000


class HistoryPlot(Widget):
    _shown: tuple[list[Point], datetime] | None = None

    def show(self, name: str, points: list[Point], now: datetime) -> None:
        self._shown = points, now
        self.border_title = line(f"{name} over time")
        self.border_subtitle = range_of(points)
        self.refresh()

    def render(self) -> Content:
        return history_plot(*self._shown, *self.size) if self._shown else Content()


class RecordScreen(Frame):
    AUTO_FOCUS = "#events"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("o", "link", "Link", tooltip="Open the record's link in a browser"),
        Binding("n", "next_field", "Next number", tooltip="Plot the next price or number"),
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back"),
    ]

    def __init__(self, hub: Hub, watch_id: int, watch: str, key: str) -> None:
        super().__init__(hub, watch, "record")
        self._watch_id, self._key = watch_id, key
        self._life: RecordHistory | None = None
        self._rules: RuleTree | None = None
        self._plottable: list[str] = []
        self._plotted = 0
        self._seq: int | None = -1
        self._plot = HistoryPlot(classes="panel")
        self._fields = VerticalScroll(Fitted(), id="fields", classes="panel")
        self._events = Grid[list[Content]]([Column(""), Column("", 20)], list, id, id="events")
        self._events.border_title = "History"

    def body(self) -> Iterable[Widget]:
        yield Container(self._fields, self._plot, id="portrait")
        yield self._events

    def catch_up(self) -> None:
        watch = self.hub.board.watches.get(self._watch_id)
        seq = watch.row.seq if watch else None
        if seq != self._seq:
            self._seq = seq
            self._load()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "next_field" or len(self._plottable) > 1

    def action_link(self) -> None:
        watch = self.hub.board.watches.get(self._watch_id)
        link = record_link(self._life.record.raw, self._rules) if self._life else None
        open_link(self, link or (watch.row.url if watch else None))

    def action_next_field(self) -> None:
        self._plotted += 1
        self._show_plot()

    @background(replace=True)
    async def _load(self) -> None:
        life, self._rules = await self.hub.read.record(self._watch_id, self._key)
        self._life = life
        self._plottable = plottable_fields(life, self._rules) if life else []
        self._events.empty = "This record is no longer stored."
        self._events.show(events_of(life, self.hub.now()) if life else [])
        if life:
            self._fields.border_title = line(record_title(life.record.raw, self._rules) or "Record")
            self.query_one(Fitted).show(lambda width: field_lines(life.record, width))
        self._show_plot()
        self.refresh_bindings()

    def _show_plot(self) -> None:
        self.set_class(not self._plottable, "-no-plot")
        if self._life and self._plottable:
            name = self._plottable[self._plotted % len(self._plottable)]
            self._plot.show(name, series(self._life, name), self.hub.now())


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


def series(life: RecordHistory, name: str) -> list[Point]:
    """The field's values in order of time, with a gap while the record was gone."""
    points = [Point(life.first_seen, number_of(life.first_values.get(name)))]
    if len(life.changes) >= MOST_CHANGES:  # the early ones were not read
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
