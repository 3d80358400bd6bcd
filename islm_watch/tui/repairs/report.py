"""A repair told for someone who has to judge it: cause, values, evidence, rules, blocks."""

import re
from functools import partial
from itertools import zip_longest

from textual.content import Content

from islm_watch.repair.model import BlockMatch, FieldEvidence, Repair
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.tui.layout import Column, hanging, section, side_by_side, table
from islm_watch.tui.text import cell, fit, hints, joined, line, without_origin
from islm_watch.tui.theme import BAD, FAINT, GOOD, INFO, MUTED, STRONG, WARN
from islm_watch.tui.words import Look, badge, percent, sentence
from islm_watch.values.model import Value
from islm_watch.wording import counted

SAMPLES = 2
REASONS_TO_KEEP = 2  # a field that stays where it was needs little defence
DECISIONS = {
    "kept": Look("=", MUTED, "kept"),
    "moved": Look("→", INFO, "moved"),
    "unsure": Look("?", WARN, "unsure"),
    "lost": Look("✗", BAD, "lost"),
}
_SOURCES = {
    "earlier version": "by trying an earlier version of the rules",
    "old rules": "from the parts of the old rules that still hold",
    "wave": "in a wave of the new page",
    "known pages": "on the pages of known records",
    "semantic blocks": "in semantic blocks grown from known values",
    "user": "by your choice",
}
LONGEST_NAME = 18
_CLASS_TEST = re.compile(
    r"contains\(concat\(' ',\s*normalize-space\(@class\),\s*' '\),\s*' (\S+) '\)"
)
_QUICK_TESTS = re.compile(r"@class and (?:contains\(@class, '[^']*'\) and )?\.")


def repair_report(repair: Repair, failures: list[str], width: int) -> list[Content]:
    return side_by_side(partial(_story, repair, failures), partial(_grounds, repair), width)


def _story(repair: Repair, failures: list[str], width: int) -> list[Content]:
    doubts = [text for doubt in repair.doubts for text in _bullet(doubt, width, WARN)]
    causes = [text for cause in failures or [repair.cause] for text in _bullet(cause, width)]
    deeds = [*line(sentence(repair.summary)).wrap(width), *_origin(repair).wrap(width)]
    return [
        *section("What it does", deeds, width),
        *section("Why it asks you", doubts, width),
        *section("Values before and after", value_table(repair.fields, width), width),
        *section("Why it began", [*causes, hints(("v", "see that run, field by field"))], width),
        *section("Semantic blocks that matched", _blocks(repair.blocks, width), width),
    ]


def _grounds(repair: Repair, width: int) -> list[Content]:
    fields = sorted(repair.fields, key=lambda field: field.decision == "kept")
    evidence = [text for field in fields for text in _evidence(repair, field, width)]
    return [
        *section("Evidence", evidence, width),
        *section("Rule tree", rule_diff(repair.old_rules, repair.new_rules, width), width),
    ]


def _origin(repair: Repair) -> Content:
    source = _SOURCES.get(repair.source, repair.source)
    sure = "" if repair.confidence is None else f" Confidence: {percent(repair.confidence)}."
    return line(f"{counted(repair.record_count, 'record')}, found {source}.{sure}", MUTED)


def _bullet(text: str, width: int, style: str = "") -> list[Content]:
    return hanging(Content.styled("• ", FAINT), line(text, style), width)


def value_table(fields: list[FieldEvidence], width: int, samples: int = SAMPLES) -> list[Content]:
    rows = []
    for field in fields:
        pairs = list(zip_longest(_samples(field.before), _samples(field.after))) or [(None, None)]
        for index, (before, after) in enumerate(pairs[:samples]):
            label = [line(field.field, STRONG), badge(DECISIONS, field.decision)]
            rows.append([*([Content()] * 2 if index else label), cell(before, MUTED), cell(after)])
    columns = [Column("Field"), Column(""), Column("Before"), Column("After")]
    return table(columns, rows, width) if rows else []


def _evidence(repair: Repair, field: FieldEvidence, width: int) -> list[Content]:
    """Only a repair that has a confidence has probabilities for scores."""
    figures = f"confidence {percent(field.score)}"
    is_weighed = repair.confidence is not None and field.decision in ("moved", "unsure")
    parts = [line(field.field, STRONG), badge(DECISIONS, field.decision)]
    head = joined([*parts, line(figures if is_weighed else "", MUTED)])
    reasons = field.reasons[: REASONS_TO_KEEP if field.decision == "kept" else None]
    return [fit(head, width), *(text for reason in reasons for text in _bullet(reason, width))]


def _samples(texts: list[str]) -> list[Value]:
    return [without_origin(text) for text in texts[:SAMPLES]]


def _blocks(blocks: list[BlockMatch], width: int) -> list[Content]:
    if not blocks:
        return []
    names = list(dict.fromkeys(name for block in blocks for name in block.values))
    columns = [Column("Match"), Column("Record"), *(Column(n, 10, optional=True) for n in names)]
    rows = [
        [
            line(block.match, GOOD if block.match == "full" else INFO),
            line("known", GOOD) if block.known else line("new", MUTED),
            *(cell(without_origin(block.values.get(name))) for name in names),
        ]
        for block in blocks
    ]
    note = "Full: the old paths hold. Partial: they were rewritten."
    return [*table(columns, rows, width), *line(note, MUTED).wrap(width)]


def short_path(path: str) -> str:
    """For reading only: XPath's long test for a class is written as in CSS, `div[.card]`."""
    path = _CLASS_TEST.sub(r".\1", path)
    path = _QUICK_TESTS.sub(".", path).replace("/descendant::", "//")
    return path.replace("descendant-or-self::*/", "/").replace("descendant-or-self::", ".//")


def rule_diff(old: RuleTree, new: RuleTree, width: int) -> list[Content]:
    before, after = _nodes(old), _nodes(new)
    names = list(before | after)
    margin = min(LONGEST_NAME, max(line(name).cell_length for name in names)) + 1
    lines = _node("", "", fit(line("records", STRONG), margin + 3), _root(old), _root(new), width)
    for name in names:
        branch, trunk = ("└─ ", "") if name == names[-1] else ("├─ ", "│")
        label = fit(line(name, STRONG), margin)
        lines += _node(branch, trunk, label, before.get(name), after.get(name), width)
    return lines


def _node(
    branch: str, trunk: str, label: Content, old: str | None, new: str | None, width: int
) -> list[Content]:
    versions = [("  ", old, MUTED)] if old == new else [("− ", old, BAD), ("+ ", new, GOOD)]
    bodies = [
        text
        for sign, rule, style in versions
        if rule is not None
        for text in hanging(
            Content.styled(sign, style), line(rule, style), width - len(branch) - label.cell_length
        )
    ]
    first = Content.styled(branch, FAINT) + label
    later = fit(Content.styled(trunk or " ", FAINT), first.cell_length)
    return [(later if index else first) + body for index, body in enumerate(bodies)]


def _root(tree: RuleTree) -> str:
    what = short_path(tree.records or "") or (
        "each paragraph" if tree.text else "the page is one record"
    )
    return f"{what} within {short_path(tree.within)}" if tree.within else what


def _nodes(tree: RuleTree) -> dict[str, str]:
    nodes = {field.name: _field(field) for field in tree.fields}
    return nodes | ({"(key)": ", ".join(tree.key)} if tree.key else {})


def _field(field: FieldRule) -> str:
    if field.lost:
        return "lost: no longer on the page"
    pattern = f" matching /{field.regex}/" if field.regex else ""
    return f"{short_path(field.path)}{pattern} ({field.type})"
