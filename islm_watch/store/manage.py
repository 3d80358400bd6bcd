"""Rename a watch, or delete what is stored for it."""

from typing import NamedTuple

from islm_watch.errors import IslmWatchError
from islm_watch.store.database import Database
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import WatchRow, find_watch


class NameTakenError(IslmWatchError):
    """Another watch's history is stored under the name."""


class Holdings(NamedTuple):
    records: int
    changes: int
    repairs: int


def holdings(db: Database, watch_id: int) -> Holdings:
    query = "SELECT count(*) FROM {} WHERE watch_id = ?"
    return Holdings(*(db.value(query.format(table), [watch_id]) for table in Holdings._fields))


def rename(db: Database, watch: WatchRow, name: str) -> None:
    """A row that has the name already gives way only if it has no history of its own."""
    with db.transaction():
        other = find_watch(db, name)
        if other and other.id != watch.id:
            held = holdings(db, other.id)
            if held.changes or held.repairs or (held.records and not other.configured):
                raise NameTakenError(
                    f"a history is stored under {other.name} already; "
                    f"`islm-watch forget {other.name}` deletes it"
                )
            _delete(db, other)
        query = "UPDATE watches SET name = ?, revision = revision + 1 WHERE id = ?"
        db.execute(query, [name, watch.id])
        refresh_view(db, watch.id)


def forget(db: Database, watch: WatchRow, *, keep_listed: bool) -> None:
    """With `keep_listed`, the watch stays as a new one, whose next check is its baseline."""
    db.execute("PRAGMA secure_delete = ON")  # its pages may have been behind a login
    with db.transaction():
        revision = db.value("SELECT revision FROM watches WHERE id = ?", [watch.id]) or 0
        _delete(db, watch)
        if keep_listed:
            settings = [watch.url, watch.tags_json, watch.enabled, watch.paused]
            db.execute(
                """INSERT INTO watches (id, name, revision, url, tags, enabled, paused)
                VALUES (?, ?, ?, ?, ?, ?, ?)""",
                [watch.id, watch.name, revision + 1, *settings],
            )


def _delete(db: Database, watch: WatchRow) -> None:
    db.execute("DELETE FROM watches WHERE id = ?", [watch.id])
    refresh_view(db, watch.id)
