"""A tab that shows one watch, and reads again only when the watch was written."""

from msgspec.structs import replace
from textual.containers import Vertical

from islm_watch.store.watches import WatchRow
from islm_watch.tui.hub import Hub
from islm_watch.tui.widgets.grid import Grid


class Pane(Vertical):
    def __init__(self, hub: Hub, *, id: str) -> None:
        super().__init__(id=id)
        self.hub = hub
        self.row: WatchRow | None = None

    def follow(self, row: WatchRow) -> None:
        row = replace(row, seq=0)  # which also moves when only the next check is planned
        if row != self.row:
            self.row = row
            self.load(row)

    def load(self, row: WatchRow) -> None:
        raise NotImplementedError

    def enter(self) -> None:
        self.screen.set_focus(self.query(Grid).first())
