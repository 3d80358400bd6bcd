"""Alerts that wait to be sent. A row is deleted only after its destination has taken it.

A row is either held, for a digest or until quiet hours end, or ready. Held rows are released
together under a digest's id, and from then on are sent, retried and deleted as one.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from islm_watch.identity import Change
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database

# Why an alert has left its place in the line, so that later ones pass it.
Aside: TypeAlias = Literal["refused", "quiet"]

_READY = "held_until IS NULL"
# A wait that seems to have begun in the future tells that the clock was set back.
_DUE_AT = "iif(due - wait > :now + 1, 0, due)"
_PARCEL = """id IN (SELECT :id UNION
    SELECT id FROM outbox WHERE digest = :digest AND destination = :destination)"""


class Hold(NamedTuple):
    """Unix seconds."""

    since: float
    until: float


class Parcel(NamedTuple):
    """The first row of what is sent in one piece: an alert, or a digest."""

    id: int
    destination: str
    digest: str | None
    last_change: int | None  # a digest sums up no later one, so each attempt says the same
    attempts: int
    queued_at: str
    aside: Aside | None
    reached: str  # JSON: which of an Apprise URL's several targets have it already

    @property
    def rows(self) -> dict[str, object]:
        return {"destination": self.destination, "id": self.id, "digest": self.digest}


class Queued(NamedTuple):
    watch_id: int
    watch: str
    alert: str  # JSON


class Waiting(NamedTuple):
    """One watch's alerts for one destination."""

    watch_id: int
    watch: str
    destination: str
    due: float
    held_since: float | None = None


class Failing(NamedTuple):
    """A destination whose last attempt failed."""

    label: str
    error: str
    since: str
    alerts: dict[str, int]  # how many wait, by watch


def enqueue(
    db: Database,
    watch_id: int,
    destination: str,
    labels: Mapping[str, str],
    alert: str,
    at: str,
    hold: Hold | None = None,
) -> int:
    """`labels` has all of the watch's destinations, by digest. Returns the row's id."""
    retry = (0, 0) if hold else _next_retry(db, destination)
    addressing = [watch_id, destination, labels[destination], to_json(list(labels))]
    return db.insert(
        """INSERT INTO outbox (watch_id, destination, label, addressed, alert, queued_at,
        due, wait, held_since, held_until) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [*addressing, alert, at, *retry, *(hold or (None, None))],
    )


def _next_retry(db: Database, destination: str) -> tuple[float, float]:
    """Behind a failing alert, a new one waits for the same retry."""
    query = f"""SELECT due, wait FROM outbox
        WHERE destination = ? AND {_READY} AND aside IS NULL ORDER BY id DESC LIMIT 1"""
    row = db.row(query, [destination])
    return (row[0], row[1]) if row else (0, 0)


def has_alerts(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM outbox LIMIT 1"))


def counts(db: Database) -> dict[str, int]:
    """How many sends are outstanding, by watch."""
    query = "SELECT name, count(*) FROM outbox JOIN watches ON watches.id = watch_id GROUP BY name"
    return {row[0]: row[1] for row in db.rows(query)}


def next_releases(db: Database) -> dict[str, float]:
    """By watch: when its first held alert is to go out."""
    releases: dict[str, float] = {}
    for entry in held(db):
        releases[entry.watch] = min(entry.due, releases.get(entry.watch, entry.due))
    return releases


def ready(db: Database, now: float) -> list[Waiting]:
    query = f"""SELECT watch_id, (SELECT name FROM watches WHERE id = watch_id), destination,
        min({_DUE_AT}) FROM outbox INDEXED BY ready_alerts WHERE {_READY}
        GROUP BY destination, watch_id"""
    return [Waiting(*row) for row in db.rows(query, {"now": now})]


def held(db: Database, due_by: float = float("inf")) -> list[Waiting]:
    query = """SELECT watch_id, (SELECT name FROM watches WHERE id = watch_id), destination,
        min(held_until), min(held_since) FROM outbox INDEXED BY held_alerts
        WHERE held_until <= ? GROUP BY destination, watch_id"""
    return [Waiting(*row) for row in db.rows(query, [due_by])]


def hold_until(db: Database, entry: Waiting, hold: Hold) -> None:
    db.execute(
        f"""UPDATE outbox SET held_since = ?, held_until = ?
        WHERE watch_id = ? AND destination = ? AND NOT {_READY}""",
        [*hold, entry.watch_id, entry.destination],
    )


def release(db: Database, destination: str, watch_ids: Sequence[int], digest: str) -> None:
    """Make one digest of what these watches hold for the destination."""
    last_change = db.value("SELECT max(id) FROM changes") or 0
    retry = _next_retry(db, destination)
    db.execute_many(
        f"""UPDATE outbox SET held_until = NULL, digest = ?, last_change = ?, due = ?, wait = ?
        WHERE watch_id = ? AND destination = ? AND NOT {_READY}""",
        [(digest, last_change, *retry, watch_id, destination) for watch_id in watch_ids],
    )


def next_parcel(
    db: Database, destination: str, after: int, now: float, due_by: float
) -> Parcel | None:
    row = db.row(
        f"""SELECT id, destination, digest, last_change, attempts, queued_at, aside, reached
        FROM outbox o WHERE destination = :destination AND id > :after AND {_READY}
        AND {_DUE_AT} <= :due_by AND NOT EXISTS (SELECT 1 FROM outbox
            WHERE digest = o.digest AND destination = o.destination AND id < o.id)
        ORDER BY id LIMIT 1""",
        {"destination": destination, "after": after, "now": now, "due_by": due_by},
    )
    return Parcel(*row) if row else None


def contents(db: Database, parcel: Parcel) -> list[Queued]:
    query = f"""SELECT watch_id, (SELECT name FROM watches w WHERE w.id = watch_id), alert
        FROM outbox WHERE {_PARCEL} ORDER BY id"""
    return [Queued(*row) for row in db.rows(query, parcel.rows)]


def later_changes(
    db: Database, watch_id: int, key: str, run: int, ids: range
) -> Iterator[tuple[int, int, Change]]:
    """A record's changes with those ids from that run on, each with its run and its id."""
    query = """SELECT run, id, kind, slid_off, data, raw, old, old_raw FROM changes
        WHERE watch_id = ? AND key = ? AND run >= ? AND id >= ? AND id < ? ORDER BY id"""
    for run_, id_, kind, slid_off, *texts in db.rows(
        query, [watch_id, key, run, ids.start, ids.stop]
    ):
        values, raw, old, old_raw = (from_json(text, dict) for text in texts)
        yield run_, id_, Change(kind, key, values, raw, old, old_raw, bool(slid_off))


def remove(db: Database, parcel: Parcel) -> None:
    db.execute(f"DELETE FROM outbox WHERE {_PARCEL}", parcel.rows)


def withdraw(db: Database, watch_id: int, after_run: int) -> None:
    """Those that tell of the data of later checks. News of an outage stays true, and queued."""
    query = "DELETE FROM outbox WHERE watch_id = ? AND json_extract(alert, '$.run') > ?"
    db.execute(query, [watch_id, after_run])


def note_attempt(db: Database, parcel: Parcel) -> None:
    db.execute(f"UPDATE outbox SET attempts = attempts + 1 WHERE {_PARCEL}", parcel.rows)


def note_failure(
    db: Database, parcel: Parcel, label: str, error: str, reached: Collection[str]
) -> None:
    db.execute(
        f"UPDATE outbox SET label = :label, error = :error, reached = :reached WHERE {_PARCEL}",
        parcel.rows | {"label": label, "error": error, "reached": to_json(sorted(reached))},
    )


def postpone(db: Database, destination: str, now: float, wait: float) -> None:
    """All that are in line, and those set aside whose time has come."""
    db.execute(
        f"""UPDATE outbox SET due = :now + :wait, wait = :wait WHERE destination = :destination
        AND {_READY} AND (aside IS NULL OR {_DUE_AT} < :now + :wait)""",
        {"destination": destination, "now": now, "wait": wait},
    )


def set_aside(db: Database, parcel: Parcel, why: Aside, now: float, wait: float) -> None:
    db.execute(
        f"UPDATE outbox SET aside = :why, due = :now + :wait, wait = :wait WHERE {_PARCEL}",
        parcel.rows | {"why": why, "now": now, "wait": wait},
    )


def readdress(
    db: Database, stale: Waiting, labels: Mapping[str, str], queued_by: str | None
) -> int:
    """Pass alerts from a destination that was edited away to those that took its place.

    `labels` are the watch's destinations now. Returns how many alerts had no successor.
    """
    query = """SELECT id, addressed FROM outbox
        WHERE watch_id = ? AND destination = ? AND queued_at <= ifnull(?, queued_at) ORDER BY id"""
    kept = "watch_id, alert, queued_at, held_since, held_until, digest, last_change"
    dropped = 0
    which = [stale.watch_id, stale.destination, queued_by]
    if db.row(query, which) is None:
        return 0
    with db.transaction():
        for row_id, addressed in list(db.rows(query, which)):
            served = from_json(addressed, list[str])
            successors = [digest for digest in labels if digest not in served]
            dropped += not successors
            db.execute_many(
                f"""INSERT INTO outbox (destination, label, addressed, {kept})
                SELECT ?1, ?2, ?3, {kept} FROM outbox o WHERE id = ?4 AND NOT EXISTS (
                    SELECT 1 FROM outbox WHERE watch_id = o.watch_id AND destination = ?1
                    AND alert = o.alert)""",
                [(d, labels[d], to_json([*served, *successors]), row_id) for d in successors],
            )
            db.execute("DELETE FROM outbox WHERE id = ?", [row_id])
    return dropped


def failing(db: Database, watches: Collection[str]) -> list[Failing]:
    """Those that hold up alerts of these watches, longest failing first."""
    query = """SELECT destination, label, error, min(queued_at) FROM outbox
        WHERE error IS NOT NULL GROUP BY destination ORDER BY 4"""
    counts = f"""SELECT name, count(*) FROM outbox JOIN watches ON watches.id = watch_id
        WHERE destination = ? AND {_READY} GROUP BY name"""
    found = [
        Failing(name, error, since, {w: n for w, n in db.rows(counts, [key]) if w in watches})
        for key, name, error, since in list(db.rows(query))
    ]
    return [destination for destination in found if destination.alerts]
