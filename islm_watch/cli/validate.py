"""islm-watch validate"""

import json

import click

from islm_watch.cli.context import PATH, Locations, with_locations
from islm_watch.config.inspection import inspect_config
from islm_watch.config.paths import config_path
from islm_watch.config.problems import Problem
from islm_watch.config.schema import json_schema
from islm_watch.harmless import harmless
from islm_watch.wording import counted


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
