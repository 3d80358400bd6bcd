"""The repair timeline, without the evidence, which is read one repair at a time."""

from datetime import datetime
from typing import NamedTuple

from islm_watch.store.database import Database

TIMELINE_LENGTH = 2000

_SELECT = """SELECT r.id, name, at, state, summary, from_version, to_version
    FROM repairs r JOIN watches w ON w.id = watch_id"""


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
    query = f"{_SELECT} {where} ORDER BY state = 'pending' DESC, r.id DESC LIMIT ?"
    return [
        RepairEntry(id_, name, datetime.fromisoformat(at), *rest)
        for id_, name, at, *rest in db.rows(query, [*parameters, TIMELINE_LENGTH])
    ]
