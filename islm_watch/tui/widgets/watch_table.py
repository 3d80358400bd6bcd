"""The overview's table: every watch, filtered and sorted."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from islm_watch.store.queries import Scheduled
from islm_watch.store.watches import RECENT_RUNS
from islm_watch.tui.draw.columns import Column
from islm_watch.tui.draw.watches import tally, watch_cells
from islm_watch.tui.hub import Hub
from islm_watch.tui.model.board import ORDERS
from islm_watch.tui.text import hints, joined, line
from islm_watch.tui.widgets.grid import Grid
from islm_watch.wording import counted

_ORDER_OF_COLUMN = ("state", "name", "records", "state", "change", "next", "name")
_FEWEST_RUNS = 12


class WatchTable(Grid[Scheduled]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Open", tooltip="Open the watch's records")
    ]

    def __init__(self, hub: Hub) -> None:
        super().__init__(
            _columns(_FEWEST_RUNS),
            self._row_of,
            lambda watch: watch.row.id,
            id="watches",
        )
        self._hub = hub
        self._query, self._order = "", "state"
        self._runs = _FEWEST_RUNS
        self._times: list[str] = []

    def relist(self) -> None:
        board, order = self._hub.board, ORDERS[self._order]
        self.empty = "No watch matches. Escape clears the filter." if self._query else ""
        self.show(board.listed(self._query, order), _columns(self._runs))
        total = counted(len(board.watches), "watch")
        shown = f"{len(self.items):,} of {total}" if self._query else total
        self.border_title = joined([line(f"{shown}, {order.title}"), hints(("s", "sort"))])
        self.border_subtitle = tally(board.counts)

    def keep_time(self) -> None:
        """Its times are relative, so they go stale though nothing was written."""
        top = self.scroll_offset.y
        in_sight = self.items[top : top + self.size.height]
        times = [cell.plain for watch in in_sight for cell in self._row_of(watch)]
        if times != self._times:
            self._times = times
            self.redraw()

    def filter(self, query: str) -> None:
        self._query = query
        self._from_the_top()

    def next_order(self) -> None:
        names = list(ORDERS)
        self._order = names[(names.index(self._order) + 1) % len(names)]
        self._from_the_top()

    def on_grid_title_clicked(self, event: Grid.TitleClicked) -> None:
        self._order = _ORDER_OF_COLUMN[event.column]
        self._from_the_top()

    def on_resize(self) -> None:
        self._runs = max(_FEWEST_RUNS, min(RECENT_RUNS, self.size.width // 5))
        self.show(self.items, _columns(self._runs))

    def _from_the_top(self) -> None:
        self.relist()
        self.action_jump(0)
        self.post_message(self.Moved(self))

    def _row_of(self, watch: Scheduled) -> list[Content]:
        return watch_cells(watch, self._hub.now(), self._runs, daemon=self._hub.daemon is not None)


def _columns(runs: int) -> list[Column]:
    return [
        Column("State", 13),
        Column("Watch", 12),
        Column("Records", right=True),
        Column("Recent runs", runs, right=True),
        Column("Changed", right=True),
        Column("Next", right=True),
        Column("Page or reason", 24, optional=True),
    ]
