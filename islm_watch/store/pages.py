"""Stored pages: the last good and bad one, a broken watch's backlog, and `keep_pages`.

Each is compressed, stored once a watch, and kept only while something refers to it.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from hashlib import sha1
from typing import Any, NamedTuple, TypeVar

import msgspec
import zstandard

from islm_watch.page.document import Document
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError

T = TypeVar("T")

COMPRESSION_LEVEL = 1  # a tenth larger than the default's result, for half its time
# A page with a clock in its footer differs at every poll, so the backlog needs a ceiling.
BACKLOG_PAGES = 200
BACKLOG_BYTES = 20 * 2**20  # compressed


class StoredPage(NamedTuple):
    id: int
    fetched_at: str
    documents: list[Document]
    record_pages: Sequence[Document] = ()  # those on which a repair of followed fields was made


def pack(value: Any) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(value), COMPRESSION_LEVEL)


def unpack(packed: bytes, shape: type[T]) -> T:
    return msgspec.msgpack.decode(zstandard.decompress(packed), type=shape)


def digest_of(documents: list[Document]) -> str:
    """The same exactly when a check would read the same."""
    digest = sha1(usedforsecurity=False)
    for document in documents:
        head = (document.url, document.content_type, document.encoding, len(document.body))
        digest.update(repr(head).encode() + (document.address or "").encode(errors="replace"))
        digest.update(document.body)
    return digest.hexdigest()


def save_page(db: Database, watch_id: int, documents: list[Document], digest: str, at: str) -> int:
    known = db.value("SELECT id FROM pages WHERE watch_id = ? AND digest = ?", [watch_id, digest])
    return known or db.insert(
        "INSERT INTO pages (watch_id, digest, fetched_at, documents) VALUES (?, ?, ?, ?)",
        [watch_id, digest, at, pack(documents)],
    )


def load_page(db: Database, page_id: int) -> StoredPage:
    row = db.row("SELECT fetched_at, documents FROM pages WHERE id = ?", [page_id])
    if row is None:
        raise NotStoredError("that page is no longer stored")
    documents = unpack(row[1], list[Document])
    listed = [document for document in documents if document.role == "list"]
    return StoredPage(page_id, row[0], listed, documents[len(listed) :])


def latest_page(db: Database, watch_id: int) -> StoredPage | None:
    """The page that did not verify, if the last one did not; else the last good one."""
    query = "SELECT coalesce(last_page, good_page) FROM sightings WHERE watch_id = ?"
    with db.snapshot():
        page_id = db.value(query, [watch_id])
        return None if page_id is None else load_page(db, page_id)


def newest_answer(db: Database, watch_id: int) -> StoredPage:
    """The last page that was no outage, whether it verified or not, and when it came."""
    row = db.row(
        """SELECT page_id, fetched_at, id FROM backlog WHERE watch_id = :watch
        UNION ALL SELECT good_page, good_page_at, 0 FROM sightings WHERE watch_id = :watch
        ORDER BY id DESC LIMIT 1""",
        {"watch": watch_id},
    )
    page = load_page(db, row[0] if row else 0)
    return page._replace(fetched_at=row[1]) if row and row[1] else page


def page_at(db: Database, watch_id: int, at: str) -> StoredPage | None:
    """The last page fetched by then. None if the records changed after it: that one is not kept."""
    row = db.row(
        """SELECT page_id, fetched_at FROM (
            SELECT page_id, fetched_at, 1 AS rank FROM page_log WHERE watch_id = :watch
            UNION ALL SELECT page_id, fetched_at, 1 FROM backlog WHERE watch_id = :watch
            UNION ALL SELECT id, fetched_at, 0 FROM pages WHERE watch_id = :watch
            UNION ALL SELECT good_page, good_page_at, 2 FROM sightings WHERE watch_id = :watch)
        WHERE fetched_at <= :at ORDER BY fetched_at DESC, rank DESC, page_id DESC LIMIT 1""",
        {"watch": watch_id, "at": at},
    )
    changed = "SELECT 1 FROM changes WHERE watch_id = ? AND at > ? AND at <= ? LIMIT 1"
    if row is None or db.value(changed, [watch_id, row[1], at]):
        return None
    return load_page(db, row[0])._replace(fetched_at=row[1])


def log_page(db: Database, watch_id: int, page_id: int, at: str) -> None:
    db.execute("INSERT OR REPLACE INTO page_log VALUES (?, ?, ?)", [watch_id, at, page_id])


def begin_page_log(db: Database, watch_id: int) -> None:
    """An empty log begins with the good page, which the site showed until now."""
    db.execute(
        """INSERT INTO page_log SELECT watch_id, good_page_at, good_page FROM sightings
        WHERE watch_id = ?1 AND good_page_at IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM page_log WHERE watch_id = ?1)""",
        [watch_id],
    )


def log_backlog(db: Database, watch_id: int, times: Iterable[str]) -> None:
    """Those of its pages that were fetched at these times."""
    db.execute_many(
        """INSERT OR REPLACE INTO page_log SELECT watch_id, fetched_at, page_id FROM backlog
        WHERE watch_id = ? AND fetched_at = ? ORDER BY id""",
        [(watch_id, at) for at in times],
    )


def expire_page_log(db: Database, watch_id: int, oldest: str) -> bool:
    """Returns whether any page has expired."""
    query = "DELETE FROM page_log WHERE watch_id = ? AND fetched_at < ?"
    return db.execute(query, [watch_id, oldest]).rowcount > 0


def drop_unused_pages(db: Database, watch_id: int) -> None:
    """A repair's pages are its evidence, and stay as long as it does."""
    db.execute(
        """DELETE FROM pages WHERE watch_id = :watch AND id NOT IN (
            SELECT page_id FROM backlog WHERE watch_id = :watch
            UNION ALL SELECT page_id FROM page_log WHERE watch_id = :watch
            UNION ALL SELECT ifnull(page_before, 0) FROM repairs WHERE watch_id = :watch
            UNION ALL SELECT ifnull(page_after, 0) FROM repairs WHERE watch_id = :watch
            UNION ALL SELECT ifnull(good_page, 0) FROM sightings WHERE watch_id = :watch
            UNION ALL SELECT ifnull(last_page, 0) FROM sightings WHERE watch_id = :watch)""",
        {"watch": watch_id},
    )


class LastFetch(NamedTuple):
    """Enough to tell that a page is the same, and where it is kept: a row of `sightings`."""

    settings_digest: str | None = None
    body_digest: str | None = None
    validators: str | None = None
    good_page: int | None = None
    good_page_at: str | None = None
    last_page: int | None = None

    def doubted(self) -> "LastFetch":
        """So that the next page is read in full, even if it comes back byte for byte."""
        return self._replace(settings_digest=None, body_digest=None, validators=None)


def load_last_fetch(db: Database, watch_id: int) -> LastFetch:
    row = db.row("SELECT * FROM sightings WHERE watch_id = ?", [watch_id])
    return LastFetch() if row is None else LastFetch(*row[1:])


def save_last_fetch(db: Database, watch_id: int, last: LastFetch) -> None:
    query = "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?)"
    db.execute(query, [watch_id, *last])


class KeptPage(NamedTuple):
    page_id: int
    fetched_at: str
    packed: bytes  # `unpack` gives its documents


def add_to_backlog(db: Database, watch_id: int, page_id: int, at: str) -> None:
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


def clear_backlog(db: Database, watch_id: int) -> None:
    db.execute("DELETE FROM backlog WHERE watch_id = ?", [watch_id])


def expire_backlog(db: Database, watch_id: int, oldest: str) -> None:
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
