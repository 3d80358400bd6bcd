"""Each origin's turn, and what it has asked of us."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from hashlib import blake2b

from msgspec.structs import replace

from islm_watch.fetch.limits import MAX_REQUESTS_PER_ORIGIN
from islm_watch.fetch.model import FetchError, OriginState
from islm_watch.fetch.slots import Slots


class Manners:
    """Our dealings with one origin."""

    def __init__(self, state: OriginState, changed: dict[str, OriginState]) -> None:
        self.state = state
        self.verdicts: dict[str, float | None] = {}  # by path: the crawl delay; None if forbidden
        self._changed = changed
        self._queue = asyncio.Lock()
        self._requests = asyncio.Semaphore(MAX_REQUESTS_PER_ORIGIN)
        self._last_contact = float("-inf")
        self._last_delay = 0.0
        self._reading = asyncio.Lock()
        self._failure: FetchError | None = None
        self._readings = 0

    @asynccontextmanager
    async def turn(self, delay: float | None, slots: Slots) -> AsyncIterator[None]:
        """Wait for the origin first, and only then take one of the slots that all share.

        With no `delay`, the request continues a turn that it already had.
        """
        if delay is None:
            async with slots:
                yield
            return
        async with self._requests:
            async with self._queue:
                await self._wait_out(delay)
                await slots.acquire()
                self._last_delay, self._last_contact = delay, time.monotonic()
            try:
                self.refuse_if_held()
                yield
            finally:
                slots.release()

    async def once_for_all(self, read: Callable[[], Awaitable[None]]) -> None:
        """Those who ask while a reading is under way share its end, good or bad."""
        readings = self._readings
        async with self._reading:
            if readings == self._readings:
                try:
                    await read()
                    self._failure = None
                except FetchError as error:
                    self._failure = FetchError(str(error), error.retry_after)
                self._readings += 1
            if self._failure:
                raise FetchError(str(self._failure), self._failure.retry_after)

    async def reserve(self, delay: float, requests: int) -> None:
        """Wait for a turn in which another machine will make this many requests."""
        self.refuse_if_held()
        async with self._queue:
            await self._wait_out(delay)
            self._last_delay = delay
            self._last_contact = time.monotonic() + delay * (requests - 1)

    def note(self, retry_after: float | None) -> None:
        """An answer came. The delay runs from now: the site saw the request after we began it."""
        self._last_contact = max(self._last_contact, time.monotonic())
        if retry_after:
            self.hold(retry_after)

    def hold(self, seconds: float) -> None:
        self._update(replace(self.state, retry_at=max(self.state.retry_at, time.time() + seconds)))

    def refuse_if_held(self) -> None:
        if (seconds := self.state.retry_at - time.time()) > 0:
            wait = in_words(seconds)
            raise FetchError(f"the site asked us to wait (Retry-After): {wait} to go", seconds)

    def keep_robots(self, text: str, seconds: float) -> None:
        self._update(replace(self.state, robots=text, robots_expire_at=time.time() + seconds))

    def adopt(self, other: OriginState) -> None:
        newer = max(self.state, other, key=lambda state: state.robots_expire_at)
        self._update(replace(newer, retry_at=max(self.state.retry_at, other.retry_at)))

    def _update(self, state: OriginState) -> None:
        if state.robots != self.state.robots:
            self.verdicts.clear()
        if state != self.state:
            self.state = self._changed[state.key] = state

    async def _wait_out(self, delay: float) -> None:
        gap = max(delay, self._last_delay)
        self.refuse_if_held()
        while (seconds := self._last_contact + gap - time.monotonic()) > 0:
            await asyncio.sleep(seconds)
            self.refuse_if_held()


class Politeness:
    """The manners of every origin, and their states on the way to and from storage."""

    def __init__(self, states: Iterable[OriginState] = ()) -> None:
        self._changed: dict[str, OriginState] = {}
        self._manners = {state.key: Manners(state, self._changed) for state in states}

    def towards(self, origin: str) -> Manners:
        return self._by_key(blake2b(origin.encode(), digest_size=12).hexdigest())

    def adopt(self, states: Iterable[OriginState]) -> None:
        for state in states:
            self._by_key(state.key).adopt(state)

    def take_changed(self) -> list[OriginState]:
        changed = list(self._changed.values())
        self._changed.clear()
        return changed

    def _by_key(self, key: str) -> Manners:
        if key not in self._manners:
            self._manners[key] = Manners(OriginState(key), self._changed)
        return self._manners[key]


def in_words(seconds: float) -> str:
    if seconds < 120:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
