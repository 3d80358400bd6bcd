"""What all screens share: the watches as last read, the daemon's state, and the work under way."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from textual.app import App
from textual.signal import Signal

from islm_watch.service.live import DaemonState, Reader
from islm_watch.tui.board import Board
from islm_watch.tui.operations import Operations
from islm_watch.tui.words import named
from islm_watch.tui.work import background, in_thread, message_of, tell

T = TypeVar("T")


@dataclass(eq=False)
class Activity:
    label: str  # the work may rewrite it, from any thread, to show its progress


class Hub:
    def __init__(self, app: App[Any], config: Path, db: Path, now: Callable[[], datetime]) -> None:
        self.now = now
        self.operations = Operations(config, db)
        self.workspace = self.operations.workspace
        self.board = Board()
        self.daemon: DaemonState | None = None
        self.activities: list[Activity] = []
        self.narration = ""
        self.config_known = False
        self.ticked: Signal[None] = Signal(app, "ticked")  # after each look for news
        self._app = app
        self._problems: dict[str, str] = {}
        self._looking = asyncio.Lock()
        self.read = Reader(db)

    @property
    def problem(self) -> str | None:
        """A lasting fault, of the database, the config or the daemon."""
        of_daemon = self.daemon and self.daemon.problem and f"The daemon: {self.daemon.problem}"
        return next(iter(self._problems.values()), of_daemon or None)

    async def look(self) -> None:
        """Read what was written since the last look."""
        async with self._looking:
            with self._minding("database"):
                since, held = self.board.position, self.board.held
                if news := await self.read.news(since, held):
                    self.board.take(news)
                self.daemon = await self.read.daemon()
        self.ticked.publish(None)

    async def follow_config(self) -> None:
        """List the config's watches in the database. A running daemon does that itself."""
        with self._minding("config"):
            if self.daemon is None:
                await in_thread(self.operations.register_watches)
        if not self.config_known:
            await self.look()
            self.config_known = True
            self.ticked.publish(None)

    async def slowly(self, activity: Activity | str, work: Callable[[], T]) -> T:
        """Do blocking work on a thread, while the top bar says so."""
        activity = Activity(activity) if isinstance(activity, str) else activity
        self.activities.append(activity)
        self.ticked.publish(None)
        try:
            return await in_thread(work)
        finally:
            self.activities.remove(activity)
            self.ticked.publish(None)

    def perform(self, activity: Activity | str, operation: Callable[[], str]) -> None:
        """Do an operation and tell its result, also if the user leaves the screen meanwhile."""
        _perform(self._app, self, activity, operation)

    def check(self, names: list[str]) -> None:
        """Check the named watches now; all of them if none is named."""
        activity = Activity(f"Checking {named(names) or 'all watches'}")
        if any(other.label == activity.label for other in self.activities):
            return
        progress = partial(setattr, activity, "label")
        self.perform(activity, partial(self.operations.check, names, progress))

    def close(self) -> None:
        self.read.close()

    @contextmanager
    def _minding(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # noqa: BLE001 - shown in a banner for as long as it lasts
            self._problems[subject] = message_of(error)
        else:
            self._problems.pop(subject, None)


@background()
async def _perform(
    app: App[Any], hub: Hub, activity: Activity | str, operation: Callable[[], str]
) -> None:
    try:
        message = await hub.slowly(activity, operation)
    finally:
        if app.is_running:
            await hub.look()
    tell(app, message)
