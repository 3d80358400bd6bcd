"""One watch's changes."""

from textual.app import ComposeResult

from islm_watch.store.queries import changes_of
from islm_watch.store.watches import WatchRow
from islm_watch.tui.panes.pane import Pane
from islm_watch.tui.widgets.change_list import ChangeList
from islm_watch.tui.work import background


class ChangesPane(Pane):
    def compose(self) -> ComposeResult:
        yield ChangeList(self.hub, named=False)

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        self.query_one(ChangeList).follow(await self.hub.read(lambda db: changes_of(db, row.id)))
