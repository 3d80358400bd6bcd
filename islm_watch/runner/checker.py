"""Whole checks on this machine: fetch here, read in the pool, store, and renew the feed."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Self

from msgspec.structs import replace

from islm_watch.check.model import Memory, Outcome
from islm_watch.config.model import Settings, Watch
from islm_watch.fetch.fetcher import Fetcher
from islm_watch.fetch.model import OriginState
from islm_watch.runner.commit import commit
from islm_watch.runner.feeds import write_feed
from islm_watch.runner.model import Performed, Report, Task
from islm_watch.runner.perform import after_fetch
from islm_watch.runner.pool import Pool, WorkerError
from islm_watch.runner.prepare import prepare
from islm_watch.serial import from_json, to_json
from islm_watch.store import backlog
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError, StoreError
from islm_watch.store.locks import FileLocks, pauses
from islm_watch.store.memory import recall, recall_json
from islm_watch.store.origins import origins_since, save_origins
from islm_watch.store.watches import get_watch

_USUAL = Settings()
# By name, so that this process need not import the core.
_READ = "islm_watch.runner.reading:read"
_REPLAY = "islm_watch.runner.replay:replay"
KEPT_PAGES_A_LIMIT = 10  # replaying this many takes less than the repair that one call allows


class Checker:
    """Start as many `check` calls at once as there are watches."""

    def __init__(self, db: Database, settings: Settings = _USUAL, pool: Pool | None = None) -> None:
        """A `pool` that is given stays open afterwards."""
        self.db = db
        self.retention = settings.retention
        self.fetcher = Fetcher(browser=settings.browser)
        self.pool = pool or Pool(settings.workers)
        self._owns_pool = pool is None
        self._locks = FileLocks(db.path)
        self._origins_seen = 0
        self._reading = asyncio.Semaphore(2 * self.pool.size)  # bounds the memories held at once

    async def __aenter__(self) -> Self:
        await self.fetcher.__aenter__()
        return self

    async def __aexit__(self, *details: object) -> None:
        if self._owns_pool:
            self.pool.close()
        await self.fetcher.__aexit__(*details)

    async def check(self, watch: Watch) -> Report:
        """Raises only for the database: `StoreError`, or `NotStoredError` if the watch is gone."""
        async with self.turn(watch):
            while True:  # again where the user rolled back or approved in the meantime
                self.load_origins()
                if report := await self._attempt(watch, prepare(self.db, watch)):
                    return report

    @asynccontextmanager
    async def turn(self, watch: Watch) -> AsyncIterator[None]:
        """Wait until no other program or task is checking the watch."""
        watch_id = get_watch(self.db, watch.name).id
        for pause in pauses():
            if self._locks.acquire(watch_id):
                break
            await asyncio.sleep(pause)
        try:
            yield
        finally:
            self._locks.release(watch_id)

    async def store(self, watch: Watch, task: Task, performed: Performed) -> Report | None:
        """`commit`, with the replay of kept pages before it and the feed after it."""
        self.save_origins()
        performed = await self._with_replay(task, performed)
        report = commit(self.db, watch, task, performed, self.retention)
        warning = report and write_feed(self.db, watch, bool(report.changes))
        return replace(report, warning=warning) if report and warning else report

    def load_origins(self) -> None:
        """Take in what other programs were told, such as a Retry-After."""
        self._origins_seen, states = origins_since(self.db, self._origins_seen)
        if states:
            self.fetcher.adopt(from_json(state, OriginState) for state in states)

    def save_origins(self) -> None:
        if states := self.fetcher.changed_origins():
            save_origins(self.db, [(state.key, to_json(state)) for state in states])

    async def _attempt(self, watch: Watch, task: Task) -> Report | None:
        started = time.monotonic()
        try:
            async with self.fetcher.fetching(task.watch, task.request, task.validators) as result:
                performed = await self._read(task, after_fetch(task, result))
                performed = replace(performed, seconds=time.monotonic() - started)
                return await self.store(watch, task, performed)
        except (StoreError, NotStoredError):
            raise
        except Exception as error:  # noqa: BLE001  (a fault fails this watch alone)
            return await self.store(watch, task, Performed.faulty(error))

    async def _read(self, task: Task, performed: Performed) -> Performed:
        if not performed.documents:
            return performed
        job = task.job(performed.documents, performed.checked_at, Memory())
        async with self._reading:
            memory = recall_json(self.db, task.watch_id)
            try:
                answer = await self.pool.call(_READ, job, memory, task.was_ok)
            except WorkerError as error:
                return replace(performed, outcome=Outcome("unavailable", str(error)))
        return replace(performed, outcome=from_json(answer, Outcome)) if answer else performed

    async def _with_replay(self, task: Task, performed: Performed) -> Performed:
        outcome = performed.outcome
        if not outcome or not outcome.trusted or outcome.baseline:
            return performed
        kept = backlog.kept_pages(self.db, task.watch_id)
        if not kept:
            return performed
        job = task.job(performed.documents, performed.checked_at, recall(self.db, task.watch_id))
        weight = 1 + len(kept) / KEPT_PAGES_A_LIMIT
        try:
            replayed = await self.pool.call(_REPLAY, job, outcome, kept, [], weight=weight)
        except WorkerError:
            return performed  # a gap in history is better than a watch that stays broken
        return replace(performed, replayed=replayed)
