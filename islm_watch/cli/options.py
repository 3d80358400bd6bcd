"""The options and arguments that many commands share, and how a shell completes them."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

if TYPE_CHECKING:
    from islm_watch.service.workspace import Workspace

PATH = click.Path(readable=False)  # a shell completes it; whoever opens it explains what is wrong


class Locations(NamedTuple):
    """The flags as given; `config.paths` applies the variables and the defaults."""

    config: str | None = None
    db: str | None = None

    def workspace(self) -> "Workspace":
        from islm_watch.config.paths import config_path, database_path
        from islm_watch.service.workspace import Workspace

        return Workspace(config_path(self.config), database_path(*self))


def location_options(command: Callable[..., Any]) -> Callable[..., Any]:
    config = click.option(
        "--config", type=PATH, help="A YAML file of watches, or a folder of them."
    )
    return config(click.option("--db", type=PATH, help="The database.")(command))


def with_workspace(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command both options, and pass it the `Workspace` as its first argument."""

    @location_options
    @wraps(command)
    def wrapper(config: str | None, db: str | None, **options: Any) -> Any:
        outer = given_locations()
        click.get_current_context().obj = locations = Locations(
            config or outer.config, db or outer.db
        )
        return command(locations.workspace(), **options)

    return wrapper


def given_locations() -> Locations:
    return click.get_current_context().find_object(Locations) or Locations()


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
    from islm_watch.service.watches import known_names

    flags = (ctx.params.get(flag) or ctx.find_root().params.get(flag) for flag in Locations._fields)
    names = known_names(Locations(*flags).workspace())
    return sorted(name for name in names if name.casefold().startswith(typed.casefold()))
