"""The options and arguments that many commands share, and how a shell completes them."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, NamedTuple

import click

from islm_watch.errors import IslmWatchError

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


class _SerialNumber(click.types.IntParamType):
    name = "number"

    def convert(
        self, value: object, param: click.Parameter | None, ctx: click.Context | None
    ) -> int:
        digits = str(value).removeprefix("#").removeprefix("v")
        if not (digits.isdecimal() and len(digits) < 19 and int(digits)):  # SQLite's largest has 19
            self.fail(f"{value!r} is not a number from 1 upwards", param, ctx)
        return int(digits)


SERIAL_NUMBER = _SerialNumber()


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and watch names.

    \b
    bash, in ~/.bashrc:    eval "$(islm-watch completion bash)"
    zsh, after compinit:   eval "$(islm-watch completion zsh)"
    fish, in config.fish:  islm-watch completion fish | source
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None  # Click has all three
    click.echo(
        completer(ctx.find_root().command, {}, "islm-watch", "_ISLM_WATCH_COMPLETE").source()
    )


def watch_argument(name: str, **settings: Any) -> Callable[[Any], Any]:
    """An argument that names a watch."""
    return click.argument(name, shell_complete=_watch_names, **settings)


def _watch_names(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Those of the config and of the database; either may be missing or faulty."""
    from islm_watch.config.load import load_config
    from islm_watch.config.paths import config_path, database_path
    from islm_watch.store.database import open_database
    from islm_watch.store.watches import all_watches

    flags = (ctx.params.get(flag) or ctx.find_root().params.get(flag) for flag in Locations._fields)
    locations = Locations(*flags)
    names: set[str] = set()
    with suppress(IslmWatchError):
        names.update(load_config(config_path(locations.config)).watches)
    with suppress(IslmWatchError), open_database(database_path(*locations), create=False) as db:
        names.update(watch.name for watch in all_watches(db))
    return sorted(name for name in names if name.casefold().startswith(typed.casefold()))
