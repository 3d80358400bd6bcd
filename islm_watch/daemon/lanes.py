"""Due checks wait in one lane an origin, so that a slow site holds up no other.

A waiting check is only a name: thousands may fall due in one second, and a stop drops them at
no cost. The fetcher has the last word on manners; the lanes keep its queues short.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, NamedTuple

from islm_watch.config.model import Watch
from islm_watch.fetch.local import is_local
from islm_watch.fetch.model import MAX_REQUESTS_PER_ORIGIN


class Pace(NamedTuple):
    origin: str
    width: int  # checks of this origin that may be under way at once
    gap: float = 0.0  # seconds from the start of one to the start of the next
    rest: float = 0.0  # seconds from the end of one to the start of the next


def local_pace(watch: Watch) -> Pace:
    request = watch.request
    origin = "/".join(request.url.split("/", 3)[:3]).lower()
    return Pace(origin, MAX_REQUESTS_PER_ORIGIN, 0.0 if is_local(request.url) else request.delay)


class _Lane:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.waiting: deque[tuple[str, Pace]] = deque()
        self.running = 0
        self.pauses = 0
        self.listed = False  # among those whose turn may come

    @property
    def ready(self) -> bool:
        return bool(self.waiting) and not self.pauses and self.running < self.waiting[0][1].width


class Lanes:
    """Origins take turns; within one, checks start in the order in which they fell due."""

    def __init__(self, run: Callable[[str], Coroutine[Any, Any, None]], limit: int) -> None:
        self.limit = limit
        self.waiting = 0
        self.running: set[asyncio.Task[None]] = set()
        self._run = run
        self._lanes: dict[str, _Lane] = {}
        self._turns: deque[_Lane] = deque()
        self._held = False

    def add(self, name: str, pace: Pace) -> None:
        if pace.origin not in self._lanes:
            self._lanes[pace.origin] = _Lane(pace.origin)
        lane = self._lanes[pace.origin]
        lane.waiting.append((name, pace))
        self.waiting += 1
        self._review(lane)
        self._advance()

    def hold(self) -> None:
        """Start nothing more until `release`."""
        self._held = True

    def release(self) -> None:
        self._held = False
        self._advance()

    def _review(self, lane: _Lane) -> None:
        if lane.ready and not lane.listed:
            lane.listed = True
            self._turns.append(lane)
        elif not (lane.waiting or lane.running or lane.pauses):
            del self._lanes[lane.origin]

    def _advance(self) -> None:
        while self._turns and not self._held and len(self.running) < self.limit:
            lane = self._turns.popleft()
            lane.listed = False
            if lane.ready:
                self._start(lane)

    def _start(self, lane: _Lane) -> None:
        name, pace = lane.waiting.popleft()
        self.waiting -= 1
        lane.running += 1
        task = asyncio.create_task(self._run(name))
        self.running.add(task)
        task.add_done_callback(partial(self._ended, lane, pace))
        self._pause(lane, pace.gap)
        self._review(lane)

    def _ended(self, lane: _Lane, pace: Pace, task: asyncio.Task[None]) -> None:
        self.running.discard(task)
        lane.running -= 1
        self._pause(lane, pace.rest)
        self._review(lane)
        self._advance()

    def _pause(self, lane: _Lane, seconds: float) -> None:
        if seconds:
            lane.pauses += 1
            asyncio.get_running_loop().call_later(seconds, self._resume, lane)

    def _resume(self, lane: _Lane) -> None:
        lane.pauses -= 1
        self._review(lane)
        self._advance()
