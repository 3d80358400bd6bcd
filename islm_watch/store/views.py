"""A typed SQL view of each watch's current records, in plain SQL that any SQLite tool can read."""

from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.serial import from_json
from islm_watch.store.database import Database
from islm_watch.tables import beside_fields

PREFIX = "watch_"
# SQLite parses every view whenever a program opens the file, so further ones are made on request.
AUTOMATIC_VIEWS = 1000

_OWN_COLUMNS = ("key", "position", "first_seen", "changed_at")


def refresh_view(db: Database, watch_id: int, *, requested: bool = False) -> str | None:
    """Follow the watch's name and active rules, or its deletion. The view's name, if it has one."""
    with db.transaction():
        before = db.value("SELECT name FROM views WHERE watch_id = ?", [watch_id])
        if not (before or requested or db.value("SELECT count(*) FROM views") < AUTOMATIC_VIEWS):
            return None
        if before:
            db.execute(f"DROP VIEW IF EXISTS {_name(before)}")
            db.execute("DELETE FROM views WHERE watch_id = ?", [watch_id])
        active = db.row(
            """SELECT name, rules FROM watches JOIN rule_versions
            ON watch_id = id AND number = rule_version WHERE id = ?""",
            [watch_id],
        )
        if active is None:
            return None
        return _create(db, watch_id, PREFIX + active[0], from_json(active[1], RuleTree))


def _create(db: Database, watch_id: int, name: str, rules: RuleTree) -> str | None:
    taken = "SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE AND type != 'trigger'"
    if db.value(taken, [name]):
        return None  # by something that the user made
    columns = ",\n  ".join(_columns(rules))
    db.create_view(
        name,
        f"SELECT\n  {columns}\nFROM records AS r\n"
        f"WHERE r.watch_id = {watch_id:d} AND r.position IS NOT NULL ORDER BY r.position",
    )
    db.execute("INSERT INTO views VALUES (?, ?)", [watch_id, name])
    return name


def _columns(rules: RuleTree) -> list[str]:
    typed: dict[str, str] = {}
    for field in rules.fields:
        typed[field.name] = f"CAST({_extract(field.name)} AS {_sql_type(field)})"
        if field.type == "price":
            currency = f"{field.name}_currency"
            typed.setdefault(currency, f"CAST({_extract(currency)} AS TEXT)")
    own = {beside_fields(column, typed): f"r.{column}" for column in _OWN_COLUMNS}
    return [f"{sql} AS {_name(column)}" for column, sql in (typed | own).items()]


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
