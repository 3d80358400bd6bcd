"""`islm-watch check`."""

import gc
import sys

import click

from islm_watch.cli.check_output import InOrder, json_report, readable_lines, summary
from islm_watch.cli.completion import watch_argument
from islm_watch.cli.context import Locations, with_locations
from islm_watch.cli.formats import standard_output
from islm_watch.cli.progress import Progress
from islm_watch.config.load import load_config
from islm_watch.config.model import Config, Watch
from islm_watch.config.paths import config_path, database_path
from islm_watch.harmless import harmless_line
from islm_watch.runner.model import Report
from islm_watch.runner.once import Round, chosen_watches, run_round
from islm_watch.runner.pool_worker import YOUNG_OBJECTS
from islm_watch.store.database import Database, open_database


@click.command()
@watch_argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--tag", "tags", multiple=True, help="Only the watches with this tag.")
@click.option("--json", "as_json", is_flag=True, help="One line a watch, with all its records.")
@click.option("--quiet", "-q", is_flag=True, help="Leave out watches that have nothing to tell.")
@with_locations
def check(
    locations: Locations, names: tuple[str, ...], tags: tuple[str, ...], as_json: bool, quiet: bool
) -> None:
    """Check now, once, store the results and send the alerts.

    Without a NAME, checks every watch that is not disabled or paused. Exits with 1 if any is
    degraded, broken or unavailable.
    """
    config = load_config(config_path(locations.config))
    gc.freeze()  # the modules and the config stay to the end, so the collector may skip them
    gc.set_threshold(YOUNG_OBJECTS)
    with open_database(database_path(*locations)) as db:
        watches = _tagged(chosen_watches(db, config, names), tags)
        reports, undelivered = _run(db, config, watches, as_json, quiet)
    for warning in [*(report.warning for report in reports if report.warning), *undelivered]:
        click.echo(f"Warning: {harmless_line(warning)}", err=True)
    if not watches or (len(reports) != 1 and not (as_json or quiet)):
        click.echo(summary(reports), err=True)
    sys.exit(0 if all(report.healthy for report in reports) else 1)


def _run(db: Database, config: Config, watches: list[Watch], as_json: bool, quiet: bool) -> Round:
    def echo(text: str) -> None:
        with progress.hidden(), standard_output(data=as_json) as out:
            click.echo(text, out)

    def show(report: Report) -> None:
        is_left_out = quiet and report.status == "ok" and not report.changes
        output.add(report.watch, None if is_left_out else describe(db, report))
        progress.advance()

    describe = json_report if as_json else readable_lines
    output = InOrder([watch.name for watch in watches], echo)
    with Progress("Checking", len(watches)) as progress:
        done = run_round(db, config, watches, show)
    output.finish()
    return done


def _tagged(watches: list[Watch], tags: tuple[str, ...]) -> list[Watch]:
    wanted = {tag.casefold() for tag in tags}
    kept = [w for w in watches if not wanted or wanted & {tag.casefold() for tag in w.tags}]
    if wanted and not kept:
        raise click.UsageError(f"no watch to check has the tag {' or '.join(tags)}")
    return kept
