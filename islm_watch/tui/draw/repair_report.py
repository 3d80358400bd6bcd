"""A repair told for someone who has to judge it: cause, values, evidence, rules, blocks."""

from functools import partial
from itertools import zip_longest

from textual.content import Content

from islm_watch.repair.model import BlockMatch, FieldEvidence, Repair
from islm_watch.tui.draw.columns import Column, hanging, table
from islm_watch.tui.draw.rule_diff import rule_diff
from islm_watch.tui.draw.sections import section, side_by_side
from islm_watch.tui.text import cell, fit, hints, joined, line, without_origin
from islm_watch.tui.theme import BAD, FAINT, GOOD, INFO, MUTED, STRONG, WARN
from islm_watch.tui.words import Look, badge, sentence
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
    "semantic blocks": "in semantic blocks grown from known values",
    "user": "by your choice",
}


def repair_report(repair: Repair, failures: list[str], width: int) -> list[Content]:
    return side_by_side(partial(_story, repair, failures), partial(_grounds, repair), width)


def _story(repair: Repair, failures: list[str], width: int) -> list[Content]:
    doubts = [text for doubt in repair.doubts for text in _bullet(doubt, width, WARN)]
    causes = [text for cause in failures or [repair.cause] for text in _bullet(cause, width)]
    deeds = [*line(sentence(repair.summary)).wrap(width), *_origin(repair).wrap(width)]
    return [
        *section("What it does", deeds, width),
        *section("Why it asks you", doubts, width),
        *section("Values before and after", _values(repair.fields, width), width),
        *section("Why it began", [*causes, hints(("v", "see that run, field by field"))], width),
        *section("Semantic blocks that matched", _blocks(repair.blocks, width), width),
    ]


def _grounds(repair: Repair, width: int) -> list[Content]:
    fields = sorted(repair.fields, key=lambda field: field.decision == "kept")
    evidence = [text for field in fields for text in _evidence(field, width)]
    return [
        *section("Rule tree", rule_diff(repair.old_rules, repair.new_rules, width), width),
        *section("Evidence", evidence, width),
    ]


def _origin(repair: Repair) -> Content:
    source = _SOURCES.get(repair.source, repair.source)
    return line(f"{counted(repair.record_count, 'record')}, found {source}.", MUTED)


def _bullet(text: str, width: int, style: str = "") -> list[Content]:
    return hanging(Content.styled("• ", FAINT), line(text, style), width)


def _values(fields: list[FieldEvidence], width: int) -> list[Content]:
    rows = []
    for field in fields:
        pairs = list(zip_longest(_samples(field.before), _samples(field.after))) or [(None, None)]
        for index, (before, after) in enumerate(pairs):
            label = [line(field.field, STRONG), badge(DECISIONS, field.decision)]
            rows.append([*([Content()] * 2 if index else label), cell(before, MUTED), cell(after)])
    columns = [Column("Field"), Column(""), Column("Before"), Column("After")]
    return table(columns, rows, width) if rows else []


def _evidence(field: FieldEvidence, width: int) -> list[Content]:
    figures = f"score {field.score:.1f}, {field.margin:.1f} over the next best"
    is_weighed = field.decision in ("moved", "unsure")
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
