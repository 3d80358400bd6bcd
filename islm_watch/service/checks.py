"""One check from end to end: prepare a task, have an executor perform it, commit the result."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple, Self

from msgspec.structs import replace

from islm_watch import __version__
from islm_watch.check.model import Memory, Outcome
from islm_watch.config.model import Config, Settings, Watch
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.model import Failed, FetchResult, NotModified, OriginState, Validators
from islm_watch.serial import from_json, to_json
from islm_watch.service.alerting import deliver
from islm_watch.service.commit import commit
from islm_watch.service.feeds import write_feed
from islm_watch.service.model import Performed, Report, Task
from islm_watch.service.pool import Pool, WorkerError
from islm_watch.service.watches import sync
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError, StoreError
from islm_watch.store.locks import FileLocks, pauses
from islm_watch.store.pages import digest_of, kept_pages, load_last_fetch
from islm_watch.store.schedule import origins_since, save_origins
from islm_watch.store.versions import recall, recall_json
from islm_watch.store.watches import get_watch, paused_names

_USUAL = Settings()
# By name, so that this process need not import the core.
_READ = "islm_watch.service.reading:read"
_REPLAY = "islm_watch.service.reading:replay"
KEPT_PAGES_A_LIMIT = 10  # replaying this many takes less than the repair that one call allows
if TYPE_CHECKING:
    from islm_watch.fetch.client import Fetcher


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
        kept = kept_pages(self.db, task.watch_id)
        if not kept:
            return performed
        job = task.job(performed.documents, performed.checked_at, recall(self.db, task.watch_id))
        weight = 1 + len(kept) / KEPT_PAGES_A_LIMIT
        try:
            replayed = await self.pool.call(_REPLAY, job, outcome, kept, [], weight=weight)
        except WorkerError:
            return performed  # a gap in history is better than a watch that stays broken
        return replace(performed, replayed=replayed)


def prepare(db: Database, watch: Watch, *, with_memory: bool = False) -> Task:
    """Raises `NotStoredError` for a watch that `registry.sync` has not seen, or that was renamed.

    The revision is read first: if anything read after it is newer, the result is discarded.
    """
    row = get_watch(db, watch.name)
    seen = load_last_fetch(db, row.id)
    settings = _settings_digest(watch)
    unedited = seen.settings_digest == settings
    return Task(
        watch=watch.name,
        watch_id=row.id,
        revision=row.revision,
        request=watch.request,
        spec=watch.spec,
        ignore=watch.ignore,
        repair=watch.repair,
        timezone=watch.timezone,
        settings_digest=settings,
        known_digest=seen.body_digest if unedited else None,
        validators=from_json(seen.validators, Validators) if unedited and seen.validators else None,
        was_ok=unedited and row.status == "ok",
        memory=recall(db, row.id) if with_memory else None,
    )


def _settings_digest(watch: Watch) -> str:
    """Of all but the page that decides an outcome, this release included."""
    settings = (__version__, watch.spec, watch.ignore, watch.repair, watch.timezone)
    return blake2b(to_json(settings).encode(), digest_size=8).hexdigest()


async def perform(task: Task, fetcher: "Fetcher", *, admitted: bool = False) -> Performed:
    """All in this process, as a remote worker does. The task must carry its memory."""
    from islm_watch.service.reading import checked  # the local checker never loads the core

    started = time.monotonic()
    result = await fetcher.fetch(task.watch, task.request, task.validators, admitted=admitted)
    performed = after_fetch(task, result)
    if performed.documents:
        job = task.job(performed.documents, performed.checked_at, task.memory or Memory())
        performed = replace(performed, outcome=checked(job))
    return replace(performed, seconds=time.monotonic() - started)


def after_fetch(task: Task, result: FetchResult) -> Performed:
    """Complete as it is, unless it holds documents: those are new, and still to be read."""
    if isinstance(result, Failed):
        return Performed.unavailable(result.reason, result.retry_after)
    now = datetime.now(UTC)
    if isinstance(result, NotModified):
        if task.known_digest is None:
            return Performed.unavailable("the site answered 304 Not Modified without being asked")
        return Performed(now, digest=task.known_digest, validators=task.validators)
    digest = digest_of(result.documents)
    documents = [] if digest == task.known_digest else result.documents
    return Performed(now, documents=documents, digest=digest, validators=result.validators)


class Round(NamedTuple):
    reports: list[Report]  # in the order of the watches
    undelivered: list[str]  # a line for each destination that failed; its alerts stay queued


def chosen_watches(db: Database, config: Config, names: Sequence[str] = ()) -> list[Watch]:
    """Those named, whatever their state; else all that are neither disabled nor paused."""
    if names:
        return list({watch.name: watch for watch in map(config.watch, names)}.values())
    paused = {name.casefold() for name in paused_names(db)}
    return [w for w in config.watches.values() if w.enabled and w.name.casefold() not in paused]


def run_round(
    db: Database,
    config: Config,
    watches: list[Watch],
    on_report: Callable[[Report], None] | None = None,
) -> Round:
    """`on_report` is called as each check is stored, before anything else is."""
    sync(db, config)
    reports = asyncio.run(_check_all(db, config, watches, on_report))
    return Round(reports, deliver(db, config))


async def _check_all(
    db: Database, config: Config, watches: list[Watch], on_report: Callable[[Report], None] | None
) -> list[Report]:
    async def check(watch: Watch) -> Report | None:
        try:
            report = await checker.check(watch)
        except NotStoredError:  # renamed or forgotten while it waited
            return None
        if on_report:
            on_report(report)
        return report

    async with Checker(db, config.settings) as checker:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(check(watch)) for watch in watches]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
    return [report for task in tasks if (report := task.result())]
