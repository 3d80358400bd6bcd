"""Pages fetched while a watch was broken, kept to be read once it is repaired."""

from datetime import datetime
from typing import NamedTuple

from islm_watch.store.database import Database

# A page with a clock in its footer differs at every poll, so the backlog needs a ceiling.
BACKLOG_PAGES = 200
BACKLOG_BYTES = 20 * 2**20  # compressed


class KeptPage(NamedTuple):
    page_id: int
    fetched_at: str
    packed: bytes  # `pages.unpack` gives its documents


def keep(db: Database, watch_id: int, page_id: int, at: str) -> None:
    """Append the page, unless it is the same as the one before."""
    last = "SELECT page_id FROM backlog WHERE watch_id = ? ORDER BY id DESC LIMIT 1"
    if db.value(last, [watch_id]) != page_id:
        query = "INSERT INTO backlog (watch_id, page_id, fetched_at) VALUES (?, ?, ?)"
        db.execute(query, [watch_id, page_id, at])
        _thin(db, watch_id)


def kept_pages(db: Database, watch_id: int) -> list[KeptPage]:
    """Oldest first."""
    query = """SELECT page_id, b.fetched_at, documents FROM backlog b
        JOIN pages ON pages.id = page_id WHERE b.watch_id = ? ORDER BY b.id"""
    return [KeptPage(*row) for row in db.rows(query, [watch_id])]


def clear(db: Database, watch_id: int) -> None:
    db.execute("DELETE FROM backlog WHERE watch_id = ?", [watch_id])


def expire(db: Database, watch_id: int, oldest: str) -> None:
    """The newest stays whatever its age: it is the page as the site still shows it."""
    db.execute(
        """DELETE FROM backlog WHERE watch_id = :watch AND fetched_at < :oldest
        AND id < (SELECT max(id) FROM backlog WHERE watch_id = :watch)""",
        {"watch": watch_id, "oldest": oldest},
    )


def _thin(db: Database, watch_id: int) -> None:
    """Past the ceiling, drop the page whose loss leaves the shortest gap, so the span stays."""
    query = """SELECT b.id, b.fetched_at, length(documents) FROM backlog b
        JOIN pages ON pages.id = page_id WHERE b.watch_id = ? ORDER BY b.id"""
    kept = [(row[0], datetime.fromisoformat(row[1]), row[2]) for row in db.rows(query, [watch_id])]
    while len(kept) > 2 and (
        len(kept) > BACKLOG_PAGES or sum(size for _, _, size in kept) > BACKLOG_BYTES
    ):
        index = min(range(1, len(kept) - 1), key=lambda i: kept[i + 1][1] - kept[i - 1][1])
        db.execute("DELETE FROM backlog WHERE id = ?", [kept.pop(index)[0]])
