"""The repair history of all watches."""

from collections.abc import Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from islm_watch.store.queries import Position
from islm_watch.store.watches import WatchRow
from islm_watch.tui.hub import Hub
from islm_watch.tui.screens.frame import Frame
from islm_watch.tui.widgets.repair_history import RepairHistory


class RepairsScreen(Frame):
    AUTO_FOCUS = "#timeline"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back")
    ]

    def __init__(self, hub: Hub, start_at: WatchRow | None) -> None:
        super().__init__(hub, "repairs")
        self._history = RepairHistory(hub, named=True, start_at=start_at.name if start_at else None)
        self._shown: Position | None = None

    def body(self) -> Iterable[Widget]:
        yield self._history

    def catch_up(self) -> None:
        if self._shown != self.hub.board.position:
            self._shown = self.hub.board.position
            self._history.load(None)
