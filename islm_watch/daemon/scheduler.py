"""Checking on schedule, from a due time to a stored check."""

import asyncio
import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Protocol

from apscheduler.executors.asyncio import AsyncIOExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.date import DateTrigger

from islm_watch.config.model import Config, Watch
from islm_watch.config.recurrence import recurrence_of
from islm_watch.config.schedule import MINUTE
from islm_watch.daemon.lanes import Lanes, Pace, local_pace
from islm_watch.daemon.logs import CheckLog, facts
from islm_watch.daemon.metrics import Counters
from islm_watch.daemon.schedule import following, opening, spread, times_merged
from islm_watch.service.checks import Checker
from islm_watch.service.commit import including_records
from islm_watch.service.model import Report
from islm_watch.service.watches import sync
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError, StoreBusyError, StoreError
from islm_watch.store.schedule import ScheduleEntry, load_schedule, outside_writes, save_schedule
from islm_watch.store.watches import paused_names

log = logging.getLogger(__name__)

CONCURRENCY = 256  # checks under way; the fetcher and the pool have limits of their own
MAX_REPEAT_PAUSE = 5 * MINUTE  # between attempts at a check that cannot be stored
# Waiting for a lock holds up every fetch, so the daemon waits briefly and then tries again later.
PATIENCE_MS = 2000


class Timers:
    """Every watch's next due time, and the timers that keep them.

    A watch is in one place at a time: on a timer, parked while paused, or active (due, and not yet
    done). Its due time moves on only when its check is stored, so no due check can get lost.
    """

    def __init__(
        self, on_due: Callable[[Watch], None], clock: Callable[[], float] = time.time
    ) -> None:
        self.watches: dict[str, Watch] = {}  # the enabled ones
        self._on_due, self._clock = on_due, clock
        self._booked: dict[str, ScheduleEntry] = {}
        self._unsaved: dict[str, ScheduleEntry] = {}
        self._armed: dict[str, DateTrigger] = {}
        self._active: set[str] = set()
        self._paused: set[str] = set()
        self._parked: set[str] = set()
        self._apscheduler = AsyncIOScheduler(
            timezone=UTC,
            executors={"default": AsyncIOExecutor()},
            # APScheduler would drop a late job, and one whose forerunner is only just ending.
            job_defaults={"misfire_grace_time": None, "max_instances": sys.maxsize},
        )
        self._apscheduler.start()

    def plan(self, watches: Iterable[Watch], db: Database) -> None:
        """Take on a config. Watches that are as they were keep their due times."""
        wanted = {watch.name: watch for watch in watches if watch.enabled}
        changed = [name for name, watch in wanted.items() if self.watches.get(name) != watch]
        stored = {a.name: a for a in load_schedule(db)} if changed else {}
        for name in self.watches.keys() - wanted.keys():
            self._drop(name)
        self.watches = wanted
        self._open(changed, stored | self._booked)

    def plan_afresh(self) -> None:
        """For when the clock has jumped, or the machine has slept."""
        self._open(list(self.watches), self._booked)

    def set_paused(self, names: set[str]) -> None:
        self._paused = names
        self._open(self._parked - names, self._booked)

    def is_scheduled(self, name: str) -> bool:
        return name in self.watches and name not in self._paused

    def begin(self, name: str) -> tuple[Watch, ScheduleEntry] | None:
        """None where the watch has been paused or taken out while it waited for its turn."""
        if self.is_scheduled(name):
            return self.watches[name], self._booked[name]
        self._active.discard(name)
        if name in self.watches:
            self._parked.add(name)
        else:
            self._booked.pop(name, None)
        return None

    def finish(self, checked: Watch, following: ScheduleEntry, *, at: float | None = None) -> None:
        """With `at`, the check is tried at that time and not at its due time."""
        name = checked.name
        self._active.discard(name)
        if name not in self.watches:
            self._booked.pop(name, None)
        elif self.watches[name] != checked:
            self._open([name], {name: following})
        else:
            self._book(following, at)

    def save(self, db: Database) -> None:
        if self._unsaved:
            save_schedule(db, self._unsaved.values())
            self._unsaved.clear()

    def close(self) -> None:
        self._armed.clear()
        self._apscheduler.pause()  # it shuts down on the next turn, and would start timers first
        self._apscheduler.shutdown(wait=False)

    def _open(self, names: Iterable[str], known: Mapping[str, ScheduleEntry]) -> None:
        now = self._clock()
        idle = [self.watches[name] for name in names if name not in self._active]
        self._apscheduler.pause()  # or each new timer wakes the scheduler
        for booked in spread([(w, opening(w, known.get(w.name), now)) for w in idle], now):
            self._book(booked, saved=booked == known.get(booked.name))
        self._apscheduler.resume()

    def _book(self, booked: ScheduleEntry, at: float | None = None, *, saved: bool = False) -> None:
        name = booked.name
        self._booked[name] = booked
        self._parked.discard(name)
        if not saved:
            self._unsaved[name] = booked
        trigger = DateTrigger(datetime.fromtimestamp(at or booked.due, UTC), UTC)
        self._armed[name] = trigger
        job = (self._fall_due, trigger, [name, trigger])
        self._apscheduler.add_job(*job, id=name, replace_existing=True)

    def _drop(self, name: str) -> None:
        with suppress(JobLookupError):
            self._apscheduler.remove_job(name)
        self._armed.pop(name, None)
        self._parked.discard(name)
        if name not in self._active:
            del self._booked[name]

    async def _fall_due(self, name: str, trigger: DateTrigger) -> None:
        if self._armed.get(name) is not trigger:  # planned anew between its firing and now
            return
        del self._armed[name]
        if name in self._paused:
            self._parked.add(name)
        else:
            self._active.add(name)
            self._on_due(self.watches[name])


class Checks(Protocol):
    """Where checks are made: on this machine, or by a cluster's workers."""

    @property
    def trouble(self) -> str | None: ...

    def pace(self, watch: Watch) -> Pace: ...

    async def check(self, watch: Watch) -> Report: ...

    def wind_down(self) -> None:
        """Cancel the checks that are still waiting to be made."""


class Scheduler:
    """It lasts as long as the top-level settings stay as they are."""

    def __init__(
        self, db: Database, checks: Checks, counters: Counters, on_alerts: Callable[[], None]
    ) -> None:
        self.config_outdated = False  # a watch was renamed or forgotten in the database
        self._db, self._checks, self._counters, self._on_alerts = db, checks, counters, on_alerts
        self._lanes = Lanes(self._check, CONCURRENCY)
        self._timers = Timers(lambda watch: self._lanes.add(watch.name, checks.pace(watch)))
        self._check_log = CheckLog()
        self._unplanned: Config | None = None
        self._writes_seen: int | None = None
        self._repeats: Counter[str] = Counter()
        self._refusal: str | None = None  # why the database last took no write
        self._damage: StoreError | None = None
        self._requested: set[asyncio.Task[Any]] = set()

    @property
    def trouble(self) -> str | None:
        return self._refusal or self._checks.trouble

    def take(self, config: Config) -> None:
        """It takes effect at the next `tick` at which the database can be written."""
        self._unplanned = config
        self._lanes.limit = config.settings.concurrency or CONCURRENCY

    def plan_afresh(self) -> None:
        self._timers.plan_afresh()

    def check_now(self, watch: Watch) -> asyncio.Task[Report]:
        """Out of turn; the schedule stays as it is. The report comes with its records."""

        async def check() -> Report:
            started = time.time()
            report = await self._checks.check(watch)
            self._tell(report, 0.0, time.time() - started, 0)
            return including_records(self._db, report)

        task = asyncio.create_task(check())
        self._requested.add(task)
        task.add_done_callback(self._requested.discard)
        return task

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
        self._counters.waiting, self._counters.running = (
            self._lanes.waiting,
            len(self._lanes.running),
        )
        self._check_log.tell_merged()

    async def drain(self, out_of_time: asyncio.Future[None]) -> None:
        """Let the checks under way end. One that is cut short stays due, for the next start."""
        self._lanes.hold()
        self._checks.wind_down()
        while (running := self._requested | self._lanes.running) and not out_of_time.done():
            await asyncio.wait([*running, out_of_time], return_when=asyncio.FIRST_COMPLETED)
        if unfinished := [task for task in running if task.cancel()]:
            log.warning("checks cut short, to be made at the next start: %d", len(unfinished))
            await asyncio.wait(unfinished)
        self._timers.close()
        self._check_log.tell_merged(now=True)
        try:
            if not self._damage:
                self._timers.save(self._db)
        except StoreError as error:
            log.warning("the last checks will be made again at the next start: %s", error)

    def _exchange(self) -> None:
        if self._unplanned:
            sync(self._db, self._unplanned)
            self._timers.plan(self._unplanned.watches.values(), self._db)
            self._unplanned = self._writes_seen = None
        if (writes := outside_writes(self._db)) != self._writes_seen:
            self._timers.set_paused(paused_names(self._db))
            self._writes_seen = writes
        self._timers.save(self._db)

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
        if self._refusal and not any(map(self._timers.is_scheduled, self._repeats)):
            log.info("the database can be written again", extra=facts("database_recovered"))
            self._refusal = None

    async def _check(self, name: str) -> None:
        if (begun := self._timers.begin(name)) is None:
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
            self._timers.finish(watch, following(watch, due, started, failed=True))
        else:
            self._conclude(watch, due, started, report)

    def _repeat(self, watch: Watch, due: ScheduleEntry) -> None:
        self._counters.repeated += 1
        self._repeats[watch.name] += 1
        now = time.time()
        pause = min(2 ** self._repeats[watch.name], MAX_REPEAT_PAUSE)
        self._timers.finish(watch, due, at=min(now + pause, recurrence_of(watch).after(now, now)))

    def _conclude(self, watch: Watch, due: ScheduleEntry, started: float, report: Report) -> None:
        now, lateness = time.time(), max(0.0, started - due.due)
        retry_at = now + report.retry_after if report.retry_after else None
        failed = report.status == "unavailable"
        self._timers.finish(watch, following(watch, due, started, failed=failed, retry_at=retry_at))
        self._repeats.pop(watch.name, None)
        self._tell(report, lateness, now - started, times_merged(watch, due, started))

    def _tell(self, report: Report, lateness: float, duration: float, merged: int) -> None:
        if report.alerts_queued:
            self._on_alerts()
        self._counters.count(report, lateness, duration, merged)
        self._check_log.tell(report, lateness, merged)


class LocalChecks:
    trouble = None

    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    def pace(self, watch: Watch) -> Pace:
        return local_pace(watch)

    async def check(self, watch: Watch) -> Report:
        return await self._checker.check(watch)

    def wind_down(self) -> None:
        """The lanes start a check only when it can be made."""
