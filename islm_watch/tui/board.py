"""All watches and the newest changes, kept current from the database's news."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from islm_watch.service.live import STREAM_LENGTH, LoggedChange, News, Position, Scheduled, WatchRow
from islm_watch.tui.words import STATES

TROUBLE = frozenset({"broken", "review", "degraded", "unavailable"})
_URGENCY = {state: rank for rank, state in enumerate(STATES)}


def state_of(row: WatchRow) -> str:
    if not row.enabled:
        return "disabled"
    if row.pending_repair is not None:
        return "review"
    return "paused" if row.paused else row.status


class Order(NamedTuple):
    title: str
    key: Callable[[Scheduled], Any]
    descending: bool = False


def _next_due(watch: Scheduled) -> float:
    idle = watch.row.paused or not watch.row.enabled
    return float("inf") if idle or watch.next_due is None else watch.next_due


ORDERS = {
    "state": Order("trouble first", lambda watch: _URGENCY.get(state_of(watch.row), 0)),
    "name": Order("by name", lambda watch: 0),
    "records": Order("most records first", lambda watch: watch.row.record_count, True),
    "unread": Order("most unread first", lambda watch: watch.row.unread, True),
    "change": Order("last changed first", lambda watch: watch.row.changed_at or "", True),
    "next": Order("next check first", _next_due),
}


class Board:
    def __init__(self) -> None:
        self.position = Position()
        self.watches: dict[int, Scheduled] = {}
        self.changes: list[LoggedChange] = []
        self.counts: Counter[str] = Counter()
        self.unread = 0

    @property
    def held(self) -> dict[int, int]:
        return {change.id: change.watch_id for change in self.changes}

    def take(self, news: News) -> None:
        if news.complete:
            self.watches, self.changes, self.counts, self.unread = {}, [], Counter(), 0
        for watch in news.watches:
            if before := self.watches.pop(watch.row.id, None):
                self.counts[state_of(before.row)] -= 1
                self.unread -= before.row.unread
            if watch.row.configured:
                self.watches[watch.row.id] = watch
                self.counts[state_of(watch.row)] += 1
                self.unread += watch.row.unread
        kept = [change for change in self.changes if change.id not in news.withdrawn]
        self.changes = [*news.changes, *kept][:STREAM_LENGTH]
        self.position = news.position

    def find(self, name: str) -> WatchRow | None:
        rows = (watch.row for watch in self.watches.values())
        return next((row for row in rows if row.name.casefold() == name.casefold()), None)

    def tags(self) -> list[str]:
        tags = {tag.casefold(): tag for watch in self.watches.values() for tag in watch.row.tags}
        return [tags[name] for name in sorted(tags)]

    def tagged(self, tag: str) -> list[WatchRow]:
        rows = (watch.row for watch in self.watches.values())
        found = [row for row in rows if tag.casefold() in map(str.casefold, row.tags)]
        return sorted(found, key=lambda row: row.name.casefold())

    def listed(self, query: str, order: Order) -> list[Scheduled]:
        """Those that hold every word of the query in their name, URL, tags or state."""
        words = query.casefold().split()
        found = [watch for watch in self.watches.values() if not words or _holds(watch.row, words)]
        found.sort(key=lambda watch: watch.row.name.casefold())
        found.sort(key=order.key, reverse=order.descending)
        return found


def _holds(row: WatchRow, words: list[str]) -> bool:
    state = state_of(row)
    trouble = "trouble" if state in TROUBLE else ""
    unread = "unread" if row.unread else ""
    text = (
        f"{row.name} {row.url} {row.tags_json} {state} {row.status} {trouble} {unread}".casefold()
    )
    return all(word in text for word in words)
