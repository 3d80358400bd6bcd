"""`rollback` and `accept`, and what they share with the decisions on a repair."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from islm_watch.cli.completion import watch_argument
from islm_watch.cli.context import Locations, with_locations
from islm_watch.cli.formats import standard_output
from islm_watch.cli.numbers import SERIAL_NUMBER
from islm_watch.config.paths import config_path, database_path
from islm_watch.harmless import harmless_line
from islm_watch.serial import to_json
from islm_watch.store.database import Database, open_database
from islm_watch.wording import counted

if TYPE_CHECKING:  # `repairs` imports this module, and should list without loading the core
    from islm_watch.config.model import Config
    from islm_watch.runner.model import Report


@click.command()
@watch_argument("name")
@click.option("--to", type=SERIAL_NUMBER, metavar="VERSION", help="Else the one in use before.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_locations
def rollback(locations: Locations, name: str, to: int | None, as_json: bool) -> None:
    """Go back to an earlier rule version.

    The records and changes written since are withdrawn, and the rules that wrote them are not
    proposed again.
    """
    from islm_watch.runner import review

    with open_database(database_path(*locations), create=False) as db:
        done = review.rollback(db, name, to)
    if as_json:
        click.echo(to_json(done._asdict()))
        return
    click.echo(
        f"{done.watch} is back on rule version {done.to_version}; its records are restored.\n"
        f"Withdrawn: {counted(done.records_withdrawn, 'new record')} and "
        f"{counted(done.changes_withdrawn, 'change')}.\n"
        f"`islm-watch check {done.watch}` looks for another repair."
    )


@click.command()
@watch_argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_locations
def accept(locations: Locations, name: str, as_json: bool) -> None:
    """Say that a watch's flagged data is right, so that it is stored and learned from.

    For a degraded watch, say that it can do without the fields that are lost.
    """
    from islm_watch.runner import review

    carry_out(locations, as_json, lambda db, config: review.accept(db, config, name))


def carry_out(
    locations: Locations, as_json: bool, decision: Callable[[Database, "Config"], "Report"]
) -> None:
    """Print the result as `check` does, and send the alerts that it set off."""
    from islm_watch.cli.check_output import json_report, readable_lines
    from islm_watch.cli.progress import Progress
    from islm_watch.config.load import load_config
    from islm_watch.runner.sending import deliver

    config = load_config(config_path(locations.config))
    with open_database(database_path(*locations), create=False) as db:
        with Progress("Reading the stored pages"):
            report = decision(db, config)
        with standard_output(data=as_json) as out:
            click.echo((json_report if as_json else readable_lines)(db, report), out)
        for failure in deliver(db, config):
            click.echo(f"Warning: {harmless_line(failure)}", err=True)
