"""Looking back: one field as a table over time, and the page as it was."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import chain, count
from operator import itemgetter
from typing import NamedTuple

from islm_watch.alerts.describe import record_title
from islm_watch.config.problems import ConfigError
from islm_watch.page.document import Document
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import Database, stamp
from islm_watch.store.errors import NotStoredError
from islm_watch.store.export import WatchFields, history_table
from islm_watch.store.history import field_over_time
from islm_watch.store.pages import latest_page, load_last_fetch, page_at
from islm_watch.store.records import every_record
from islm_watch.store.watches import get_watch
from islm_watch.tables import Column, ExportError, Item, Table, local_time, time_column
from islm_watch.wording import counted


@contextmanager
def wide(
    workspace: Workspace,
    name: str,
    *,
    only: Collection[str] = (),
    where: str | None = None,
    since: datetime | None = None,
) -> Iterator[Table]:
    """A row for each time and a column for each record, of those that ever met `where`."""
    with workspace.snapshot() as db:
        shape = WatchFields(db, get_watch(db, name))
        field = _one_field(shape, only)
        states = history_table(db, name, where=where, only=[field]).items
        start = stamp(since) if since else ""
        headings = _headings(db, shape, field, {s["key"] for s in states} if where else None, start)
        columns = [Column(heading, itemgetter(heading)) for heading in headings.values()]
        rows = _rows(db, shape.watch.id, field, headings, start)
        time = Column("at", itemgetter("at"))
        yield Table(rows, [time, *columns], [time_column("time", "at"), *columns])


def _one_field(shape: WatchFields, only: Collection[str]) -> str:
    prices = [name for name, kind in shape.fields.items() if kind == "price"]
    if len(chosen := set(only) or set(prices)) == 1:
        return chosen.pop()
    known = ", ".join(shape.fields) or "not known before its first check"
    raise ExportError(f"--wide needs one --field; the fields of {shape.watch.name} are {known}")


def _headings(
    db: Database, shape: WatchFields, field: str, keys: Collection[str] | None, start: str
) -> dict[str, str]:
    """By key. Records of one name are numbered, and those gone before `start` are left out."""
    headings: dict[str, str] = {}
    taken = {"at"}
    for record in every_record(db, shape.watch.id, start):
        if keys is None or record.key in keys:
            title = record_title(record.raw, shape.rules) or field
            numbered = (f"{title} ({number})" for number in count(2))
            heading = next(each for each in chain([title], numbered) if each not in taken)
            headings[record.key] = heading
            taken.add(heading)
    return headings


def _rows(
    db: Database, watch_id: int, field: str, headings: dict[str, str], start: str
) -> Iterable[Item]:
    before = dict.fromkeys(headings.values())
    for at, values in field_over_time(db, watch_id, field):
        cells = {heading: values.get(key) for key, heading in headings.items()}
        if at >= start and cells != before:
            yield {"at": at} | cells
        before = cells


class Page(NamedTuple):
    document: Document
    note: str  # when it was fetched, and what else to know of it


def page(workspace: Workspace, name: str, at: datetime | None = None, number: int = 1) -> Page:
    """The latest stored page, or the one from then. `number` counts a list's pages from 1."""
    with workspace.snapshot() as db:
        watch = get_watch(db, name)
        found = page_at(db, watch.id, stamp(at)) if at else latest_page(db, watch.id)
        seen = load_last_fetch(db, watch.id)
    if found is None and at:
        raise NotStoredError(
            f"the page of {watch.name} as it was at {local_time(stamp(at))} is not stored; "
            + _which_are_kept(workspace, watch.name)
        )
    if found is None:
        raise NotStoredError(f"no page of {watch.name} is stored: no check has fetched one")
    pages = len(found.documents)
    if number > pages:
        raise NotStoredError(f"that check of {watch.name} read {counted(pages, 'page')}")
    is_good = not at and found.id == seen.good_page
    fetched_at = (seen.good_page_at if is_good else None) or found.fetched_at
    notes = [f"Fetched {local_time(fetched_at)}."]
    if found.id == seen.last_page != seen.good_page:
        notes.append("It did not verify.")
    if pages > 1:
        notes.append(f"This is page {number} of {pages}; --number gives another.")
    return Page(found.documents[number - 1], " ".join(notes))


def _which_are_kept(workspace: Workspace, name: str) -> str:
    with suppress(ConfigError):
        if workspace.config().watch(name).keep_pages:
            return "pages are kept from when `keep_pages` was set, for `retention: {pages: ...}`"
    return "`keep_pages: true` keeps those of later checks, for `retention: {pages: ...}`"
