"""The unread changes of all watches. One marked read stays in sight until the user leaves."""

import asyncio
from collections.abc import Iterable
from functools import partial
from operator import attrgetter
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input

from islm_watch.alerts.describe import record_link
from islm_watch.service import inbox
from islm_watch.service.live import LoggedChange, Position
from islm_watch.tui.changes import change_line
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.records.history import RecordScreen
from islm_watch.tui.text import fit, joined, line
from islm_watch.tui.theme import ACCENT, INFO, MUTED
from islm_watch.tui.widgets.forms import SearchBox
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Caption
from islm_watch.tui.words import stamp
from islm_watch.tui.work import background, in_thread, open_link

LINK_WIDTH = 36  # the whole link of the current change is below the table
_COLUMNS = [
    Column(""),
    Column(""),
    Column("", 10),
    Column("", 40),
    Column("", LINK_WIDTH, optional=True),
]


class InboxScreen(Frame):
    AUTO_FOCUS = "#inbox"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m,space", "mark", "Read", tooltip="Mark the change read, or unread again"),
        Binding("M", "mark_all", "All read", tooltip="Mark all the listed changes read"),
        Binding("o", "link", "Link", tooltip="Open the link in a browser, and mark it read"),
        Binding("slash", "filter", "Filter", tooltip="Filter by the watch or by any words"),
        Binding("escape", "back", "Back", tooltip="Clear the filter, or go back"),
    ]

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "inbox")
        self._changes: dict[int, LoggedChange] = {}
        self._read: set[int] = set()  # on this screen
        self._writing = asyncio.Lock()
        self._shown: Position | None = None
        self._table = Grid(_COLUMNS, self._cells, attrgetter("id"), id="inbox")
        self._search = SearchBox("Filter by the watch or by any words", self._table)
        self._detail = Caption(id="inbox-detail")

    def body(self) -> Iterable[Widget]:
        return self._search, self._table, self._detail

    def catch_up(self) -> None:
        if self._shown != self.hub.board.position:
            self._shown = self.hub.board.position
            self._load()

    def action_mark(self) -> None:
        if logged := self._table.current:
            self._mark([logged.id], read=logged.id not in self._read)
            self._table.action_move(1)

    def action_mark_all(self) -> None:
        """Unfiltered, also those too old to be listed, but none that came in since."""
        ids = [logged.id for logged in self._table.items]
        if ids and not self._search.value:
            self._read.update(ids)
            self.hub.perform("Saving", partial(self.hub.operations.mark_read, [], max(ids)))
        else:
            self._mark(ids, read=True)

    def action_link(self) -> None:
        if logged := self._table.current:
            open_link(self, self._link(logged))
            self._mark([logged.id], read=True)

    def action_filter(self) -> None:
        self._search.open()

    def action_back(self) -> None:
        if self._search.value:
            self._search.action_drop()
        else:
            self.app.pop_screen()

    @on(Grid.Chosen)
    def _open_history(self) -> None:
        if logged := self._table.current:
            self._mark([logged.id], read=True)
            screen = RecordScreen(self.hub, logged.watch_id, logged.watch, logged.change.key)
            self.app.push_screen(screen)

    @on(Input.Changed)
    def _relist(self) -> None:
        words = self._search.value.casefold().split()
        newest_first = sorted(self._changes.values(), key=attrgetter("id"), reverse=True)
        self._table.show([each for each in newest_first if not words or _holds(each, words)])
        self._table.empty = "No change matches." if words else "Nothing is unread."
        unread, loaded = self.hub.board.unread, len(self._changes.keys() - self._read)
        newest = f"the newest {loaded:,} are listed" if 0 < loaded < unread else ""
        self._table.border_title = joined([line(f"{unread:,} unread"), line(newest, MUTED)])
        self._show_detail()

    @on(Grid.Moved)
    def _show_detail(self) -> None:
        logged = self._table.current
        link = line(self._link(logged) or "", INFO) if logged else Content()
        self._detail.say(joined([change_line(logged), link], "\n") if logged else Content())

    @background(replace=True)
    async def _load(self) -> None:
        unread = await self.hub.read.unread()
        kept = {id_: logged for id_, logged in self._changes.items() if id_ in self._read}
        self._changes = kept | {logged.id: logged for logged in unread}
        self._relist()

    def _mark(self, ids: list[int], *, read: bool) -> None:
        self._read = self._read | set(ids) if read else self._read - set(ids)
        self._table.redraw()
        self._store(ids, read)

    @background()
    async def _store(self, ids: list[int], read: bool) -> None:
        async with self._writing:  # in the order of the keys
            await in_thread(partial(inbox.mark_changes, self.hub.workspace, ids, read=read))
        await self.hub.look()

    def _link(self, logged: LoggedChange) -> str | None:
        watch = self.hub.board.watches.get(logged.watch_id)
        return record_link(logged.change.raw, logged.rules) or (watch.row.url if watch else None)

    def _cells(self, logged: LoggedChange) -> list[Content]:
        is_read, change = logged.id in self._read, change_line(logged)
        link = record_link(logged.change.raw, logged.rules) or ""
        return [
            Content(" ") if is_read else Content.styled("●", ACCENT),
            line(stamp(logged.at, self.hub.now()), MUTED),
            line(logged.watch, MUTED if is_read else INFO),
            line(change.plain, MUTED) if is_read else change,
            fit(line(link.partition("://")[2], MUTED), LINK_WIDTH) if link else Content(),
        ]


def _holds(logged: LoggedChange, words: list[str]) -> bool:
    text = f"{logged.watch} {logged.change.kind} {change_line(logged).plain}".casefold()
    return all(word in text for word in words)
