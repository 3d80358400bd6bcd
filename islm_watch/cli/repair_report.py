"""One repair in full, so that a user can judge it."""

from collections.abc import Iterator

import click

from islm_watch.cli.table import wrapped
from islm_watch.harmless import harmless_line
from islm_watch.repair.model import FieldEvidence, Repair
from islm_watch.rules.tree import RuleTree
from islm_watch.service.repairs import StoredRepair

SAMPLES_SHOWN = 3
SAMPLE_LENGTH = 60  # characters
LABEL_WIDTH = 12


def report_lines(stored: StoredRepair, width: int | None) -> Iterator[str]:
    repair = stored.repair
    sections = [
        (f"Repair {stored.id} of {stored.watch}: {stored.state}", _overview(stored)),
        (f"Records: {repair.record_count:,} found", _records(repair)),
        *((f"{item.field}: {item.decision}", _field(repair, item)) for item in repair.fields),
    ]
    for heading, rows in sections:
        yield click.style(harmless_line(heading), bold=True)
        for label, text in rows:
            yield from _labelled(label, harmless_line(text), width)
        yield ""
    yield from _next_steps(stored)


def _overview(stored: StoredRepair) -> Iterator[tuple[str, str]]:
    repair = stored.repair
    yield "when", stored.at + (f", decided {stored.decided_at}" if stored.decided_at else "")
    findings = [f.message for f in stored.verdict.failures] if stored.verdict else []
    yield from _listed("why", findings or [repair.cause])
    yield "what", repair.summary
    target = f"to version {stored.to_version}" if stored.to_version else "to a proposal"
    yield "rules", f"from version {repair.from_version} {target}; source: {repair.source}"
    yield from _listed("doubts", repair.doubts)


def _records(repair: Repair) -> Iterator[tuple[str, str]]:
    old, new = (rules.records or "the page" for rules in (repair.old_rules, repair.new_rules))
    yield from _old_and_new(old, new)


def _field(repair: Repair, item: FieldEvidence) -> Iterator[tuple[str, str]]:
    yield from _old_and_new(*(_rule(r, item.field) for r in (repair.old_rules, repair.new_rules)))
    yield "before", _samples(item.before)
    yield "after", _samples(item.after)
    yield from _listed("evidence", item.reasons)
    if item.decision in ("moved", "unsure") and repair.source != "user":
        yield "score", f"{item.score:.2f}, {item.margin:.2f} ahead of the next column"
    if item.decision != "kept":
        for number, column in enumerate(item.alternatives, 1):
            yield f"column {number}", f"{_samples(column.samples)}  ({column.score:.2f})"


def _old_and_new(old: str, new: str) -> list[tuple[str, str]]:
    return [("rule", old)] if old == new else [("old rule", old), ("new rule", new)]


def _rule(rules: RuleTree, field: str) -> str:
    rule = next((rule for rule in rules.live_fields if rule.name == field), None)
    if rule is None:
        return "none: the field is null"
    return f"{rule.path}  regex {rule.regex}" if rule.regex else rule.path


def _samples(values: list[str]) -> str:
    shown = (
        value if len(value) <= SAMPLE_LENGTH else value[: SAMPLE_LENGTH - 1] + "…"
        for value in values[:SAMPLES_SHOWN]
    )
    return " | ".join(shown) or "no values"


def _listed(label: str, texts: list[str]) -> Iterator[tuple[str, str]]:
    for index, text in enumerate(texts):
        yield "" if index else label, text


def _labelled(label: str, text: str, width: int | None) -> Iterator[str]:
    lines = wrapped(text, max(width - LABEL_WIDTH, LABEL_WIDTH)) if width else [text]
    for index, line in enumerate(lines):
        yield click.style(f"  {'' if index else label}".ljust(LABEL_WIDTH), dim=True) + line


def _next_steps(stored: StoredRepair) -> Iterator[str]:
    if stored.state == "pending":
        yield f"If it is right:    islm-watch repairs approve {stored.id}"
        yield f"If it is wrong:    islm-watch repairs reject {stored.id}"
    elif stored.state in ("applied", "approved"):
        yield f"To undo it:        islm-watch rollback {stored.watch}"
    else:
        return
    yield f"To mend one field: islm-watch repairs correct {stored.id} FIELD --example VALUE"
    if any(item.alternatives and item.decision != "kept" for item in stored.repair.fields):
        yield f"                   islm-watch repairs correct {stored.id} FIELD --column N"
