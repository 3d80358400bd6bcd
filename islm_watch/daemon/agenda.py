"""Every watch's next appointment, and the timers that keep them.

A watch is in one place at a time: on a timer, parked while paused, or active (due, and not yet
done). Its appointment moves on only when its check is stored, so no due check can get lost.
"""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.date import DateTrigger

from islm_watch.config.model import Watch
from islm_watch.daemon.planning import opening, spread
from islm_watch.store.database import Database
from islm_watch.store.schedule import Appointment, appointments, save_appointments


class Agenda:
    def __init__(self, on_due: Callable[[Watch], None]) -> None:
        self.watches: dict[str, Watch] = {}  # the enabled ones
        self._on_due = on_due
        self._booked: dict[str, Appointment] = {}
        self._unsaved: dict[str, Appointment] = {}
        self._active: set[str] = set()
        self._paused: set[str] = set()
        self._parked: set[str] = set()
        self._timers = AsyncIOScheduler(
            timezone=UTC,
            executors={"default": DebugExecutor()},  # runs in the loop; a job only joins a queue
            job_defaults={"misfire_grace_time": None},  # or a late job is dropped
        )
        self._timers.start()

    def plan(self, watches: Iterable[Watch], db: Database) -> None:
        """Take on a config. Watches that are as they were keep their appointments."""
        wanted = {watch.name: watch for watch in watches if watch.enabled}
        changed = [name for name, watch in wanted.items() if self.watches.get(name) != watch]
        stored = {a.name: a for a in appointments(db)} if changed else {}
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

    def begin(self, name: str) -> tuple[Watch, Appointment] | None:
        """None where the watch has been paused or taken out while it waited for its turn."""
        if self.is_scheduled(name):
            return self.watches[name], self._booked[name]
        self._active.discard(name)
        if name in self.watches:
            self._parked.add(name)
        else:
            self._booked.pop(name, None)
        return None

    def finish(self, checked: Watch, following: Appointment, *, at: float | None = None) -> None:
        """With `at`, the appointment is tried at that time and not at its own."""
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
            save_appointments(db, self._unsaved.values())
            self._unsaved.clear()

    def close(self) -> None:
        self._timers.shutdown(wait=False)

    def _open(self, names: Iterable[str], known: Mapping[str, Appointment]) -> None:
        now = time.time()
        idle = [self.watches[name] for name in names if name not in self._active]
        self._timers.pause()  # or each new timer wakes the scheduler
        for booked in spread([(w, opening(w, known.get(w.name), now)) for w in idle], now):
            self._book(booked, saved=booked == known.get(booked.name))
        self._timers.resume()

    def _book(self, booked: Appointment, at: float | None = None, *, saved: bool = False) -> None:
        name = booked.name
        self._booked[name] = booked
        self._parked.discard(name)
        if not saved:
            self._unsaved[name] = booked
        trigger = DateTrigger(datetime.fromtimestamp(at or booked.due, UTC), UTC)
        self._timers.add_job(self._fall_due, trigger, [name], id=name, replace_existing=True)

    def _drop(self, name: str) -> None:
        with suppress(JobLookupError):
            self._timers.remove_job(name)
        self._parked.discard(name)
        if name not in self._active:
            del self._booked[name]

    def _fall_due(self, name: str) -> None:
        if name in self._paused:
            self._parked.add(name)
        else:
            self._active.add(name)
            self._on_due(self.watches[name])
