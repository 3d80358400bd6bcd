"""The entry point. Commands are imported when used, so that start-up stays quick."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

import click

from islm_watch import __version__
from islm_watch.cli.options import Locations, location_options
from islm_watch.errors import IslmWatchError
from islm_watch.harmless import harmless

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class Entry(NamedTuple):
    target: str  # module in this package, and the command in it
    summary: str


COMMANDS = {
    "demo": Entry("demo:demo", "See it work on local sample sites."),
    "mine": Entry("mine:mine", "Show the lists on a page, best first."),
    "add": Entry("add:add", "Preview a page and write a watch for it."),
    "import": Entry("config:import_watches", "Take over another monitor's watches."),
    "set": Entry("config:set_settings", "Change a watch's settings."),
    "edit": Entry("config:edit", "Open your editor at a watch."),
    "validate": Entry("config:validate", "Check the config without fetching."),
    "check": Entry("check:check", "Check now, store the results and send the alerts."),
    "daemon": Entry("daemon:daemon", "Check on schedule until stopped."),
    "worker": Entry("daemon:worker", "Run checks for a daemon on another machine."),
    "status": Entry("status:status", "Show each watch's health, and the daemon's."),
    "records": Entry("data:records", "Show a watch's current records."),
    "changes": Entry("data:changes", "Show what changed."),
    "read": Entry("data:read", "Mark changes as seen."),
    "history": Entry("data:history", "Show each field's values over time."),
    "page": Entry("data:page", "Print a watch's stored page."),
    "feed": Entry("data:feed", "Print a watch's changes as an Atom feed."),
    "notify-test": Entry("config:notify_test", "Send a test alert to the destinations."),
    "repairs": Entry("repairs:repairs", "List, show, approve, reject or correct repairs."),
    "rollback": Entry("repairs:rollback", "Go back to an earlier rule version."),
    "accept": Entry("repairs:accept", "Say that a watch's flagged data is right."),
    "rules": Entry("rules:rules", "Print a watch's rule tree and its XPath."),
    "repair": Entry("repair:repair", "Find working selectors for a redesigned page."),
    "pause": Entry("manage:pause", "Stop checking a watch on schedule."),
    "resume": Entry("manage:resume", "Check a paused watch again."),
    "rename": Entry("manage:rename", "Rename a watch and keep its history."),
    "remove": Entry("manage:remove", "Take a watch out of the config."),
    "forget": Entry("manage:forget", "Delete a watch's stored data."),
    "backup": Entry("manage:backup", "Copy the database, even while it is in use."),
    "completion": Entry("options:completion", "Print a shell's completion script."),
}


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
    from islm_watch.config.problems import closest

    if "://" in typed:
        return "; to watch a page, write `islm-watch add URL`"
    habits = {"list": "status", "run": "check", "delete": "remove", "export": "records"}
    close = habits.get(typed) or closest(typed, COMMANDS)
    return f"; did you mean {close!r}?" if close else ""


@click.group(cls=LazyGroup, invoke_without_command=True)
@location_options
@click.version_option(__version__, prog_name="islm-watch")
@click.pass_context
def cli(ctx: click.Context, config: str | None, db: str | None) -> None:
    """Watch web pages as typed records. Without a command, open the dashboard."""
    ctx.obj = Locations(config, db)
    if ctx.invoked_subcommand is None:
        open_dashboard(ctx.obj)


def main() -> None:
    try:
        cli(prog_name="islm-watch")
    except IslmWatchError as error:
        click.echo(f"Error: {harmless(str(error))}", err=True)
        sys.exit(2)


def require_terminal() -> None:
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        raise IslmWatchError(
            "the dashboard needs a terminal; `islm-watch --help` lists the commands that do not"
        )


def open_dashboard(locations: Locations) -> None:
    require_terminal()
    from islm_watch.tui.app import Dashboard

    workspace = locations.workspace()
    app = Dashboard(workspace.config_path, workspace.db_path)
    app.run()
    sys.exit(app.return_code)
