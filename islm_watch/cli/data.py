"""`records`, `changes`, `read`, `history`, `page` and `feed`."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from islm_watch.cli.options import watch_argument, with_workspace
from islm_watch.cli.output import Progress, format_options, print_table, standard_output
from islm_watch.config.problems import BadValueError
from islm_watch.config.schedule import parse_time
from islm_watch.harmless import harmless, harmless_line
from islm_watch.service import export, feeds, inbox
from islm_watch.service import history as looking_back
from islm_watch.service.feeds import ENTRIES
from islm_watch.service.first_checks import await_first_checks
from islm_watch.service.workspace import Workspace
from islm_watch.tables import ExportError
from islm_watch.wording import counted


def parse_since(_context: object, _option: object, text: str | None) -> datetime | None:
    try:
        return None if text is None else parse_time(text)
    except BadValueError as error:
        raise click.BadParameter(harmless_line(str(error))) from None


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    since = click.option(
        "--since", metavar="WHEN", callback=parse_since, help="Such as 2h, 7d or 2026-03-01."
    )
    where = click.option("--where", metavar="SQL", help='Such as "price < 20".')
    return where(since(command))


def _await_data(workspace: Workspace, name: str | None, tag: str | None = None) -> None:
    with Progress("Waiting for the daemon's first check"):
        await_first_checks(workspace, name, tag)


tag_option = click.option("--tag", help="One table over the watches with this tag.")
at_option = click.option(
    "--at", metavar="WHEN", callback=parse_since, help="As it was then, such as 7d or 2026-03-01."
)


@click.command()
@watch_argument("name", required=False)
@tag_option
@at_option
@filter_options
@format_options
@click.option("--view", is_flag=True, help="Print the name of its SQL view, made if need be.")
@with_workspace
def records(
    workspace: Workspace,
    name: str | None,
    format: str | None,
    output: Path | None,
    view: bool,
    **filters: Any,
) -> None:
    """Show a watch's records in page order, as they are or as they were.

    With --since, only those that appeared or changed from then on.
    """
    if bool(name) == bool(filters["tag"]) or (view and not name):
        raise click.UsageError("give either a watch's NAME or --tag" if not view else "give a NAME")
    _await_data(workspace, name, filters["tag"])
    if view and name:
        click.echo(export.view(workspace, name))
        return
    with export.records(workspace, name, **filters) as (table, caveat):
        for line in (caveat or "").splitlines():
            click.echo(harmless_line(line), err=True)
        print_table(table, format, output, empty="No records.", wrap=len(table.shown) == 1)


@click.command()
@watch_argument("name", required=False)
@tag_option
@filter_options
@click.option("--last", type=click.IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@click.option("--unread", is_flag=True, help="Only those that `read` has not marked as seen.")
@format_options
@with_workspace
def changes(
    workspace: Workspace, name: str | None, format: str | None, output: Path | None, **filters: Any
) -> None:
    """Show what changed in one watch or in all, oldest first.

    Besides the fields, --where may name old.FIELD, kind and watch.
    """
    if name and filters["tag"]:
        raise click.UsageError("give either a watch's NAME or --tag")
    empty = "No unread changes." if filters["unread"] else "No changes."
    with export.changes(workspace, name, **filters) as table:
        print_table(table, format, output, empty=empty, wrap=True)


@click.command()
@watch_argument("names", nargs=-1, metavar="[NAME]...")
@with_workspace
def read(workspace: Workspace, names: tuple[str, ...]) -> None:
    """Mark the changes of these watches, or of all, as seen."""
    marked = inbox.mark_read(workspace, names)
    click.echo(f"Marked {counted(marked, 'change')} as read." if marked else "Nothing was unread.")


@click.command()
@watch_argument("name")
@filter_options
@click.option("--field", "only", multiple=True, metavar="NAME", help="Only this field's changes.")
@click.option("--wide", is_flag=True, help="A row for each time, and a column for each record.")
@format_options
@with_workspace
def history(
    workspace: Workspace,
    name: str,
    format: str | None,
    output: Path | None,
    wide: bool,
    **filters: Any,
) -> None:
    """Show each record's values over time: as first seen, and after each change."""
    _await_data(workspace, name)
    with (looking_back.wide if wide else export.history)(workspace, name, **filters) as table:
        print_table(table, format, output, empty="No history.")


@click.command()
@watch_argument("name")
@at_option
@click.option(
    "--number", type=click.IntRange(1), default=1, metavar="N", help="Which page of several."
)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)
@with_workspace
def page(
    workspace: Workspace, name: str, at: datetime | None, number: int, output: Path | None
) -> None:
    """Print a watch's stored page, byte for byte into a pipe or a file.

    To have earlier ones for --at, give the watch `keep_pages: true`.
    """
    _await_data(workspace, name)
    document, note = looking_back.page(workspace, name, at, number)
    click.echo(note, err=True)
    if output:
        try:
            output.write_bytes(document.body)
        except OSError as error:
            raise ExportError(f"cannot write {output}: {error.strerror}") from error
        return
    with standard_output() as file:
        if not file.isatty():
            file.buffer.write(document.body)
            return
        from islm_watch.page.decode import decode

        click.echo(harmless(decode(document)), file)


@click.command()
@watch_argument("name", required=False)
@filter_options
@click.option(
    "--last",
    type=click.IntRange(1, 10**9),
    default=ENTRIES,
    metavar="N",
    help=f"The newest N changes; {ENTRIES} by default.",
)
@with_workspace
def feed(workspace: Workspace, name: str | None, **filters: Any) -> None:
    """Print the changes of one watch, or of all, as an Atom feed.

    To keep a file current instead, give the watch `feed: PATH`.
    """
    text = feeds.feed(workspace, name, **filters)
    with standard_output(data=True) as file:
        file.write(text)
