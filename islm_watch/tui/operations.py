"""What the dashboard says about each use case. Each call blocks, and returns its message.

A use case is imported when first used: the first screen needs none of them.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from islm_watch.repair.model import ColumnChoice
from islm_watch.service.live import WatchRow
from islm_watch.service.workspace import Workspace
from islm_watch.tui.words import named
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

    def pause(self, rows: Sequence[WatchRow]) -> str:
        """Resumes them if all are paused."""
        from islm_watch.service.watches import set_paused

        names, paused = [row.name for row in rows], not all(row.paused for row in rows)
        set_paused(self.workspace, names, paused)
        return (
            f"Paused {named(names)}. Press p to resume." if paused else f"Resumed {named(names)}."
        )

    def mark_read(self, names: list[str], up_to: int) -> str:
        from islm_watch.service.inbox import mark_read

        return f"Marked {counted(mark_read(self.workspace, names, up_to), 'change')} read."

    def rename(self, old: str, new: str) -> str:
        from islm_watch.service.watches import rename

        rename(self.workspace, old, new)
        self.register_watches()
        return f"{old} is now called {new}."

    def tag(self, names: list[str], add: list[str], remove: list[str]) -> str:
        from islm_watch.service.editing import tag

        tag(self.workspace, names, add, remove)
        self.register_watches()
        return f"Saved the tags of {named(names)}."

    def remove(self, names: list[str]) -> str:
        from islm_watch.service.watches import remove

        try:
            for name in names:
                remove(self.workspace, name)
        finally:
            self.register_watches()
        return f"Removed {named(names)}."

    def reload(self) -> str:
        self.register_watches()
        return f"The config is valid: {counted(len(self.workspace.config().watches), 'watch')}."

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

    def correct_fields(self, repair_id: int, answers: Mapping[str, ColumnChoice | str]) -> str:
        from islm_watch.service import review

        report = review.correct_fields(self.workspace, repair_id, answers)
        return f"Corrected {', '.join(answers)}. {_told(report)}"

    def correct_list(self, repair_id: int, number: int | None, within: str | None) -> str:
        from islm_watch.service import review

        report = review.correct_list(self.workspace, repair_id, number, within)
        return f"That list is read from now on. {_told(report)}"

    def accept(self, name: str) -> str:
        from islm_watch.service import review

        return f"Accepted. {_told(review.accept(self.workspace, name))}"

    def roll_back(self, name: str, version: int) -> str:
        from islm_watch.service import review

        done = review.rollback(self.workspace, name, version)
        withdrawn = counted(done.changes_withdrawn, "change")
        return f"{name} is back on rules v{done.to_version}; {withdrawn} withdrawn."

    def export(self, name: str, what: str, path: Path, *, is_tag: bool, at: datetime | None) -> str:
        from islm_watch.service.export import to_file

        filters = {"tag": name if is_tag else None, "at": at if what == "records" else None}
        used = {key: value for key, value in filters.items() if value}
        to_file(self.workspace, "" if is_tag else name, what, path, **used)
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
