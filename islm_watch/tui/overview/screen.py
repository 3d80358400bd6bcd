"""The first screen: every watch, one at a glance, and the changes as they come in."""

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
from islm_watch.tui.board import state_of
from islm_watch.tui.changes import ChangeList
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import table
from islm_watch.tui.overview.table import WatchTable, facts, health
from islm_watch.tui.records.cells import record_cells, record_columns
from islm_watch.tui.records.model import RecordSet, marked_records
from islm_watch.tui.text import fit, hints, joined, line, prose, stacked
from islm_watch.tui.theme import ACCENT, FAINT, GOOD, HEADING, MUTED
from islm_watch.tui.widgets.dialog import MenuDialog, confirm
from islm_watch.tui.widgets.forms import SearchBox
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.work import background, tell

FIRST_RECORDS = 40
FIRST_FIELDS = 3

_NEXT_STEPS = {
    "review": ("r", "answer the repair's question"),
    "broken": ("v", "see what failed"),
    "degraded": ("r", "see the repair, or point the lost field at a column"),
    "repaired": ("r", "see what the repair did, or undo it"),
    "new": ("c", "check it now"),
    "paused": ("p", "resume it"),
}
_CONTOUR = Content.assemble(
    ("▁▂▃▂▃▂▂▃", FAINT), ("▄▆█▆▄▆█▆▄▆█▆▄▆█▆▄▆█▆▄", GOOD), ("▃▂▂▃▂▃▂▁", FAINT)
)
# The other screens are imported when opened: they bring the miner, the parsers and HTTP along.


class Glance(Fitted):
    def __init__(self, hub: Hub) -> None:
        super().__init__(id="glance")
        self._hub = hub
        self._row: WatchRow | None = None
        self._first = RecordSet()

    def look_at(self, row: WatchRow | None) -> None:
        if row != self._row:
            if row is None or self._row is None or row.id != self._row.id:
                self._first = RecordSet()
            self._row = row
            self.border_title = line(row.name if row else "")
            if row:
                self._load(row)
        self.show(self._lines)

    @background(replace=True)
    async def _load(self, row: WatchRow) -> None:
        lists = await self._hub.read.lists([row], limit=FIRST_RECORDS)
        self._first = marked_records(lists, self._hub.now())
        self.show(self._lines)

    def _lines(self, width: int) -> list[Content]:
        if (row := self._row) is None:
            return []
        step = _NEXT_STEPS.get(state_of(row))
        if step is None and self._hub.daemon is None:
            step = ("d", "start the daemon, to check on schedule")
        about = fit(facts(row, self._hub.now()), width)
        if not self.screen.has_class("-wide"):
            return [health(row), hints(step) if step else about]
        return [health(row), about, *([hints(step)] if step else []), *self._records(width)]

    def _records(self, width: int) -> list[Content]:
        fields = self._first.fields[:FIRST_FIELDS]
        rows = [record_cells(item, fields) for item in self._first.records]
        columns = [
            c._replace(least=12, optional=n > 1) for n, c in enumerate(record_columns(fields))
        ]
        return [Content(), *table(columns, rows, width)] if rows else []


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
        Binding("e", "open('settings')", "Edit", tooltip="Change the watch's settings"),
        Binding("c", "check", "Check", tooltip="Check the watch, or the selected ones, now"),
        Binding("C", "check_all", "Check all", show=False, tooltip="Check all watches now"),
        Binding("i", "inbox", "Inbox", tooltip="Show the unread changes of all watches"),
        Binding("r", "repairs", "Repairs", tooltip="Answer the watch's question, or show repairs"),
        Binding("slash", "filter", "Filter", tooltip="Filter by name, address, tag or state"),
        Binding("p", "pause", "Pause", tooltip="Pause the watch or the selected ones, or resume"),
        Binding("d", "daemon", "Daemon", tooltip="Start the daemon, or stop it"),
        Binding("number_sign", "manage('tag')", "Tag", tooltip="Add or remove tags"),
        Binding("l", "tag_records", "Tag's list", tooltip="Show a tag's records in one table"),
        Binding("m", "mark_read", show=False, tooltip="Mark the watch's changes read"),
        Binding("n", "rename", show=False, tooltip="Rename the watch"),
        Binding("x,delete", "manage('remove')", "Remove", tooltip="Remove from the YAML"),
        Binding("T", "manage('try_destinations')", show=False, tooltip="Test the destinations"),
        Binding("E", "editor", show=False, tooltip="Open the watch in your editor"),
        Binding("w", "open('waves')", "Waves", show=False, tooltip="Show the page's waves"),
        Binding("v", "open('verification')", show=False, tooltip="Show the watch's verification"),
        Binding("escape", "clear", show=False),
        Binding("s", "sort", "Sort", show=False, tooltip="Sort the watches another way"),
    ]

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._table = WatchTable(hub)
        self._search = SearchBox("Filter by name, address, tag or state", self._table)
        self._glance = Glance(hub)
        self._changes = ChangeList(hub, named=True)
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
            unread = line(f"{board.unread:,} unread" if board.unread else "", ACCENT)
            self._changes.border_title = joined([line("Changes, live"), unread])
        self._table.keep_time()
        self._show_current()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._first_run or action == "add" or f"action_{action}" not in vars(type(self))

    def action_add(self) -> None:
        from islm_watch.tui.wizard.screen import AddScreen

        self.app.push_screen(AddScreen(self.hub, on_saved=self._point_at))

    def action_check(self) -> None:
        if rows := self._table.targets:
            self.hub.check([row.name for row in rows])

    def action_check_all(self) -> None:
        self.hub.check([])

    def action_pause(self) -> None:
        if rows := self._table.targets:
            self.hub.perform("Saving", partial(self.hub.operations.pause, rows))

    def action_mark_read(self) -> None:
        if names := [row.name for row in self._table.targets]:
            newest = self.hub.board.position.change_id
            self.hub.perform("Saving", partial(self.hub.operations.mark_read, names, newest))

    def action_manage(self, how: str) -> None:
        from islm_watch.tui import manage

        if rows := self._table.targets:
            getattr(manage, how)(self, self.hub, rows)

    def action_rename(self) -> None:
        from islm_watch.tui import manage

        if row := self._current:
            manage.rename(self, self.hub, row)

    def action_editor(self) -> None:
        from islm_watch.tui import manage

        if self._current or self.hub.problem:
            manage.open_editor(self, self.hub, self._current)

    def action_inbox(self) -> None:
        from islm_watch.tui.inbox import InboxScreen

        self.app.push_screen(InboxScreen(self.hub))

    def action_tag_records(self) -> None:
        """Of the watch's tag. Where it has several or none, the user chooses."""
        own = self._current.tags if self._current else []
        tags = own or self.hub.board.tags()
        if not tags:
            tell(self, "No watch has a tag yet. Select some with space, and press # to tag them.")
        elif len(tags) == 1:
            open_tag(self, tags[0])
        else:
            self.app.push_screen(MenuDialog("The records of a tag", tags), partial(open_tag, self))

    def action_open(self, tab: str) -> None:
        if row := self._current:
            open_watch(self, row, tab)

    def action_repairs(self) -> None:
        from islm_watch.tui.repairs.history import RepairsScreen

        self.app.push_screen(RepairsScreen(self.hub, self._current))

    def action_filter(self) -> None:
        self._search.open()

    def action_clear(self) -> None:
        if self._table.selected:
            self._table.select(set())
        elif self._search.value:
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
    def _show_current(self) -> None:
        self._glance.look_at(self._current)

    @on(Grid.Chosen, "#watches")
    def _open_current(self) -> None:
        self.action_open("records")

    @property
    def _current(self) -> WatchRow | None:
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


def open_tag(screen: Frame, tag: str | None) -> None:
    from islm_watch.tui.records.view import TagScreen

    if tag:
        screen.app.push_screen(TagScreen(screen.hub, tag))
