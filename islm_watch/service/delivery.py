"""Send what is due in the outbox. Each destination has its own task, so none waits for another.

An alert is sent at least once: a kill just after the sending repeats it, under the same id.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from islm_watch.alerts.deliver import send
from islm_watch.alerts.destinations import destinations_of, label, labels_of
from islm_watch.alerts.model import Alert, DeliveryError, NoAnswerError, RefusedError
from islm_watch.config.model import Destination, Watch
from islm_watch.config.schedule import HOUR, WEEK
from islm_watch.serial import from_json
from islm_watch.store import outbox
from islm_watch.store.database import Database, open_database, stamp
from islm_watch.store.errors import StoreError
from islm_watch.store.locks import FileLocks
from islm_watch.store.outbox import RETRY_WAITS, Queued

POLL_SECONDS = 2.0  # how soon the daemon sees an alert that another process left
CLOSING_SECONDS = 5.0  # for the last sends; one that is cut off is repeated at the next start
ONE_OFF_SECONDS = 120.0  # then `check` begins no more sends, so that cron runs never pile up
ONE_OFF_FORESIGHT = 30.0  # `check` takes along the retries due this soon: it will be gone by then

_LOCK_BYTES = 2**48  # destinations lock the bytes from here on, far beyond those of watches

log = logging.getLogger("islm_watch.alerts")
# A destination may refuse one alert, say for its size, and take the rest.
REFUSALS = 3  # before the next alert is tried in its place
MOST_PASSED_OVER = 10  # in one round; more refusals than these are the destination's fault
SET_ASIDE_SECONDS = 6 * HOUR
GIVE_UP_SECONDS = WEEK

P = ParamSpec("P")
T = TypeVar("T")


async def deliver_due(db_path: Path, watches: Mapping[str, Watch]) -> list[str]:
    """Send all that is due and return. The result has a line for each destination that failed."""
    dispatcher = Dispatcher(db_path, watches)
    try:
        return await dispatcher.deliver_once()
    finally:
        await dispatcher.close()


class Dispatcher:
    """Safe beside others on the same database: a destination is served under a lock."""

    def __init__(self, db_path: Path, watches: Mapping[str, Watch]) -> None:
        self.watches = watches
        self._db = OutboxThread(db_path)
        self._locks = FileLocks(db_path)
        self._rounds: dict[str, asyncio.Task[None]] = {}
        self._woken = asyncio.Event()
        self._stop_at = float("inf")
        self._running = False
        self._closed = False

    @property
    def watches(self) -> Mapping[str, Watch]:
        return self._watches

    @watches.setter
    def watches(self, watches: Mapping[str, Watch]) -> None:
        self._watches, self._configured_at, self._readdressed = watches, stamp(), False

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
        due_by = time.time() + ONE_OFF_FORESIGHT
        due = [(d, target) for d, (target, at) in (await self._due()).items() if at <= due_by]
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

    @property
    def _stopping(self) -> bool:
        return time.monotonic() >= self._stop_at

    async def _start_rounds(self) -> float:
        """Returns the seconds until it should look again."""
        pause = POLL_SECONDS
        try:
            waiting = await self._due()
        except StoreError as error:
            log.warning("alerts wait for the database: %s", error)
            return pause
        for digest, (target, due) in waiting.items():
            if (wait := due - time.time()) > 0:
                pause = min(pause, wait)
            elif digest not in self._rounds and self._running:
                self._rounds[digest] = asyncio.create_task(self._logged_round(digest, target))
        return pause

    async def _due(self) -> dict[str, tuple[Destination, float]]:
        """Each destination that has alerts waiting, and when the first of them is due."""
        if not self._readdressed:
            await self._db.call(_readdress, self._watches, self._configured_at)
            self._readdressed = True
        due: dict[str, tuple[Destination, float]] = {}
        for entry in await self._db.call(outbox.waiting):
            watch = self._watches.get(entry.watch)
            if watch and (target := destinations_of(watch).get(entry.destination)):
                _, earliest = due.setdefault(entry.destination, (target, entry.due))
                due[entry.destination] = (target, min(earliest, entry.due))
        return due

    async def _logged_round(self, digest: str, target: Destination) -> None:
        try:
            result = await self._round(digest, target, foresight=0)
            if result.error:
                log.warning("%s", result.complaint)
            if result.sent:
                log.info("sent %d to %s", result.sent, label(target))
            if result.sent or result.error:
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
        return result.complaint if result.error else None

    async def _round(self, digest: str, target: Destination, foresight: float) -> "DeliveryRound":
        current = DeliveryRound(self._db, digest, target)
        byte = _LOCK_BYTES + int(digest[:12], 16)
        if not self._locks.acquire(byte):
            return current  # whoever holds it goes on until nothing is due
        try:
            while not self._stopping and await current.step(time.time() + foresight, self._watches):
                pass
            await current.finish()
        finally:
            self._locks.release(byte)
        return current


def _readdress(db: Database, watches: Mapping[str, Watch], configured_at: str) -> None:
    """Alerts queued after this config was read may come from a newer one, and are left alone."""
    for entry in outbox.waiting(db):
        if (watch := watches.get(entry.watch)) is None:
            continue
        labels = labels_of(watch)
        if entry.destination in labels:
            continue
        if dropped := outbox.readdress(db, entry, labels, configured_at):
            log.warning("dropped %d of %s's alerts: their destination is gone", dropped, watch.name)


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

    def __init__(self, db: OutboxThread, digest: str, target: Destination) -> None:
        self._db, self._digest, self._target = db, digest, target
        self._last = 0
        self._passed_over: list[Queued] = []
        self.sent = 0
        self.error: DeliveryError | None = None
        self.attempts = 0  # of the longest failing alert

    @property
    def complaint(self) -> str:
        return f"{label(self._target)} failed: {self.error}; its alerts are kept and retried"

    async def step(self, due_by: float, watches: Mapping[str, Watch]) -> bool:
        """Try the next alert. Returns whether to go on."""
        queued = await self._db.call(outbox.next_alert, self._digest, self._last, due_by)
        if queued is None:
            return False
        self._last = queued.id
        if queued.watch not in watches:
            return True
        try:
            await send(self._target, from_json(queued.alert, Alert))
        except DeliveryError as error:
            return await self._failed(queued, error)
        await self._db.call(outbox.remove, queued.id)
        while self._passed_over:
            await self._set_aside(self._passed_over.pop())
        self.sent, self.error, self.attempts = self.sent + 1, None, 0
        return True

    async def finish(self) -> None:
        if self.error:
            wait = RETRY_WAITS[min(self.attempts, len(RETRY_WAITS)) - 1]
            await self._db.call(outbox.postpone_destination, self._digest, time.time() + wait)

    async def _failed(self, queued: Queued, error: DeliveryError) -> bool:
        await self._db.call(outbox.note_failure, queued.id, str(error))
        self.error, self.attempts = error, max(self.attempts, queued.attempts + 1)
        self._passed_over.append(queued)
        is_stubborn = isinstance(error, RefusedError) and queued.attempts >= REFUSALS
        return is_stubborn and len(self._passed_over) <= MOST_PASSED_OVER

    async def _set_aside(self, queued: Queued) -> None:
        if time.time() - datetime.fromisoformat(queued.queued_at).timestamp() < GIVE_UP_SECONDS:
            await self._db.call(outbox.postpone_alert, queued.id, time.time() + SET_ASIDE_SECONDS)
            return
        await self._db.call(outbox.remove, queued.id)
        log.warning("gave up an alert of %s: %s refuses it", queued.watch, label(self._target))
