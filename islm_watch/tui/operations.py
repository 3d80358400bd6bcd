"""What the dashboard says about each use case. Each call blocks, and returns its message.

A use case is imported when first used: the first screen needs none of them.
"""

from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islm_watch.repair.model import ColumnChoice
from islm_watch.service.workspace import Workspace
from islm_watch.wording import counted

if TYPE_CHECKING:
    from islm_watch.config.model import Config
    from islm_watch.service.model import Report


class Operations:
    def __init__(self, config_path: Path, db_path: Path) -> None:
        self.config_path, self.db_path = config_path, db_path
        self.workspace = Workspace(config_path, db_path)
        self._registered: Config | None = None

    def register_watches(self) -> None:
        """Without any config, the database is shown as it is, and none is created."""
        if (
            self.workspace.has_config
            and (config := self.workspace.config()) is not self._registered
        ):
            from islm_watch.service.watches import register

            register(self.workspace)
            self._registered = config

    def check(self, names: list[str], progress: Callable[[str], None]) -> str:
        from islm_watch.service.checks import check_now, chosen_watches

        def advance(_: "Report") -> None:
            progress(f"Checked {next(done):,} of {len(watches):,}")

        done = count(1)
        watches = chosen_watches(self.workspace, names)
        reports, undelivered = check_now(self.workspace, watches, None if names else advance)
        return "\n".join(
            [_told(reports[0]) if len(reports) == 1 else _tally(reports), *undelivered]
        )

    def switch_pause(self, name: str) -> str:
        from islm_watch.service.watches import switch_pause

        paused = switch_pause(self.workspace, name)
        return f"{name} is paused. Press p to resume it." if paused else f"{name} is resumed."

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

        return f"Approved. {_told(review.approve(self.workspace, repair_id))}"

    def reject(self, repair_id: int) -> str:
        from islm_watch.service import review

        review.reject(self.workspace, repair_id)
        return "Rejected. It will not be proposed again."

    def correct(
        self, repair_id: int, field: str, example: str | None, choice: ColumnChoice | None
    ) -> str:
        from islm_watch.service import review

        report = review.correct(self.workspace, repair_id, field, example, choice)
        return f"Corrected {field}. {_told(report)}"

    def accept(self, name: str) -> str:
        from islm_watch.service import review

        return f"Accepted. {_told(review.accept(self.workspace, name))}"

    def roll_back(self, name: str, version: int) -> str:
        from islm_watch.service import review

        done = review.rollback(self.workspace, name, version)
        withdrawn = counted(done.changes_withdrawn, "change")
        return f"{name} is back on rules v{done.to_version}; {withdrawn} withdrawn."

    def export(self, name: str, what: str, path: Path) -> str:
        from islm_watch.service.export import to_file

        to_file(self.workspace, name, what, path)
        return f"Wrote the {what} of {name} to {path}"

    def add(self, name: str, settings: dict[str, Any]) -> str:
        from islm_watch.service.adding import add

        file = add(self.workspace, name, settings)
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
