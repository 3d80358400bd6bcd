"""The command palette's way to a watch by its name."""

from functools import partial
from itertools import islice

from textual.command import Hit, Hits, Provider

from islm_watch.tui.model.board import ORDERS
from islm_watch.tui.screens.frame import Frame
from islm_watch.tui.screens.overview import open_watch
from islm_watch.tui.text import line

MOST_HITS = 20


class WatchFinder(Provider):
    async def search(self, query: str) -> Hits:
        if not isinstance(screen := self.screen, Frame):
            return
        name = query.casefold().removeprefix("open ")
        for row, _ in islice(screen.hub.board.listed(name, ORDERS["name"]), MOST_HITS):
            title = f"Open {row.name}"
            score = 1.0 if row.name.casefold().startswith(name) else 0.5
            yield Hit(score, line(title), partial(open_watch, screen, row), title)
