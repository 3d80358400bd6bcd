"""Copy the database as it is at one moment, while other programs go on writing."""

import os
import sqlite3
import tempfile
from pathlib import Path

from islm_watch.store.database import Database
from islm_watch.store.errors import StoreError, explain


def back_up(db: Database, target: Path, *, overwrite: bool = False) -> None:
    """The copy is one compact file, readable by its owner only. It appears whole or not at all."""
    _check_target(db.path, target, overwrite)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
        draft = Path(name)
        try:
            _copy(db, draft, target)
            os.fsync(descriptor)
            draft.replace(target)
        finally:
            os.close(descriptor)
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(f"cannot write {target}: {error.strerror}") from error


def _check_target(source: Path, target: Path, overwrite: bool) -> None:
    in_use = {Path(f"{source.resolve()}{side}") for side in ("", "-wal", "-shm", "-locks")}
    if target.resolve() in in_use:
        raise StoreError(f"{target} is the database itself; give another name")
    if target.exists() and not overwrite:
        raise StoreError(f"{target} exists already; give another name, or --force")


def _copy(db: Database, draft: Path, target: Path) -> None:
    """It reads every row, so damage is found now and not when the copy is needed."""
    try:
        db.connection.execute("VACUUM INTO ?", [str(draft)])
    except sqlite3.Error as error:
        at_fault = db.path if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_CORRUPT else target
        raise explain(error, at_fault) or StoreError(f"cannot write {target}: {error}") from error
