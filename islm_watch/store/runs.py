"""The log of checks, and each watch's health after the last one."""

from typing import NamedTuple

from islm_watch.check.model import TRUSTED
from islm_watch.serial import to_json
from islm_watch.store.database import Database
from islm_watch.store.watches import CHANGED_LETTER, RECENT_RUNS, RUN_LETTERS, WatchRow

RUNS_KEPT = 200  # at most, a watch; what changed is in `changes` and `repairs`, for ever


class Run(NamedTuple):
    number: int
    at: str
    status: str
    reason: str | None
    rule_version: int | None
    record_count: int
    change_count: int
    seconds: float


def trim_runs(db: Database, watch_id: int, last: int, oldest: str) -> None:
    db.execute(
        """DELETE FROM runs WHERE watch_id = :watch AND number < (SELECT number FROM runs
        WHERE watch_id = :watch AND number > :first AND at >= :oldest ORDER BY number LIMIT 1)""",
        {"watch": watch_id, "first": last - RUNS_KEPT, "oldest": oldest},
    )


def log_run(
    db: Database, watch: WatchRow, run: Run, lost_fields: list[str], pending_repair: int | None
) -> None:
    """Also moves the revision on, so that a result which began before this one is discarded."""
    db.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [watch.id, *run])
    trusted = run.status in TRUSTED
    changed = run.status == "ok" and run.change_count
    letter = CHANGED_LETTER if changed else RUN_LETTERS[run.status]
    db.execute(
        """UPDATE watches SET status = ?, reason = ?, checks = ?, checked_at = ?, status_since = ?,
        failures = ?, trusted_at = ?, changed_at = ?, record_count = ?, rule_version = ?,
        lost_fields = ?, pending_repair = ?, recent = ?, revision = revision + 1 WHERE id = ?""",
        [
            run.status,
            run.reason,
            run.number,
            run.at,
            watch.status_since if run.status == watch.status else run.at,
            0 if trusted else watch.failures + 1,
            run.at if trusted else watch.trusted_at,
            run.at if run.change_count else watch.changed_at,
            run.record_count if trusted else watch.record_count,
            run.rule_version,
            to_json(lost_fields) if trusted else watch.lost_fields_json,
            pending_repair,
            (watch.recent + letter)[-RECENT_RUNS:],
            watch.id,
        ],
    )
