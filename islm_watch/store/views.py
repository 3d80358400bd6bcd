"""Typed views of each watch's records and history, in plain SQL that any SQLite tool can read."""

from collections.abc import Iterable

from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.serial import from_json
from islm_watch.store.database import Database
from islm_watch.tables import beside_fields

# SQLite parses every view whenever a program opens the file, so further ones are made on request.
AUTOMATIC_VIEWS = 1000  # watches
AUTOMATIC_HISTORIES = 100  # such a view costs twice as much to parse

_OWN_COLUMNS = ("key", "position", "first_seen", "changed_at")
_STATES = """
  SELECT watch_id, id, 0 AS change, first_seen AS at, 'added' AS kind, key,
    coalesce(first_data, data) AS data FROM records
  UNION ALL SELECT watch_id, r.id, c.id, at, kind, key, c.data
    FROM changes AS c JOIN records AS r USING (watch_id, key) WHERE kind != 'added'"""


def refresh_view(db: Database, watch_id: int, *, requested: bool = False) -> str | None:
    """Follow the watch's name and active rules, or its deletion. The view's name, if it has one."""
    with db.transaction():
        before = db.row("SELECT name, history FROM views WHERE watch_id = ?", [watch_id])
        if not (before or requested or db.value("SELECT count(*) FROM views") < AUTOMATIC_VIEWS):
            return None
        for view in filter(None, before or ()):
            db.execute(f"DROP VIEW IF EXISTS {_name(view)}")
        db.execute("DELETE FROM views WHERE watch_id = ?", [watch_id])
        versions = db.execute(
            """SELECT name, rules FROM watches JOIN rule_versions ON watch_id = id WHERE id = ?
            ORDER BY number = rule_version DESC, number DESC""",
            [watch_id],
        ).fetchall()
        if not versions:
            return None
        watch, trees = versions[0][0], [from_json(rules, RuleTree) for _, rules in versions]
        if not (records := _create(db, f"watch_{watch}", _records_query(watch_id, trees[0]))):
            return None
        history = None
        has_room = db.value("SELECT count(history) FROM views") < AUTOMATIC_HISTORIES
        if requested or has_room or (before and before["history"]):
            history = _create(db, f"history_{watch}", _history_query(watch_id, trees))
        db.execute("INSERT INTO views VALUES (?, ?, ?)", [watch_id, records, history])
        return records


def refresh_all_views(db: Database) -> None:
    for (watch_id,) in db.execute("SELECT watch_id FROM views").fetchall():
        refresh_view(db, watch_id)


def _create(db: Database, name: str, query: str) -> str | None:
    taken = "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
    if db.value(taken, [name]):
        return None  # by something that the user made
    db.create_view(name, query)
    return name


def _records_query(watch_id: int, rules: RuleTree) -> str:
    typed = _typed(rules.fields)
    return (
        f"{_select(typed | _own(_OWN_COLUMNS, typed))}\nFROM records AS r\n"
        f"WHERE r.watch_id = {watch_id:d} AND r.position IS NOT NULL ORDER BY r.position"
    )


def _history_query(watch_id: int, trees: list[RuleTree]) -> str:
    """With the fields that only earlier rules had."""
    typed = _typed(field for rules in trees for field in rules.fields)
    columns = _own(("at", "kind"), typed) | typed | _own(("key",), typed)
    return (
        f"{_select(columns)}\nFROM ({_STATES})\nAS r "
        f"WHERE r.watch_id = {watch_id:d} ORDER BY r.id, r.change"
    )


def _typed(fields: Iterable[FieldRule]) -> dict[str, str]:
    typed: dict[str, str] = {}
    for field in fields:
        typed.setdefault(field.name, f"CAST({_extract(field.name)} AS {_sql_type(field)})")
        if field.type == "price":
            currency = f"{field.name}_currency"
            typed.setdefault(currency, f"CAST({_extract(currency)} AS TEXT)")
    return typed


def _own(columns: Iterable[str], fields: Iterable[str]) -> dict[str, str]:
    return {beside_fields(column, fields): f"r.{column}" for column in columns}


def _select(columns: dict[str, str]) -> str:
    return "SELECT\n  " + ",\n  ".join(f"{sql} AS {_name(name)}" for name, sql in columns.items())


def _sql_type(field: FieldRule) -> str:
    if field.many or field.type not in ("price", "number"):
        return "TEXT"
    return "REAL" if field.type == "price" else "NUMERIC"


def _extract(field: str) -> str:
    if '"' in field or "\\" in field:  # a JSON path cannot spell these
        return f"(SELECT value FROM json_each(r.data) AS j WHERE j.key = {_text(field)})"
    path = f'$."{field}"'
    return f"json_extract(r.data, {_text(path)})"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
