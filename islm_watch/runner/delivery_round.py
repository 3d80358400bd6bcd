"""One pass over a destination's alerts."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from islm_watch.alerts.destinations import label
from islm_watch.alerts.model import Alert, DeliveryError, RefusedError
from islm_watch.alerts.send import send
from islm_watch.config.durations import HOUR, WEEK
from islm_watch.config.model import Destination, Watch
from islm_watch.serial import from_json
from islm_watch.store import outbox
from islm_watch.store.database import Database, open_database
from islm_watch.store.outbox import RETRY_WAITS, Queued

# A destination may refuse one alert, say for its size, and take the rest.
REFUSALS = 3  # before the next alert is tried in its place
MOST_PASSED_OVER = 10  # in one round; more refusals than these are the destination's fault
SET_ASIDE_SECONDS = 6 * HOUR
GIVE_UP_SECONDS = WEEK

log = logging.getLogger("islm_watch.alerts")
P = ParamSpec("P")
T = TypeVar("T")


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


class Round:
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
