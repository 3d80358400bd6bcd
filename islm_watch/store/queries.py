"""What the dashboard reads: the watches written since it last looked, changes, a record's past."""

import sqlite3
from datetime import UTC, datetime
from typing import Any, NamedTuple

from islm_watch.identity import Change, Raw, Record, Values
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json
from islm_watch.store.database import Database
from islm_watch.store.versions import parse_rules
from islm_watch.store.watches import UNREAD, WatchRow

MOST_CHANGES = 2000  # for marks and histories; `islm-watch changes` streams them all

_CHANGES = """SELECT c.id, c.watch_id, w.name, c.at, v.rules,
        c.kind, c.key, c.data, c.raw, c.old, c.old_raw, c.slid_off
    FROM changes c CROSS JOIN watches w ON w.id = c.watch_id
    LEFT JOIN rule_versions v
        ON v.watch_id = c.watch_id AND v.number = coalesce(c.rule_version, w.rule_version)"""
_NO_RULES = RuleTree(None, ())
STREAM_LENGTH = 200

_WATCHES = """SELECT watches.*, next_due FROM watches LEFT JOIN schedule ON watch_id = id
    WHERE seq > ?"""


class LoggedChange(NamedTuple):
    id: int
    watch_id: int
    watch: str
    at: datetime
    rules: RuleTree
    change: Change


class RecordHistory(NamedTuple):
    record: Record
    first_seen: datetime
    first_values: Values
    changes: list[LoggedChange]  # newest first


def latest_changes(db: Database, limit: int, *, after: int = 0) -> list[LoggedChange]:
    return _changes(db, "c.id > ?", [after], limit)


def unread_changes(db: Database, limit: int = MOST_CHANGES) -> list[LoggedChange]:
    """Across the watches, newest first."""
    return _changes(db, UNREAD, [], limit)


def changes_of(db: Database, watch_id: int, limit: int = MOST_CHANGES) -> list[LoggedChange]:
    return _changes(db, "c.watch_id = ?", [watch_id], limit)


def first_seen(db: Database, watch_id: int) -> datetime | None:
    """When the watch first had a record."""
    at = db.value("SELECT min(first_seen) FROM records WHERE watch_id = ?", [watch_id])
    return datetime.fromisoformat(at) if at else None


def record_history(db: Database, watch_id: int, key: str) -> RecordHistory | None:
    query = """SELECT key, raw, data, first_seen, coalesce(first_data, data)
        FROM records WHERE watch_id = ? AND key = ?"""
    with db.snapshot():
        row = db.row(query, [watch_id, key])
        changes = _changes(db, "c.watch_id = ? AND c.key = ?", [watch_id, key], MOST_CHANGES)
    if row is None:
        return None
    return RecordHistory(_record(row), datetime.fromisoformat(row[3]), _values(row[4]), changes)


def _changes(db: Database, where: str, parameters: list[Any], limit: int) -> list[LoggedChange]:
    query = f"{_CHANGES} WHERE {where} ORDER BY c.id DESC LIMIT ?"
    return [_logged(row) for row in db.rows(query, [*parameters, limit])]


def _logged(row: sqlite3.Row) -> LoggedChange:
    id_, watch_id, watch, at, rules, kind, key, *texts, slid_off = row
    values, raw, old, old_raw = map(_values, texts)
    change = Change(kind, key, values, raw, old, old_raw, bool(slid_off))
    tree = _NO_RULES if rules is None else parse_rules(rules)
    return LoggedChange(id_, watch_id, watch, datetime.fromisoformat(at), tree, change)


def _record(row: sqlite3.Row) -> Record:
    return Record(row[0], _values(row[1]), _values(row[2]))


def _values(text: str) -> Raw:
    return from_json(text, dict)


class Position(NamedTuple):
    """How far a reader has come."""

    seq: int = -1
    removals: int = -1
    change_id: int = 0


class Scheduled(NamedTuple):
    row: WatchRow
    next_due: float | None

    @property
    def next_check(self) -> datetime | None:
        return None if self.next_due is None else datetime.fromtimestamp(self.next_due, UTC)


class News(NamedTuple):
    position: Position
    complete: bool  # whether `watches` holds them all, so that any other is gone
    watches: list[Scheduled]
    changes: list[LoggedChange]  # newest first
    withdrawn: set[int]  # of the changes that the reader holds, those that a rollback deleted


def read_news(db: Database, since: Position, held: dict[int, int]) -> News | None:
    """None if nothing was written. `held` maps the ids of the reader's changes to watch ids."""
    with db.snapshot():
        seq, removals = db.row("SELECT seq, removals FROM clock") or (0, 0)
        if (seq, removals) == since[:2]:
            return None
        complete = removals != since.removals or seq < since.seq
        if complete:
            since = Position()
        rows = db.rows(_WATCHES, [since.seq])
        watches = [Scheduled(WatchRow(*row[:-1]), row[-1]) for row in rows]
        changes = latest_changes(db, STREAM_LENGTH, after=since.change_id)
        written = {watch.row.id for watch in watches}
        withdrawn = _deleted(db, {id_ for id_, watch_id in held.items() if watch_id in written})
    position = Position(seq, removals, changes[0].id if changes else since.change_id)
    return News(position, complete, watches, changes, withdrawn)


def _deleted(db: Database, ids: set[int]) -> set[int]:
    query = f"SELECT id FROM changes WHERE id IN ({','.join('?' * len(ids))})"
    return ids - {row[0] for row in db.rows(query, list(ids))}
