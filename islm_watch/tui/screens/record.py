"""One record: its fields, each change to it, and a plot of its prices and numbers."""

from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widget import Widget

from islm_watch.alerts.describe import record_link, record_title
from islm_watch.rules.tree import RuleTree
from islm_watch.store.queries import RecordHistory, record_history
from islm_watch.store.versions import rules_of
from islm_watch.tui.draw.biography import events_of, field_lines, range_of
from islm_watch.tui.draw.columns import Column
from islm_watch.tui.draw.history_plot import Point, history_plot
from islm_watch.tui.hub import Hub
from islm_watch.tui.links import open_link
from islm_watch.tui.model.records import plottable_fields, series
from islm_watch.tui.screens.frame import Frame
from islm_watch.tui.text import line
from islm_watch.tui.widgets.fitted import Fitted
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.work import background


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
        life, self._rules = await self.hub.read(
            lambda db: (record_history(db, self._watch_id, self._key), rules_of(db, self._watch_id))
        )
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
