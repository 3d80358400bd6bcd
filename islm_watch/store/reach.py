"""What is remembered of a watch's several addresses, and of its records' own pages."""

from collections.abc import Collection

from islm_watch.check.reach import Reach
from islm_watch.identity import Change, Record, Values
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database
from islm_watch.store.records import StoredChange


def reach_json(db: Database, watch_id: int) -> str:
    return db.value("SELECT state FROM reach WHERE watch_id = ?", [watch_id]) or "{}"


def load_reach(db: Database, watch_id: int) -> Reach:
    return from_json(reach_json(db, watch_id), Reach)


def save_reach(db: Database, watch_id: int, reach: Reach) -> None:
    query = "INSERT OR REPLACE INTO reach (watch_id, oldest_visit, state) VALUES (?, ?, ?)"
    db.execute(query, [watch_id, reach.oldest_visit, to_json(reach)])


def oldest_visit(db: Database, watch_id: int) -> int | None:
    """As `Reach.oldest_visit`, without reading the state."""
    visit: int | None = db.value("SELECT oldest_visit FROM reach WHERE watch_id = ?", [watch_id])
    return visit


def last_arrival(db: Database, watch_id: int, key: str) -> StoredChange | None:
    """The change by which the record last came onto the list."""
    row = db.row(
        """SELECT id, kind, data, raw, old, old_raw FROM changes WHERE watch_id = ? AND key = ?
        AND kind IN ('added', 'returned') ORDER BY id DESC LIMIT 1""",
        [watch_id, key],
    )
    if row is None:
        return None
    values, raw, old, old_raw = (from_json(text, Values) for text in row[2:])
    return StoredChange(row[0], Change(row[1], key, values, raw, old, old_raw))


def fill_in(db: Database, watch_id: int, record: Record, fields: Collection[str]) -> None:
    """A field's first value is no change: in the record's history, it has had it from the start."""
    names = {*fields, *(f"{name}_currency" for name in fields)}

    def filled(text: str, now: Values) -> str:
        then = from_json(text, Values)
        return to_json(then | {n: v for n, v in now.items() if n in names and then.get(n) is None})

    place = [watch_id, record.key]
    db.execute("DELETE FROM extremes WHERE watch_id = ? AND key = ?", place)
    if first := db.value("SELECT first_data FROM records WHERE watch_id = ? AND key = ?", place):
        query = "UPDATE records SET first_data = nullif(?, data) WHERE watch_id = ? AND key = ?"
        db.execute(query, [filled(first, record.values), *place])
    query = "SELECT id, data, raw FROM changes WHERE watch_id = ? AND key = ? ORDER BY id DESC"
    for change_id, data, raw in list(db.rows(query, place)):
        texts = filled(data, record.values), filled(raw, record.raw)
        if texts == (data, raw):
            break
        db.execute("UPDATE changes SET data = ?, raw = ? WHERE id = ?", [*texts, change_id])
