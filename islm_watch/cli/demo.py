"""islm-watch demo"""

import os
import signal
import sys

import click

from islm_watch.cli.main import require_terminal
from islm_watch.demo.director import Director, Finding
from islm_watch.demo.stage import Stage, set_stage
from islm_watch.errors import IslmWatchError
from islm_watch.harmless import harmless_line

_COLOURS = {"ok": "green", "repaired": "cyan", "degraded": "yellow"}
_SIGNAL_STATUS = 128  # plus the signal's number, as a shell reports it


@click.command()
@click.option("--headless", is_flag=True, help="Print the story instead of opening the dashboard.")
def demo(headless: bool) -> None:
    """Watch local sample sites change, go down and get redesigned.

    The real daemon checks them, in a temporary folder that is removed afterwards. It takes under
    a minute, needs no network, and leaves your own watches alone.
    """
    _prepare_process()
    if headless:
        with set_stage() as stage:
            _print_story(stage)
        return
    try:
        require_terminal()
    except IslmWatchError as error:
        raise IslmWatchError("without a terminal, run `islm-watch demo --headless`") from error
    click.echo("Starting four sample sites and a daemon…", err=True)
    with set_stage() as stage:
        from islm_watch.demo.live import show_in_dashboard  # loads while the daemon starts

        status = show_in_dashboard(stage)
    sys.exit(status)


def _prepare_process() -> None:
    """Clean up also when told to end, and reach the sample sites past any proxy."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(_SIGNAL_STATUS + received))
    bypassed = os.environ.get("no_proxy", os.environ.get("NO_PROXY"))
    if bypassed != "*":
        os.environ["no_proxy"] = ",".join(filter(None, [bypassed, "127.0.0.1"]))


def _print_story(stage: Stage) -> None:
    for number, event in enumerate(Director(stage).play()):
        if isinstance(event, Finding):
            status = click.style(event.status, fg=_COLOURS.get(event.status, "red"))
            click.echo(f"  {event.watch}: {status}, {harmless_line(event.summary)}")
            for line in event.details:
                click.echo(f"    {harmless_line(line)}")
        else:
            click.echo(("\n" if number else "") + click.style(event, bold=True))
    click.echo("\nNow watch a page of your own: islm-watch add URL")
