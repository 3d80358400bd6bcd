"""Repairs with their evidence, and what the user decided."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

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
TIMELINE_LENGTH = 2000

_TIMELINE = """SELECT r.id, name, at, state, summary, from_version, to_version
    FROM repairs r JOIN watches w ON w.id = watch_id"""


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
    evidence = {
        "summary": repair.summary,
        "verdict": verdict and to_json(verdict),
        "repair": to_json(repair),
        "to_version": to_version,
        "state": repair.state,
        "page_after": pages[1],
    }
    known = db.value(
        "SELECT id FROM repairs WHERE watch_id = ? AND state = 'pending' AND fingerprint = ?",
        [watch_id, fingerprint],
    )
    table = db.table("repairs")
    if known:
        table.update(known, evidence)
        return int(known)
    origin = {"watch_id": watch_id, "at": at, "from_version": repair.from_version}
    table.insert(origin | evidence | {"fingerprint": fingerprint, "page_before": pages[0]})
    return table.last_rowid or 0


def same_switch(db: Database, watch_id: int, from_version: int, to_version: int) -> int | None:
    """The repair that made this step before, on a site that flips between two designs."""
    repair_id: int | None = db.value(
        """SELECT max(id) FROM repairs WHERE watch_id = ? AND from_version = ? AND to_version = ?
        AND state IN ('applied', 'approved')""",
        [watch_id, from_version, to_version],
    )
    return repair_id


def decide(db: Database, repair_id: int, state: State, at: str) -> None:
    db.table("repairs").update(repair_id, {"state": state, "decided_at": at})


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
    db.table("rejections").insert({"watch_id": watch_id, "fingerprint": fingerprint}, ignore=True)


def forget_proposal(db: Database, stored: StoredRepair) -> None:
    """Nothing is pending now. The next check looks afresh, and one under way is discarded."""
    db.execute(
        """UPDATE watches SET pending_repair = NULL, revision = revision + 1,
        reason = iif(status = 'broken', ?, reason) WHERE id = ?""",
        [f"{stored.repair.cause}; repair {stored.id} was rejected", stored.watch_id],
    )
    db.execute("UPDATE sightings SET settings_digest = NULL WHERE watch_id = ?", [stored.watch_id])


def allow_rules(db: Database, watch_id: int, fingerprint: str) -> None:
    db.table("rejections").delete_where("watch_id = ? AND fingerprint = ?", [watch_id, fingerprint])


def _stored(row: sqlite3.Row) -> StoredRepair:
    verdict = row["verdict"] and from_json(row["verdict"], Verdict)
    return StoredRepair(*row[:-2], verdict=verdict, repair=from_json(row["repair"], Repair))  # type: ignore[misc]


class RepairEntry(NamedTuple):
    id: int
    watch: str
    at: datetime
    state: str
    summary: str
    from_version: int
    to_version: int | None


def timeline(db: Database, watch_id: int | None) -> list[RepairEntry]:
    """Of one watch or of all: those that wait first, then the newest."""
    where, parameters = ("", []) if watch_id is None else ("WHERE watch_id = ?", [watch_id])
    query = f"{_TIMELINE} {where} ORDER BY state = 'pending' DESC, r.id DESC LIMIT ?"
    return [
        RepairEntry(id_, name, datetime.fromisoformat(at), *rest)
        for id_, name, at, *rest in db.rows(query, [*parameters, TIMELINE_LENGTH])
    ]
