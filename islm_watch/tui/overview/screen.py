"""The first screen: every watch, trouble first, and the changes as they come in."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Center, Container, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Input, Static

from islm_watch.service.live import Position, WatchRow
from islm_watch.tui.changes import ChangeList
from islm_watch.tui.hub import Hub
from islm_watch.tui.overview.glance import Glance
from islm_watch.tui.overview.table import WatchTable
from islm_watch.tui.text import line, prose, stacked
from islm_watch.tui.theme import FAINT, GOOD, HEADING, MUTED
from islm_watch.tui.widgets.dialog import confirm
from islm_watch.tui.widgets.forms import SearchBox
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.grid import Grid

_CONTOUR = Content.assemble(
    ("▁▂▃▂▃▂▂▃", FAINT), ("▄▆█▆▄▆█▆▄▆█▆▄▆█▆▄▆█▆▄", GOOD), ("▃▂▂▃▂▃▂▁", FAINT)
)
# The other screens are imported when opened: they bring the miner, the parsers and HTTP along.


class Welcome(Vertical):
    def __init__(self, config: Path) -> None:
        super().__init__()
        self._config = config

    def compose(self) -> ComposeResult:
        pitch = (
            "Paste the address of a page with a list on it: products, jobs, notices.\n"
            "islm-watch finds the records, tells you exactly what changes,\n"
            "and repairs itself when the site is redesigned."
        )
        title = line("Nothing is watched yet", HEADING)
        yield Static(stacked([_CONTOUR, Content(), title, Content(), prose(pitch)]))
        yield Center(
            Button("Add a watch  (a)", variant="primary", action="screen.add", compact=True)
        )
        notes = [
            f"Watches are saved in {self._config}",
            "For a tour, quit and run: islm-watch demo",
        ]
        yield Static(stacked(line(note, MUTED) for note in notes))


class OverviewScreen(Frame):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add", tooltip="Add a watch"),
        Binding("c", "check", "Check", tooltip="Check the watch now"),
        Binding("C", "check_all", "Check all", show=False, tooltip="Check all watches now"),
        Binding("p", "pause", "Pause", tooltip="Pause the watch, or resume it"),
        Binding("w", "open('waves')", "Waves", show=False, tooltip="Show the page's waves"),
        Binding("v", "open('verification')", show=False, tooltip="Show the watch's verification"),
        Binding("r", "repairs", "Repairs", tooltip="Show the repairs of all watches"),
        Binding("slash", "filter", "Filter", tooltip="Filter by name, address, tag or state"),
        Binding("escape", "unfilter", show=False),
        Binding("s", "sort", "Sort", show=False, tooltip="Sort the watches another way"),
        Binding("d", "daemon", "Daemon", tooltip="Start the daemon, or stop it"),
    ]

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._table = WatchTable(hub)
        self._search = SearchBox("Filter by name, address, tag or state", self._table)
        self._glance = Glance(hub)
        self._changes = ChangeList(hub, named=True)
        self._changes.border_title = "Changes, live"
        self._welcome = Welcome(hub.operations.config_path)
        self._shown: Position | None = None
        self._first_run: bool | None = None

    def body(self) -> Iterable[Widget]:
        yield self._welcome
        lower = Container(self._glance, self._changes, id="lower")
        yield Vertical(self._search, self._table, lower, id="board")

    def catch_up(self) -> None:
        board = self.hub.board
        self._set_first_run(not board.watches and self.hub.config_known and not self.hub.problem)
        if self._shown != board.position:
            self._shown = board.position
            self._table.relist()
            self._changes.follow(board.changes)
        self._table.keep_time()
        self._show_selected()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        ours = ("check", "check_all", "pause", "open", "repairs", "filter", "sort", "daemon")
        return not (self._first_run and action in ours)

    def action_add(self) -> None:
        from islm_watch.tui.wizard.screen import AddScreen

        self.app.push_screen(AddScreen(self.hub, on_saved=self._point_at))

    def action_check(self) -> None:
        if row := self._selected:
            self.hub.check([row.name])

    def action_check_all(self) -> None:
        self.hub.check([])

    def action_pause(self) -> None:
        if row := self._selected:
            self.hub.perform("Saving", partial(self.hub.operations.switch_pause, row.name))

    def action_open(self, tab: str) -> None:
        if row := self._selected:
            open_watch(self, row, tab)

    def action_repairs(self) -> None:
        from islm_watch.tui.repairs.history import RepairsScreen

        self.app.push_screen(RepairsScreen(self.hub, self._selected))

    def action_filter(self) -> None:
        self._search.open()

    def action_unfilter(self) -> None:
        if self._search.value:
            self._search.action_drop()

    def action_sort(self) -> None:
        self._table.next_order()

    def action_daemon(self) -> None:
        operations = self.hub.operations
        if self.hub.daemon is None:
            self.hub.perform("Starting the daemon", operations.start_daemon)
            return
        stop = partial(self.hub.perform, "Stopping the daemon", operations.stop_daemon)
        detail = "Nothing is checked on schedule until it is started again."
        confirm(self, "Stop the daemon?", detail, "Stop it", stop)

    @on(Input.Changed)
    def _filter(self, event: Input.Changed) -> None:
        self._table.filter(event.value)

    @on(Grid.Moved, "#watches")
    def _show_selected(self) -> None:
        self._glance.look_at(self._selected)

    @on(Grid.Chosen, "#watches")
    def _open_selected(self) -> None:
        self.action_open("records")

    @property
    def _selected(self) -> WatchRow | None:
        return watch.row if (watch := self._table.current) else None

    def _point_at(self, name: str) -> None:
        self._search.action_drop()
        self._table.filter("")
        if row := self.hub.board.find(name):
            self._table.point_at(row.id)

    def _set_first_run(self, first_run: bool) -> None:
        if first_run != self._first_run:
            self._first_run = first_run
            self._welcome.display = first_run
            self.query_one("#board").display = not first_run
            self.set_focus(self._welcome.query_one(Button) if first_run else self._table)
            self.refresh_bindings()


def open_watch(screen: Frame, row: WatchRow, tab: str = "records") -> None:
    from islm_watch.tui.watch import WatchScreen

    screen.app.push_screen(WatchScreen(screen.hub, row, tab))
