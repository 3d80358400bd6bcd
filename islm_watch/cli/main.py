"""The entry point. Commands are imported when used, so that start-up stays quick."""

import sys
from importlib import import_module

import click

from islm_watch import __version__
from islm_watch.cli.commands import COMMANDS
from islm_watch.cli.context import Locations
from islm_watch.errors import IslmWatchError
from islm_watch.harmless import harmless


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, name = COMMANDS[cmd_name].target.partition(":")
        command: click.Command = getattr(import_module(f"islm_watch.cli.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])


@click.group(cls=LazyGroup, invoke_without_command=True)
@click.option("--config", metavar="PATH", help="A YAML file of watches, or a folder of them.")
@click.option("--db", metavar="PATH", help="The database.")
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
