"""What origins have asked of us (Retry-After, robots.txt), shared by `check` and the daemon."""

from collections.abc import Iterable

from islm_watch.store.database import Database


def origins_since(db: Database, seen: int) -> tuple[int, list[str]]:
    """The states, as JSON, that were saved after the mark `seen`; and the new mark."""
    rows = db.execute("SELECT id, state FROM origins WHERE id > ? ORDER BY id", [seen]).fetchall()
    return (rows[-1][0] if rows else seen), [row[1] for row in rows]


def save_origins(db: Database, states: Iterable[tuple[str, str]]) -> None:
    """Takes (key, JSON). Replacing a row gives it a new id, by which other processes notice."""
    with db.transaction():
        db.execute_many("INSERT OR REPLACE INTO origins (key, state) VALUES (?, ?)", states)
