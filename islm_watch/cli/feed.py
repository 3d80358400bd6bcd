"""The feed command."""

from typing import Any

import click

from islm_watch.cli.completion import watch_argument
from islm_watch.cli.context import Locations, with_locations
from islm_watch.cli.data import filter_options, reading
from islm_watch.cli.formats import standard_output
from islm_watch.runner.feeds import ENTRIES, atom_feed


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
