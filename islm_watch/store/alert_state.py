"""What alerts remember: a watch's state, each record's extremes, and who has heard of what."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from islm_watch.config.conditions.past import Past
from islm_watch.identity import Values
from islm_watch.serial import from_json, to_json
from islm_watch.store import outbox
from islm_watch.store.database import Database, stamp

# So long after a flat has gone, another with its rent and area is another flat.
ANNOUNCEMENT_LIFE = timedelta(days=30)


def load_state(db: Database, watch_id: int) -> str | None:
    state: str | None = db.value("SELECT state FROM alert_state WHERE watch_id = ?", [watch_id])
    return state


def save_state(db: Database, watch_id: int, state: str) -> None:
    db.execute("INSERT OR REPLACE INTO alert_state VALUES (?, ?)", [watch_id, state])


class RecordPasts:
    """Earlier values of a watch's records, inside the transaction that has just written `run`.

    Each record's summary is stored with the last change that it covers, so a change is read once.
    """

    def __init__(self, db: Database, watch_id: int, run: int) -> None:
        self._db, self._watch_id, self._run = db, watch_id, run
        self._known: dict[str, Past] = {}

    def before(self, key: str) -> Past:
        """Without this run's values. Empty for a record that has never changed."""
        if key not in self._known:
            self._known[key] = self._catch_up(key)
        return self._known[key]

    def alerted(self, alert: str, key: str) -> Values | None:
        text = self._db.value(
            """SELECT data FROM alerted WHERE watch_id = ? AND alert = ? AND key = ?
            ORDER BY run DESC LIMIT 1""",
            [self._watch_id, alert, key],
        )
        return None if text is None else from_json(text, Values)

    def note_alerted(self, alert: str, key: str, values: Values) -> None:
        """The earlier rows stay, for a rollback to return to."""
        row = [self._watch_id, alert, key, self._run, to_json(values)]
        self._db.execute("INSERT OR REPLACE INTO alerted VALUES (?, ?, ?, ?, ?)", row)

    def _catch_up(self, key: str) -> Past:
        record = self._db.row(
            """SELECT data, first_data, past, ifnull(last_change, 0) FROM records
            LEFT JOIN extremes USING (watch_id, key) WHERE watch_id = ? AND key = ?""",
            [self._watch_id, key],
        )
        if record is None:
            return Past()
        data, first, stored, last = record
        changes = self._db.execute(
            """SELECT id, run, data FROM changes
            WHERE watch_id = ? AND key = ? AND id > ? AND kind != 'added' ORDER BY id""",
            [self._watch_id, key, last],
        ).fetchall()
        if not (stored or first or changes):
            return Past()
        start = from_json(stored, Past) if stored else _folded(Past(), [first or data])
        before = _folded(start, (text for _, run, text in changes if run < self._run))
        after = _folded(before, [*(text for _, run, text in changes if run >= self._run), data])
        if changes or not stored or after != start:
            row = [self._watch_id, key, changes[-1][0] if changes else last, to_json(after)]
            self._db.execute("INSERT OR REPLACE INTO extremes VALUES (?, ?, ?, ?)", row)
        return before


def _folded(past: Past, states: Iterable[str]) -> Past:
    for text in states:
        past = past.after(from_json(text, Values))
    return past


class Topic(NamedTuple):
    """Where to look for a record that was announced with the same values."""

    destination: str
    group: str
    fingerprint: str


def announced(db: Database, topic: Topic, watch_id: int, now: datetime) -> list[tuple[int, str]]:
    """What other watches announced: each row's id, and its values as JSON."""
    query = """SELECT a.id, a.data FROM announced a LEFT JOIN records USING (watch_id, key)
        WHERE destination = ? AND group_name = ? AND fingerprint = ? AND watch_id != ?
        AND (gone_at IS NULL OR gone_at >= ?)"""
    return [
        (row[0], row[1])
        for row in db.rows(query, [*topic, watch_id, stamp(now - ANNOUNCEMENT_LIFE)])
    ]


def note_announced(
    db: Database, topic: Topic, watch_id: int, key: str, run: int, values: str
) -> None:
    db.execute(
        """INSERT OR IGNORE INTO announced
        (destination, group_name, fingerprint, watch_id, key, run, data)
        VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [*topic, watch_id, key, run, values],
    )


class Twin(NamedTuple):
    """A record that is left out of its watch's alert, with all that it takes to send it later."""

    watch_id: int
    key: str
    run: int
    labels: Mapping[str, str]
    alert: str  # JSON
    hold: outbox.Hold


def note_twin(db: Database, announcement: int, twin: Twin) -> None:
    """It is kept only while the announcement waits in the outbox."""
    db.execute(
        """INSERT INTO twins
        (announcement, waits_for, watch_id, key, run, labels, alert, held_since, held_until)
        SELECT a.id, o.id, ?, ?, ?, ?, ?, ?, ? FROM announced a
        JOIN outbox o USING (watch_id, destination), json_each(o.alert, '$.events') e
        WHERE a.id = ? AND json_extract(o.alert, '$.run') = a.run
        AND json_extract(e.value, '$.key') = a.key LIMIT 1""",
        [*twin[:3], to_json(twin.labels), twin.alert, *twin.hold, announcement],
    )


def duplicates(db: Database, watch_id: int, destination: str) -> dict[str, str]:
    """By key: another watch that kept silent because this one is to announce the record."""
    query = """SELECT a.key, name FROM announced a JOIN twins t ON announcement = a.id
        JOIN watches w ON w.id = t.watch_id WHERE a.watch_id = ? AND destination = ?"""
    return {row[0]: row[1] for row in db.rows(query, [watch_id, destination])}


def pass_to_twins(db: Database, watch_id: int, after_run: int = 0) -> None:
    """Before a watch's alerts are withdrawn: the first twin of each record announces it instead."""
    heirs = db.execute(
        """SELECT min(t.id), a.id, destination, t.watch_id, t.key, t.run, labels, alert,
            json_extract(alert, '$.checked_at'), held_since, held_until
        FROM announced a JOIN twins t ON announcement = a.id
        WHERE a.watch_id = ? AND a.run > ? GROUP BY a.id ORDER BY 1""",
        [watch_id, after_run],
    ).fetchall()
    for twin, announcement, destination, heir, key, run, labels, alert, at, *span in heirs:
        # Held, if only for no time, so that they go out as one message with the present values.
        hold = outbox.Hold(*span)
        queued = outbox.enqueue(db, heir, destination, from_json(labels, dict), alert, at, hold)
        db.table("twins").delete(twin)
        db.execute("UPDATE twins SET waits_for = ? WHERE announcement = ?", [queued, announcement])
        db.execute(
            "UPDATE OR IGNORE announced SET watch_id = ?, key = ?, run = ? WHERE id = ?",
            [heir, key, run, announcement],
        )


def withdraw(db: Database, watch_id: int, after_run: int) -> None:
    """Take back the alerts of later checks, and what those taught."""
    pass_to_twins(db, watch_id, after_run)
    outbox.withdraw(db, watch_id, after_run)
    db.table("extremes").delete_where("watch_id = ?", [watch_id])  # the changes give them again
    for table in ("alerted", "announced", "twins"):
        db.table(table).delete_where("watch_id = ? AND run > ?", [watch_id, after_run])
