"""The --config and --db options, which may stand before or after the command."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import click


class Locations(NamedTuple):
    """The flags as given; `config.paths` applies the variables and the defaults."""

    config: str | None = None
    db: str | None = None


def with_locations(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command both options, and pass it the `Locations` as its first argument."""

    @click.option("--config", metavar="PATH", help="A YAML file of watches, or a folder of them.")
    @click.option("--db", metavar="PATH", help="The database.")
    @wraps(command)
    def wrapper(config: str | None, db: str | None, **options: Any) -> Any:
        outer = click.get_current_context().find_object(Locations) or Locations()
        return command(Locations(config or outer.config, db or outer.db), **options)

    return wrapper
