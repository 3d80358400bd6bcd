"""Wait for the daemon's first check of a watch, before which there is nothing to show."""

import time

from islm_watch.service.workspace import Workspace
from islm_watch.store.watches import WatchRow, all_watches

LONGEST_WAIT_SECONDS = 60.0
_POLL_SECONDS = 0.1


def await_first_checks(workspace: Workspace, name: str | None, tag: str | None = None) -> None:
    """Of the watch with that name, or those with that tag. Without a daemon, none is coming."""

    def is_awaited(row: WatchRow) -> bool:
        is_coming = not row.checks and row.configured and row.enabled and not row.paused
        labels = row.tags if tag else [row.name]
        return bool(is_coming) and (tag or name or "").casefold() in map(str.casefold, labels)

    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while workspace.daemon() and time.monotonic() < deadline:
        with workspace.snapshot() as db:
            if not any(map(is_awaited, all_watches(db))):
                return
        time.sleep(_POLL_SECONDS)
