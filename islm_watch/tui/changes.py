"""Changes in a list, newest first: those of all watches, or of one."""

from collections.abc import Sequence
from operator import attrgetter
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from islm_watch.alerts.describe import describe_change
from islm_watch.service.live import LoggedChange, WatchRow
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.text import LONGEST_CELL, line
from islm_watch.tui.theme import INFO, MUTED, STRONG
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.words import CHANGES, look_of, stamp
from islm_watch.tui.work import background


def change_line(logged: LoggedChange) -> Content:
    look = look_of(CHANGES, logged.change.kind)
    words = describe_change(logged.change, logged.rules)[:LONGEST_CELL]
    if logged.rules.text:
        words = words[2:]  # it brings a sign of its own
    text = line(words).highlight_regex(r"→ [^;]*", style=f"{STRONG} {look.style}")
    return Content.styled(f"{look.sign} ", f"{STRONG} {look.style}") + text


class ChangeList(Grid[LoggedChange]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "history", "History", tooltip="Show the history of the changed record")
    ]

    def __init__(self, hub: Hub, *, named: bool) -> None:
        columns = [Column(""), *[Column("")] * named, Column("", 20)]
        empty = "No changes yet. What differs from one check to the next shows here."
        super().__init__(columns, self._row_of, attrgetter("id"), id="changes", empty=empty)
        self._hub, self._named = hub, named

    def follow(self, changes: Sequence[LoggedChange]) -> None:
        """A cursor on the newest change stays on the newest."""
        at_top = self.cursor == 0 and self.scroll_y == 0
        self.show(changes)
        if at_top and changes:
            self.point_at(changes[0].id)

    def action_choose(self) -> None:
        self.action_history()

    def action_history(self) -> None:
        from islm_watch.tui.records.history import RecordScreen

        if logged := self.current:
            screen = RecordScreen(self._hub, logged.watch_id, logged.watch, logged.change.key)
            self.app.push_screen(screen)

    def _row_of(self, logged: LoggedChange) -> list[Content]:
        name = [line(logged.watch, INFO)] if self._named else []
        return [line(stamp(logged.at, self._hub.now()), MUTED), *name, change_line(logged)]


class ChangesPane(Pane):
    def compose(self) -> ComposeResult:
        yield ChangeList(self.hub, named=False)

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        self.query_one(ChangeList).follow(await self.hub.read.changes(row.id))
