"""Repairs with their evidence, and what the user decided."""

import sqlite3
from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from islm_watch.repair.model import Repair
from islm_watch.serial import from_json
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError
from islm_watch.verify.model import Verdict

# superseded: it was pending when the watch recovered, or when another proposal took its place
State: TypeAlias = Literal[
    "applied", "pending", "approved", "rejected", "rolled back", "superseded"
]

_SELECT = """SELECT r.id, watch_id, name, at, state, decided_at, to_version,
    page_before, page_after, verdict, repair FROM repairs r JOIN watches w ON w.id = watch_id"""


class StoredRepair(Struct, frozen=True):
    id: int
    watch_id: int
    watch: str
    at: str
    state: State
    decided_at: str | None
    to_version: int | None  # None unless it was put into effect
    page_before: int | None
    page_after: int | None
    verdict: Verdict | None  # why it began
    repair: Repair


def all_repairs(db: Database, watch_id: int | None = None) -> Iterator[StoredRepair]:
    """Newest first."""
    where, parameters = ("", []) if watch_id is None else ("WHERE watch_id = ?", [watch_id])
    return map(_stored, db.rows(f"{_SELECT} {where} ORDER BY r.id DESC", parameters))


def get_repair(db: Database, repair_id: int) -> StoredRepair:
    if row := db.row(f"{_SELECT} WHERE r.id = ?", [repair_id]):
        return _stored(row)
    raise NotStoredError(f"there is no repair {repair_id}; `islm-watch repairs` lists them")


def _stored(row: sqlite3.Row) -> StoredRepair:
    verdict = row["verdict"] and from_json(row["verdict"], Verdict)
    return StoredRepair(*row[:-2], verdict=verdict, repair=from_json(row["repair"], Repair))  # type: ignore[misc]
