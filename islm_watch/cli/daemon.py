"""`daemon`, `daemon stop`, `daemon unit` and `worker`."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from islm_watch.cli.options import with_workspace
from islm_watch.errors import IslmWatchError
from islm_watch.service.workspace import Workspace

if TYPE_CHECKING:
    from islm_watch.config.model import Listen

log_format_option = click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    help="Readable lines, or one JSON object a line.",
)
verbose_option = click.option("-v", "--verbose", is_flag=True, help="Log every check.")
PROCESSES_A_CORE = 4  # a process spends most of a check waiting for the site


@click.group(invoke_without_command=True)
@click.option("--detach", is_flag=True, help="Run in the background, and log beside the database.")
@click.option("--listen", metavar="[HOST:]PORT", help="Serve /healthz, /metrics and the feeds.")
@log_format_option
@click.option(
    "--log-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Log to this file, which is rotated, and not to standard error.",
)
@verbose_option
@click.option("--exit-with-parent", is_flag=True, help="Stop when the starting process ends.")
@click.option("--background", is_flag=True, hidden=True)  # the child of --detach
@with_workspace
def daemon(workspace: Workspace, /, detach: bool, **options: Any) -> None:
    """Check on schedule until stopped.

    The config is loaded again when it changes, and on SIGHUP. SIGTERM or Ctrl-C lets the checks
    under way end; a second one stops at once.
    """
    if click.get_current_context().invoked_subcommand:
        return
    config, db = workspace.config_path, workspace.db_path
    if detach:
        _detach(config, db, _passed_on(**options), options["log_file"])
    else:
        _run(config, db, **options)


@daemon.command()
@with_workspace
def stop(workspace: Workspace) -> None:
    """Stop the daemon, and wait until it has ended."""
    from islm_watch.daemon.control import stop_daemon

    db = workspace.db_path
    state = stop_daemon(db)
    click.echo(f"Stopped the daemon (pid {state.pid})." if state else f"No daemon runs on {db}.")


@daemon.command()
@click.option("--system", is_flag=True, help="For the system's manager, not the user's.")
@with_workspace
def unit(workspace: Workspace, system: bool) -> None:
    """Print a systemd unit. Options given before `unit` go into it."""
    from islm_watch.daemon.control import systemd_unit

    parent = click.get_current_context().parent
    assert parent is not None
    options = _passed_on(**parent.params)
    if log_file := parent.params["log_file"]:
        options += ["--log-file", str(log_file.absolute())]
    config, db = workspace.config_path, workspace.db_path
    click.echo(systemd_unit(config, db, options, system=system), nl=False)


def _passed_on(listen: str | None, log_format: str, verbose: bool, **_: object) -> list[str]:
    _address(listen)
    return [
        *(["--listen", listen] if listen else []),
        *(["--log-format", log_format] if log_format != "text" else []),
        *(["--verbose"] if verbose else []),
    ]


def _address(listen: str | None) -> "Listen | None":
    if listen is None:
        return None
    from islm_watch.config.settings.tables import parse_listen

    try:
        return parse_listen(listen)
    except IslmWatchError as error:
        raise click.BadParameter(str(error), param_hint="--listen") from error


def _detach(config: Path, db: Path, options: list[str], log_file: Path | None) -> None:
    from islm_watch.daemon.control import log_path, start_detached

    state = start_detached(config, db, options, log_file)
    click.echo(f"Started the daemon (pid {state.pid}); its log is {log_file or log_path(db)}.")
    if state.listen:
        click.echo(f"It listens on {state.listen}.")


def _run(
    config: Path,
    db: Path,
    *,
    listen: str | None,
    log_format: str,
    log_file: Path | None,
    verbose: bool,
    exit_with_parent: bool,
    background: bool,
) -> None:
    # Until the daemon has handlers of its own, there is nothing to drain or to reload.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    address, parent = _address(listen), os.getppid() if exit_with_parent else None

    import asyncio
    import logging

    from islm_watch.daemon.logs import facts, set_up_logging
    from islm_watch.daemon.process import Options, run_daemon

    set_up_logging(as_json=log_format == "json", verbose=verbose, file=log_file)
    on_ready = _let_go_of_starter if background else None
    try:
        asyncio.run(run_daemon(Options(config, db, address, parent, on_ready)))
    except IslmWatchError as error:
        if log_file or log_format == "json":
            logging.getLogger(__name__).critical("%s", error, extra=facts("failed"))
        if log_format == "json" and not log_file:
            sys.exit(2)  # every line of the log stays JSON
        raise
    except Exception:
        logging.getLogger(__name__).critical("internal error", exc_info=True, extra=facts("failed"))
        sys.exit(1)


def _let_go_of_starter() -> None:
    """`start_detached` reads standard error to its end."""
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stderr.fileno())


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
@with_workspace
def worker(
    workspace: Workspace,
    broker: str | None,
    concurrency: int | None,
    log_format: str,
    verbose: bool,
) -> None:
    """Run checks for a daemon on another machine.

    A worker needs no config and no database, only the variables that the watches' requests name.
    """
    from islm_watch.daemon.cluster.broker import broker_url
    from islm_watch.daemon.logs import set_up_logging
    from islm_watch.service.pool import usable_cores

    browser = None
    if broker is None:
        settings = workspace.config(missing_ok=True).settings
        broker, browser = settings.broker, settings.browser
    if broker is None:
        raise click.UsageError("name the broker with --broker, ISLM_WATCH_BROKER or the config")
    url = broker_url(broker)
    set_up_logging(as_json=log_format == "json", verbose=verbose, file=None)

    from islm_watch.daemon.cluster.worker import run_worker

    sys.exit(run_worker(url, concurrency or PROCESSES_A_CORE * usable_cores(), browser))
