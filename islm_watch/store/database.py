"""Open the database, and read and write it in transactions. One `Database` serves one thread."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Self, TypeAlias

from islm_watch.store.errors import StoreError, damaged, explain
from islm_watch.store.schema import MIGRATION_SET, STEPS

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]

LOCK_PATIENCE = 15.0  # seconds; far longer than any of our own transactions
OWNER_ONLY = 0o600  # pages behind a login are stored too; SQLite gives its side files the same
WAL_LIMIT = 16 * 2**20  # bytes that the log shrinks back to after a long reader held it open


class Database:
    """Outside `transaction`, each statement commits by itself."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self.connection = connection
        self.path = path
        connection.row_factory = sqlite3.Row

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        try:
            return self.connection.execute(sql, parameters)
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise

    def insert(self, sql: str, parameters: Parameters) -> int:
        """The new row's id."""
        return self.execute(sql, parameters).lastrowid or 0

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        try:
            self.connection.executemany(sql, rows)
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise

    def rows(self, sql: str, parameters: Parameters = ()) -> Iterator[sqlite3.Row]:
        """Streamed; the query runs when the first row is asked for."""
        try:
            # `yield from` would close the cursor when dropped, which fails after `close`.
            for row in self.connection.execute(sql, parameters):  # noqa: UP028
                yield row
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise

    def row(self, sql: str, parameters: Parameters = ()) -> sqlite3.Row | None:
        try:
            first: sqlite3.Row | None = self.connection.execute(sql, parameters).fetchone()
        except sqlite3.Error as error:
            self._raise_explained(error)
            raise
        return first

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, parameters)
        return None if row is None else row[0]

    def transaction(self) -> AbstractContextManager[None]:
        """All or nothing. It takes the write lock at once, so what it reads stays true."""
        if self.connection.in_transaction:
            return self._enclosed("SAVEPOINT part", ["RELEASE part"], _UNDO_PART)
        return self._enclosed("BEGIN IMMEDIATE", ["COMMIT"], ["ROLLBACK"])

    def snapshot(self) -> AbstractContextManager[None]:
        """Several reads that see one state, and hold up no writer."""
        if self.connection.in_transaction:
            return nullcontext()
        return self._enclosed("BEGIN", ["COMMIT"], ["ROLLBACK"])

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self.close()
        self._raise_explained(error)

    @contextmanager
    def _enclosed(self, begin: str, end: list[str], undo: list[str]) -> Iterator[None]:
        self.execute(begin)
        try:
            yield
            for statement in end:
                self.execute(statement)
        except BaseException as error:
            if self.connection.in_transaction:  # a full disk may have rolled it back already
                for statement in undo:
                    self.execute(statement)
            self._raise_explained(error)
            raise

    def _raise_explained(self, error: BaseException | None) -> None:
        if isinstance(error, sqlite3.Error) and (explained := explain(error, self.path)):
            raise explained from error


_UNDO_PART = ["ROLLBACK TO part", "RELEASE part"]


def open_database(path: Path, *, create: bool = True, patience: float = LOCK_PATIENCE) -> Database:
    """Raises `StoreError` for a file that is damaged, newer or not ours, and leaves it untouched.

    Without `create`, a missing file reads as an empty database and stays missing.
    """
    if not create and not os.path.lexists(path):
        return _empty(path)
    db = Database(_connect(path, patience), path)
    try:
        _set_up(db)
    except BaseException:
        db.close()
        raise
    return db


def create_private_file(path: Path) -> None:
    """Raises `FileExistsError`, and then has not opened it: closing would drop SQLite's locks."""
    os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, OWNER_ONLY))


def _empty(path: Path) -> Database:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    connection.executescript("".join(STEPS.values()))
    return Database(connection, path)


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
    applied = _applied_steps(db)
    if unknown := applied - STEPS.keys():
        raise StoreError(
            f"{db.path} was written by a newer islm-watch (schema step {min(unknown)}). "
            "It was left as it is: upgrade islm-watch to use it"
        )
    db.execute("PRAGMA foreign_keys = ON")
    # In WAL mode this survives any crash of ours; a power cut can lose only the last checks.
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute(f"PRAGMA journal_size_limit = {WAL_LIMIT}")
    if db.value("PRAGMA journal_mode") != "wal" or applied != STEPS.keys():
        _upgrade(db)


def _applied_steps(db: Database) -> set[str]:
    with db.snapshot():
        names = {row[0] for row in db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
        query = "SELECT name FROM _sqlite_migrations WHERE migration_set = ?"
        rows = db.rows(query, [MIGRATION_SET]) if "_sqlite_migrations" in names else ()
        applied = {row[0] for row in rows}
    if names and not applied:
        raise StoreError(f"{db.path} is another program's database; choose another with --db")
    return applied


def _upgrade(db: Database) -> None:
    from islm_watch.store.locks import FileLocks
    from islm_watch.store.migrate import migrate

    # SQLite does not wait for a change of journal mode, so programs that start together queue here.
    with FileLocks(db.path).set_up():
        db.execute("PRAGMA journal_mode = WAL")
        with db.transaction():
            migrate(db.connection)
