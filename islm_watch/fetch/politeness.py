"""Each origin's turn, its robots.txt and Retry-After, and the limit on requests in flight."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING, TypeAlias

import httpx
from msgspec.structs import replace

from islm_watch.fetch.model import (
    MAX_CRAWL_DELAY_SECONDS,
    MAX_REQUESTS,
    MAX_REQUESTS_PER_ORIGIN,
    MAX_ROBOTS_BYTES,
    ROBOTS_SECONDS,
    FetchError,
    OriginState,
    TimedOut,
    Unreachable,
)
from islm_watch.fetch.response import REDIRECTS, Response, in_words

if TYPE_CHECKING:
    from protego import Protego

Get: TypeAlias = Callable[[httpx.URL], Awaitable[Response]]

AGENT = "islm-watch"

_MAX_REDIRECTS = 5  # RFC 9309
_STALE_SECONDS = 3600.0  # an old copy serves this long while the file cannot be had
_MAX_VERDICTS = 20_000  # an origin's; "next" links that carry a token never repeat
_RULE = re.compile(r"^[ \t]*(?:diss?all?ow|crawl.?delay)[ \t]*:[ \t]*[^\s#]", re.I | re.M)


class Clock:
    """The time as politeness sees it, so that a caller can supply another."""

    def time(self) -> float:
        return time.time()

    def monotonic(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class Slots:
    """The limit on requests in flight, and on results that wait to be checked."""

    def __init__(self, backlog: int) -> None:
        self._requests = asyncio.Semaphore(MAX_REQUESTS)
        self._spare = backlog
        self._has_room = asyncio.Event()

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()

    async def acquire(self) -> None:
        await self._requests.acquire()
        try:
            await self.room()
        except asyncio.CancelledError:
            self.release()
            raise

    def release(self) -> None:
        self._requests.release()

    async def room(self) -> None:
        while self._spare <= 0:
            self._has_room.clear()
            await self._has_room.wait()

    @contextmanager
    def backlogged(self) -> Iterator[None]:
        self._spare -= 1
        try:
            yield
        finally:
            self._spare += 1
            if self._spare > 0:
                self._has_room.set()


class Throttle:
    """Our dealings with one origin."""

    def __init__(self, state: OriginState, changed: dict[str, OriginState], clock: Clock) -> None:
        self.clock = clock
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
                self._last_delay, self._last_contact = delay, self.clock.monotonic()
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
            self._last_contact = self.clock.monotonic() + delay * (requests - 1)

    def note(self, retry_after: float | None) -> None:
        """An answer came. The delay runs from now: the site saw the request after we began it."""
        self._last_contact = max(self._last_contact, self.clock.monotonic())
        if retry_after:
            self.hold(retry_after)

    def hold(self, seconds: float) -> None:
        self._update(
            replace(self.state, retry_at=max(self.state.retry_at, self.clock.time() + seconds))
        )

    def refuse_if_held(self) -> None:
        if (seconds := self.state.retry_at - self.clock.time()) > 0:
            wait = in_words(seconds)
            raise FetchError(f"the site asked us to wait (Retry-After): {wait} to go", seconds)

    def keep_robots(self, text: str, seconds: float) -> None:
        self._update(replace(self.state, robots=text, robots_expire_at=self.clock.time() + seconds))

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
        while (seconds := self._last_contact + gap - self.clock.monotonic()) > 0:
            await self.clock.sleep(seconds)
            self.refuse_if_held()


class Politeness:
    """The throttles of every origin, and their states on the way to and from storage."""

    def __init__(self, states: Iterable[OriginState], clock: Clock) -> None:
        self._clock = clock
        self._changed: dict[str, OriginState] = {}
        self._throttles = {state.key: Throttle(state, self._changed, clock) for state in states}

    def towards(self, origin: str) -> Throttle:
        return self._by_key(blake2b(origin.encode(), digest_size=12).hexdigest())

    def adopt(self, states: Iterable[OriginState]) -> None:
        for state in states:
            self._by_key(state.key).adopt(state)

    def take_changed(self) -> list[OriginState]:
        changed = list(self._changed.values())
        self._changed.clear()
        return changed

    def _by_key(self, key: str) -> Throttle:
        if key not in self._throttles:
            self._throttles[key] = Throttle(OriginState(key), self._changed, self._clock)
        return self._throttles[key]


async def crawl_delay(url: httpx.URL, throttle: Throttle, get: Get) -> float:
    """The seconds that the site wants between requests; raises if the address is forbidden."""
    if throttle.state.robots_expire_at < throttle.clock.time():
        await throttle.once_for_all(lambda: _renew(url, throttle, get))
    if not (rules := throttle.state.robots):
        return 0.0
    path = url.raw_path.decode()
    if path not in throttle.verdicts:
        verdict = await asyncio.to_thread(_verdict, rules, str(url))  # a long file takes a while
        if len(throttle.verdicts) > _MAX_VERDICTS:
            throttle.verdicts.clear()
        throttle.verdicts[path] = verdict
    if (seconds := throttle.verdicts[path]) is None:
        raise FetchError(
            f"robots.txt of {url.netloc.decode()} forbids this page; "
            "if you have the site's consent, set `robots: false`"
        )
    return seconds


async def _renew(page: httpx.URL, throttle: Throttle, get: Get) -> None:
    try:
        rules = await _read(page.join("/robots.txt"), throttle, get)
    except Unreachable as error:
        if throttle.state.robots_expire_at:
            throttle.keep_robots(throttle.state.robots, _STALE_SECONDS)
        elif isinstance(error, TimedOut):
            raise TimedOut(f"{error} for robots.txt") from error
        else:
            raise
    except FetchError:  # a file that cannot be read forbids nothing
        throttle.keep_robots("", ROBOTS_SECONDS)
    else:
        throttle.keep_robots(rules, ROBOTS_SECONDS)


async def _read(url: httpx.URL, throttle: Throttle, get: Get) -> str:
    for _ in range(_MAX_REDIRECTS + 1):
        response = await get(url)
        if response.status not in REDIRECTS or (target := response.redirect()) is None:
            break
        url = target
    if response.is_outage:
        if seconds := response.retry_after:
            throttle.hold(seconds)
        raise Unreachable(str(response.refusal("robots.txt")), seconds)
    return _rules_in(response.body)


def _rules_in(body: bytes) -> str:
    """The text that is worth keeping: no comments, and nothing where nothing is forbidden."""
    if len(body) > MAX_ROBOTS_BYTES:
        body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
    lines = (line.partition("#")[0] for line in body.decode("utf-8-sig", "replace").splitlines())
    text = "\n".join(filter(None, map(str.strip, lines)))
    return text if _RULE.search(text) else ""


def _verdict(rules: str, url: str) -> float | None:
    parsed = _parsed(rules)
    if not parsed.can_fetch(url, AGENT):
        return None
    return min(parsed.crawl_delay(AGENT) or 0.0, MAX_CRAWL_DELAY_SECONDS)


@lru_cache(maxsize=16)
def _parsed(rules: str) -> "Protego":
    from protego import Protego  # slow to import, and many sites have no rules

    return Protego.parse(rules)
