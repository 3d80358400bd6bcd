"""What the daemon made of a scene, read from the database."""

from typing import NamedTuple

from islm_watch.alerts.describe import describe_change
from islm_watch.changes.model import Change
from islm_watch.identity.record import Raw, Values
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json
from islm_watch.store.database import Database
from islm_watch.store.repairs import all_repairs
from islm_watch.store.versions import load_rules
from islm_watch.store.watches import find_watch

_RUNS = """SELECT watch_id, number, r.status, r.reason, r.rule_version, r.record_count, change_count
    FROM runs r JOIN watches w ON w.id = watch_id WHERE name = ? AND number >= ? ORDER BY number"""
_CHANGES = """SELECT kind, key, data, raw, old, old_raw FROM changes
    WHERE watch_id = ? AND run = ? ORDER BY id"""
_UNTRUSTED = ("broken", "unavailable")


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
