"""`pause`, `resume`, `rename`, `remove`, `forget` and `backup`."""

import sys
from datetime import datetime
from pathlib import Path

import click

from islm_watch.cli.options import Locations, watch_argument, with_locations
from islm_watch.cli.output import Progress
from islm_watch.config.edit import remove_watch, rename_watch
from islm_watch.config.load import load_config
from islm_watch.config.model import Config
from islm_watch.config.names import check_name
from islm_watch.config.paths import config_path, database_path
from islm_watch.service.watches import sync
from islm_watch.store.database import back_up, open_database
from islm_watch.store.errors import NotStoredError
from islm_watch.store.watches import (
    find_watch,
    forget_stored,
    get_watch,
    rename_stored,
    row_counts,
    set_paused,
)
from islm_watch.wording import counted


@click.command()
@watch_argument("names", nargs=-1, required=True, metavar="NAME...")
@with_locations
def pause(locations: Locations, names: tuple[str, ...]) -> None:
    """Stop checking watches on schedule. `check NAME` still checks them."""
    _set_paused(locations, names, True)
    click.echo(f"Paused {', '.join(names)}.")


@click.command()
@watch_argument("names", nargs=-1, required=True, metavar="NAME...")
@with_locations
def resume(locations: Locations, names: tuple[str, ...]) -> None:
    """Check paused watches on schedule again."""
    _set_paused(locations, names, False)
    click.echo(f"Resumed {', '.join(names)}.")


@click.command()
@watch_argument("old")
@click.argument("new")
@with_locations
def rename(locations: Locations, old: str, new: str) -> None:
    """Rename a watch, in the YAML and in the database, and keep its history.

    If you have renamed it in the YAML already, this moves the history over.
    """
    check_name(new)
    config = _config(locations)
    listed = config.find(old)
    with open_database(database_path(*locations), create=False) as db, db.transaction():
        if row := find_watch(db, old) if listed else get_watch(db, old):
            rename_stored(db, row, new)
        # Inside the transaction: a daemon that sees the new YAML then waits for the new name.
        file = rename_watch(config.path, old, new) if listed else None
    where = f" in {file} and the database" if file else " in the database"
    click.echo(f"Renamed {old} to {new}{where}.")


@click.command()
@watch_argument("name")
@with_locations
def remove(locations: Locations, name: str) -> None:
    """Take a watch out of the YAML. Its data stays until you `forget` it."""
    file = remove_watch(config_path(locations.config), name)
    click.echo(f"Removed {name} from {file}. `islm-watch forget {name}` deletes its data too.")


@click.command()
@watch_argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@with_locations
def forget(locations: Locations, name: str, yes: bool) -> None:
    """Delete a watch's records, history, rules and pages. The YAML is left as it is."""
    listed = _config(locations).find(name) is not None
    with open_database(database_path(*locations), create=False) as db:
        row = get_watch(db, name)
        held = row_counts(db, row.id)
        what = (
            f"{counted(held.records, 'record')}, {counted(held.changes, 'change')} "
            f"and {counted(held.repairs, 'repair')}"
        )
        if sys.stdin.isatty() and not yes:
            click.confirm(f"{row.name} has {what}. Delete it all?", abort=True, err=True)
        with Progress("Deleting"):
            forget_stored(db, row, keep_listed=listed)
    click.echo(f"Forgot {row.name}, which had {what}.")
    if listed:
        click.echo("It is still in the config, so its next check starts a new baseline.")


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Replace TARGET if it exists.")
@with_locations
def backup(locations: Locations, target: Path | None, force: bool) -> None:
    """Copy the database, even while it is in use.

    TARGET is a file, or a folder for a dated one; by default, the database's own folder.
    """
    source = database_path(*locations)
    if not source.exists():
        raise NotStoredError(f"there is no database at {source} to back up")
    target = (target or source.parent).expanduser()
    if target.is_dir():
        target /= f"{source.stem}-{datetime.now():%Y%m%d-%H%M%S}.db"
    with open_database(source) as db, Progress("Copying"):
        back_up(db, target, overwrite=force)
    click.echo(f"Wrote {target} ({target.stat().st_size / 1e6:,.1f} MB).")


def _config(locations: Locations) -> Config:
    return load_config(config_path(locations.config), missing_ok=True)


def _set_paused(locations: Locations, names: tuple[str, ...], paused: bool) -> None:
    path = database_path(*locations)
    with open_database(path, create=False) as db:
        unseen = [name for name in names if find_watch(db, name) is None]
    if unseen:
        _list_new_watches(locations, unseen)
    with open_database(path) as db, db.transaction():
        for name in names:
            set_paused(db, name, paused)


def _list_new_watches(locations: Locations, names: list[str]) -> None:
    """For watches that were never checked. Raises for a name that is not in the config."""
    config = load_config(config_path(locations.config))
    for name in names:
        config.watch(name)
    with open_database(database_path(*locations)) as db:
        sync(db, config)
