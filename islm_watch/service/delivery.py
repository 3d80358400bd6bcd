"""Send what is due in the outbox. Each destination has its own task, so none waits for another.

An alert is sent at least once: a kill just after the sending repeats it, under the same id.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from islm_watch.alerts.deliver import send
from islm_watch.alerts.destinations import destinations_of, distinct_labels, labels_of
from islm_watch.alerts.digest import quiet_until
from islm_watch.alerts.model import Alert, DeliveryError, Letter, NoAnswerError, RefusedError
from islm_watch.config.model import Destination
from islm_watch.config.schedule import HOUR, WEEK
from islm_watch.serial import from_json
from islm_watch.service.digests import Watches, letter_for, release_due, replan
from islm_watch.store import outbox
from islm_watch.store.database import Database, open_database, stamp
from islm_watch.store.errors import StoreError
from islm_watch.store.locks import FileLocks
from islm_watch.store.outbox import Parcel, Waiting

# Seconds before each further attempt. The first two ride out a hiccup or a restart.
RETRY_WAITS = (1, 5, 20, 60, 300, 900)
POLL_SECONDS = 2.0  # how soon the daemon sees an alert that another process left
CLOSING_SECONDS = 5.0  # for the last sends; one that is cut off is repeated at the next start
ONE_OFF_SECONDS = 120.0  # then `check` begins no more sends, so that cron runs never pile up
ONE_OFF_FORESIGHT = 30.0  # `check` takes along the retries due this soon: it will be gone by then
# A destination may refuse one alert, say for its size, and take the rest.
REFUSALS = 3  # before the next alert is tried in its place
MOST_PASSED_OVER = 10  # in one round; more refusals than these are the destination's fault
SET_ASIDE_SECONDS = 6 * HOUR
GIVE_UP_SECONDS = WEEK

_LOCK_BYTES = 2**48  # destinations lock the bytes from here on, far beyond those of watches

log = logging.getLogger("islm_watch.alerts")
P = ParamSpec("P")
T = TypeVar("T")
Clock = Callable[[], float]


async def deliver_due(db_path: Path, watches: Watches, clock: Clock = time.time) -> list[str]:
    """Send all that is due and return. The result has a line for each destination that failed."""
    dispatcher = Dispatcher(db_path, watches, clock)
    try:
        return await dispatcher.deliver_once()
    finally:
        await dispatcher.close()


class Routes:
    """The destinations of one reading of the config."""

    def __init__(self, watches: Watches, now: float, earlier: "Routes | None") -> None:
        self.watches = watches
        self._read_at = stamp(datetime.fromtimestamp(now, UTC))
        # By watch: the destinations that it had in the configs before this one.
        self._former: dict[str, set[str]] = dict(earlier._former) if earlier else {}
        for name, watch in earlier.watches.items() if earlier else ():
            if watch != watches.get(name):
                self._former[name] = {*self._former.get(name, ()), *destinations_of(watch)}

    @cached_property
    def labels(self) -> dict[str, str]:
        return distinct_labels(self.watches.values())

    def target(self, entry: Waiting) -> Destination | None:
        watch = self.watches.get(entry.watch)
        return destinations_of(watch).get(entry.destination) if watch else None

    def readdress(self, db: Database, entries: list[Waiting]) -> bool:
        """Pass on the alerts of destinations that were edited away. Returns whether there are any.

        One that is unknown here and was queued later may come from a newer config, and stays.
        One that we know comes from a check that began before the edit.
        """
        stale = [e for e in entries if e.watch in self.watches and not self.target(e)]
        for entry in stale:
            is_former = entry.destination in self._former.get(entry.watch, ())
            labels = labels_of(self.watches[entry.watch])
            if dropped := outbox.readdress(db, entry, labels, None if is_former else self._read_at):
                log.warning(
                    "dropped %d of %s's alerts: their destination is gone", dropped, entry.watch
                )
        return bool(stale)


class Dispatcher:
    """Safe beside others on the same database: a destination is served under a lock."""

    def __init__(self, db_path: Path, watches: Watches, clock: Clock = time.time) -> None:
        self._clock = clock
        self._routes = Routes(watches, clock(), None)
        self._planned: tuple[Routes | None, float] = (None, 0.0)
        self._db = OutboxThread(db_path)
        self._locks = FileLocks(db_path)
        self._rounds: dict[str, asyncio.Task[None]] = {}
        self._taken: set[int] = set()  # sent, but the database could not yet be told
        self._woken = asyncio.Event()
        self._stop_at = float("inf")
        self._running = False
        self._closed = False

    @property
    def watches(self) -> Watches:
        return self._routes.watches

    @watches.setter
    def watches(self, watches: Watches) -> None:
        self._routes = Routes(watches, self._clock(), self._routes)

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        """Until `close`."""
        self._running = True
        while not self._closed:
            self._woken.clear()
            pause = await self._start_rounds()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._woken.wait()

    async def deliver_once(self) -> list[str]:
        self._stop_at = time.monotonic() + ONE_OFF_SECONDS
        waiting = await self._db.call(self._due)
        due_by = self._clock() + ONE_OFF_FORESIGHT
        due = [(digest, target) for digest, (target, at) in waiting.items() if at <= due_by]
        failures = await asyncio.gather(*(self._with_first_retry(*each) for each in due))
        return [failure for failure in failures if failure]

    async def close(self) -> None:
        """After `run`, it first sends what is due, as far as `CLOSING_SECONDS` allow."""
        self._closed = True
        self.wake()
        if self._running:
            await self._start_rounds()
        self._running = False
        if rounds := list(self._rounds.values()):
            for late in (await asyncio.wait(rounds, timeout=CLOSING_SECONDS))[1]:
                late.cancel()
            await asyncio.wait(rounds)
        await self._db.close()

    async def _start_rounds(self) -> float:
        """Returns the seconds until it should look again."""
        pause = POLL_SECONDS
        try:
            waiting = await self._db.call(self._due)
        except StoreError as error:
            log.warning("alerts wait for the database: %s", error)
            return pause
        for digest, (target, due) in waiting.items():
            if (wait := due - self._clock()) > 0:
                pause = min(pause, wait)
            elif digest not in self._rounds and self._running:
                self._rounds[digest] = asyncio.create_task(self._logged_round(digest, target))
        return pause

    def _due(self, db: Database) -> dict[str, tuple[Destination, float]]:
        """Each destination that has alerts ready, and when the first of them is due."""
        routes, now = self._routes, self._clock()
        planned_by, planned_at = self._planned
        if planned_by is not routes or now < planned_at:
            routes.readdress(db, outbox.held(db))
            replan(db, outbox.held(db), routes.watches, now)
        self._planned = (routes, now)
        routes.readdress(db, outbox.held(db, now))
        release_due(db, routes.watches, now)
        ready = outbox.ready(db, now)
        due: dict[str, tuple[Destination, float]] = {}
        for entry in outbox.ready(db, now) if routes.readdress(db, ready) else ready:
            if target := routes.target(entry):
                _, earliest = due.setdefault(entry.destination, (target, entry.due))
                due[entry.destination] = (target, min(earliest, entry.due))
        return due

    async def _logged_round(self, digest: str, target: Destination) -> None:
        try:
            result = await self._round(digest, target, foresight=0)
            if result.complaint:
                log.warning("%s", result.complaint)
            if result.sent:
                log.info("sent %d to %s", result.sent, result.label)
            if result.sent or result.complaint:
                self.wake()  # an alert may have come while it ended, and a retry needs its timer
        except StoreError as error:
            log.warning("alerts wait for the database: %s", error)
        finally:
            del self._rounds[digest]

    async def _with_first_retry(self, digest: str, target: Destination) -> str | None:
        """The next run from cron may be hours away, so a quick failure is retried in this one."""
        result = await self._round(digest, target, ONE_OFF_FORESIGHT)
        if result.attempts == 1 and not isinstance(result.error, NoAnswerError):
            await asyncio.sleep(RETRY_WAITS[0])
            result = await self._round(digest, target, ONE_OFF_FORESIGHT)
        return result.complaint

    async def _round(self, digest: str, target: Destination, foresight: float) -> "DeliveryRound":
        current = DeliveryRound(self._db, self._routes, digest, target, self._clock, self._taken)
        byte = _LOCK_BYTES + int(digest[:12], 16)
        if not self._locks.acquire(byte):
            return current  # whoever holds it goes on until nothing is due
        try:
            while time.monotonic() < self._stop_at and await current.step(foresight):
                pass
            await current.finish()
        finally:
            self._locks.release(byte)
        return current


class OutboxThread:
    """A connection on a thread of its own, so that a locked database stalls no event loop."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="outbox")
        self._db: Database | None = None

    async def call(
        self, work: Callable[Concatenate[Database, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def run() -> T:
            self._db = self._db or open_database(self._path)
            return work(self._db, *args, **kwargs)

        return await asyncio.wrap_future(self._thread.submit(run))

    async def close(self) -> None:
        await asyncio.wrap_future(
            self._thread.submit(lambda: self._db.close() if self._db else None)
        )
        self._thread.shutdown()


class DeliveryRound:
    """One pass over a destination's alerts, oldest first, which ends at a failure."""

    def __init__(
        self,
        db: OutboxThread,
        routes: Routes,
        digest: str,
        target: Destination,
        clock: Clock,
        taken: set[int],
    ) -> None:
        self._db, self._routes, self._digest, self._target = db, routes, digest, target
        self._clock, self._taken = clock, taken
        self._last = 0
        self._passed_over: list[Parcel] = []
        self.label = routes.labels[digest]
        self.sent = 0
        self.error: DeliveryError | None = None  # which holds up the destination's line
        self._error_aside: DeliveryError | None = None  # which holds up one alert alone
        self.attempts = 0  # of the longest failing alert in the line

    @property
    def complaint(self) -> str | None:
        error = self.error or self._error_aside
        return f"{self.label} failed: {error}; its alerts are kept and retried" if error else None

    async def step(self, foresight: float) -> bool:
        """Try the next alert or digest. Returns whether to go on."""
        parcel, letter = await self._db.call(self._next, foresight)
        if parcel is None or letter is None:
            return parcel is not None
        reached = from_json(parcel.reached, set[str])
        try:
            await send(self._target, letter, reached)
        except DeliveryError as error:
            return await self._db.call(self._failed, parcel, error, set(reached))
        self._taken.add(parcel.id)
        await self._db.call(self._succeeded, parcel)
        return True

    async def finish(self) -> None:
        if self.error:
            wait = RETRY_WAITS[min(self.attempts, len(RETRY_WAITS)) - 1]
            await self._db.call(outbox.postpone, self._digest, self._clock(), wait)

    def _next(self, db: Database, foresight: float) -> tuple[Parcel | None, Letter | None]:
        """A parcel comes without a letter where it is not to be sent now."""
        now, watches = self._clock(), self._routes.watches
        with db.snapshot():
            parcel = outbox.next_parcel(db, self._digest, self._last, now, now + foresight)
            contents = outbox.contents(db, parcel) if parcel else []
        if parcel is None:
            return None, None
        self._last = parcel.id
        if not (names := {queued.watch for queued in contents} & watches.keys()):
            return parcel, None
        quiet = max(quiet_until(watches[name], now) or 0 for name in names)
        if quiet and not from_json(contents[0].alert, Alert).urgent:  # a retry, or a late start
            outbox.set_aside(db, parcel, "quiet", now, quiet - now)
            return parcel, None
        letter = None if parcel.id in self._taken else letter_for(db, parcel, contents, watches)
        if letter is None:
            self._remove(db, parcel)
        else:  # On a full disk this fails, and nothing is sent that could not be crossed off.
            outbox.note_attempt(db, parcel)
        return parcel, letter

    def _remove(self, db: Database, parcel: Parcel) -> None:
        outbox.remove(db, parcel)
        self._taken.discard(parcel.id)

    def _succeeded(self, db: Database, parcel: Parcel) -> None:
        self._remove(db, parcel)
        while self._passed_over:
            self._set_aside(db, self._passed_over.pop(), SET_ASIDE_SECONDS)
        self.sent, self.error, self.attempts = self.sent + 1, None, 0

    def _failed(
        self, db: Database, parcel: Parcel, error: DeliveryError, reached: set[str]
    ) -> bool:
        """Returns whether to go on."""
        outbox.note_failure(db, parcel, self.label, str(error), reached)
        is_refused = isinstance(error, RefusedError)
        if reached or (is_refused and parcel.aside == "refused"):
            # The targets that took it must not wait for their next alert.
            waits = RETRY_WAITS[parcel.attempts :] if reached else ()
            self._set_aside(db, parcel, waits[0] if waits else SET_ASIDE_SECONDS)
            self._error_aside = error
            return True
        self.error, self.attempts = error, max(self.attempts, parcel.attempts + 1)
        self._passed_over.append(parcel)
        is_stubborn = is_refused and parcel.attempts >= REFUSALS
        return is_stubborn and len(self._passed_over) <= MOST_PASSED_OVER

    def _set_aside(self, db: Database, parcel: Parcel, wait: float) -> None:
        now = self._clock()
        age = now - datetime.fromisoformat(parcel.queued_at).timestamp()
        # A digest's first alert may be old at its first attempt, so the attempts count too.
        if age < GIVE_UP_SECONDS or parcel.attempts < GIVE_UP_SECONDS / SET_ASIDE_SECONDS:
            outbox.set_aside(db, parcel, "refused", now, wait)
            return
        outbox.remove(db, parcel)
        log.warning("gave up an alert: %s has refused it for a week", self.label)
