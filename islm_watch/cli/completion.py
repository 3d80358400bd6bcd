"""`islm-watch completion`, and the watch names that a shell offers."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from islm_watch.cli.context import Locations
from islm_watch.errors import IslmWatchError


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
