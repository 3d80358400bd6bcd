"""Which changes the user has seen. `export.changes(unread=True)` lists the others."""

from collections.abc import Collection, Sequence

from islm_watch.service.workspace import Workspace
from islm_watch.store.watches import get_watch, mark_changes_read, mark_watch_read


def mark_read(workspace: Workspace, names: Sequence[str] = (), up_to: int | None = None) -> int:
    """Of these watches, or of all. `up_to` is the id of the newest change that was shown.

    Returns how many were unread.
    """
    with workspace.database() as db, db.transaction():
        watch_ids: list[int | None] = [get_watch(db, name).id for name in names]
        return sum(mark_watch_read(db, watch_id, up_to) for watch_id in watch_ids or [None])


def mark_changes(workspace: Workspace, ids: Collection[int], *, read: bool = True) -> None:
    with workspace.database() as db, db.transaction():
        mark_changes_read(db, ids, read)
