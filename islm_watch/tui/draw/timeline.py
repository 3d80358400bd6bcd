"""A repair in the timeline, and where it stands."""

from datetime import datetime

from textual.content import Content

from islm_watch.store.repairs import RepairEntry, StoredRepair
from islm_watch.tui.draw.columns import Column
from islm_watch.tui.text import joined, line
from islm_watch.tui.theme import MUTED, STRONG
from islm_watch.tui.words import REPAIRS, badge, stamp

_STANDING = {
    "pending": "Nothing new is stored until you decide.",
    "applied": "It verified, so it was put into effect.",
    "approved": "You put it into effect.",
    "rejected": "It will not be proposed again.",
    "rolled back": "It was undone, and will not be applied again.",
    "superseded": "It was no longer needed, or another took its place.",
}


def timeline_columns(*, named: bool) -> list[Column]:
    watch = [Column("Watch")] if named else []
    rest = [Column("State", 13), Column("Rules"), Column("What", 16, optional=True)]
    return [Column("When"), *watch, *rest]


def timeline_cells(entry: RepairEntry, now: datetime, *, named: bool) -> list[Content]:
    return [
        line(stamp(entry.at, now), MUTED),
        *([line(entry.watch, STRONG)] if named else []),
        badge(REPAIRS, entry.state),
        line(f"v{entry.from_version}→{f'v{entry.to_version}' if entry.to_version else '?'}", MUTED),
        line(entry.summary),
    ]


def standing(stored: StoredRepair) -> Content:
    return joined([badge(REPAIRS, stored.state), line(_STANDING[stored.state], MUTED)], ": ")
