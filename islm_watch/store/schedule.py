"""When each watch is next due and what origins have asked of us, kept across restarts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from islm_watch.store.database import Database


class ScheduleEntry(NamedTuple):
    name: str
    due: float  # Unix seconds
    plan: str  # digest of the interval or cron line that gave `due`
    settings: str  # digest of the request and rules that were last checked
    failures: int = 0  # `unavailable` in a row


def load_schedule(db: Database) -> Iterator[ScheduleEntry]:
    query = """SELECT name, next_due, plan, settings, schedule.failures
        FROM schedule JOIN watches ON id = watch_id"""
    return (ScheduleEntry(*row) for row in db.rows(query))


def save_schedule(db: Database, changed: Iterable[ScheduleEntry]) -> None:
    """Those of watches that have been forgotten meanwhile are left out."""
    with db.transaction():
        db.execute_many(
            """INSERT INTO schedule (watch_id, next_due, plan, settings, failures)
            SELECT id, ?2, ?3, ?4, ?5 FROM watches WHERE name = ?1
            ON CONFLICT (watch_id) DO UPDATE
            SET next_due = ?2, plan = ?3, settings = ?4, failures = ?5""",
            changed,
        )


def outside_writes(db: Database) -> int:
    """A number that moves whenever another connection commits."""
    version: int = db.value("PRAGMA data_version")
    return version


def origins_since(db: Database, seen: int) -> tuple[int, list[str]]:
    """The states, as JSON, that were saved after the mark `seen`; and the new mark."""
    rows = db.execute("SELECT id, state FROM origins WHERE id > ? ORDER BY id", [seen]).fetchall()
    return (rows[-1][0] if rows else seen), [row[1] for row in rows]


def save_origins(db: Database, states: Iterable[tuple[str, str]]) -> None:
    """Takes (key, JSON). Replacing a row gives it a new id, by which other processes notice."""
    with db.transaction():
        db.execute_many("INSERT OR REPLACE INTO origins (key, state) VALUES (?, ?)", states)
