"""islm-watch import"""

from collections import Counter
from pathlib import Path

import click

from islm_watch.cli.context import Locations, with_locations
from islm_watch.config.edit import add_watches, file_for_new_watches
from islm_watch.config.importers.detect import read_export
from islm_watch.config.importers.plan import Step, plan_import
from islm_watch.config.load import load_config, watch_from
from islm_watch.config.paths import config_path
from islm_watch.config.problems import BadValueError
from islm_watch.config.secrets import redact
from islm_watch.harmless import harmless_line
from islm_watch.wording import counted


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
