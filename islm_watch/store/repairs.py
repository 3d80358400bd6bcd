"""Repairs with their evidence, and what the user decided."""

import sqlite3
from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from islm_watch.repair.model import Repair
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError
from islm_watch.verify.model import Verdict

# superseded: it was pending when the watch recovered, or when another proposal took its place
State: TypeAlias = Literal[
    "applied", "pending", "approved", "rejected", "rolled back", "superseded"
]

SUPERSEDED_KEPT = 10  # proposals that never took effect; a restless site makes one each check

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


def save_repair(
    db: Database,
    watch_id: int,
    repair: Repair,
    verdict: Verdict | None,
    *,
    at: str,
    to_version: int | None,
    pages: tuple[int | None, int],
) -> int:
    """A repair that is pending already keeps its id, and gets the newer page and evidence."""
    fingerprint = repair.new_rules.fingerprint
    evidence = [repair.summary, verdict and to_json(verdict), to_json(repair), to_version]
    known = db.value(
        "SELECT id FROM repairs WHERE watch_id = ? AND state = 'pending' AND fingerprint = ?",
        [watch_id, fingerprint],
    )
    if known:
        db.execute(
            """UPDATE repairs SET summary = ?, verdict = ?, repair = ?, to_version = ?,
            state = ?, page_after = ? WHERE id = ?""",
            [*evidence, repair.state, pages[1], known],
        )
        return int(known)
    return db.insert(
        """INSERT INTO repairs (summary, verdict, repair, to_version, state, watch_id, at,
        from_version, fingerprint, page_before, page_after)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        [*evidence, repair.state, watch_id, at, repair.from_version, fingerprint, *pages],
    )


def same_switch(db: Database, watch_id: int, from_version: int, to_version: int) -> int | None:
    """The repair that made this step before, on a site that flips between two designs."""
    repair_id: int | None = db.value(
        """SELECT max(id) FROM repairs WHERE watch_id = ? AND from_version = ? AND to_version = ?
        AND state IN ('applied', 'approved')""",
        [watch_id, from_version, to_version],
    )
    return repair_id


def decide(db: Database, repair_id: int, state: State, at: str) -> None:
    db.execute("UPDATE repairs SET state = ?, decided_at = ? WHERE id = ?", [state, at, repair_id])


def supersede_pending(db: Database, watch_id: int, at: str, *, keep: int | None = None) -> None:
    db.execute(
        """UPDATE repairs SET state = 'superseded', decided_at = ?
        WHERE watch_id = ? AND state = 'pending' AND id IS NOT ?""",
        [at, watch_id, keep],
    )
    db.execute(
        """DELETE FROM repairs WHERE id IN (SELECT id FROM repairs
        WHERE watch_id = ? AND state = 'superseded' ORDER BY id DESC LIMIT -1 OFFSET ?)""",
        [watch_id, SUPERSEDED_KEPT],
    )


def reject_rules(db: Database, watch_id: int, fingerprint: str) -> None:
    db.execute("INSERT OR IGNORE INTO rejections VALUES (?, ?)", [watch_id, fingerprint])


def forget_proposal(db: Database, stored: StoredRepair) -> None:
    """Nothing is pending now. The next check looks afresh, and one under way is discarded."""
    db.execute(
        """UPDATE watches SET pending_repair = NULL, revision = revision + 1,
        reason = iif(status = 'broken', ?, reason) WHERE id = ?""",
        [f"{stored.repair.cause}; repair {stored.id} was rejected", stored.watch_id],
    )
    db.execute("UPDATE sightings SET settings_digest = NULL WHERE watch_id = ?", [stored.watch_id])


def allow_rules(db: Database, watch_id: int, fingerprint: str) -> None:
    query = "DELETE FROM rejections WHERE watch_id = ? AND fingerprint = ?"
    db.execute(query, [watch_id, fingerprint])


def _stored(row: sqlite3.Row) -> StoredRepair:
    verdict = row["verdict"] and from_json(row["verdict"], Verdict)
    return StoredRepair(*row[:-2], verdict=verdict, repair=from_json(row["repair"], Repair))  # type: ignore[misc]
