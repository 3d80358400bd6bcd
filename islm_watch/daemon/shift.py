"""Checking on schedule under one set of top-level settings: from a due time to a stored check."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from islm_watch.config.durations import MINUTE
from islm_watch.config.model import Config, Watch
from islm_watch.daemon.agenda import Agenda
from islm_watch.daemon.lanes import Lanes, Pace
from islm_watch.daemon.logs import facts
from islm_watch.daemon.narration import Narrator
from islm_watch.daemon.planning import following, times_merged
from islm_watch.daemon.rhythm import rhythm_of
from islm_watch.daemon.tally import Tally
from islm_watch.runner.model import Report
from islm_watch.runner.registry import sync
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError, StoreBusyError, StoreError
from islm_watch.store.schedule import Appointment, outside_writes
from islm_watch.store.watches import paused_names

log = logging.getLogger(__name__)

CONCURRENCY = 256  # checks under way; the fetcher and the pool have limits of their own
MAX_REPEAT_PAUSE = 5 * MINUTE  # between attempts at a check that cannot be stored
# Waiting for a lock holds up every fetch, so the daemon waits briefly and then tries again later.
PATIENCE_MS = 2000


class Checks(Protocol):
    """Where checks are made: on this machine, or by a cluster's workers."""

    @property
    def trouble(self) -> str | None: ...

    def pace(self, watch: Watch) -> Pace: ...

    async def check(self, watch: Watch) -> Report: ...

    def wind_down(self) -> None:
        """Cancel the checks that are still waiting to be made."""


class Shift:
    def __init__(
        self, db: Database, checks: Checks, tally: Tally, on_alerts: Callable[[], None]
    ) -> None:
        self.config_outdated = False  # a watch was renamed or forgotten in the database
        self._db, self._checks, self._tally, self._on_alerts = db, checks, tally, on_alerts
        self._lanes = Lanes(self._check, CONCURRENCY)
        self._agenda = Agenda(lambda watch: self._lanes.add(watch.name, checks.pace(watch)))
        self._narrator = Narrator()
        self._unplanned: Config | None = None
        self._writes_seen: int | None = None
        self._repeats: Counter[str] = Counter()
        self._refusal: str | None = None  # why the database last took no write
        self._damage: StoreError | None = None

    @property
    def trouble(self) -> str | None:
        return self._refusal or self._checks.trouble

    def take(self, config: Config) -> None:
        """It takes effect at the next `tick` at which the database can be written."""
        self._unplanned = config
        self._lanes.limit = config.settings.concurrency or CONCURRENCY

    def plan_afresh(self) -> None:
        self._agenda.plan_afresh()

    def tick(self) -> None:
        """Exchange news with the database. Raises `StoreError` once that is beyond use."""
        if self._damage:
            raise self._damage
        try:
            self._exchange()
        except StoreBusyError as error:
            self._stand_still(error)
        else:
            self._go_on()
        self._tally.waiting, self._tally.running = self._lanes.waiting, len(self._lanes.running)
        self._narrator.tell_merged()

    async def drain(self, out_of_time: asyncio.Future[None]) -> None:
        """Let the checks under way end. One that is cut short stays due, for the next start."""
        self._lanes.hold()
        self._checks.wind_down()
        running = self._lanes.running
        while running and not out_of_time.done():
            await asyncio.wait([*running, out_of_time], return_when=asyncio.FIRST_COMPLETED)
        if unfinished := [task for task in running if task.cancel()]:
            log.warning("checks cut short, to be made at the next start: %d", len(unfinished))
            await asyncio.wait(unfinished)
        self._agenda.close()
        self._narrator.tell_merged(now=True)
        try:
            if not self._damage:
                self._agenda.save(self._db)
        except StoreError as error:
            log.warning("the last checks will be made again at the next start: %s", error)

    def _exchange(self) -> None:
        if self._unplanned:
            sync(self._db, self._unplanned)
            self._agenda.plan(self._unplanned.watches.values(), self._db)
            self._unplanned = self._writes_seen = None
        if (writes := outside_writes(self._db)) != self._writes_seen:
            self._agenda.set_paused(paused_names(self._db))
            self._writes_seen = writes
        self._agenda.save(self._db)

    def _stand_still(self, error: StoreBusyError) -> None:
        """No site is troubled while its answer could not be stored."""
        if not self._refusal:
            log.error("checks wait: %s", error, extra=facts("database_trouble"))
        self._refusal = str(error)
        self._lanes.hold()
        self._db.execute("PRAGMA busy_timeout = 0")

    def _go_on(self) -> None:
        self._db.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        self._lanes.release()
        if self._refusal and not any(map(self._agenda.is_scheduled, self._repeats)):
            log.info("the database can be written again", extra=facts("database_recovered"))
            self._refusal = None

    async def _check(self, name: str) -> None:
        if (begun := self._agenda.begin(name)) is None:
            return
        watch, due = begun
        started = time.time()
        try:
            report = await self._checks.check(watch)
        except StoreBusyError as error:
            self._stand_still(error)
            self._repeat(watch, due)
        except StoreError as error:
            self._damage = error
            self._lanes.hold()
        except NotStoredError:
            self.config_outdated = True
            self._repeat(watch, due)
        except Exception:
            log.exception("%s: the check failed inside islm-watch", name)
            self._agenda.finish(watch, following(watch, due, started, failed=True))
        else:
            self._conclude(watch, due, started, report)

    def _repeat(self, watch: Watch, due: Appointment) -> None:
        self._tally.repeated += 1
        self._repeats[watch.name] += 1
        now = time.time()
        pause = min(2 ** self._repeats[watch.name], MAX_REPEAT_PAUSE)
        self._agenda.finish(watch, due, at=min(now + pause, rhythm_of(watch).after(now, now)))

    def _conclude(self, watch: Watch, due: Appointment, started: float, report: Report) -> None:
        now, lateness = time.time(), max(0.0, started - due.due)
        retry_at = now + report.retry_after if report.retry_after else None
        failed = report.status == "unavailable"
        self._agenda.finish(watch, following(watch, due, started, failed=failed, retry_at=retry_at))
        self._repeats.pop(watch.name, None)
        if report.alerts_queued:
            self._on_alerts()
        merged = times_merged(watch, due, started)
        self._tally.count(report, lateness, now - started, merged)
        self._narrator.tell(report, lateness, merged)
