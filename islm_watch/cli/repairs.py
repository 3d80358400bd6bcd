"""The decisions on a watch's rules: `repairs`, `rollback` and `accept`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from islm_watch.cli.options import SERIAL_NUMBER, watch_argument, with_workspace
from islm_watch.cli.output import Progress, screen_width, standard_output
from islm_watch.cli.repair_report import report_lines
from islm_watch.cli.table import table_lines
from islm_watch.harmless import harmless_line
from islm_watch.serial import to_json
from islm_watch.service.questions import questions
from islm_watch.service.repairs import StoredRepair, find, listed, repair_json
from islm_watch.service.workspace import Workspace
from islm_watch.tables import json_line
from islm_watch.wording import counted

_repair_id = click.argument("repair_id", metavar="ID", type=SERIAL_NUMBER)
_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
if TYPE_CHECKING:  # listing repairs should load neither the core nor the HTTP client
    from islm_watch.service.model import Report
    from islm_watch.service.preview import Preview


class ListByDefault(click.Group):
    """So that `repairs` and `repairs NAME` list, and options may stand anywhere."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        command = next((arg for arg in args if arg in self.commands), None)
        if command:
            args.remove(command)
        if command or not ("--help" in args or ctx.resilient_parsing):
            args = [command or "list", *args]
        return super().parse_args(ctx, args)


@click.group(cls=ListByDefault)
def repairs() -> None:
    """List, show, approve, reject or correct repairs. Without a command, list them."""


@repairs.command("list")
@watch_argument("name", required=False)
@click.option("--pending", is_flag=True, help="Only those that wait for you.")
@_json
@with_workspace
def list_repairs(workspace: Workspace, name: str | None, pending: bool, as_json: bool) -> None:
    """List the repairs of one watch or of all, newest first."""
    found = listed(workspace, name, pending=pending)
    lines: Iterator[str]
    if as_json:
        lines = (json_line(repair_json(stored)) for stored in found)
    else:
        header = ["id", "watch", "at", "state", "rules", "summary"]
        lines = table_lines(header, map(_row, found), screen_width(), wrap=True)
    printed = 0
    with standard_output(data=as_json) as out:
        for line in lines:
            printed += out.write(line + "\n")
    if not printed and not as_json:
        click.echo("No repair waits for you." if pending else "No repairs so far.", err=True)


@repairs.command(short_help="Show one repair: its question, and its evidence.")
@_repair_id
@click.option(
    "--records", "with_records", is_flag=True, help="Add the rows that it gives, and other lists."
)
@_json
@with_workspace
def show(workspace: Workspace, repair_id: int, with_records: bool, as_json: bool) -> None:
    """Show what a repair asks, why it began, the values before and after, and its XPath."""
    stored = find(workspace, repair_id)
    lists, asked, found = stored.repair.lists, questions(stored.repair), None
    if with_records or (not as_json and any(question.field for question in asked)):
        from islm_watch.service.corrections import corrector

        with Progress("Reading the stored page"):
            choices = corrector(workspace, repair_id)
            if with_records:
                lists, found = choices.lists, choices.preview()
            asked = questions(replace(stored.repair, lists=lists))
            asked = [choices.with_telling_samples(question) for question in asked]
    if as_json:
        records = {} if found is None else {"records": found.rows}
        text = json_line({**repair_json(stored, lists), **records})
    else:
        rows = _record_lines(found) if found else ()
        text = "\n".join(report_lines(stored, asked, rows, screen_width()))
    with standard_output(data=as_json) as out:
        click.echo(text, out)


def _record_lines(found: "Preview") -> Iterator[str]:
    from islm_watch.cli.preview import headline, preview_lines

    yield click.style(f"{headline(found)}, as the repair reads it", bold=True)
    yield from preview_lines(found, len(found.rows))


@repairs.command(short_help="Put a pending repair into effect.")
@_repair_id
@_json
@with_workspace
def approve(workspace: Workspace, repair_id: int, as_json: bool) -> None:
    """Put a pending repair into effect, and read the pages kept meanwhile."""
    from islm_watch.service import review

    _carry_out(workspace, as_json, lambda: review.approve(workspace, repair_id))


@repairs.command()
@_repair_id
@with_workspace
def reject(workspace: Workspace, repair_id: int) -> None:
    """Turn a pending repair down. It is not proposed again."""
    from islm_watch.service import review

    review.reject(workspace, repair_id)
    click.echo(f"Rejected repair {repair_id}. The next check looks for another.")


@repairs.command(short_help="Approve a repair with another column or list.")
@_repair_id
@click.argument("fields", nargs=-1, metavar="[FIELD]...")
@click.option("--example", metavar="VALUE", help="One of FIELD's values, as the new page shows it.")
@click.option("--column", type=SERIAL_NUMBER, help="The number of a column in `repairs show`.")
@click.option(
    "--list", "number", type=SERIAL_NUMBER, help="The number of a list in `repairs show --records`."
)
@click.option("--within", metavar="SELECTOR", help="The region of the right list: CSS, or XPath.")
@_json
@with_workspace
def correct(
    workspace: Workspace,
    repair_id: int,
    fields: tuple[str, ...],
    example: str | None,
    column: int | None,
    number: int | None,
    within: str | None,
    as_json: bool,
) -> None:
    """Point one FIELD of a repair elsewhere, or give it another list, and put it into effect.

    FIELD=VALUE is short for FIELD --example VALUE, and may be given for several fields. With
    another list, a repair that is in effect is rolled back first.
    """
    from islm_watch.service import review

    answer = column if example is None else example
    answers: dict[str, str | int] = {}
    if answer is not None and len(fields) == 1:
        answers = {fields[0]: answer}
    elif answer is None and all("=" in field for field in fields):
        answers = {name: value for name, _, value in (field.partition("=") for field in fields)}
    options = [value for value in (example, column, number, within) if value is not None]
    is_list = number is not None or within is not None
    if len(options) > 1 or (bool(fields) if is_list else not answers):
        raise click.UsageError(
            "give FIELD with either --example VALUE or --column N; or else --list N or --within"
        )
    if answers:
        decision = partial(review.correct_fields, workspace, repair_id, answers)
    else:
        region = None if within is None else _region(within)
        decision = partial(review.correct_list, workspace, repair_id, number, region)
    _carry_out(workspace, as_json, decision)


def _region(selector: str) -> str:
    from islm_watch.cli.preview import selector_setting
    from islm_watch.config.load import watch_from

    region = watch_from(
        "any", {"url": "any.html", "within": selector_setting(selector)}
    ).spec.within
    assert region is not None
    return region


def _row(stored: StoredRepair) -> list[object]:
    step = f"v{stored.repair.from_version}"
    if stored.to_version:
        step += f" → v{stored.to_version}"
    return [stored.id, stored.watch, stored.at, stored.state, step, stored.repair.summary]


@click.command()
@watch_argument("name")
@click.option("--to", type=SERIAL_NUMBER, metavar="VERSION", help="Else the one in use before.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_workspace
def rollback(workspace: Workspace, name: str, to: int | None, as_json: bool) -> None:
    """Go back to an earlier rule version.

    The records and changes written since are withdrawn, and the rules that wrote them are not
    proposed again.
    """
    from islm_watch.service import review

    done = review.rollback(workspace, name, to)
    if as_json:
        click.echo(to_json(done._asdict()))
        return
    click.echo(
        f"{done.watch} is back on rule version {done.to_version}; its records are restored.\n"
        f"Withdrawn: {counted(done.records_withdrawn, 'new record')} and "
        f"{counted(done.changes_withdrawn, 'change')}.\n"
        f"`islm-watch check {done.watch}` looks for another repair; to pick the list yourself, see "
        "`islm-watch repairs show ID --records`."
    )


@click.command()
@watch_argument("name")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@with_workspace
def accept(workspace: Workspace, name: str, as_json: bool) -> None:
    """Say that a watch's flagged data is right, so that it is stored and learned from.

    For a degraded watch, say that it can do without the fields that are lost.
    """
    from islm_watch.service import review

    _carry_out(workspace, as_json, lambda: review.accept(workspace, name))


def _carry_out(workspace: Workspace, as_json: bool, decision: Callable[[], "Report"]) -> None:
    """Print the result as `check` does, and send the alerts that it set off."""
    from islm_watch.cli.check import report_text
    from islm_watch.service.alerting import deliver

    with Progress("Reading the stored pages"):
        report = decision()
    with standard_output(data=as_json) as out:
        click.echo(report_text(report, as_json), out)
    for failure in deliver(workspace):
        click.echo(f"Warning: {harmless_line(failure)}", err=True)
