"""The records' own pages: fetch those that a check asks for, and hold alerts until they come."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from islm_watch.check.model import Job, Outcome
from islm_watch.check.reach import Follow, Hosts, Miss, Progress
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.model import Failed
from islm_watch.page.document import Document
from islm_watch.service.model import Task
from islm_watch.store.database import Database
from islm_watch.store.reach import fill_in, last_arrival, load_reach, oldest_visit, save_reach
from islm_watch.store.records import StoredChange
from islm_watch.store.versions import load_rules
from islm_watch.store.watches import watch_by_id

Pages: TypeAlias = dict[str, Document | Miss]  # by the address that was asked for
# Runs `check.follow.with_record_pages`, in this process or in the pool.
ReadPages: TypeAlias = Callable[[Job, Outcome, Pages], Awaitable[Outcome]]


class Followed(NamedTuple):
    outcome: Outcome
    evidence: list[Document]  # the pages on which a repair was made


async def read_pages_here(job: Job, outcome: Outcome, pages: Pages) -> Outcome:
    from islm_watch.service.reading import with_pages  # a process with a pool never loads the core

    return with_pages(job, outcome, pages)


async def follow_links(
    task: Task,
    job: Job,
    outcome: Outcome,
    fetcher: Fetcher,
    read: ReadPages = read_pages_here,
) -> Followed:
    """Only the pages of one batch are held, however many a check follows."""
    assert job.follow
    hosts = Hosts.of((document.url for document in job.documents), job.follow)
    job = replace(job, documents=[replace(document, body=b"") for document in job.documents])
    pages: Pages = {}
    evidence: dict[str, Document] = {}

    async def page_at(address: str) -> Document | Miss:
        page = pages.get(address) or await fetcher.record_page(
            task.watch, task.request, address, hosts.allow
        )
        return Miss(page.reason) if isinstance(page, Failed) else page

    while wanted := outcome.wanted:
        pages = {address: pages[address] for address in wanted if address in pages}
        pages = dict(zip(wanted, await asyncio.gather(*map(page_at, wanted)), strict=True))
        outcome = await read(job, outcome, pages)
        for address in outcome.progress.evidence if outcome.progress else ():
            if isinstance(page := pages.get(address), Document):
                evidence[address] = page
    return Followed(outcome, list(evidence.values()))


def has_pages_due(db: Database, watch_id: int, follow: Follow) -> bool:
    """Then the list must be read even if it is as it was."""
    if _has_lost_fields(db, watch_id):
        return True
    oldest = oldest_visit(db, watch_id)
    if oldest is None:
        return False
    return not oldest or (follow.again is not None and oldest + follow.again <= time.time())


def _has_lost_fields(db: Database, watch_id: int) -> bool:
    """Followed ones, which every check looks for."""
    row = watch_by_id(db, watch_id)
    if not (row and row.lost_fields and (rules := load_rules(db, watch_id, row.rule_version))):
        return False
    return any(rule.lost and rule.name in row.lost_fields for rule in rules.fields_from("page"))


def store_reach(db: Database, watch_id: int, outcome: Outcome) -> None:
    """Once the outcome's records are written."""
    if outcome.reach:
        save_reach(db, watch_id, outcome.reach)
    filled = outcome.progress.filled if outcome.progress else {}
    for record in outcome.records if filled else ():
        if record.key in filled:
            fill_in(db, watch_id, record, filled[record.key])


class News(NamedTuple):
    """What the alerts may hear of, as `queue_alerts` takes it."""

    changes: list[StoredChange]
    unread: dict[str, list[str]]
    waiting: set[str]


def news_of(db: Database, watch_id: int, outcome: Outcome, changes: list[StoredChange]) -> News:
    """A new record is told once, with all that is known of it when its page has come."""
    reach = outcome.reach or load_reach(db, watch_id)
    visits = reach.following.visits if reach.following else {}
    released = (outcome.progress or Progress()).released
    held = {key for key, visit in visits.items() if visit.held}
    told = [
        stored
        for stored in changes
        if stored.change.kind == "removed"
        or not (stored.change.key in held or stored.change.key in released)
    ]
    records = {record.key: record for record in outcome.records}
    for key in released:
        if arrival := last_arrival(db, watch_id, key):
            now = records.get(key, arrival.change)
            told.append(
                arrival._replace(change=replace(arrival.change, values=now.values, raw=now.raw))
            )
    return News(sorted(told, key=lambda stored: stored.id), released, reach.waiting)
