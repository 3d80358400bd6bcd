"""When each watch is next due, kept so that the schedule survives a restart."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from islm_watch.store.database import Database


class Appointment(NamedTuple):
    name: str
    due: float  # Unix seconds
    plan: str  # digest of the interval or cron line that gave `due`
    settings: str  # digest of the request and rules that were last checked
    failures: int = 0  # `unavailable` in a row


def appointments(db: Database) -> Iterator[Appointment]:
    query = """SELECT name, next_due, plan, settings, schedule.failures
        FROM schedule JOIN watches ON id = watch_id"""
    return (Appointment(*row) for row in db.rows(query))


def save_appointments(db: Database, changed: Iterable[Appointment]) -> None:
    """Those of watches that have been forgotten meanwhile are left out."""
    with db.transaction():
        db.execute_many(
            """INSERT INTO schedule (watch_id, next_due, plan, settings, failures)
            SELECT id, ?2, ?3, ?4, ?5 FROM watches WHERE name = ?1
            ON CONFLICT DO UPDATE SET next_due = ?2, plan = ?3, settings = ?4, failures = ?5""",
            changed,
        )


def outside_writes(db: Database) -> int:
    """A number that moves whenever another connection commits."""
    version: int = db.value("PRAGMA data_version")
    return version
