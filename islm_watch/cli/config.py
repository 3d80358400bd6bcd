"""The commands about the config: `set`, `edit`, `validate`, `import` and `notify-test`."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import click

from islm_watch.cli.options import PATH, watch_argument, with_workspace
from islm_watch.cli.output import print_table
from islm_watch.config.importers.plan import Step
from islm_watch.config.load import inspect_config, json_schema, watch_from
from islm_watch.config.paths import config_path
from islm_watch.config.problems import BadValueError, ConfigError, InvalidConfigError, Problem
from islm_watch.config.secrets import redact
from islm_watch.config.yaml.nodes import typed_value
from islm_watch.harmless import harmless, harmless_line
from islm_watch.service import editing
from islm_watch.service.workspace import Workspace
from islm_watch.tables import Table, own_columns
from islm_watch.wording import counted


@click.command("set")
@watch_argument("name")
@click.argument("pairs", nargs=-1, required=True, metavar="KEY=VALUE...")
@with_workspace
def set_settings(workspace: Workspace, name: str, pairs: tuple[str, ...]) -> None:
    """Change a watch's settings in the YAML. Its comments stay.

    A VALUE is YAML, and KEY= without one takes the setting out. Dots lead to a nested setting.

    \b
    islm-watch set flats every=30m 'tags=[home, rent]'
    islm-watch set flats fields.area.type=number 'alerts=[{where: area > 60}]'
    """
    changes: dict[editing.Key, object] = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.UsageError("write each setting as KEY=VALUE, such as every=30m")
        try:
            changes[key.strip()] = typed_value(text) if text.strip() else editing.REMOVE
        except BadValueError as error:
            raise BadValueError(f"{key}: {error}") from error
    file, wrote_selectors = editing.set_settings(workspace, name, changes)
    click.echo(harmless(f"Changed {', '.join(map(str, changes))} of {name} in {file}."))
    if wrote_selectors:
        click.echo("The selectors in use, which mining or a repair found, are now written there.")


@click.command()
@watch_argument("name")
@with_workspace
def edit(workspace: Workspace, name: str) -> None:
    """Open $VISUAL or $EDITOR at a watch, and check the config afterwards."""
    place = editing.place_of(workspace, name)
    while True:
        _run_editor(editing.editor_command(place))
        try:
            workspace.config()
            break
        except InvalidConfigError as error:
            if not sys.stdin.isatty():
                raise
            click.echo(harmless(str(error)), err=True)
            if not click.confirm("Edit it again?", default=True, err=True):
                sys.exit(2)
            place = editing.place_of(workspace, name)
    click.echo(harmless(f"{place.file} is valid."))


def _run_editor(command: list[str]) -> None:
    try:
        status = subprocess.call(command)
    except OSError as error:
        problem = f"cannot run the editor {command[0]}: {error.strerror}; name yours in $EDITOR"
        raise ConfigError(problem) from error
    if status:
        raise ConfigError(f"the editor {command[0]} ended with status {status}")


@click.command()
@click.argument("path", required=False, type=PATH)
@click.option("--schema", is_flag=True, help="Print the config's JSON Schema, for an editor.")
@with_workspace
def validate(workspace: Workspace, path: str | None, schema: bool) -> None:
    """Check the config (or the one at PATH) without fetching.

    Lists every mistake with its file and line, and exits 2 if there is one. An unset variable
    and an Apprise URL that cannot be used are mistakes; a missing program or file is a warning.
    """
    if schema:
        click.echo(json.dumps(json_schema(), indent=2))
        return
    config = inspect_config(config_path(path) if path else workspace.config_path, _warn)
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
@with_workspace
def import_watches(workspace: Workspace, file: Path, every: str | None, dry_run: bool) -> None:
    """Add another monitor's watches to the config.

    FILE is a urlwatch or webchanges job file, a changedetection.io backup (the zip or its
    folder), or a list of URLs. Nothing in it is run, nothing is fetched, and a second import
    adds only what is new.
    """
    from islm_watch.service import adding

    done = adding.import_watches(workspace, file, every=every, dry_run=dry_run)
    _say(f"Read {file} ({done.monitor}).")
    for step in done.steps:
        _show(step, dry_run)
    for note in done.left:
        _say(f"Not carried over: {note}")
    _say(_summary(done.steps, done.file, dry_run))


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
@with_workspace
def notify_test(workspace: Workspace, names: tuple[str, ...]) -> None:
    """Send one test alert to each destination of these watches, or of all.

    Nothing is fetched or stored. Exits with 1 if a destination fails.
    """
    from islm_watch.service.destinations import try_destinations

    trials = try_destinations(workspace, names)
    results = [
        trial._asdict() | {"result": "sent" if trial.error is None else f"failed: {trial.error}"}
        for trial in trials
    ]
    columns = own_columns(["destination", "watch", "result"], [])
    print_table(Table(results, columns, columns), None, None, empty="", wrap=True)
    sys.exit(any(trial.error is not None for trial in trials))
