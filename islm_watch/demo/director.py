"""Playing the story at the pace of the daemon's checks."""

import time
from collections.abc import Callable, Generator, Iterator
from threading import Event
from typing import TypeVar

from islm_watch.demo.findings import Finding, checks_of, finding_after
from islm_watch.demo.stage import Stage
from islm_watch.demo.story import OPENING, SCENES, WATCHES
from islm_watch.errors import IslmWatchError
from islm_watch.store.daemon_state import running_daemon
from islm_watch.store.database import Database, open_database

T = TypeVar("T")

POLL_SECONDS = 0.1
PATIENCE = 60.0  # seconds for one step, which takes about one on an idle machine
# A check under way may have fetched the page before it changed; the one after it cannot have.
CHECKS_TO_SETTLE = 2


class DemoError(IslmWatchError):
    """The story cannot go on."""


class Director:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.stopped = Event()  # another thread may set it, to end the story early

    def play(self) -> Generator[str | Finding, None, None]:
        """Each scene's narration, then what was found. A scene begins when it is asked for."""
        yield OPENING
        self.await_daemon()
        with open_database(self._stage.db) as db:
            for watch in WATCHES:
                yield from _expecting("ok", self._finding(db, watch, 0))
            for scene in SCENES:
                yield scene.narration
                checks = checks_of(db, scene.watch)
                scene.play(self._stage.sites)
                yield from _expecting(scene.status, self._finding(db, scene.watch, checks))

    def await_daemon(self) -> None:
        self._await("the daemon to start", self._is_ready)

    def _is_ready(self) -> bool:
        state = running_daemon(self._stage.db)
        return state is not None and state.ready

    def _finding(self, db: Database, watch: str, checks: int) -> Finding:
        settled_at = checks_of(db, watch) + CHECKS_TO_SETTLE
        return self._await(
            f"a check of {watch}", lambda: finding_after(db, watch, checks, settled_at)
        )

    def _await(self, what: str, look: Callable[[], T | None]) -> T:
        deadline = time.monotonic() + PATIENCE
        while not (found := look()):
            if self._stage.daemon.poll():
                last_words = self._stage.log.read_text("utf-8", "replace").splitlines()[-1:]
                raise DemoError(" ".join(["the demo's daemon failed:", *last_words]))
            if self.stopped.wait(POLL_SECONDS) or time.monotonic() > deadline:
                raise DemoError(f"the story stopped while it waited for {what}")
        return found


def _expecting(status: str, finding: Finding) -> Iterator[Finding]:
    yield finding
    if finding.status != status:
        raise DemoError(f"the story stops here: {finding.watch} is {finding.status}, not {status}")
