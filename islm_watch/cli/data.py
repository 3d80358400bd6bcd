"""`records`, `changes`, `history` and `feed`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import click

from islm_watch.cli.options import Locations, watch_argument, with_locations
from islm_watch.cli.output import format_options, print_table, standard_output
from islm_watch.config.paths import database_path
from islm_watch.config.problems import BadValueError
from islm_watch.config.schedule import parse_duration
from islm_watch.harmless import harmless_line
from islm_watch.service.export import changes_table
from islm_watch.service.feeds import ENTRIES, atom_feed
from islm_watch.store.database import Database, open_database
from islm_watch.store.errors import NotStoredError
from islm_watch.store.export import history_table, records_table
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import get_watch
from islm_watch.tables import local_time

_DAYS_BACK = {"today": 0, "yesterday": 1}


def parse_since(_context: object, _option: object, text: str | None) -> datetime | None:
    """A length of time back from now, or a date; without a zone, on the user's own clock."""
    if text is None:
        return None
    if (days := _DAYS_BACK.get(text.lower())) is not None:
        return datetime.combine(date.today() - timedelta(days), time()).astimezone(UTC)
    try:
        return datetime.now(UTC) - timedelta(seconds=parse_duration(text.removesuffix(" ago")))
    except BadValueError:
        pass
    try:
        return datetime.fromisoformat(text.strip().upper()).astimezone(UTC)
    except (ValueError, OverflowError):
        advice = "write it like 2h, 7d, today, 2026-03-01 or 2026-03-01T08:00Z"
        raise click.BadParameter(f"{harmless_line(text)!r} is no time; {advice}") from None


def filter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    since = click.option(
        "--since", metavar="WHEN", callback=parse_since, help="Such as 2h, 7d or 2026-03-01."
    )
    where = click.option("--where", metavar="SQL", help='Such as "price < 20".')
    return where(since(command))


@contextmanager
def reading(locations: Locations) -> Iterator[Database]:
    """One consistent state of the database, which reading never creates."""
    path = database_path(*locations)
    if not path.exists():
        raise NotStoredError(f"there is no database at {path} yet; `islm-watch check` starts one")
    with open_database(path, create=False) as db, db.snapshot():
        yield db


@click.command()
@watch_argument("name")
@filter_options
@format_options
@click.option("--view", is_flag=True, help="Print the name of its SQL view, made if need be.")
@with_locations
def records(
    locations: Locations,
    name: str,
    format: str | None,
    output: Path | None,
    view: bool,
    **filters: Any,
) -> None:
    """Show a watch's current records, in page order.

    With --since, only those that appeared or changed from then on.
    """
    if view:
        click.echo(_view(locations, name))
        return
    with reading(locations) as db:
        table = records_table(db, name, **filters)
        _warn_if_stale(db, name)
        print_table(table, format, output, empty="No records.", wrap=len(table.shown) == 1)


@click.command()
@watch_argument("name", required=False)
@filter_options
@click.option("--last", type=click.IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@format_options
@with_locations
def changes(
    locations: Locations, name: str | None, format: str | None, output: Path | None, **filters: Any
) -> None:
    """Show what changed in one watch or in all, oldest first.

    Besides the fields, --where may name old.FIELD, kind and watch.
    """
    with reading(locations) as db:
        table = changes_table(db, name, **filters)
        print_table(table, format, output, empty="No changes.", wrap=True)


@click.command()
@watch_argument("name")
@filter_options
@click.option("--field", "only", multiple=True, metavar="NAME", help="Only this field's changes.")
@format_options
@with_locations
def history(
    locations: Locations, name: str, format: str | None, output: Path | None, **filters: Any
) -> None:
    """Show each record's values over time: as first seen, and after each change."""
    with reading(locations) as db:
        print_table(history_table(db, name, **filters), format, output, empty="No history.")


def _warn_if_stale(db: Database, name: str) -> None:
    watch = get_watch(db, name)
    if watch.trusted_at is None:
        click.echo(f"No check of {watch.name} has succeeded yet.", err=True)
    elif watch.status in ("broken", "unavailable"):
        when = local_time(watch.trusted_at)
        click.echo(f"{watch.name} is {watch.status}: these records are from {when}.", err=True)
    elif watch.lost_fields:
        lost = harmless_line(", ".join(watch.lost_fields))
        click.echo(f"{watch.name} is degraded: the page no longer has {lost}.", err=True)


def _view(locations: Locations, name: str) -> str:
    with open_database(database_path(*locations), create=False) as db:
        watch = get_watch(db, name)
        if view := refresh_view(db, watch.id, requested=True):
            return view
    why = "the name is taken" if watch.rule_version else "no check of it has succeeded"
    raise NotStoredError(f"{watch.name} has no view: {why}")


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
@with_locations
def feed(locations: Locations, name: str | None, **filters: Any) -> None:
    """Print the changes of one watch, or of all, as an Atom feed.

    To keep a file current instead, give the watch `feed: PATH`.
    """
    with reading(locations) as db:
        text = atom_feed(db, name, **filters)
    with standard_output(data=True) as file:
        file.write(text)
