"""A watch's records and their changes. Only what differs is written."""

import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from islm_watch.identity import Change, Record, Values
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database

_AS_JSON = """'{"key":' || json_quote(key) || ',"raw":' || raw || ',"values":' || data || '}'"""


class StoredChange(NamedTuple):
    id: int
    change: Change


class RunStamp(NamedTuple):
    """Which run writes, and when the page that it read was fetched."""

    watch_id: int
    number: int
    at: str
    rule_version: int | None


def current_records_json(db: Database, watch_id: int, limit: int = -1) -> str:
    """The current list in page order, joined from the stored JSON without decoding it."""
    query = f"""SELECT {_AS_JSON} FROM records
        WHERE watch_id = ? AND position IS NOT NULL ORDER BY position LIMIT ?"""
    return _array(db.execute(query, [watch_id, limit]))


def current_records(db: Database, watch_id: int, limit: int = -1) -> list[Record]:
    return from_json(current_records_json(db, watch_id, limit), list[Record])


def gone_records(db: Database, watch_id: int, limit: int = -1) -> list[Record]:
    return from_json(gone_records_json(db, watch_id, limit), list[Record])


def gone_records_json(db: Database, watch_id: int, limit: int) -> str:
    """Newest first."""
    query = f"""SELECT {_AS_JSON} FROM records
        WHERE watch_id = ? AND gone_at IS NOT NULL ORDER BY gone_at DESC LIMIT ?"""
    return _array(db.execute(query, [watch_id, limit]))


def every_record(db: Database, watch_id: int, since: str = "") -> Iterator[Record]:
    """In the order in which they came, without those that had gone before `since`."""
    query = f"""SELECT {_AS_JSON} FROM records
        WHERE watch_id = ?1 AND ifnull(gone_at, ?2) >= ?2 ORDER BY id"""
    return (from_json(row[0], Record) for row in db.rows(query, [watch_id, since]))


def _array(rows: sqlite3.Cursor) -> str:
    return f"[{','.join([row[0] for row in rows])}]"


def write_list(
    db: Database,
    run: RunStamp,
    records: list[Record],
    changes: list[Change],
    ignore: Collection[str] = (),
) -> list[StoredChange]:
    """Make `records` the current list, and log `changes`."""
    stored = [_log(db, run, _with_long_memory(db, run, c, ignore)) for c in changes]
    _write_records(db, run, records)
    if changes:
        db.execute_many(
            "UPDATE records SET changed_at = ? WHERE watch_id = ? AND key = ?",
            [(run.at, run.watch_id, change.key) for change in changes],
        )
    return stored


def _with_long_memory(
    db: Database, run: RunStamp, change: Change, ignore: Collection[str]
) -> Change:
    """A check knows only the recently gone, so what it calls `added` may have returned."""
    if change.kind != "added":
        return change
    query = "SELECT data, raw FROM records WHERE watch_id = ? AND key = ?"
    known = db.row(query, [run.watch_id, change.key])
    if known is None:
        return change
    values, raw = from_json(known["data"], Values), from_json(known["raw"], Values)
    query = "SELECT rules FROM rule_versions WHERE watch_id = ? AND number = ?"
    rules = db.value(query, [run.watch_id, run.rule_version])
    fields = from_json(rules, RuleTree).fields if rules else ()
    # After so long, an address may well be written otherwise.
    idle = {f.name for f in fields if f.volatile or f.lost or f.type in ("url", "image")}
    old = {
        name: value
        for name, value in values.items()
        if change.values.get(name, value) != value
        and name.removesuffix("_currency") not in (*idle, *ignore)
    }
    old_raw = {name: raw[name] for name in old if name in raw}
    return replace(change, kind="returned", old=old, old_raw=old_raw)


def _log(db: Database, run: RunStamp, change: Change) -> StoredChange:
    texts = map(to_json, (change.values, change.raw, change.old, change.old_raw))
    change_id = db.insert(
        """INSERT INTO changes (watch_id, run, at, rule_version, kind, key, slid_off,
        data, raw, old, old_raw, position) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
        (SELECT position FROM records WHERE watch_id = ?1 AND key = ?6))""",
        [*run, change.kind, change.key, change.slid_off, *texts],
    )
    return StoredChange(change_id, change)


def _write_records(db: Database, run: RunStamp, records: list[Record]) -> None:
    query = f"""SELECT key, id, position, {_AS_JSON} FROM records
        WHERE watch_id = ? AND position IS NOT NULL"""
    before = {row[0]: row for row in db.execute(query, [run.watch_id])}
    differing, moved = [], []
    for position, record in enumerate(records, 1):
        stored = before.pop(record.key, None)
        if stored is None or stored[3] != to_json(record):
            now = (position, to_json(record.values), to_json(record.raw))
            differing.append((run.watch_id, record.key, *now, run.number, run.at))
        elif stored[2] != position:
            moved.append((position, stored[1]))
    if moved:
        db.execute_many("UPDATE records SET position = ? WHERE id = ?", moved)
    if differing:
        db.execute_many(_UPSERT, differing)
    if before:
        db.execute_many(
            "UPDATE records SET position = NULL, gone_at = ? WHERE watch_id = ? AND key = ?",
            [(run.at, run.watch_id, key) for key in before],
        )


_UPSERT = """
INSERT INTO records (watch_id, key, position, data, raw, first_run, first_seen)
VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (watch_id, key) DO UPDATE SET
    position = excluded.position, data = excluded.data, raw = excluded.raw, gone_at = NULL,
    first_data = ifnull(first_data, nullif(data, excluded.data))
"""
