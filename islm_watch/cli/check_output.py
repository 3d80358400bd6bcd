"""How a stored check is printed, for people and for programs."""

from collections import Counter, deque
from collections.abc import Callable

import click
from msgspec import Raw

from islm_watch.alerts.describe import describe_change
from islm_watch.harmless import harmless_line
from islm_watch.runner.model import Report
from islm_watch.store.database import Database
from islm_watch.store.export_formats import json_line
from islm_watch.store.records import current_records_json
from islm_watch.store.versions import load_rules
from islm_watch.wording import counted

CHANGES_SHOWN = 20  # a screenful; `changes` has the rest
_COLOURS = {"ok": "green", "repaired": "cyan", "degraded": "yellow"}


class InOrder:
    """Prints each watch's text as soon as those before it are printed."""

    def __init__(self, names: list[str], echo: Callable[[str], None]) -> None:
        self._waiting = deque(names)
        self._ready: dict[str, str | None] = {}
        self._echo = echo

    def add(self, name: str, text: str | None) -> None:
        self._ready[name] = text
        while self._waiting and self._waiting[0] in self._ready:
            if text := self._ready.pop(self._waiting.popleft()):
                self._echo(text)

    def finish(self) -> None:
        """Print what waits behind a watch that gave no report."""
        while self._waiting:
            self.add(self._waiting[0], None)


def json_report(db: Database, report: Report) -> str:
    records = current_records_json(db, report.watch_id) if report.trusted else "[]"
    changes = [
        {"id": id_, "kind": c.kind, "key": c.key, "old": c.old, "values": c.values}
        for id_, c in report.changes
    ]
    return json_line(
        {
            "watch": report.watch,
            "checked_at": report.checked_at,
            "status": report.status,
            "reason": report.reason,
            "rule_version": report.rule_version,
            "lost_fields": report.lost_fields,
            "repair_id": report.repair_id,
            "records": Raw(records),
            "changes": changes,
        }
    )


def readable_lines(db: Database, report: Report) -> str:
    status = click.style(report.status, fg=_COLOURS.get(report.status, "red"))
    lines = [f"{report.watch}: {status}{_counts(report)}"]
    details = [*filter(None, [report.reason]), *_changes(db, report), *_next_step(report)]
    return "\n".join(lines + [f"  {harmless_line(line)}" for line in details])


def summary(reports: list[Report]) -> str:
    if not reports:
        return "There is no watch to check; `islm-watch add URL` makes one."
    states = ", ".join(f"{n:,} {s}" for s, n in Counter(r.status for r in reports).most_common())
    changes = counted(sum(len(report.changes) for report in reports), "change")
    return f"Checked {len(reports):,} watches: {states}; {changes}."


def _counts(report: Report) -> str:
    if not report.trusted:
        return ""
    news = "kept as the baseline" if report.baseline else counted(len(report.changes), "change")
    return f", {counted(report.record_count, 'record')}, {news}"


def _changes(db: Database, report: Report) -> list[str]:
    rules = load_rules(db, report.watch_id, report.rule_version) if report.changes else None
    if rules is None:
        return []
    lines = [describe_change(stored.change, rules) for stored in report.changes[:CHANGES_SHOWN]]
    if (more := len(report.changes) - CHANGES_SHOWN) > 0:
        lines.append(f"and {more:,} more: islm-watch changes {report.watch}")
    return lines


def _next_step(report: Report) -> list[str]:
    steps = []
    if report.repair and report.repair_id:
        what = "A repair waits for you" if report.repair.state == "pending" else "The evidence"
        steps.append(f"{what}: islm-watch repairs show {report.repair_id}")
    if report.status == "degraded":
        steps.append(f"To do without what is lost: islm-watch accept {report.watch}")
    return steps
