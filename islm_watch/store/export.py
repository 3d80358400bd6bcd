"""Read a watch's records, changes and history, filtered and streamed."""

import sqlite3
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

from islm_watch.config.conditions import ConditionError, Fields, condition, fields_of
from islm_watch.identity import Change, Values
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json
from islm_watch.store.database import Database, stamp
from islm_watch.store.history import listed_at, version_at
from islm_watch.store.versions import all_versions
from islm_watch.store.watches import UNREAD, WatchRow, get_watch
from islm_watch.tables import (
    Column,
    ExportError,
    Item,
    Table,
    field_columns,
    own_columns,
    time_column,
    with_units,
)
from islm_watch.values.model import FieldType

RECORD_COLUMNS = ("key", "first_seen", "changed_at")  # after the fields


class WatchFields:
    """A watch's fields: those it has now, then those that only earlier rules had."""

    def __init__(self, db: Database, watch: WatchRow) -> None:
        self.watch = watch
        self.versions = {v.version.number: v.version.rules for v in all_versions(db, watch.id)}
        self.rules = self.versions.get(watch.rule_version or 0, RuleTree(None, ()))
        self.fields: dict[str, FieldType | None] = {}
        for rules in (self.rules, *reversed(self.versions.values())):
            self.fields |= {n: t for n, t in fields_of(rules).items() if n not in self.fields}

    def value_names(self, fields: Collection[str]) -> list[str]:
        """The fields, each price followed by its currency."""
        priced = {f.name for r in self.versions.values() for f in r.fields if f.type == "price"}
        groups = ([name, f"{name}_currency"] if name in priced else [name] for name in fields)
        return list(dict.fromkeys(name for group in groups for name in group))


class ChangeRow(NamedTuple):
    id: int
    at: str
    change: Change
    shape: WatchFields
    rules: RuleTree  # that read it


class _Filter:
    """A `--where`, which may also name our `own` columns."""

    def __init__(self, where: str | None, fields: Fields, own: Fields) -> None:
        self._condition = condition(where, {**own, **fields}) if where and fields else None

    def passes(self, own: Values, values: Values, old: Values | None) -> bool:
        return self._condition is None or self._condition.matches(own | values, old)


def records_table(
    db: Database,
    name: str,
    *,
    where: str | None = None,
    since: datetime | None = None,
    at: datetime | None = None,
) -> Table:
    """The list in page order, now or `at` a time; with `since`, what appeared or changed later."""
    shape = WatchFields(db, get_watch(db, name))
    if at is None:
        fields, listed = fields_of(shape.rules), _current(db, shape.watch.id, _from(since))
    else:
        version = version_at(db, shape.watch.id, stamp(at))
        fields = fields_of(shape.versions.get(version or 0, shape.rules))
        listed = _earlier(db, shape.watch.id, _from(since), stamp(at))
    keep = _Filter(where, fields, {})
    items = (item for item in listed if keep.passes({}, item["values"], item["values"]))
    columns = field_columns(shape.value_names(fields))
    columns += own_columns(RECORD_COLUMNS, columns)
    links_last = sorted(fields, key=lambda field: fields[field] in ("url", "image"))
    return Table(items, columns, field_columns(links_last, "raw"))


def _current(db: Database, watch_id: int, since: str) -> Iterator[Item]:
    query = """SELECT key, raw, data, first_seen, changed_at FROM records
        WHERE watch_id = ?1 AND position IS NOT NULL
            AND (first_seen >= ?2 OR changed_at >= ?2) ORDER BY position"""
    for key, raw, data, first_seen, changed_at in db.rows(query, [watch_id, since]):
        item = {"key": key, "raw": _object(raw), "values": _object(data)}
        yield item | {"first_seen": first_seen, "changed_at": changed_at}


def _earlier(db: Database, watch_id: int, since: str, at: str) -> Iterator[Item]:
    for record, first_seen, changed_at in listed_at(db, watch_id, at):
        if (changed_at or first_seen) >= since:
            item: Item = {"key": record.key, "raw": record.raw, "values": record.values}
            yield item | {"first_seen": first_seen, "changed_at": changed_at}


def logged_changes(
    db: Database,
    name: str | None,
    *,
    where: str | None = None,
    since: datetime | None = None,
    newest_first: bool = False,
    unread: bool = False,
    after: int = 0,
    among: Collection[int] | None = None,
) -> Iterator[ChangeRow]:
    """Of one watch or of all; among all, `where` passes over the watches that lack its fields."""
    watch = get_watch(db, name) if name else None
    readers = _ChangeReaders(db, where)
    readers.check([watch.id] if watch else among)
    ids = "" if among is None else f"AND watch_id IN ({', '.join(f'{id_:d}' for id_ in among)})"
    rows = db.rows(
        f"""SELECT * FROM changes WHERE at >= :since {"AND watch_id = :id" if watch else ""}
        AND id > :after {ids} {f"AND {UNREAD}" if unread else ""}
        ORDER BY id {"DESC" if newest_first else ""}""",
        {"id": watch and watch.id, "after": after, "since": _from(since)},
    )
    return filter(None, map(readers.read, rows))


class _ChangeReaders:
    """Each watch's shape and filter, made when its first change comes by."""

    def __init__(self, db: Database, where: str | None) -> None:
        self._db = db
        self._where = where
        self._readers: dict[int, tuple[WatchFields, _Filter | ConditionError]] = {}

    def check(self, watch_ids: Collection[int] | None) -> None:
        """Raise unless the condition suits one of these watches, or of all that have rules."""
        if not self._where:
            return
        query = "SELECT id FROM watches WHERE rule_version IS NOT NULL"
        error = None
        for watch_id in watch_ids or [row[0] for row in self._db.rows(query)]:
            if not isinstance(keep := self._reader(watch_id)[1], ConditionError):
                return
            error = error or keep
        if error:
            raise error

    def read(self, row: sqlite3.Row) -> ChangeRow | None:
        shape, keep = self._reader(row["watch_id"])
        if isinstance(keep, ConditionError):
            return None
        values, raw, old, old_raw = (_object(row[c]) for c in ("data", "raw", "old", "old_raw"))
        change = Change(row["kind"], row["key"], values, raw, old, old_raw, bool(row["slid_off"]))
        before = None if change.kind == "added" else change.values | change.old
        if not keep.passes({"kind": change.kind, "watch": shape.watch.name}, change.values, before):
            return None
        rules = shape.versions.get(row["rule_version"], shape.rules)
        return ChangeRow(row["id"], row["at"], change, shape, rules)

    def _reader(self, watch_id: int) -> tuple[WatchFields, _Filter | ConditionError]:
        if watch_id not in self._readers:
            name = self._db.value("SELECT name FROM watches WHERE id = ?", [watch_id])
            shape = WatchFields(self._db, get_watch(self._db, name))
            keep: _Filter | ConditionError
            try:
                keep = _Filter(self._where, shape.fields, {"kind": "text", "watch": "text"})
            except ConditionError as error:
                keep = error
            self._readers[watch_id] = (shape, keep)
        return self._readers[watch_id]


def history_table(
    db: Database,
    name: str,
    *,
    where: str | None = None,
    since: datetime | None = None,
    only: Collection[str] = (),
    key: str | None = None,
) -> Table:
    """Record by record, its first values and then its values after each change.

    With `only`, just the changes of those fields; with `key`, just that record.
    """
    shape = WatchFields(db, get_watch(db, name))
    if unknown := [field for field in only if field not in shape.fields]:
        known = ", ".join(shape.fields) or "not known before its first check"
        raise ExportError(f"{name} has no field {unknown[0]}; the fields are {known}")
    keep, start = _Filter(where, shape.fields, {"kind": "text"}), _from(since)
    items = (
        item
        for item in _states(db, shape.watch.id, key)
        if item["at"] >= start
        and (not only or item["kind"] == "added" or any(field in item["old"] for field in only))
        and keep.passes({"kind": item["kind"]}, item["values"], _before(item))
    )
    fields = {field: shape.fields[field] for field in _history_fields(shape, only)}
    columns = field_columns(shape.value_names(fields))
    columns = [*own_columns(["at", "kind"], columns), *columns, *own_columns(["key"], columns)]
    readable = {n: kind for n, kind in fields.items() if kind not in ("url", "image") or n in only}
    shown = [time_column("time", "at"), Column("event", lambda item: item["kind"])]
    return Table(items, columns, shown + with_units(readable or fields))


def _history_fields(shape: WatchFields, only: Collection[str]) -> list[str]:
    """The chosen fields come with one that tells the records apart."""
    if not only:
        return list(shape.fields)
    texts = [field for field, kind in shape.fields.items() if kind == "text"]
    return list(dict.fromkeys([*(texts[:1] or shape.rules.key), *only]))


def _states(db: Database, watch_id: int, key: str | None) -> Iterator[Item]:
    records = f"""SELECT key, first_seen, coalesce(first_data, data) FROM records
        WHERE watch_id = :id {"" if key is None else "AND key = :key"} ORDER BY id"""
    later = """SELECT at, kind, data, old FROM changes
        WHERE watch_id = ? AND key = ? AND kind != 'added' ORDER BY id"""
    for record, first_seen, first in db.rows(records, {"id": watch_id, "key": key}):
        for at, kind, data, old in (
            (first_seen, "added", first, "{}"),
            *db.rows(later, [watch_id, record]),
        ):
            values = _object(data)
            yield {"at": at, "kind": kind, "key": record, "old": _object(old), "values": values}


def _before(state: Item) -> Values | None:
    return None if state["kind"] == "added" else {**state["values"], **state["old"]}


def _object(text: str) -> Values:
    return from_json(text, dict)


def _from(since: datetime | None) -> str:
    return stamp(since) if since else ""
