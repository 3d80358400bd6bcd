"""What the dashboard reads while it is open: the queries, their results, and a thread to ask on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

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
    changes_of,
    first_seen,
    read_news,
    record_history,
    unread_changes,
)
from islm_watch.store.records import current_records, gone_records
from islm_watch.store.repairs import RepairEntry, StoredRepair, all_repairs, get_repair, timeline
from islm_watch.store.versions import last_verdict, load_profile, rules_of
from islm_watch.store.watches import CHANGED_LETTER, RECENT_RUNS, RUN_LETTERS, WatchRow

# All of the store that a screen may see. None of it writes.
__all__ = [
    "CHANGED_LETTER",
    "MOST_CHANGES",
    "RECENT_RUNS",
    "RUN_LETTERS",
    "STREAM_LENGTH",
    "DaemonState",
    "Database",
    "LoggedChange",
    "News",
    "Position",
    "Reader",
    "RecordHistory",
    "RepairEntry",
    "Scheduled",
    "StoredRepair",
    "WatchRow",
    "all_repairs",
    "changes_of",
    "current_records",
    "first_seen",
    "get_repair",
    "gone_records",
    "last_verdict",
    "latest_page",
    "load_page",
    "load_profile",
    "read_news",
    "record_history",
    "records_at",
    "rules_of",
    "running_daemon",
    "timeline",
    "unread_changes",
]

T = TypeVar("T")

PATIENCE = 2.0  # seconds; a reader in WAL mode waits only for a migration, and quitting for it


class Reader:
    """It creates no file: until there is one, it reads an empty database."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, "reader")
        self._db: Database | None = None
        self._file: int | None = None

    async def read(self, query: Callable[[Database], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(lambda: query(self._database())))

    def close(self) -> None:
        self._thread.submit(self._disconnect)
        self._thread.shutdown(wait=False)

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
