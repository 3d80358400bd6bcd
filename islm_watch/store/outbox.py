"""Alerts that wait to be sent. A row is deleted only after its destination has taken it."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database

# Seconds before each further attempt. The first two ride out a hiccup or a restart.
RETRY_WAITS = (1, 5, 20, 60, 300, 900)


class Queued(NamedTuple):
    id: int
    watch: str
    alert: str  # JSON
    attempts: int
    queued_at: str


class Waiting(NamedTuple):
    """One watch's alerts for one destination."""

    watch_id: int
    watch: str
    destination: str
    due: float


class Failing(NamedTuple):
    """A destination whose last attempt failed."""

    label: str
    error: str
    since: str
    alerts: dict[str, int]  # how many wait, by watch


def enqueue(
    db: Database, watch_id: int, to: Sequence[str], labels: Mapping[str, str], alert: str, at: str
) -> None:
    """`labels` has all of the watch's destinations, by digest.

    Behind a failing alert, a new one waits for the same retry.
    """
    addressed, latest_retry = to_json(list(labels)), time.time() + RETRY_WAITS[-1]
    db.execute_many(
        """INSERT INTO outbox (watch_id, destination, label, addressed, alert, queued_at, due)
        VALUES (?1, ?2, ?3, ?4, ?5, ?6, coalesce(
            (SELECT due FROM outbox WHERE destination = ?2 AND due <= ?7 ORDER BY id DESC), 0))""",
        [(watch_id, digest, labels[digest], addressed, alert, at, latest_retry) for digest in to],
    )


def has_alerts(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM outbox LIMIT 1"))


def counts(db: Database) -> dict[str, int]:
    """How many sends are outstanding, by watch."""
    query = "SELECT name, count(*) FROM outbox JOIN watches ON watches.id = watch_id GROUP BY name"
    return {row[0]: row[1] for row in db.rows(query)}


def waiting(db: Database) -> list[Waiting]:
    query = """SELECT watch_id, (SELECT name FROM watches WHERE id = watch_id), destination,
        min(due) FROM outbox GROUP BY watch_id, destination"""
    return [Waiting(*row) for row in db.rows(query)]


def next_alert(db: Database, destination: str, after: int, due_by: float) -> Queued | None:
    row = db.row(
        """SELECT outbox.id, name, alert, attempts, queued_at
        FROM outbox JOIN watches ON watches.id = watch_id
        WHERE destination = ? AND outbox.id > ? AND due <= ? ORDER BY outbox.id LIMIT 1""",
        [destination, after, due_by],
    )
    return Queued(*row) if row else None


def remove(db: Database, alert_id: int) -> None:
    db.execute("DELETE FROM outbox WHERE id = ?", [alert_id])


def withdraw(db: Database, watch_id: int, after_run: int) -> None:
    """Those that tell of the data of later checks. News of an outage stays true, and queued."""
    query = "DELETE FROM outbox WHERE watch_id = ? AND json_extract(alert, '$.run') > ?"
    db.execute(query, [watch_id, after_run])


def note_failure(db: Database, alert_id: int, error: str) -> None:
    query = "UPDATE outbox SET attempts = attempts + 1, error = ? WHERE id = ?"
    db.execute(query, [error, alert_id])


def postpone_destination(db: Database, destination: str, until: float) -> None:
    db.execute(
        "UPDATE outbox SET due = ?2 WHERE destination = ?1 AND due < ?2", [destination, until]
    )


def postpone_alert(db: Database, alert_id: int, until: float) -> None:
    db.execute("UPDATE outbox SET due = ? WHERE id = ?", [until, alert_id])


def readdress(db: Database, stale: Waiting, labels: Mapping[str, str], queued_by: str) -> int:
    """Pass alerts from a destination that was edited away to those that took its place.

    `labels` are the watch's destinations now. Returns how many alerts had no successor.
    """
    query = """SELECT id, addressed, alert, queued_at FROM outbox
        WHERE watch_id = ? AND destination = ? AND queued_at <= ? ORDER BY id"""
    dropped = 0
    with db.transaction():
        rows = list(db.rows(query, [stale.watch_id, stale.destination, queued_by]))
        for alert_id, addressed, alert, queued_at in rows:
            remove(db, alert_id)
            served = from_json(addressed, list[str])
            successors = [digest for digest in labels if digest not in served]
            addressed = to_json([*served, *successors])
            dropped += not successors
            db.execute_many(
                """INSERT INTO outbox (watch_id, destination, label, addressed, alert, queued_at)
                SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (
                    SELECT 1 FROM outbox WHERE destination = ?2 AND alert = ?5)""",
                [(stale.watch_id, d, labels[d], addressed, alert, queued_at) for d in successors],
            )
    return dropped


def failing(db: Database, watches: Collection[str]) -> list[Failing]:
    """Those that hold up alerts of these watches, longest failing first."""
    query = """SELECT destination, label, error, min(queued_at) FROM outbox
        WHERE error IS NOT NULL GROUP BY destination ORDER BY 4"""
    counts = """SELECT name, count(*) FROM outbox JOIN watches ON watches.id = watch_id
        WHERE destination = ? GROUP BY name"""
    found = [
        Failing(name, error, since, {w: n for w, n in db.rows(counts, [key]) if w in watches})
        for key, name, error, since in list(db.rows(query))
    ]
    return [destination for destination in found if destination.alerts]


def load_alert_state(db: Database, watch_id: int) -> str | None:
    state: str | None = db.value("SELECT state FROM alert_state WHERE watch_id = ?", [watch_id])
    return state


def save_alert_state(db: Database, watch_id: int, state: str) -> None:
    db.execute("INSERT OR REPLACE INTO alert_state VALUES (?, ?)", [watch_id, state])
