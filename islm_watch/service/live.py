"""What the dashboard reads while it is open. No screen holds the database or waits for it."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

from islm_watch.identity import Record
from islm_watch.page.document import Document
from islm_watch.rules.tree import RuleTree
from islm_watch.store import queries, repairs
from islm_watch.store.daemon_state import DaemonState, running_daemon
from islm_watch.store.database import Database, open_database
from islm_watch.store.history import records_at
from islm_watch.store.pages import latest_page, load_page
from islm_watch.store.queries import (
    MOST_CHANGES,
    STREAM_LENGTH,
    LoggedChange,
    News,
    Position,
    RecordHistory,
    Scheduled,
)
from islm_watch.store.records import current_records, gone_records
from islm_watch.store.repairs import RepairEntry, StoredRepair
from islm_watch.store.versions import last_verdict, load_profile, rules_of
from islm_watch.store.watches import CHANGED_LETTER, RECENT_RUNS, RUN_LETTERS, WatchRow
from islm_watch.verify.model import Profile, Verdict

# The reader, and the terms in which it answers.
__all__ = [
    "CHANGED_LETTER",
    "MOST_CHANGES",
    "RECENT_RUNS",
    "RUN_LETTERS",
    "STREAM_LENGTH",
    "DaemonState",
    "Evidence",
    "LoggedChange",
    "News",
    "Position",
    "Reader",
    "RecordHistory",
    "RepairEntry",
    "Scheduled",
    "StoredList",
    "StoredRepair",
    "WatchRow",
]

T = TypeVar("T")

PATIENCE = 2.0  # seconds; a reader in WAL mode waits only for a migration, and quitting for it
FEWEST_CHANGES = 100  # that are read of each watch, however many share a table


class StoredList(NamedTuple):
    watch: WatchRow
    rules: RuleTree | None
    records: Sequence[Record]
    changes: list[LoggedChange]  # the latest, newest first
    first_seen: datetime | None  # not read for a mere beginning of the list


class Evidence(NamedTuple):
    """One run's verdict, beside what the rules that it judged had learned."""

    learned: Profile | None
    verdict: Verdict | None
    lost_fields: Sequence[str] = ()
    repair: StoredRepair | None = None  # that the run led to


class Reader:
    """Each answer is of one state of the database, and is read on a thread of its own.

    It creates no file: until there is one, it reads an empty database.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "reader")
        self._db: Database | None = None
        self._file: int | None = None

    async def news(self, since: Position, held: dict[int, int]) -> News | None:
        return await self._read(lambda db: queries.read_news(db, since, held))

    async def daemon(self) -> DaemonState | None:
        return await asyncio.wrap_future(self._thread.submit(running_daemon, self._path))

    async def changes(self, watch_id: int) -> list[LoggedChange]:
        return await self._read(lambda db: queries.changes_of(db, watch_id))

    async def unread(self) -> list[LoggedChange]:
        return await self._read(queries.unread_changes)

    async def lists(
        self,
        watches: Sequence[WatchRow],
        *,
        gone: bool = False,
        at: datetime | None = None,
        limit: int = -1,
    ) -> list[StoredList]:
        """The present records, those that are gone, or those of an earlier time."""
        most = limit if limit > 0 else max(FEWEST_CHANGES, MOST_CHANGES // max(1, len(watches)))
        listed = gone_records if gone else current_records

        def one(db: Database, row: WatchRow) -> StoredList:
            records = records_at(db, row.id, at) if at else listed(db, row.id, limit)
            changes = queries.changes_of(db, row.id, most)
            began = queries.first_seen(db, row.id) if limit < 0 else None
            return StoredList(row, rules_of(db, row.id), records, changes, began)

        return await self._read(lambda db: [one(db, row) for row in watches])

    async def record(self, watch_id: int, key: str) -> tuple[RecordHistory | None, RuleTree | None]:
        return await self._read(
            lambda db: (queries.record_history(db, watch_id, key), rules_of(db, watch_id))
        )

    async def latest_page(self, watch_id: int) -> tuple[Document, RuleTree | None] | None:
        """With the rules that read it now."""
        page, rules = await self._read(
            lambda db: (latest_page(db, watch_id), rules_of(db, watch_id))
        )
        return (page.documents[0], rules) if page else None

    async def page(self, page_id: int) -> Document:
        return await self._read(lambda db: load_page(db, page_id).documents[0])

    async def timeline(self, watch_id: int | None) -> list[RepairEntry]:
        return await self._read(lambda db: repairs.timeline(db, watch_id))

    async def repair(self, repair_id: int) -> StoredRepair:
        return await self._read(lambda db: repairs.get_repair(db, repair_id))

    async def last_evidence(self, row: WatchRow) -> Evidence:
        return await self._read(lambda db: _last_evidence(db, row))

    async def evidence_for(self, stored: StoredRepair) -> Evidence:
        return await self._read(lambda db: _evidence_for(db, stored))

    def close(self) -> None:
        self._thread.submit(self._disconnect)
        self._thread.shutdown(wait=False)

    async def _read(self, query: Callable[[Database], T]) -> T:
        def answer() -> T:
            db = self._database()
            with db.snapshot():
                return query(db)

        return await asyncio.wrap_future(self._thread.submit(answer))

    def _database(self) -> Database:
        file = self._path.stat().st_ino if self._path.exists() else None
        if self._db is None or file != self._file:
            self._disconnect()
            self._db = open_database(self._path, create=False, patience=PATIENCE)
            self._file = file
        return self._db

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None


def _last_evidence(db: Database, row: WatchRow) -> Evidence:
    verdict, rules = last_verdict(db, row.id), rules_of(db, row.id)
    repair = next(repairs.all_repairs(db, row.id), None)
    if repair and repair.to_version == row.rule_version and repair.verdict == verdict:
        return _evidence_for(db, repair)
    learned = load_profile(db, row.id, row.rule_version)
    return Evidence(learned, verdict, rules.lost_fields if rules else ())


def _evidence_for(db: Database, stored: StoredRepair) -> Evidence:
    learned = load_profile(db, stored.watch_id, stored.repair.from_version)
    return Evidence(learned, stored.verdict, repair=stored)
