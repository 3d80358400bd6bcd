"""One check from end to end: prepare a task, have an executor perform it, commit the result."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple, Self

from msgspec.structs import replace

from islm_watch.config.model import Settings, Watch
from islm_watch.config.paths import sessions_folder
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.model import OriginState
from islm_watch.serial import from_json, to_json
from islm_watch.service.alerting import deliver
from islm_watch.service.commit import commit, including_records, prepare
from islm_watch.service.executor import Executor, LocalExecutor
from islm_watch.service.feeds import write_feed
from islm_watch.service.model import Performed, Report, Task
from islm_watch.service.pool import Pool, WorkerError
from islm_watch.service.watches import sync
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError, StoreError
from islm_watch.store.locks import FileLocks, pauses
from islm_watch.store.pages import kept_pages
from islm_watch.store.schedule import origins_since, save_origins
from islm_watch.store.versions import recall
from islm_watch.store.watches import get_watch, paused_names

_USUAL = Settings()
# By name, so that this process need not import the core.
_REPLAY = "islm_watch.service.replay:replay"
KEPT_PAGES_A_LIMIT = 10  # replaying this many takes less than the repair that one call allows


class Checker:
    """Start as many `check` calls at once as there are watches."""

    def __init__(self, db: Database, settings: Settings = _USUAL, pool: Pool | None = None) -> None:
        """A `pool` that is given stays open afterwards."""
        self.db = db
        self.retention = settings.retention
        self.fetcher = Fetcher(browser=settings.browser, sessions=sessions_folder(db.path))
        self.pool = pool or Pool(settings.workers)
        self._owns_pool = pool is None
        self._locks = FileLocks(db.path)
        self._origins_seen = 0
        self._local = LocalExecutor(db, self.fetcher, self.pool)

    async def __aenter__(self) -> Self:
        await self.fetcher.__aenter__()
        return self

    async def __aexit__(self, *details: object) -> None:
        if self._owns_pool:
            self.pool.close()
        await self.fetcher.__aexit__(*details)

    async def check(self, watch: Watch, executor: Executor | None = None) -> Report:
        """Raises only for the database: `StoreError`, or `NotStoredError` if the watch is gone."""
        executor = executor or self._local
        async with self._turn(watch):
            while True:  # again where the user rolled back or approved in the meantime
                self.load_origins()
                task = prepare(self.db, watch, with_memory=executor.is_remote)
                try:
                    report = await self._store(watch, task, await executor.perform(task))
                except (StoreError, NotStoredError):
                    raise
                except Exception as error:  # noqa: BLE001  (a fault fails this watch alone)
                    report = await self._store(watch, task, Performed.faulty(error))
                if report:
                    return report

    def load_origins(self) -> None:
        """Take in what other programs were told, such as a Retry-After."""
        self._origins_seen, states = origins_since(self.db, self._origins_seen)
        if states:
            self.fetcher.adopt(from_json(state, OriginState) for state in states)

    @asynccontextmanager
    async def _turn(self, watch: Watch) -> AsyncIterator[None]:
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

    async def _store(self, watch: Watch, task: Task, performed: Performed) -> Report | None:
        """`commit`, with the replay of kept pages before it and the feed after it."""
        if states := self.fetcher.changed_origins():
            save_origins(self.db, [(state.key, to_json(state)) for state in states])
        performed = await self._with_replay(task, performed)
        report = commit(self.db, watch, task, performed, self.retention)
        warning = report and write_feed(self.db, watch, bool(report.changes))
        return replace(report, warning=warning) if report and warning else report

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


class CheckRun(NamedTuple):
    reports: list[Report]  # in the order of the watches
    undelivered: list[str]  # a line for each destination that failed; its alerts stay queued


def chosen_watches(
    workspace: Workspace, names: Sequence[str] = (), tags: Sequence[str] = ()
) -> list[Watch]:
    """Those named, whatever their state; else all that are neither disabled nor paused."""
    config = workspace.config()
    if names:
        watches = list({watch.name: watch for watch in map(config.watch, names)}.values())
    else:
        with workspace.database() as db:
            paused = {name.casefold() for name in paused_names(db)}
        listed = config.watches.values()
        watches = [w for w in listed if w.enabled and w.name.casefold() not in paused]
    wanted = {tag.casefold() for tag in tags}
    return [w for w in watches if not wanted or wanted & {tag.casefold() for tag in w.tags}]


def check_now(
    workspace: Workspace,
    watches: list[Watch],
    on_report: Callable[[Report], None] | None = None,
    *,
    with_records: bool = False,
) -> CheckRun:
    """Check once, and send the alerts.

    `on_report` is called as each check is stored. Only that report comes `with_records`, so that
    a run of thousands of watches holds one list at a time.
    """

    def tell(report: Report) -> None:
        if on_report:
            on_report(including_records(db, report) if with_records else report)

    config = workspace.config()
    with workspace.database(create=True) as db:
        sync(db, config)
        reports = asyncio.run(_check_all(Checker(db, config.settings), watches, tell))
    return CheckRun(reports, deliver(workspace, config))


async def _check_all(
    checker: Checker, watches: list[Watch], on_report: Callable[[Report], None]
) -> list[Report]:
    async def check(watch: Watch) -> Report | None:
        try:
            report = await checker.check(watch)
        except NotStoredError:  # renamed or forgotten while it waited
            return None
        on_report(report)
        return report

    async with checker:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(check(watch)) for watch in watches]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
    return [report for task in tasks if (report := task.result())]
