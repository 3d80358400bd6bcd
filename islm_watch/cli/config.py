"""The commands about the config: `validate`, `import` and `notify-test`."""

import asyncio
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import click

from islm_watch.alerts.compose import public_url
from islm_watch.alerts.deliver import send
from islm_watch.alerts.destinations import destinations_of, label
from islm_watch.alerts.model import Alert, DeliveryError, Message
from islm_watch.cli.options import PATH, Locations, watch_argument, with_locations
from islm_watch.cli.output import print_table
from islm_watch.config.edit import add_watches, file_for_new_watches
from islm_watch.config.importers.detect import read_export
from islm_watch.config.importers.plan import Step, plan_import
from islm_watch.config.load import inspect_config, json_schema, load_config, watch_from
from islm_watch.config.model import Destination, Watch
from islm_watch.config.paths import config_path
from islm_watch.config.problems import BadValueError, ConfigError, Problem
from islm_watch.config.secrets import redact
from islm_watch.harmless import harmless, harmless_line
from islm_watch.store.database import stamp
from islm_watch.tables import Item, Table, own_columns
from islm_watch.wording import counted

AT_ONCE = 20  # destinations; each may need a socket, a thread or a process


@click.command()
@click.argument("path", required=False, type=PATH)
@click.option("--schema", is_flag=True, help="Print the config's JSON Schema, for an editor.")
@with_locations
def validate(locations: Locations, path: str | None, schema: bool) -> None:
    """Check the config (or the one at PATH) without fetching.

    Lists every mistake with its file and line, and exits 2 if there is one. An unset variable
    and an Apprise URL that cannot be used are mistakes; a missing program or file is a warning.
    """
    if schema:
        click.echo(json.dumps(json_schema(), indent=2))
        return
    config = inspect_config(config_path(path or locations.config), _warn)
    disabled = sum(not watch.enabled for watch in config.watches.values())
    summary = counted(len(config.watches), "watch")
    summary += f" ({disabled} disabled)" if disabled else ""
    click.echo(harmless(f"{config.path} is valid: {summary}."))


def _warn(problem: Problem) -> None:
    click.echo(harmless(f"Warning: {problem}"), err=True)


def _interval(text: str) -> str:
    try:
        watch_from("any", {"url": "any.html", "every": text})
    except BadValueError as error:
        raise click.BadParameter(str(error).removeprefix("every: ")) from error
    return text


@click.command("import")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--every", metavar="DURATION", type=_interval, help="The interval for watches that have none."
)
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and write nothing.")
@with_locations
def import_watches(locations: Locations, file: Path, every: str | None, dry_run: bool) -> None:
    """Add another monitor's watches to the config.

    FILE is a urlwatch or webchanges job file, a changedetection.io backup (the zip or its
    folder), or a list of URLs. Nothing in it is run, nothing is fetched, and a second import
    adds only what is new.
    """
    path = config_path(locations.config)
    export = read_export(file)
    if every is not None:
        for draft in export.drafts:
            draft.settings.setdefault("every", every)
    steps = plan_import(export.drafts, load_config(path, missing_ok=True))
    new = {step.name: step.settings for step in steps if step.action == "add"}
    if new and not dry_run:
        add_watches(path, new)
    _say(f"Read {file} ({export.monitor}).")
    for step in steps:
        _show(step, dry_run)
    for note in export.left:
        _say(f"Not carried over: {note}")
    _say(_summary(steps, file_for_new_watches(path), dry_run))


def _show(step: Step, dry_run: bool) -> None:
    if step.action == "skip":
        _say(f"{step.name}: {step.notes[0]}", click.style("not imported  ", "yellow"))
    elif step.action == "present":
        _say(step.name, click.style("already there ", dim=True))
    else:
        label = click.style("would add     " if dry_run else "added         ", "green")
        _say(f"{step.name} ({step.settings['url']})", label)
        for note in step.notes:
            _say(f"not carried over: {note}", " " * len("already there   "))


def _summary(steps: list[Step], file: Path, dry_run: bool) -> str:
    counts = Counter(step.action for step in steps)
    watches = counted(counts["add"], "watch")
    parts = [f"{'Would add' if dry_run else 'Added'} {watches} to {file}"]
    parts += [f"{counts['present']} already there"] if counts["present"] else []
    parts += [f"{counts['skip']} not imported"] if counts["skip"] else []
    return "; ".join(parts) + (". Next: islm-watch check" if counts["add"] and not dry_run else ".")


def _say(text: str, label: str = "") -> None:
    click.echo(label + harmless_line(redact(text)))


@click.command()
@watch_argument("names", nargs=-1, metavar="[NAME]...")
@with_locations
def notify_test(locations: Locations, names: tuple[str, ...]) -> None:
    """Send one test alert to each destination of these watches, or of all.

    Nothing is fetched or stored. Exits with 1 if a destination fails.
    """
    config = load_config(config_path(locations.config))
    watches = [config.watch(name) for name in names] or config.watches.values()
    results = asyncio.run(_try_all(watches))
    if not results:
        raise ConfigError("there is no destination to try; add `notify:` to a watch or to defaults")
    columns = own_columns(["destination", "watch", "result"], [])
    print_table(Table(results, columns, columns), None, None, empty="", wrap=True)
    sys.exit(any(result["result"] != "sent" for result in results))


async def _try_all(watches: Iterable[Watch]) -> list[Item]:
    first_users: dict[str, tuple[Destination, Watch]] = {}
    for watch in watches:
        for digest, destination in destinations_of(watch).items():
            first_users.setdefault(digest, (destination, watch))
    slots = asyncio.Semaphore(AT_ONCE)
    return await asyncio.gather(*(_try(*pair, slots) for pair in first_users.values()))


async def _try(destination: Destination, watch: Watch, slots: asyncio.Semaphore) -> Item:
    result = "sent"
    try:
        async with slots:
            await send(destination, _test_alert(watch))
    except DeliveryError as error:
        result = f"failed: {error}"
    return {"destination": label(destination), "watch": watch.name, "result": result}


def _test_alert(watch: Watch) -> Alert:
    url, text = public_url(watch), f"This is a test. Alerts of {watch.name} will arrive here."
    message = Message(f"{watch.name}: a test from islm-watch", text, closing=url)
    return Alert(os.urandom(16).hex(), watch.name, url, stamp(), "ok", text, "test", [], message)
