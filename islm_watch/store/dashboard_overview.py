"""What the dashboard's first screen shows, read so that a refresh costs only what changed."""

from datetime import UTC, datetime
from typing import NamedTuple

from islm_watch.store.dashboard_records import LoggedChange, latest_changes
from islm_watch.store.database import Database
from islm_watch.store.watches import WatchRow

STREAM_LENGTH = 200

_WATCHES = """SELECT watches.*, next_due FROM watches LEFT JOIN schedule ON watch_id = id
    WHERE seq > ?"""


class Position(NamedTuple):
    """How far a reader has come."""

    seq: int = -1
    removals: int = -1
    change_id: int = 0


class Scheduled(NamedTuple):
    row: WatchRow
    next_due: float | None

    @property
    def next_check(self) -> datetime | None:
        return None if self.next_due is None else datetime.fromtimestamp(self.next_due, UTC)


class News(NamedTuple):
    position: Position
    complete: bool  # whether `watches` holds them all, so that any other is gone
    watches: list[Scheduled]
    changes: list[LoggedChange]  # newest first
    withdrawn: set[int]  # of the changes that the reader holds, those that a rollback deleted


def read_news(db: Database, since: Position, held: dict[int, int]) -> News | None:
    """None if nothing was written. `held` maps the ids of the reader's changes to watch ids."""
    with db.snapshot():
        seq, removals = db.row("SELECT seq, removals FROM clock") or (0, 0)
        if (seq, removals) == since[:2]:
            return None
        complete = removals != since.removals or seq < since.seq
        if complete:
            since = Position()
        rows = db.rows(_WATCHES, [since.seq])
        watches = [Scheduled(WatchRow(*row[:-1]), row[-1]) for row in rows]
        changes = latest_changes(db, STREAM_LENGTH, after=since.change_id)
        written = {watch.row.id for watch in watches}
        withdrawn = _deleted(db, {id_ for id_, watch_id in held.items() if watch_id in written})
    position = Position(seq, removals, changes[0].id if changes else since.change_id)
    return News(position, complete, watches, changes, withdrawn)


def _deleted(db: Database, ids: set[int]) -> set[int]:
    query = f"SELECT id FROM changes WHERE id IN ({','.join('?' * len(ids))})"
    return ids - {row[0] for row in db.rows(query, list(ids))}
