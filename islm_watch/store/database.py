"""Open the database, read and write it in transactions, and back it up."""

import os
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeAlias

import sqlite_utils

from islm_watch.store.errors import StoreError, damaged, explain
from islm_watch.store.locks import FileLocks
from islm_watch.store.schema import migrations

Parameters: TypeAlias = Sequence[Any] | dict[str, Any]

OLDEST_SQLITE = (3, 34)  # that of RHEL 9 and Debian 11
LOCK_PATIENCE = 15.0  # seconds; far longer than any of our own transactions
OWNER_ONLY = 0o600  # pages behind a login are stored too; SQLite gives its side files the same
WAL_LIMIT = 16 * 2**20  # bytes that the log shrinks back to after a long reader held it open


class Database(sqlite_utils.Database):
    """For one thread. Outside `transaction`, each statement commits by itself.

    What runs at every check is SQL: a table's methods cost some twenty times as much a row.
    """

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.path = path
        connection.row_factory = sqlite3.Row
        # The triggers on `watches` write to `watches`, and must not set themselves off.
        super().__init__(connection, recursive_triggers=False, execute_plugins=False)

    def execute(self, sql: str, parameters: Parameters | None = None) -> sqlite3.Cursor:
        try:
            return super().execute(sql, parameters)
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise

    def insert(self, sql: str, parameters: Parameters) -> int:
        """The new row's id."""
        return self.execute(sql, parameters).lastrowid or 0

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        try:
            self.conn.executemany(sql, rows)
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise

    def rows(self, sql: str, parameters: Parameters = ()) -> Iterator[sqlite3.Row]:
        """Streamed; the query runs when the first row is asked for."""
        try:
            # `yield from` would close the cursor when dropped, which fails after `close`.
            for row in self.conn.execute(sql, parameters):  # noqa: UP028
                yield row
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise

    def row(self, sql: str, parameters: Parameters = ()) -> sqlite3.Row | None:
        try:
            first: sqlite3.Row | None = self.conn.execute(sql, parameters).fetchone()
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise
        return first

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, parameters)
        return None if row is None else row[0]

    def transaction(self) -> AbstractContextManager[object]:
        """All or nothing. It takes the write lock at once, so what it reads stays true."""
        return self.atomic() if self.conn.in_transaction else self._enclosed("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[None]:
        """Several reads that see one state, and hold up no writer."""
        return nullcontext() if self.conn.in_transaction else self._enclosed("BEGIN")

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        self._raise_explained(error)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns a fault of the file into a `StoreError`."""
        try:
            yield
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise

    @contextmanager
    def _enclosed(self, begin: str) -> Iterator[None]:
        self.execute(begin)
        try:
            yield
            self.commit()
        except BaseException as error:
            self.rollback()
            self._raise_explained(error)
            raise

    def _raise_explained(self, error: BaseException | None) -> None:
        if isinstance(error, sqlite3.Error) and (explained := explain(error, self.path)):
            raise explained from error


def open_database(path: Path, *, create: bool = True, patience: float = LOCK_PATIENCE) -> Database:
    """Raises `StoreError` for a file that is damaged, newer or not ours, and leaves it untouched.

    Without `create`, a missing file reads as an empty database and stays missing.
    """
    _require_sqlite()
    if not create and not os.path.lexists(path):
        return _empty(path)
    db = Database(_connect(path, patience), path)
    try:
        with db.explaining():
            _set_up(db)
    except BaseException:
        db.close()
        raise
    return db


def create_private_file(path: Path) -> None:
    """Raises `FileExistsError`, and then has not opened it: closing would drop SQLite's locks."""
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, OWNER_ONLY))


def _require_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise StoreError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and islm-watch needs "
            "{}.{} or later; use a newer Python, such as one from uv".format(*OLDEST_SQLITE)
        )


def _empty(path: Path) -> Database:
    db = Database(sqlite3.connect(":memory:", isolation_level=None), path)
    migrations.apply(db)
    return db


def _connect(path: Path, patience: float) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            create_private_file(path)
        _refuse_stump(path)
        return sqlite3.connect(path, timeout=patience, isolation_level=None, cached_statements=256)
    except OSError as error:
        raise StoreError(f"cannot create the database {path}: {error.strerror}") from error
    except sqlite3.Error as error:
        raise explain(error, path) or StoreError(f"cannot open {path}: {error}") from error


def _refuse_stump(path: Path) -> None:
    """SQLite would take a file of a byte or less for a new database, and delete its log."""
    log = Path(f"{path}-wal")
    with suppress(FileNotFoundError):
        if path.stat().st_size == 1 or (log.stat().st_size and not path.stat().st_size):
            raise damaged(path, "it was cut short")


def _set_up(db: Database) -> None:
    with db.snapshot():
        applied = {step.name for step in migrations.applied(db)}
        if not applied and db.table_names():
            raise StoreError(f"{db.path} is another program's database; choose another with --db")
    with closing(sqlite_utils.Database(memory=True, execute_plugins=False)) as blank:
        known = {step.name for step in migrations.pending(blank)}
    if unknown := applied - known:
        raise StoreError(
            f"{db.path} was written by a newer islm-watch (schema step {min(unknown)}). "
            "It was left as it is: upgrade islm-watch to use it"
        )
    db.execute("PRAGMA foreign_keys = ON")
    # In WAL mode this survives any crash of ours; a power cut can lose only the last checks.
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute(f"PRAGMA journal_size_limit = {WAL_LIMIT}")
    if db.journal_mode != "wal" or applied != known:
        # SQLite does not wait for a change of journal mode, so programs that start together queue.
        from islm_watch.store.views import refresh_all_views  # which builds on this module

        with FileLocks(db.path).set_up():
            db.enable_wal()
            with db.transaction():
                if migrations.pending(db):
                    migrations.apply(db)
                    refresh_all_views(db)


def stamp(moment: datetime | None = None) -> str:
    """Such as 2026-03-01T08:00:00Z; the present by default."""
    utc = datetime.now(UTC) if moment is None else moment.astimezone(UTC)
    return utc.isoformat(timespec="seconds").replace("+00:00", "Z")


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
        db.conn.execute("VACUUM INTO ?", [str(draft)])
    except sqlite3.Error as error:
        at_fault = db.path if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_CORRUPT else target
        raise explain(error, at_fault) or StoreError(f"cannot write {target}: {error}") from error
