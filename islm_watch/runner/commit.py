"""The last step: store a result and the alerts that it sets off, in one transaction."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from islm_watch.check.model import Outcome
from islm_watch.config.model import Retention, Watch
from islm_watch.rules.tree import RuleTree
from islm_watch.runner.alerting import condition_problem, queue_alerts
from islm_watch.runner.evidence import keep_evidence
from islm_watch.runner.model import Performed, Reading, Report, Task
from islm_watch.store import backlog, versions
from islm_watch.store.database import Database
from islm_watch.store.pages import drop_unused_pages
from islm_watch.store.records import Moment, StoredChange, write_list
from islm_watch.store.rollback import checkpoint
from islm_watch.store.runs import Run, log_run, trim_runs
from islm_watch.store.times import stamp
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import WatchRow, watch_by_id

_USUAL = Retention()


def commit(
    db: Database, watch: Watch, task: Task, performed: Performed, retention: Retention = _USUAL
) -> Report | None:
    """None for a result that is stale or was stored already; then nothing is written."""
    with db.transaction():
        row = watch_by_id(db, task.watch_id)
        if row is None or row.revision != task.revision:
            return None
        report = _store(db, watch, row, task, performed)
        _trim(db, row, performed, retention)
        return report


def _store(db: Database, watch: Watch, row: WatchRow, task: Task, performed: Performed) -> Report:
    at = stamp(performed.checked_at)
    outcome, rules = _judged(db, watch, row, performed)
    changes: list[StoredChange] = []
    count = row.record_count if outcome.trusted else 0
    if outcome.trusted and performed.outcome:
        readings = performed.replayed or [Reading(performed.checked_at, outcome)]
        _store_rules(db, row, outcome, at)
        changes = _store_lists(db, row, outcome, readings)
        outcome = replace(outcome, records=readings[-1].outcome.records)
        count = len(outcome.records)
    version = outcome.rule_version if outcome.trusted else row.rule_version
    if outcome.verdict:
        versions.save_verdict(db, row.id, outcome.verdict, rules, version)
    elif version != row.rule_version:
        versions.forget_verdict(db, row.id)
    repair_id, pending = keep_evidence(db, row, task, performed, outcome, at)
    run = Run(
        row.checks + 1,
        at,
        outcome.status,
        outcome.reason,
        version,
        count,
        len(changes),
        round(performed.seconds, 3),
    )
    log_run(db, row, run, outcome.lost_fields, pending)
    if version != row.rule_version or outcome.new_version:
        refresh_view(db, row.id)
    queued = queue_alerts(db, watch, row.id, outcome, list(changes), rules, performed.checked_at)
    return Report(
        watch=watch.name,
        watch_id=row.id,
        checked_at=at,
        status=outcome.status,
        reason=outcome.reason,
        rule_version=version,
        lost_fields=outcome.lost_fields,
        record_count=count,
        changes=changes,
        baseline=outcome.baseline,
        repair=outcome.repair,
        repair_id=repair_id,
        alerts_queued=queued,
        retry_after=performed.retry_after,
        seconds=performed.seconds,
    )


def _judged(
    db: Database, watch: Watch, row: WatchRow, performed: Performed
) -> tuple[Outcome, RuleTree | None]:
    """The outcome to store, and the rules in force after it."""
    outcome = performed.outcome or _as_before(row)
    if outcome.trusted:
        new = outcome.new_version
        rules = new.rules if new else versions.load_rules(db, row.id, outcome.rule_version)
        problem = rules and condition_problem(watch, rules)
        if not problem:
            return outcome, rules
        outcome = Outcome("broken", problem)
    return outcome, versions.load_rules(db, row.id, row.rule_version)


def _as_before(row: WatchRow) -> Outcome:
    """For a page that reads as the last trusted one did. Its records are in the database."""
    if row.status == "degraded":
        return Outcome("degraded", row.reason, row.rule_version, row.lost_fields)
    return Outcome("ok", None, row.rule_version)


def _store_rules(db: Database, row: WatchRow, outcome: Outcome, at: str) -> None:
    if row.rule_version not in (None, outcome.rule_version):
        checkpoint(db, row)
    if outcome.new_version:
        versions.save_version(db, row.id, outcome.new_version, at)
    if outcome.profile and outcome.rule_version:
        versions.save_profile(db, row.id, outcome.rule_version, outcome.profile)


def _store_lists(
    db: Database, row: WatchRow, outcome: Outcome, readings: list[Reading]
) -> list[StoredChange]:
    changes = []
    for reading in readings:
        moment = Moment(row.id, row.checks + 1, stamp(reading.fetched_at), outcome.rule_version)
        changes += write_list(db, moment, reading.outcome.records, reading.outcome.changes)
    return changes


def _trim(db: Database, row: WatchRow, performed: Performed, retention: Retention) -> None:
    now = performed.checked_at
    trim_runs(db, row.id, row.checks + 1, _ago(now, retention.runs))
    if performed.documents:
        if row.status == "broken":
            backlog.expire(db, row.id, _ago(now, retention.pages))
        drop_unused_pages(db, row.id)


def _ago(now: datetime, seconds: float) -> str:
    return stamp(now - timedelta(seconds=min(seconds, now.timestamp())))
