"""The entry point. Commands are imported when used, so that start-up stays quick."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

import click

from islm_watch import __version__
from islm_watch.cli.commands import COMMANDS
from islm_watch.cli.context import Locations, location_options
from islm_watch.errors import IslmWatchError
from islm_watch.harmless import harmless

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].target.partition(":")
        command: click.Command = getattr(import_module(f"islm_watch.cli.{module}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"there is no command {harmless(args[0])!r}{_advice(args[0])}")
        return super().resolve_command(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        commands = [
            CompletionItem(name, help=entry.summary)
            for name, entry in COMMANDS.items()
            if name.startswith(incomplete)
        ]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])


def _advice(typed: str) -> str:
    from difflib import get_close_matches

    if "://" in typed:
        return "; to watch a page, write `islm-watch add URL`"
    habits = {"list": "status", "run": "check", "delete": "remove", "export": "records"}
    close = habits.get(typed) or next(iter(get_close_matches(typed.lower(), COMMANDS)), None)
    return f"; did you mean {close!r}?" if close else ""


@click.group(cls=LazyGroup, invoke_without_command=True)
@location_options
@click.version_option(__version__, prog_name="islm-watch")
@click.pass_context
def cli(ctx: click.Context, config: str | None, db: str | None) -> None:
    """Watch web pages as typed records. Without a command, open the dashboard."""
    ctx.obj = Locations(config, db)
    if ctx.invoked_subcommand is None:
        from islm_watch.cli.dashboard import open_dashboard

        open_dashboard(ctx.obj)


def main() -> None:
    try:
        cli(prog_name="islm-watch")
    except IslmWatchError as error:
        click.echo(f"Error: {harmless(str(error))}", err=True)
        sys.exit(2)
