"""One connection on one thread, so that no query holds up the screen."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from islm_watch.store.database import Database, open_database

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
