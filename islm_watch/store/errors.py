"""What can go wrong with the database, in the user's terms."""

import sqlite3
from pathlib import Path

from islm_watch.errors import IslmWatchError


class StoreError(IslmWatchError):
    """The database cannot be used."""


class StoreBusyError(StoreError):
    """The database is locked or the disk is full: nothing was written, and a retry may work."""


class NotStoredError(IslmWatchError):
    """The database holds no such watch, repair, version or page."""


def damaged(path: Path, how: str) -> StoreError:
    return StoreError(
        f"{path} is damaged or is no database ({how}). It was left as it is: "
        "put a backup in its place, or move it away to start afresh"
    )


def explain(error: sqlite3.Error, path: Path) -> StoreError | None:
    """The error for the user, or None where the fault is in a statement and not in the file."""
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return StoreBusyError(f"{path} is locked by another program; nothing was lost")
        case sqlite3.SQLITE_FULL:
            return StoreBusyError(f"the disk that holds {path} is full; nothing was lost")
        case sqlite3.SQLITE_IOERR:
            return StoreBusyError(f"{path} could not be read or written; is the disk full?")
        case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
            return damaged(path, str(error))
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return StoreError(f"{path} cannot be used ({error}); check it and its folder")
    return None
