"""Looking back: a watch's list at an earlier time, and one field of all its records over time.

No list is stored for each check. It is worked out from a later one, by undoing the changes.
"""

from collections.abc import Iterator
from datetime import datetime
from heapq import merge
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from islm_watch.identity import Record, Values
from islm_watch.serial import from_json
from islm_watch.store.database import Database, stamp
from islm_watch.store.pages import unpack
from islm_watch.tables import cell_text
from islm_watch.values.model import Value

_LAST_RUN = 2**62


class ListedRecord(NamedTuple):
    record: Record
    first_seen: str
    changed_at: str | None


class _Period(NamedTuple):
    """The runs under one rule version. Between two, a list can change without any `changes`."""

    version: int | None
    after_run: int
    last_run: int
    ends: str | None  # None for the present one


class _Row(NamedTuple):
    """A record as stored; with `old`, as it was before a change."""

    data: str
    raw: str
    old: str = "{}"
    old_raw: str = "{}"


def records_at(db: Database, watch_id: int, moment: datetime) -> list[Record]:
    """The list as the checks up to that moment had left it, in page order."""
    with db.snapshot():
        return [listed.record for listed in listed_at(db, watch_id, stamp(moment))]


def version_at(db: Database, watch_id: int, at: str) -> int | None:
    return _period_at(db, watch_id, at).version


def listed_at(db: Database, watch_id: int, at: str) -> Iterator[ListedRecord]:
    period = _period_at(db, watch_id, at)
    rows = _list_at_end(db, watch_id, period)
    checked = db.value("SELECT trusted_at FROM watches WHERE id = ?", [watch_id])
    is_present = period.ends is None and at >= (checked or "")
    for key in _undo(db, watch_id, period, at, rows):
        first_seen, first_run, first, changed_at, run, data, raw = db.execute(
            """SELECT first_seen, first_run, first_data, c.at, c.run, c.data, c.raw FROM records r
            LEFT JOIN changes c ON c.id = (SELECT id FROM changes
                WHERE watch_id = ?1 AND key = ?2 AND at <= ?3 ORDER BY id DESC LIMIT 1)
            WHERE r.watch_id = ?1 AND r.key = ?2""",
            [watch_id, key, at],
        ).fetchone()
        if first_seen > at:
            continue
        record = _record(key, rows[key])
        # Undoing leaves an ignored field at a later value, so an earlier sight of it is better.
        if not is_present and run is not None and run > period.after_run:
            record = _record(key, _Row(data, raw))
        elif not is_present and first and first_run > period.after_run:
            record = _as_first_seen(record, from_json(first, Values))
        yield ListedRecord(record, first_seen, changed_at)


def _periods(db: Database, watch_id: int) -> Iterator[_Period]:
    query = """SELECT number, left_run, replaced_at FROM rule_versions WHERE watch_id = ?
        AND left_records IS NOT NULL AND replaced_at IS NOT NULL ORDER BY left_run"""
    # Pages that were kept during a break are read by the next version, at their own times.
    next_change = "SELECT at FROM changes WHERE watch_id = ? AND run > ? ORDER BY id LIMIT 1"
    after_run = 0
    for version, last_run, replaced_at in list(db.rows(query, [watch_id])):
        ends = min(replaced_at, db.value(next_change, [watch_id, last_run]) or replaced_at)
        yield _Period(version, after_run, last_run, ends)
        after_run = last_run
    active = db.value("SELECT rule_version FROM watches WHERE id = ?", [watch_id])
    yield _Period(active, after_run, _LAST_RUN, None)


def _period_at(db: Database, watch_id: int, at: str) -> _Period:
    return next(p for p in _periods(db, watch_id) if p.ends is None or at < p.ends)


def _list_at_end(db: Database, watch_id: int, period: _Period) -> dict[str, _Row]:
    """By key, in page order."""
    if period.ends is None:
        query = """SELECT key, data, raw FROM records
            WHERE watch_id = ? AND position IS NOT NULL ORDER BY position"""
        return {key: _Row(data, raw) for key, data, raw in db.rows(query, [watch_id])}
    query = "SELECT left_records FROM rule_versions WHERE watch_id = ? AND number = ?"
    rows = unpack(db.value(query, [watch_id, period.version]), list[list[Any]])
    return {
        db.value("SELECT key FROM records WHERE id = ?", [record_id]): _Row(data, raw)
        for _, data, raw, *_, record_id in sorted(rows, key=itemgetter(0))
    }


def _undo(
    db: Database, watch_id: int, period: _Period, at: str, rows: dict[str, _Row]
) -> list[str]:
    """Take `rows` back to that time, one check after another. Returns the keys then, in order."""
    keys = list(rows)
    changes = db.rows(
        """SELECT run, at, kind, key, position, data, raw, old, old_raw FROM changes
        WHERE watch_id = ? AND at > ? AND run <= ? ORDER BY id DESC""",
        [watch_id, at, period.last_run],
    )
    for _, check in groupby(changes, itemgetter(0, 1)):
        places: dict[str, int] = {}
        for _, _, kind, key, position, *texts in check:
            place = keys.index(key) if key in rows and key not in places else len(keys)
            del keys[place : place + 1]
            if kind in ("added", "returned"):
                rows.pop(key, None)
                places.pop(key, None)
            else:  # changes of release 0.1 have no position
                rows[key], places[key] = _Row(*texts), position - 1 if position else place
        for key in sorted(places, key=places.__getitem__):
            keys.insert(places[key], key)
    return keys


def _record(key: str, row: _Row) -> Record:
    values, raw, old, old_raw = (from_json(text, dict) for text in row)
    return Record(key, raw | old_raw, values | old)


def _as_first_seen(record: Record, first: Values) -> Record:
    """The first text is not stored, so a value that has drifted since stands in for it."""
    drifted = [name for name in record.raw if first.get(name) != record.values.get(name)]
    raw = record.raw | {name: cell_text(first.get(name)) or None for name in drifted}
    return Record(record.key, raw, first)


def field_over_time(
    db: Database, watch_id: int, field: str
) -> Iterator[tuple[str, dict[str, Value]]]:
    """For each check at which the field moved: its time, and the value of each listed record.

    The same dict is given each time.
    """
    values: dict[str, Value] = {}
    events = merge(*_field_events(db, watch_id, field), key=itemgetter(0, 1))
    for (at, _), check in groupby(events, itemgetter(0, 1)):
        before = dict(values)
        for _, _, key, value in check:
            if key is None:
                values.clear()
            elif value is None:
                values.pop(key, None)
            else:
                values[key] = value
        if values != before:
            yield at, values


_Event = tuple[str, int, str | None, Value]  # time, run, key (None empties the list), value


def _field_events(db: Database, watch_id: int, field: str) -> list[Iterator[_Event]]:
    firsts = """SELECT first_seen, first_run, key, coalesce(first_data, data) FROM records
        WHERE watch_id = ? ORDER BY first_seen, first_run"""
    changes = """SELECT at, run, key, iif(kind = 'removed', '{}', data) FROM changes
        WHERE watch_id = ? AND kind != 'added' ORDER BY at, id"""

    def read(query: str) -> Iterator[_Event]:
        for at, run, key, data in db.rows(query, [watch_id]):
            yield at, run, key, from_json(data, Values).get(field)

    def restated() -> Iterator[_Event]:
        for period in list(_periods(db, watch_id)):
            if period.ends:
                yield period.ends, _LAST_RUN, None, None
                for record, _, _ in listed_at(db, watch_id, period.ends):
                    yield period.ends, _LAST_RUN, record.key, record.values.get(field)

    return [read(firsts), read(changes), restated()]
