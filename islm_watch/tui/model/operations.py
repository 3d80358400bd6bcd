"""What the user can do. Each blocks, has its own connection, and returns what to tell the user.

The runner is imported when first used: the first screen needs none of it.
"""

import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islm_watch.config.paths import config_files
from islm_watch.config.problems import ConfigError
from islm_watch.repair.model import ColumnChoice
from islm_watch.store.database import open_database
from islm_watch.store.watches import get_watch, set_paused
from islm_watch.wording import counted

if TYPE_CHECKING:
    from islm_watch.config.model import Config
    from islm_watch.service.model import Report

Stamp = list[tuple[Path, int, int]]


class Operations:
    def __init__(self, config_path: Path, db_path: Path) -> None:
        self.config_path, self.db_path = config_path, db_path
        self._loading = threading.Lock()
        self._loaded: tuple[Stamp, Config | ConfigError] | None = None
        self._registered: Config | None = None

    def config(self) -> "Config":
        """Parsed again only after an edit. Raises `ConfigError`."""
        from islm_watch.config.load import load_config

        with self._loading:
            stats = [(path, path.stat()) for path in config_files(self.config_path)]
            stamp = [(path, stat.st_mtime_ns, stat.st_size) for path, stat in stats]
            if self._loaded is None or self._loaded[0] != stamp:
                try:
                    self._loaded = stamp, load_config(self.config_path, missing_ok=True)
                except ConfigError as error:
                    self._loaded = stamp, error
            if isinstance(result := self._loaded[1], ConfigError):
                raise result.with_traceback(None)
            return result

    def register_watches(self) -> None:
        """Without any config, the database is shown as it is, and none is created."""
        if not config_files(self.config_path) or (config := self.config()) is self._registered:
            return
        from islm_watch.service.watches import sync

        with open_database(self.db_path) as db:
            sync(db, config)
        self._registered = config

    def check(self, names: list[str], progress: Callable[[str], None]) -> str:
        from islm_watch.service.checks import chosen_watches, run_round

        done: list[Report] = []

        def count(report: "Report") -> None:
            done.append(report)
            if not names:
                progress(f"Checked {len(done):,} of {len(watches):,}")

        config = self.config()
        with open_database(self.db_path) as db:
            watches = chosen_watches(db, config, names)
            reports, undelivered = run_round(db, config, watches, count)
        return "\n".join(
            [_told(reports[0]) if len(reports) == 1 else _tally(reports), *undelivered]
        )

    def switch_pause(self, name: str) -> str:
        with open_database(self.db_path) as db, db.transaction():
            pause = not get_watch(db, name).paused
            set_paused(db, name, pause)
        return f"{name} is paused. Press p to resume it." if pause else f"{name} is resumed."

    def start_daemon(self) -> str:
        from islm_watch.daemon.control import start_detached

        start_detached(self.config_path, self.db_path)
        return "The daemon runs, and keeps watching after you quit."

    def stop_daemon(self) -> str:
        from islm_watch.daemon.control import stop_daemon

        stop_daemon(self.db_path)
        return "The daemon has stopped."

    def approve(self, repair_id: int) -> str:
        from islm_watch.service import review

        with open_database(self.db_path) as db:
            return f"Approved. {_told(review.approve(db, self.config(), repair_id))}"

    def reject(self, repair_id: int) -> str:
        from islm_watch.service import review

        with open_database(self.db_path) as db:
            review.reject(db, repair_id)
        return "Rejected. It will not be proposed again."

    def correct(
        self, repair_id: int, field: str, example: str | None, choice: ColumnChoice | None
    ) -> str:
        from islm_watch.service import review

        with open_database(self.db_path) as db:
            report = review.correct(db, self.config(), repair_id, field, example, choice)
        return f"Corrected {field}. {_told(report)}"

    def accept(self, name: str) -> str:
        from islm_watch.service import review

        with open_database(self.db_path) as db:
            return f"Accepted. {_told(review.accept(db, self.config(), name))}"

    def roll_back(self, name: str, version: int) -> str:
        from islm_watch.service import review

        with open_database(self.db_path) as db:
            done = review.rollback(db, name, version)
        withdrawn = counted(done.changes_withdrawn, "change")
        return f"{name} is back on rules v{done.to_version}; {withdrawn} withdrawn."

    def export(self, name: str, what: str, path: Path) -> str:
        from islm_watch.service.export import changes_table
        from islm_watch.store.export import history_table, records_table
        from islm_watch.tables import export_to_file

        tables = {"records": records_table, "changes": changes_table, "history": history_table}
        with open_database(self.db_path, create=False) as db:
            export_to_file(tables[what](db, name), path)
        return f"Wrote the {what} of {name} to {path}"

    def add(self, name: str, settings: dict[str, Any]) -> str:
        from islm_watch.config.edit import add_watch

        file = add_watch(self.config_path, name, settings)
        self.register_watches()
        return f"Saved {name} in {file}"


def _told(report: "Report") -> str:
    if not report.trusted:
        return f"{report.watch} is {report.status}: {report.reason}"
    changes = "the baseline" if report.baseline else counted(len(report.changes), "change")
    return f"{report.watch}: {report.status}, {counted(report.record_count, 'record')}, {changes}."


def _tally(reports: list["Report"]) -> str:
    statuses = Counter(report.status for report in reports)
    parts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    return f"Checked {counted(len(reports), 'watch')}{': ' * bool(parts)}{parts}."
