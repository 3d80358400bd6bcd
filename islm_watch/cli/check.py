"""`islm-watch check`, and how a stored check is printed for people and for programs."""

import gc
import sys
from collections import Counter, deque
from collections.abc import Callable

import click

from islm_watch.alerts.describe import describe_change
from islm_watch.cli.options import watch_argument, with_workspace
from islm_watch.cli.output import Progress, standard_output
from islm_watch.config.model import Watch
from islm_watch.harmless import harmless_line
from islm_watch.service.checks import CheckRun, check_now, chosen_watches
from islm_watch.service.model import Report
from islm_watch.service.pool_worker import YOUNG_OBJECTS
from islm_watch.service.workspace import Workspace
from islm_watch.tables import json_line
from islm_watch.wording import counted

CHANGES_SHOWN = 20  # a screenful; `changes` has the rest
_COLOURS = {"ok": "green", "repaired": "cyan", "degraded": "yellow"}


@click.command()
@watch_argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--tag", "tags", multiple=True, help="Only the watches with this tag.")
@click.option("--json", "as_json", is_flag=True, help="One line a watch, with all its records.")
@click.option("--quiet", "-q", is_flag=True, help="Leave out watches that have nothing to tell.")
@with_workspace
def check(
    workspace: Workspace, names: tuple[str, ...], tags: tuple[str, ...], as_json: bool, quiet: bool
) -> None:
    """Check now, once, store the results and send the alerts.

    Without a NAME, checks every watch that is not disabled or paused. Exits with 1 if any is
    degraded, broken or unavailable.
    """
    watches = chosen_watches(workspace, names, tags)
    if tags and not watches:
        raise click.UsageError(f"no watch to check has the tag {' or '.join(tags)}")
    gc.freeze()  # the modules and the config stay to the end, so the collector may skip them
    gc.set_threshold(YOUNG_OBJECTS)
    reports, undelivered = _run(workspace, watches, as_json, quiet)
    for warning in [*(report.warning for report in reports if report.warning), *undelivered]:
        click.echo(f"Warning: {harmless_line(warning)}", err=True)
    if not watches or (len(reports) != 1 and not (as_json or quiet)):
        click.echo(summary(reports), err=True)
    sys.exit(0 if all(report.healthy for report in reports) else 1)


def _run(workspace: Workspace, watches: list[Watch], as_json: bool, quiet: bool) -> CheckRun:
    def echo(text: str) -> None:
        with progress.hidden(), standard_output(data=as_json) as out:
            click.echo(text, out)

    def show(report: Report) -> None:
        is_left_out = quiet and report.status == "ok" and not report.changes
        output.add(report.watch, None if is_left_out else report_text(report, as_json))
        progress.advance()

    output = InOrder([watch.name for watch in watches], echo)
    with Progress("Checking", len(watches)) as progress:
        done = check_now(workspace, watches, show, with_records=as_json)
    output.finish()
    return done


class InOrder:
    """Prints each watch's text as soon as those before it are printed."""

    def __init__(self, names: list[str], echo: Callable[[str], None]) -> None:
        self._waiting = deque(names)
        self._ready: dict[str, str | None] = {}
        self._echo = echo

    def add(self, name: str, text: str | None) -> None:
        self._ready[name] = text
        while self._waiting and self._waiting[0] in self._ready:
            if text := self._ready.pop(self._waiting.popleft()):
                self._echo(text)

    def finish(self) -> None:
        """Print what waits behind a watch that gave no report."""
        while self._waiting:
            self.add(self._waiting[0], None)


def report_text(report: Report, as_json: bool) -> str:
    if as_json:
        return json_line(report.as_json())
    status = click.style(report.status, fg=_COLOURS.get(report.status, "red"))
    lines = [f"{report.watch}: {status}{_counts(report)}"]
    details = [*filter(None, [report.reason]), *_changes(report), *_next_step(report)]
    return "\n".join(lines + [f"  {harmless_line(line)}" for line in details])


def summary(reports: list[Report]) -> str:
    if not reports:
        return "There is no watch to check; `islm-watch add URL` makes one."
    states = ", ".join(f"{n:,} {s}" for s, n in Counter(r.status for r in reports).most_common())
    changes = counted(sum(len(report.changes) for report in reports), "change")
    return f"Checked {len(reports):,} watches: {states}; {changes}."


def _counts(report: Report) -> str:
    if not report.trusted:
        return ""
    news = "kept as the baseline" if report.baseline else counted(len(report.changes), "change")
    return f", {counted(report.record_count, 'record')}, {news}"


def _changes(report: Report) -> list[str]:
    if (rules := report.rules) is None:
        return []
    lines = [describe_change(stored.change, rules) for stored in report.changes[:CHANGES_SHOWN]]
    if (more := len(report.changes) - CHANGES_SHOWN) > 0:
        lines.append(f"and {more:,} more: islm-watch changes {report.watch}")
    return lines


def _next_step(report: Report) -> list[str]:
    steps = []
    if report.repair and report.repair_id:
        what = "A repair waits for you" if report.repair.state == "pending" else "The evidence"
        steps.append(f"{what}: islm-watch repairs show {report.repair_id}")
    if report.question_id:
        steps.append(f"A question waits for you: islm-watch repairs show {report.question_id}")
    if report.status == "degraded":
        steps.append(f"To do without what is lost: islm-watch accept {report.watch}")
    return steps
