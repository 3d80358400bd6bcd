"""Records and changes as the dashboard shows them."""

import sqlite3
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from islm_watch.changes.model import Change
from islm_watch.identity.record import Raw, Record, Values
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json
from islm_watch.store.database import Database

MOST_CHANGES = 2000  # for marks and histories; `islm-watch changes` streams them all

_CHANGES = """SELECT c.id, c.watch_id, w.name, c.at, v.rules,
        c.kind, c.key, c.data, c.raw, c.old, c.old_raw, c.slid_off
    FROM changes c CROSS JOIN watches w ON w.id = c.watch_id
    LEFT JOIN rule_versions v
        ON v.watch_id = c.watch_id AND v.number = coalesce(c.rule_version, w.rule_version)"""
_NO_RULES = RuleTree(None, ())


class LoggedChange(NamedTuple):
    id: int
    watch_id: int
    watch: str
    at: datetime
    rules: RuleTree
    change: Change


class Biography(NamedTuple):
    record: Record
    first_seen: datetime
    first_values: Values
    changes: list[LoggedChange]  # newest first


def latest_changes(db: Database, limit: int, *, after: int = 0) -> list[LoggedChange]:
    return _changes(db, "c.id > ?", [after], limit)


def changes_of(db: Database, watch_id: int, limit: int = MOST_CHANGES) -> list[LoggedChange]:
    return _changes(db, "c.watch_id = ?", [watch_id], limit)


def current_records(db: Database, watch_id: int, limit: int = -1) -> list[Record]:
    return _records(db, "position IS NOT NULL ORDER BY position", watch_id, limit)


def gone_records(db: Database, watch_id: int, limit: int = -1) -> list[Record]:
    return _records(db, "gone_at IS NOT NULL ORDER BY gone_at DESC", watch_id, limit)


def rules_of(db: Database, watch_id: int) -> RuleTree | None:
    """The active rules, if the watch has any yet."""
    query = """SELECT rules FROM rule_versions v JOIN watches w
        ON w.id = v.watch_id AND v.number = w.rule_version WHERE w.id = ?"""
    text = db.value(query, [watch_id])
    return None if text is None else _rules(text)


def biography(db: Database, watch_id: int, key: str) -> Biography | None:
    query = """SELECT key, raw, data, first_seen, coalesce(first_data, data)
        FROM records WHERE watch_id = ? AND key = ?"""
    with db.snapshot():
        row = db.row(query, [watch_id, key])
        changes = _changes(db, "c.watch_id = ? AND c.key = ?", [watch_id, key], MOST_CHANGES)
    if row is None:
        return None
    return Biography(_record(row), datetime.fromisoformat(row[3]), _values(row[4]), changes)


def _changes(db: Database, where: str, parameters: list[Any], limit: int) -> list[LoggedChange]:
    query = f"{_CHANGES} WHERE {where} ORDER BY c.id DESC LIMIT ?"
    return [_logged(row) for row in db.rows(query, [*parameters, limit])]


def _logged(row: sqlite3.Row) -> LoggedChange:
    id_, watch_id, watch, at, rules, kind, key, *texts, slid_off = row
    values, raw, old, old_raw = map(_values, texts)
    change = Change(kind, key, values, raw, old, old_raw, bool(slid_off))
    tree = _NO_RULES if rules is None else _rules(rules)
    return LoggedChange(id_, watch_id, watch, datetime.fromisoformat(at), tree, change)


def _records(db: Database, selection: str, watch_id: int, limit: int) -> list[Record]:
    query = f"SELECT key, raw, data FROM records WHERE watch_id = ? AND {selection} LIMIT ?"
    return [_record(row) for row in db.rows(query, [watch_id, limit])]


def _record(row: sqlite3.Row) -> Record:
    return Record(row[0], _values(row[1]), _values(row[2]))


def _values(text: str) -> Raw:
    return from_json(text, dict)


@lru_cache(maxsize=256)
def _rules(text: str) -> RuleTree:
    return from_json(text, RuleTree)
