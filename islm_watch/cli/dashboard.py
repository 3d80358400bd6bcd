"""`islm-watch` without a command."""

import sys

from islm_watch.cli.context import Locations
from islm_watch.config.paths import config_path, database_path
from islm_watch.errors import IslmWatchError


def require_terminal() -> None:
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        raise IslmWatchError(
            "the dashboard needs a terminal; `islm-watch --help` lists the commands that do not"
        )


def open_dashboard(locations: Locations) -> None:
    require_terminal()
    from islm_watch.tui.app import Dashboard

    app = Dashboard(config_path(locations.config), database_path(*locations))
    app.run()
    sys.exit(app.return_code)
