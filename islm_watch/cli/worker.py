"""`worker`."""

import sys

import click

from islm_watch.cli.context import Locations, with_locations
from islm_watch.cli.daemon import log_format_option, verbose_option
from islm_watch.config.paths import config_path

PROCESSES_A_CORE = 4  # a process spends most of a check waiting for the site


@click.command()
@click.option(
    "--broker",
    metavar="URL",
    envvar="ISLM_WATCH_BROKER",
    show_envvar=True,
    help="The daemon's Redis. By default, the config's `broker`.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 1000),
    metavar="N",
    help=f"Checks at once, each in a process. By default, {PROCESSES_A_CORE} a core.",
)
@log_format_option
@verbose_option
@with_locations
def worker(
    locations: Locations,
    broker: str | None,
    concurrency: int | None,
    log_format: str,
    verbose: bool,
) -> None:
    """Run checks for a daemon on another machine.

    A worker needs no config and no database, only the variables that the watches' requests name.
    """
    from islm_watch.config.load import load_config
    from islm_watch.daemon.cluster.broker import broker_url
    from islm_watch.daemon.logs import set_up_logging
    from islm_watch.runner.pool import usable_cores

    browser = None
    if broker is None:
        settings = load_config(config_path(locations.config), missing_ok=True).settings
        broker, browser = settings.broker, settings.browser
    if broker is None:
        raise click.UsageError("name the broker with --broker, ISLM_WATCH_BROKER or the config")
    url = broker_url(broker)
    set_up_logging(as_json=log_format == "json", verbose=verbose, file=None)

    from islm_watch.daemon.cluster.worker import run_worker

    sys.exit(run_worker(url, concurrency or PROCESSES_A_CORE * usable_cores(), browser))
