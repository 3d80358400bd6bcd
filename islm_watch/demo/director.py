"""Play the story at the pace of the daemon's checks, and read what it made of each scene."""

import time
from collections.abc import Callable, Generator, Iterator
from threading import Event
from typing import NamedTuple, TypeVar

from islm_watch.alerts.describe import describe_change
from islm_watch.demo.stage import Stage
from islm_watch.demo.story import OPENING, SCENES, WATCHES
from islm_watch.errors import IslmWatchError
from islm_watch.identity import Change, Raw, Values
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json
from islm_watch.store.daemon_state import running_daemon
from islm_watch.store.database import Database, open_database
from islm_watch.store.repairs import all_repairs
from islm_watch.store.versions import load_rules
from islm_watch.store.watches import find_watch

_RUNS = """SELECT watch_id, number, r.status, r.reason, r.rule_version, r.record_count, change_count
    FROM runs r JOIN watches w ON w.id = watch_id WHERE name = ? AND number >= ? ORDER BY number"""
_CHANGES = """SELECT kind, key, data, raw, old, old_raw FROM changes
    WHERE watch_id = ? AND run = ? ORDER BY id"""
_UNTRUSTED = ("broken", "unavailable")
T = TypeVar("T")

POLL_SECONDS = 0.1
PATIENCE = 60.0  # seconds for one step, which takes about one on an idle machine
# A check under way may have fetched the page before it changed; the one after it cannot have.
CHECKS_TO_SETTLE = 2


class Run(NamedTuple):
    watch_id: int
    number: int
    status: str
    reason: str | None
    rule_version: int | None
    record_count: int
    change_count: int


class Finding(NamedTuple):
    watch: str
    status: str
    summary: str
    details: list[str]


def checks_of(db: Database, watch: str) -> int:
    row = find_watch(db, watch)
    return row.checks if row else 0


def finding_after(db: Database, watch: str, checks: int, settled_at: int) -> Finding | None:
    """The first check after that many that has news, or else check `settled_at`, once it is in."""
    runs = [Run(*row) for row in db.rows(_RUNS, [watch, checks])]
    previous = runs.pop(0) if runs and checks else None
    for run in runs:
        if _has_news(run, previous) or run.number >= settled_at:
            return _finding(db, watch, run, previous)
    return None


def _has_news(run: Run, previous: Run | None) -> bool:
    if previous is None or run.change_count:
        return True
    return run.status != ("ok" if previous.status == "repaired" else previous.status)


def _finding(db: Database, watch: str, run: Run, previous: Run | None) -> Finding:
    reasons = [run.reason] if run.reason else []
    rules = load_rules(db, run.watch_id, run.rule_version)
    if run.status in _UNTRUSTED or rules is None:
        return Finding(watch, run.status, "no changes, and the last good data stays", reasons)
    records = f"{run.record_count} records"
    if previous is None:
        fields = ", ".join(field.name for field in rules.fields)
        return Finding(watch, run.status, f"{records} of {fields}", reasons)
    evidence = _evidence(db, run) if run.rule_version != previous.rule_version else []
    news = f"{run.change_count or 'no'} {'change' if run.change_count == 1 else 'changes'}"
    details = [*reasons, *evidence, *_changes(db, run, rules)]
    return Finding(watch, run.status, f"{records}, {news}", details)


def _changes(db: Database, run: Run, rules: RuleTree) -> list[str]:
    lines = []
    for kind, key, values, raw, old, old_raw in db.rows(_CHANGES, [run.watch_id, run.number]):
        now = (from_json(values, Values), from_json(raw, Raw))
        before = (from_json(old, Values), from_json(old_raw, Raw))
        lines.append(describe_change(Change(kind, key, *now, *before), rules))
    return lines


def _evidence(db: Database, run: Run) -> list[str]:
    repairs = (r for r in all_repairs(db, run.watch_id) if r.to_version == run.rule_version)
    stored = next(repairs, None)
    fields = stored.repair.fields if stored else []
    return [
        f"{f.field} {f.decision}: {f.reasons[0]}"
        for f in fields
        if f.decision != "kept" and f.reasons
    ]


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
