"""`pause`, `resume`, `rename`, `remove`, `forget` and `backup`."""

import sys
from pathlib import Path

import click

from islm_watch.cli.options import watch_argument, with_workspace
from islm_watch.cli.output import Progress
from islm_watch.service import watches
from islm_watch.service.workspace import Workspace
from islm_watch.wording import counted


@click.command()
@watch_argument("names", nargs=-1, required=True, metavar="NAME...")
@with_workspace
def pause(workspace: Workspace, names: tuple[str, ...]) -> None:
    """Stop checking watches on schedule. `check NAME` still checks them."""
    watches.set_paused(workspace, names, True)
    click.echo(f"Paused {', '.join(names)}.")


@click.command()
@watch_argument("names", nargs=-1, required=True, metavar="NAME...")
@with_workspace
def resume(workspace: Workspace, names: tuple[str, ...]) -> None:
    """Check paused watches on schedule again."""
    watches.set_paused(workspace, names, False)
    click.echo(f"Resumed {', '.join(names)}.")


@click.command()
@watch_argument("old")
@click.argument("new")
@with_workspace
def rename(workspace: Workspace, old: str, new: str) -> None:
    """Rename a watch, in the YAML and in the database, and keep its history.

    If you have renamed it in the YAML already, this moves the history over.
    """
    file = watches.rename(workspace, old, new)
    where = f" in {file} and the database" if file else " in the database"
    click.echo(f"Renamed {old} to {new}{where}.")


@click.command()
@watch_argument("name")
@with_workspace
def remove(workspace: Workspace, name: str) -> None:
    """Take a watch out of the YAML. Its data stays until you `forget` it."""
    file = watches.remove(workspace, name)
    click.echo(f"Removed {name} from {file}. `islm-watch forget {name}` deletes its data too.")


@click.command()
@watch_argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@with_workspace
def forget(workspace: Workspace, name: str, yes: bool) -> None:
    """Delete a watch's records, history, rules and pages. The YAML is left as it is."""
    held = watches.stored_data(workspace, name)
    what = (
        f"{counted(held.records, 'record')}, {counted(held.changes, 'change')} "
        f"and {counted(held.repairs, 'repair')}"
    )
    if sys.stdin.isatty() and not yes:
        click.confirm(f"{held.watch} has {what}. Delete it all?", abort=True, err=True)
    with Progress("Deleting"):
        watches.forget(workspace, name)
    click.echo(f"Forgot {held.watch}, which had {what}.")
    if held.in_config:
        click.echo("It is still in the config, so its next check starts a new baseline.")


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Replace TARGET if it exists.")
@with_workspace
def backup(workspace: Workspace, target: Path | None, force: bool) -> None:
    """Copy the database, even while it is in use.

    TARGET is a file, or a folder for a dated one; by default, the database's own folder.
    """
    with Progress("Copying"):
        target = watches.backup(workspace, target, overwrite=force)
    click.echo(f"Wrote {target} ({target.stat().st_size / 1e6:,.1f} MB).")
