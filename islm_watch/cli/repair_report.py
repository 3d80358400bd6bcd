"""One repair for a user to judge: its question, the ways to answer, the evidence, the XPath."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from shlex import quote

import click

from islm_watch.cli.table import cut, table_lines, wrapped
from islm_watch.harmless import harmless, harmless_line
from islm_watch.repair.model import FieldEvidence, Repair
from islm_watch.rules.tree import RuleTree
from islm_watch.service.questions import Candidate, Question, field_question
from islm_watch.service.repairs import StoredRepair
from islm_watch.wording import counted

SAMPLES_SHOWN = 3
SAMPLE_LENGTH = 60  # characters
BRIEF_LENGTH = 20  # so that three fit on a line
SIDE_BY_SIDE = 4  # candidates; more would leave each too narrow to read
LABEL_WIDTH = 12

Rows = Iterable[tuple[str, str]]


def report_lines(
    stored: StoredRepair, asked: list[Question], records: Iterable[str], width: int | None
) -> Iterator[str]:
    """`records` are the lines of a table of what the repair reads, if that was asked for."""
    repair = stored.repair
    sure = "" if repair.confidence is None else f", {_percent(repair.confidence)} sure"
    yield _heading(f"Repair {stored.id} of {stored.watch}: {stored.state}{sure}")
    for question in asked:
        yield from ("", _heading(question.text))
        yield from _columns(question, width) if question.field else _lists(question, width)
    if not asked and stored.state == "pending":
        yield from ("", _heading(f"Are these the {counted(repair.record_count, 'record')}?"))
        yield from _rows(((e.field, _samples(e.after)) for e in repair.fields), width)
    if steps := list(_next_steps(stored, asked)):
        yield from ("", *steps)
    if lines := list(records):
        yield from ("", *lines)
    sections: list[tuple[str, Rows]] = [
        (f"What happened: {counted(repair.record_count, 'record')} found", _overview(stored)),
        *((f"{e.field}: {e.decision}", _field(repair, e, asked)) for e in repair.fields),
        ("XPath", _paths(repair)),
    ]
    for heading, rows in sections:
        yield from ("", _heading(heading), *_rows(rows, width))


def _columns(question: Question, width: int | None) -> Iterator[str]:
    shown = question.candidates[:SIDE_BY_SIDE]
    named = [question.records] if question.records else []
    header = ["in"] * len(named) + [_label("column", candidate) for candidate in shown]
    values = zip_longest(*named, *(candidate.samples for candidate in shown), fillvalue="")
    rows = [[cut(value, SAMPLE_LENGTH) or "-" for value in row] for row in values][:SAMPLES_SHOWN]
    if any(candidate.confidence is not None for candidate in shown):
        rows.insert(0, [""] * len(named) + [f"{_percent(c.confidence or 0)} sure" for c in shown])
    yield from (f"  {line}" for line in table_lines(header, rows, width and width - 2))
    yield from _rows(_numbered(question.candidates[SIDE_BY_SIDE:]), width)
    yield from _rows([("before", _samples(question.before, length=BRIEF_LENGTH))], width)


def _lists(question: Question, width: int | None) -> Iterator[str]:
    own = question.candidates[0]
    for candidate in question.candidates:
        facts = [counted(candidate.record_count or 0, "record")]
        facts += [] if candidate.confidence is None else [f"{_percent(candidate.confidence)} sure"]
        facts += ["as the repair has it"] if candidate.proposed else []
        rows = [(f"list {candidate.number}", ", ".join(facts))]
        is_apart = own.samples and own.samples[0] in candidate.fewer and candidate.more
        if is_apart or not (candidate.more or candidate.fewer):
            rows.append(("  begins", _samples(candidate.samples, length=BRIEF_LENGTH)))
        else:
            differences = (("  with", candidate.more), ("  without", candidate.fewer))
            rows += [(word, _samples(names, len(names))) for word, names in differences if names]
        yield from _rows(rows, width)


def _label(kind: str, candidate: Candidate) -> str:
    if candidate.number is None:
        return "proposed"
    return f"{kind} {candidate.number}{' (proposed)' * candidate.proposed}"


def _next_steps(stored: StoredRepair, asked: list[Question]) -> Iterator[str]:
    correct = f"islm-watch repairs correct {stored.id}"
    steps = []
    if stored.state == "pending":
        steps.append(("If it is right:", f"islm-watch repairs approve {stored.id}"))
    elif stored.state == "superseded":
        return
    for question in asked:
        if question.field:
            steps.append(("Another column:", f"{correct} {quote(question.field)} --column N"))
    steps.append(("A field by example:", f"{correct} FIELD --example VALUE"))
    if any(question.field is None for question in asked):
        steps.append(("Another list:", f"{correct} --list N"))
        steps.append(("A list by its region:", f"{correct} --within SELECTOR"))
    elif stored.repair.new_rules.records:
        steps.append(("Rows and other lists:", f"islm-watch repairs show {stored.id} --records"))
    if stored.state == "pending":
        steps.append(("If it is wrong:", f"islm-watch repairs reject {stored.id}"))
    elif stored.state in ("applied", "approved"):
        steps.append(("To undo it:", f"islm-watch rollback {stored.watch}"))
    room = max(len(label) for label, _ in steps)
    yield from (f"{label:<{room}} {harmless(command)}" for label, command in steps)


def _overview(stored: StoredRepair) -> Rows:
    repair = stored.repair
    yield "when", stored.at + (f", decided {stored.decided_at}" if stored.decided_at else "")
    findings = [f.message for f in stored.verdict.failures] if stored.verdict else []
    yield from _listed("why", findings or [repair.cause])
    yield "what", repair.summary
    target = f"to version {stored.to_version}" if stored.to_version else "to a proposal"
    yield "rules", f"from version {repair.from_version} {target}; source: {repair.source}"
    yield from _listed("doubts", repair.doubts)


def _field(repair: Repair, item: FieldEvidence, asked: list[Question]) -> Rows:
    yield "before", _samples(item.before)
    yield "after", _samples(item.after)
    yield from _listed("evidence", item.reasons)
    if item.decision != "kept" and all(question.field != item.field for question in asked):
        for candidate in field_question(repair, item).candidates:
            if candidate.number:
                yield from _numbered([candidate])
            elif candidate.confidence is not None:
                yield "sure", _percent(candidate.confidence)


def _numbered(columns: list[Candidate]) -> Rows:
    for column in columns:
        sure = "" if column.confidence is None else f"  ({_percent(column.confidence)})"
        yield f"column {column.number}", _samples(column.samples, length=BRIEF_LENGTH) + sure


def _paths(repair: Repair) -> Rows:
    trees = (repair.old_rules, repair.new_rules)
    paths = {"within": [rules.within or "the page" for rules in trees]}
    paths = paths if any(rules.within for rules in trees) else {}
    paths["records"] = [rules.records or "the page" for rules in trees]
    fields = [(item.field, [_rule(rules, item.field) for rules in trees]) for item in repair.fields]
    for name, (old, new) in [*paths.items(), *fields]:
        yield name, new
        if old != new:
            yield "  was", old


def _rule(rules: RuleTree, field: str) -> str:
    rule = next((rule for rule in rules.live_fields if rule.name == field), None)
    if rule is None:
        return "none: the field is null"
    return f"{rule.path}  regex {rule.regex}" if rule.regex else rule.path


def _percent(confidence: float) -> str:
    """Never 0% or 100%: no estimate is that sure."""
    return f"{min(max(confidence, 0.01), 0.99):.0%}"


def _samples(values: Sequence[str], most: int = SAMPLES_SHOWN, length: int = SAMPLE_LENGTH) -> str:
    return " | ".join(cut(value, length) for value in values[:most]) or "no values"


def _listed(label: str, texts: list[str]) -> Rows:
    return (("" if index else label, text) for index, text in enumerate(texts))


def _heading(text: str) -> str:
    return click.style(harmless_line(text), bold=True)


def _rows(rows: Rows, width: int | None) -> Iterator[str]:
    """Each text beside its label. A long label pushes its first line along."""
    for label, text in rows:
        label = f"  {harmless(label)} ".ljust(LABEL_WIDTH)
        text = harmless_line(text)
        lines = wrapped(text, max(width - len(label), LABEL_WIDTH)) if width else [text]
        yield click.style(label, dim=True) + lines[0]
        yield from (" " * LABEL_WIDTH + line for line in lines[1:])
