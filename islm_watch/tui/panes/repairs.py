"""The repair history of one watch."""

from textual.app import ComposeResult

from islm_watch.store.watches import WatchRow
from islm_watch.tui.panes.pane import Pane
from islm_watch.tui.widgets.repair_history import RepairHistory


class RepairsPane(Pane):
    def compose(self) -> ComposeResult:
        yield RepairHistory(self.hub, named=False)

    def load(self, row: WatchRow) -> None:
        self.query_one(RepairHistory).load(row.id)
