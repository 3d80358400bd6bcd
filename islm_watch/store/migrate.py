"""Bring a database up to this release's schema. Imported only when there is a step to apply."""

import sqlite3
from collections.abc import Iterator
from functools import partial

import sqlite_utils

from islm_watch.store.schema import MIGRATION_SET, STEPS


def migrate(connection: sqlite3.Connection) -> None:
    """Apply the missing steps inside the caller's transaction."""
    migrations = sqlite_utils.Migrations(MIGRATION_SET)
    for name, script in STEPS.items():
        migrations(name=name)(partial(_run, script))  # type: ignore[type-var]
    migrations.apply(sqlite_utils.Database(connection, execute_plugins=False))


def _run(script: str, db: sqlite_utils.Database) -> None:
    for statement in _statements(script):
        db.execute(statement)


def _statements(script: str) -> Iterator[str]:
    """One at a time, because `executescript` would commit the open transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
