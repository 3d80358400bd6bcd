"""The middle step of a check: fetch the page and run the pure check on it. It stores nothing."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Protocol, TypeAlias

from msgspec.structs import replace

from islm_watch.check.model import Job, Memory, Outcome
from islm_watch.check.reach import Miss
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.model import Failed, Fetched, FetchResult, NotModified
from islm_watch.serial import from_json, to_json
from islm_watch.service.following import Followed, Pages, follow_links
from islm_watch.service.model import Performed, Task
from islm_watch.service.pool import Pool, WorkerError
from islm_watch.store.database import Database
from islm_watch.store.pages import digest_of
from islm_watch.store.versions import recall_json

# Runs the pure check. None means that all is as the last trusted check found it.
Read: TypeAlias = Callable[[Task, Job], Awaitable[Outcome | None]]
Follower: TypeAlias = Callable[[Task, Job, Outcome, Fetcher], Awaitable[Followed]]

MAX_FOLLOWING = 32  # watches at once; each holds a batch of pages

_READ_PAGES = "islm_watch.service.reading:read_pages"
_READ = "islm_watch.service.reading:read"  # by name, so that this process need not import the core


class Executor(Protocol):
    """Where a task is performed: on this machine, or by a cluster's workers."""

    is_remote: bool  # then the task must carry the watch's memory

    async def perform(self, task: Task) -> Performed: ...


class LocalExecutor:
    """Fetches in this process, and reads in the pool."""

    is_remote = False

    def __init__(self, db: Database, fetcher: Fetcher, pool: Pool) -> None:
        self._db, self._fetcher, self._pool = db, fetcher, pool
        self._reading = asyncio.Semaphore(2 * pool.size)  # bounds the memories held at once
        self._following = asyncio.Semaphore(MAX_FOLLOWING)

    async def perform(self, task: Task) -> Performed:
        return await perform(task, self._fetcher, self._read, self._follow)

    async def _read(self, task: Task, job: Job) -> Outcome | None:
        async with self._reading:
            memory = recall_json(self._db, task.watch_id)
            try:
                answer = await self._pool.call(_READ, job, memory, task.was_ok)
            except WorkerError as error:
                return Outcome("unavailable", str(error))
        return from_json(answer, Outcome) if answer else None

    async def _follow(self, task: Task, job: Job, outcome: Outcome, fetcher: Fetcher) -> Followed:
        async def read(job: Job, outcome: Outcome, pages: Pages) -> Outcome:
            async with self._reading:
                so_far = (job, recall_json(self._db, task.watch_id), to_json(outcome))
                try:
                    answer = await self._pool.call(_READ_PAGES, *so_far, pages)
                except WorkerError as error:  # a page that stalls the parser must not stop the list
                    misses = dict.fromkeys(pages, Miss(str(error)))
                    answer = await self._pool.call(_READ_PAGES, *so_far, misses)
            return from_json(answer, Outcome)

        async with self._following:
            return await follow_links(task, job, outcome, fetcher, read)


async def _read_here(_task: Task, job: Job) -> Outcome:
    from islm_watch.service.reading import checked  # a process with a pool never loads the core

    return checked(job)


async def perform(
    task: Task,
    fetcher: Fetcher,
    read: Read = _read_here,
    follow: Follower = follow_links,
    *,
    admitted: bool = False,
) -> Performed:
    """By default all in this process, as on a remote worker."""
    started = time.monotonic()
    fetching = fetcher.fetching(task.watch, task.request, task.validators, admitted=admitted)
    async with fetching as result:
        performed = _after_fetch(task, result)
        if performed.documents and isinstance(result, Fetched):
            job = task.job(performed.documents, performed.checked_at, task.memory or Memory())
            job = replace(job, addresses=job.addresses | result.failures)
            performed = replace(performed, outcome=await read(task, job))
    # Outside the backlog, which would hold up these very requests.
    if performed.outcome and performed.outcome.wanted:
        outcome, evidence = await follow(task, job, performed.outcome, fetcher)
        performed = replace(performed, outcome=outcome, evidence=evidence)
    return replace(performed, seconds=time.monotonic() - started)


def _after_fetch(task: Task, result: FetchResult) -> Performed:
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
