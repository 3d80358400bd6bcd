"""The middle step: fetch, and run the pure check. It touches no database."""

import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from islm_watch.check.model import Memory
from islm_watch.fetch.model import Failed, FetchResult, NotModified
from islm_watch.runner.model import Performed, Task
from islm_watch.store.pages import digest_of

if TYPE_CHECKING:
    from islm_watch.fetch.fetcher import Fetcher


async def perform(task: Task, fetcher: "Fetcher", *, admitted: bool = False) -> Performed:
    """All in this process, as a remote worker does. The task must carry its memory."""
    from islm_watch.runner.reading import checked  # the local checker never loads the core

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
