"""Each watch's row: how it is configured, and its health."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError

RECENT_RUNS = 30  # the width of the dashboard's strip
# A run's letter in `recent`. An `ok` run with changes is "c".
RUN_LETTERS = {"ok": "o", "repaired": "r", "degraded": "d", "broken": "b", "unavailable": "u"}
CHANGED_LETTER = "c"


class Listing(NamedTuple):
    """What the config says of a watch, kept so that readers need not parse the YAML."""

    name: str
    url: str
    tags: Sequence[str] = ()
    enabled: bool = True


class WatchRow(Struct, frozen=True, gc=False):
    """The columns are described in `schema`."""

    id: int
    name: str
    url: str
    tags_json: str
    enabled: int
    configured: int
    status: str
    reason: str | None
    status_since: str | None
    paused: int
    failures: int
    checks: int
    checked_at: str | None
    trusted_at: str | None
    changed_at: str | None
    record_count: int
    rule_version: int | None
    lost_fields_json: str
    pending_repair: int | None
    recent: str
    revision: int
    seq: int

    @property
    def tags(self) -> list[str]:
        return from_json(self.tags_json, list[str])

    @property
    def lost_fields(self) -> list[str]:
        return from_json(self.lost_fields_json, list[str])


def watch_from(row: sqlite3.Row) -> WatchRow:
    """From a row of `SELECT * FROM watches`."""
    return WatchRow(*row)


def all_watches(db: Database) -> Iterator[WatchRow]:
    return map(watch_from, db.rows("SELECT * FROM watches ORDER BY name"))


def find_watch(db: Database, name: str) -> WatchRow | None:
    row = db.row("SELECT * FROM watches WHERE name = ?", [name])
    return None if row is None else watch_from(row)


def watch_by_id(db: Database, watch_id: int) -> WatchRow | None:
    row = db.row("SELECT * FROM watches WHERE id = ?", [watch_id])
    return None if row is None else watch_from(row)


def get_watch(db: Database, name: str) -> WatchRow:
    """Raises `NotStoredError`, which suggests a name."""
    if watch := find_watch(db, name):
        return watch
    from difflib import get_close_matches

    close = get_close_matches(name, [row[0] for row in db.rows("SELECT name FROM watches")], 1)
    hint = f"did you mean {close[0]}?" if close else "a new watch needs a `check` first"
    raise NotStoredError(f"nothing is stored for a watch named {name}; {hint}")


def register(db: Database, listings: Iterable[Listing]) -> None:
    """Give each configured watch a row, and mark all others as taken out. Writes what differs."""
    wanted = {(w.name, w.url, to_json(w.tags), int(w.enabled)) for w in listings}
    query = "SELECT name, url, tags, enabled FROM watches WHERE configured"
    stored = {tuple(row) for row in db.rows(query)}
    if wanted == stored:
        return
    with db.transaction():
        db.execute_many(
            "UPDATE watches SET configured = 0 WHERE name = ?", [row[:1] for row in stored - wanted]
        )
        db.execute_many(
            """INSERT INTO watches (name, url, tags, enabled) VALUES (?, ?, ?, ?)
            ON CONFLICT (name) DO UPDATE
            SET name = excluded.name, url = excluded.url, tags = excluded.tags,
                enabled = excluded.enabled, configured = 1""",
            sorted(wanted - stored),
        )


def set_paused(db: Database, name: str, paused: bool) -> None:
    db.execute("UPDATE watches SET paused = ? WHERE id = ?", [paused, get_watch(db, name).id])


def paused_names(db: Database) -> set[str]:
    return {row[0] for row in db.rows("SELECT name FROM watches WHERE paused")}
