"""Compressed pages, each stored once a watch, and only while something refers to them."""

from hashlib import sha1
from typing import Any, NamedTuple, TypeVar

import msgspec
import zstandard

from islm_watch.page.document import Document
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError

T = TypeVar("T")

COMPRESSION_LEVEL = 1  # a tenth larger than the default's result, for half its time


class StoredPage(NamedTuple):
    id: int
    fetched_at: str
    documents: list[Document]


def pack(value: Any) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(value), COMPRESSION_LEVEL)


def unpack(packed: bytes, shape: type[T]) -> T:
    return msgspec.msgpack.decode(zstandard.decompress(packed), type=shape)


def digest_of(documents: list[Document]) -> str:
    """The same exactly when a check would read the same."""
    digest = sha1(usedforsecurity=False)
    for document in documents:
        head = (document.url, document.content_type, document.encoding, len(document.body))
        digest.update(repr(head).encode())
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
    return StoredPage(page_id, row[0], unpack(row[1], list[Document]))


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


def drop_unused_pages(db: Database, watch_id: int) -> None:
    """A repair's pages are its evidence, and stay as long as it does."""
    db.execute(
        """DELETE FROM pages WHERE watch_id = :watch AND id NOT IN (
            SELECT page_id FROM backlog WHERE watch_id = :watch
            UNION ALL SELECT ifnull(page_before, 0) FROM repairs WHERE watch_id = :watch
            UNION ALL SELECT ifnull(page_after, 0) FROM repairs WHERE watch_id = :watch
            UNION ALL SELECT ifnull(good_page, 0) FROM sightings WHERE watch_id = :watch
            UNION ALL SELECT ifnull(last_page, 0) FROM sightings WHERE watch_id = :watch)""",
        {"watch": watch_id},
    )
