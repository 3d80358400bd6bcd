"""The status command."""

import sys
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import click
from msgspec.structs import asdict

from islm_watch.cli.options import given_locations, watch_argument, with_workspace
from islm_watch.cli.output import format_options, print_table, screen_width, standard_output
from islm_watch.cli.table import wrapped
from islm_watch.config.schedule import DAY, HOUR, MINUTE
from islm_watch.harmless import harmless_line
from islm_watch.service.status import TROUBLE, Overview, overview
from islm_watch.service.workspace import Workspace
from islm_watch.tables import Column, Item, Table, local_time, own_columns

_FLAT = (
    "watch status reason state url tags records rule_version lost_fields checked_at "
    "status_since changed_at next_check pending_repair alerts_waiting delivery_error daemon unread"
    " next_digest"
)


@click.command()
@watch_argument("names", nargs=-1, metavar="[NAME]...")
@format_options
@click.option("--json", "as_json", is_flag=True, help="The same as --format jsonl.")
@click.option("--require-daemon", is_flag=True, help="Also exit with 1 if no daemon runs.")
@with_workspace
def status(
    workspace: Workspace,
    names: tuple[str, ...],
    format: str | None,
    output: Path | None,
    as_json: bool,
    require_daemon: bool,
) -> None:
    """Show each watch's health, and the daemon's.

    Exits with 1 if a watch is degraded, broken or unavailable, or the daemon is in trouble.
    """
    format = "jsonl" if as_json else format
    found = overview(workspace, names, config_expected=bool(given_locations().config))
    table = Table(map(asdict, found.watches), own_columns(_FLAT.split(), []), _shown(found))
    print_table(table, format, output, empty="No watches yet: `islm-watch add URL`.", wrap=True)
    if not output and format in (None, "table"):
        _print_notes([*_notes(found)])
    if found.config_error:
        raise found.config_error
    sys.exit(int(not found.healthy or (require_daemon and found.daemon is None)))


def _shown(found: Overview) -> list[Column]:
    upcoming = [Column("next", _next_check)] if found.daemon else []
    return [
        *own_columns(["watch", "status", "records"], []),
        Column("checked", lambda watch: _ago(watch["checked_at"])),
        Column("changed", lambda watch: _ago(watch["changed_at"])),
        *upcoming,
        Column("note", _note),
    ]


def _ago(stamp: str | None) -> str:
    return f"{_roughly(_seconds_since(stamp))} ago" if stamp else "-"


def _next_check(watch: Item) -> str:
    if watch["next_check"] is None:
        return "-"
    seconds = -_seconds_since(watch["next_check"])
    return f"in {_roughly(seconds)}" if seconds >= 1 else "due"


def _seconds_since(stamp: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(stamp)).total_seconds()


def _roughly(seconds: float) -> str:
    units = ((DAY, "d"), (HOUR, "h"), (MINUTE, "m"))
    length, unit = next((unit for unit in units if seconds >= 2 * unit[0]), (1, "s"))
    return f"{max(seconds, 0) / length:.0f}{unit}"


def _note(watch: Item) -> str:
    # Those that wait for a digest are in the number too, and are not late.
    count = "" if watch["next_digest"] else f": {watch['alerts_waiting']}"
    notes = [
        {"active": "", "unconfigured": "not in the config"}.get(watch["state"], watch["state"]),
        "not checked yet" if watch["status"] == "new" else watch["reason"],
        watch["unread"] and f"{watch['unread']:,} unread",
        watch["delivery_error"] and f"alerts undelivered{count}",
        watch["next_digest"] and f"digest due {local_time(watch['next_digest'])}",
    ]
    return "; ".join(filter(None, notes))


def _notes(found: Overview) -> Iterator[str]:
    if len(found.watches) > 1:
        counts = Counter(entry.status for entry in found.watches)
        in_order = sorted(counts.items(), key=lambda count: count[0] not in TROUBLE)
        yield f"{len(found.watches)} watches: " + ", ".join(f"{n} {word}" for word, n in in_order)
    for dead in found.failing:
        yield (
            f"Destination {dead.label} is failing: {dead.error}. Alerts kept for a retry: "
            f"{sum(dead.alerts.values())}, since {local_time(dead.since)}."
        )
    for entry in found.watches:
        if repair := entry.pending_repair:
            yield f"A repair of {entry.watch} awaits you: islm-watch repairs show {repair}"
    if gone := [entry.watch for entry in found.watches if entry.state == "unconfigured"]:
        yield f"To delete what a watch has left behind: islm-watch forget {gone[0]}"
    yield _daemon_line(found)


def _daemon_line(found: Overview) -> str:
    if (daemon := found.daemon) is None:
        return "The daemon is not running."
    line = f"The daemon is running (pid {daemon.pid}, since {local_time(str(daemon.started_at))})"
    line += f", listening on {daemon.listen}" if daemon.listen else ""
    return f"{line}, but {daemon.problem}" if daemon.problem else f"{line}."


def _print_notes(notes: list[str]) -> None:
    width = screen_width()
    with standard_output() as file:
        file.write("\n")
        for note in map(harmless_line, notes):
            file.writelines(line + "\n" for line in (wrapped(note, width) if width else [note]))
