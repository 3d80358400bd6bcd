"""Changes, newest first. Enter opens the record's history."""

from collections.abc import Sequence
from operator import attrgetter
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from islm_watch.store.queries import LoggedChange
from islm_watch.tui.draw.changes import change_line
from islm_watch.tui.draw.columns import Column
from islm_watch.tui.hub import Hub
from islm_watch.tui.text import line
from islm_watch.tui.theme import INFO, MUTED
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.words import stamp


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
        from islm_watch.tui.screens.record import RecordScreen

        if logged := self.current:
            screen = RecordScreen(self._hub, logged.watch_id, logged.watch, logged.change.key)
            self.app.push_screen(screen)

    def _row_of(self, logged: LoggedChange) -> list[Content]:
        name = [line(logged.watch, INFO)] if self._named else []
        return [line(stamp(logged.at, self._hub.now()), MUTED), *name, change_line(logged)]
