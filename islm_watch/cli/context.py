"""The --config and --db options, which may stand before or after the command."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import click

PATH = click.Path(readable=False)  # a shell completes it; whoever opens it explains what is wrong


class Locations(NamedTuple):
    """The flags as given; `config.paths` applies the variables and the defaults."""

    config: str | None = None
    db: str | None = None


def location_options(command: Callable[..., Any]) -> Callable[..., Any]:
    config = click.option(
        "--config", type=PATH, help="A YAML file of watches, or a folder of them."
    )
    return config(click.option("--db", type=PATH, help="The database.")(command))


def with_locations(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command both options, and pass it the `Locations` as its first argument."""

    @location_options
    @wraps(command)
    def wrapper(config: str | None, db: str | None, **options: Any) -> Any:
        outer = click.get_current_context().find_object(Locations) or Locations()
        return command(Locations(config or outer.config, db or outer.db), **options)

    return wrapper
