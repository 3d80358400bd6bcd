"""Manage watches: their entries in the YAML, and their rows in the database."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from islm_watch.config.model import Config, Watch
from islm_watch.config.names import check_name
from islm_watch.config.secrets import redact
from islm_watch.errors import IslmWatchError
from islm_watch.service.workspace import Workspace
from islm_watch.store import versions
from islm_watch.store import watches as rows
from islm_watch.store.database import Database, back_up
from islm_watch.store.errors import NotStoredError
from islm_watch.store.watches import (
    Listing,
    all_watches,
    find_watch,
    forget_stored,
    get_watch,
    rename_stored,
    row_counts,
)


class StoredData(NamedTuple):
    """What `forget` deletes."""

    watch: str
    records: int
    changes: int
    repairs: int
    in_config: bool  # then its next check starts a new baseline


def sync(db: Database, config: Config) -> None:
    """Give each configured watch a row. One that is no longer configured keeps its data."""
    watches = config.watches.values()
    rows.register(db, (Listing(w.name, redact(w.request.url), w.tags, w.enabled) for w in watches))
    migrate_digests(db, watches)


def migrate_digests(db: Database, watches: Iterable[Watch]) -> None:
    """Tie older rule versions to the CSS that the user wrote. That takes the config, which a
    step of the schema does not have."""
    older = versions.with_xpath_digests(db)
    for watch in watches:
        if watch.name in older and watch.spec.has_css:
            with db.transaction():
                versions.redigest(db, rows.get_watch(db, watch.name), watch.spec)


def register(workspace: Workspace) -> None:
    config = workspace.config()
    with workspace.database(create=True) as db:
        sync(db, config)


def known_names(workspace: Workspace) -> set[str]:
    """Those of the config and of the database; either may be missing or faulty."""
    names: set[str] = set()
    with suppress(IslmWatchError):
        names.update(workspace.config().watches)
    with suppress(IslmWatchError), workspace.database() as db:
        names.update(watch.name for watch in all_watches(db))
    return names


def ensure_registered(workspace: Workspace, names: Sequence[str]) -> None:
    """For watches that were never checked."""
    with workspace.database() as db:
        unseen = [name for name in names if find_watch(db, name) is None]
    for name in unseen:
        workspace.config().watch(name)  # raises for a name that is not in the config either
    if unseen:
        register(workspace)


def set_paused(workspace: Workspace, names: Sequence[str], paused: bool) -> None:
    ensure_registered(workspace, names)
    with workspace.database(create=True) as db, db.transaction():
        for name in names:
            rows.set_paused(db, name, paused)


def switch_pause(workspace: Workspace, name: str) -> bool:
    """Returns whether the watch is paused now."""
    with workspace.database() as db, db.transaction():
        paused = not get_watch(db, name).paused
        rows.set_paused(db, name, paused)
    return paused


def rename(workspace: Workspace, old: str, new: str) -> Path | None:
    """Returns the file that was edited; None where the YAML no longer has the old name."""
    from islm_watch.config.edit import rename_watch

    check_name(new)
    listed = workspace.config(missing_ok=True).find(old)
    with workspace.database() as db, db.transaction():
        if row := find_watch(db, old) if listed else get_watch(db, old):
            rename_stored(db, row, new)
        # Inside the transaction: a daemon that sees the new YAML then waits for the new name.
        return rename_watch(workspace.config_path, old, new) if listed else None


def remove(workspace: Workspace, name: str) -> Path:
    """Take the watch out of the YAML, and keep its data. Returns the file."""
    from islm_watch.config.edit import remove_watch

    return remove_watch(workspace.config_path, name)


def stored_data(workspace: Workspace, name: str) -> StoredData:
    in_config = workspace.config(missing_ok=True).find(name) is not None
    with workspace.database() as db:
        row = get_watch(db, name)
        return StoredData(row.name, *row_counts(db, row.id), in_config)


def forget(workspace: Workspace, name: str) -> None:
    in_config = workspace.config(missing_ok=True).find(name) is not None
    with workspace.database() as db:
        forget_stored(db, get_watch(db, name), keep_listed=in_config)


def backup(workspace: Workspace, target: Path | None, *, overwrite: bool = False) -> Path:
    """`target` is a file, or a folder for a dated one. Returns the file."""
    source = workspace.db_path
    if not source.exists():
        raise NotStoredError(f"there is no database at {source} to back up")
    target = (target or source.parent).expanduser()
    if target.is_dir():
        target /= f"{source.stem}-{datetime.now():%Y%m%d-%H%M%S}.db"
    with workspace.database() as db:
        back_up(db, target, overwrite=overwrite)
    return target
