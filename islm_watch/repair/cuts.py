"""Values that have moved into a text shared with others, and patterns that cut them out."""

from collections.abc import Iterator, Sequence

from islm_watch.identity import Record, plain_text
from islm_watch.mining.column_model import Column
from islm_watch.mining.column_parts import LONGEST_WHOLE, cut
from islm_watch.rules.from_example_cut import patterns_for
from islm_watch.rules.tree import FieldRule
from islm_watch.values.amounts import find_amounts
from islm_watch.values.dates import sole_date
from islm_watch.values.folding import fold, plain
from islm_watch.values.kind import text_kind

_PATTERNS_TRIED = 12
_FIGURES_CUT = 3
_COLUMNS_CUT = 4
_SHORTEST_KNOWN = 3

Span = tuple[int, int]


def cuts_for(
    rule: FieldRule,
    columns: Sequence[Column],
    records: Sequence[Record | None],
    language: str | None,
) -> Iterator[Column]:
    """From the shortest texts that hold the field's known value, or a value of its type."""
    wholes = {c.texts: c for c in sorted(columns, key=lambda c: -c.cost) if _may_hold_more(c)}
    ordered = sorted(wholes.values(), key=lambda column: len(column.filled[0].text))
    known = ((c, spans) for c in ordered if (spans := _known_spans(rule, c, records)))
    for _, (column, spans) in zip(range(_COLUMNS_CUT), known, strict=False):
        yield from _best_cut(rule, column, spans, language)
    if rule.type in ("date", "price", "number"):
        for column in ordered:
            text = column.filled[0].text
            for span in _typed_spans(rule, text, language):
                yield from _best_cut(rule, column, {column.texts.index(text): span}, language)


def _may_hold_more(column: Column) -> bool:
    is_text = column.source in ("element", "text node")
    return is_text and bool(column.filled) and len(column.filled[0].text) <= LONGEST_WHOLE // 2


def _known_spans(
    rule: FieldRule, column: Column, records: Sequence[Record | None]
) -> dict[int, Span]:
    spans, tried = {}, 0
    for index, (text, record) in enumerate(zip(column.texts, records, strict=True)):
        value = record and record.raw.get(rule.name)
        if text and isinstance(value, str) and len(value) >= _SHORTEST_KNOWN:
            tried += 1
            if len(value) < len(text) and (start := text.lower().find(value.lower())) >= 0:
                spans[index] = (start, start + len(value))
    return spans if 2 * len(spans) > tried and rule.type not in ("url", "image") else {}


def _typed_spans(rule: FieldRule, text: str, language: str | None) -> list[Span]:
    if text_kind(text, language) != "text" or not any(map(str.isdigit, text)):
        return []
    if rule.type == "date":
        date = sole_date(fold(text), language) if len(fold(text)) == len(text) else None
        return [(date.start, date.end)] if date else []
    amounts = find_amounts(plain(text)) if len(plain(text)) == len(text) else []
    figures = [(a.start, a.end) for a in amounts if bool(a.sign) == (rule.type == "price")]
    is_shared = len(amounts) > 1 or rule.type == "price"
    return figures if is_shared and len(amounts) <= _FIGURES_CUT else []


def _best_cut(
    rule: FieldRule, column: Column, spans: dict[int, Span], language: str | None
) -> Iterator[Column]:
    """The pattern that gives the wanted spans, and a value in the most other records."""
    wanted = {i: plain_text((column.texts[i] or "")[slice(*span)]) for i, span in spans.items()}
    first = next(iter(spans))
    patterns = patterns_for(column.texts[first] or "", spans[first], rule.type)

    def merit(part: Column) -> tuple[int, int]:
        agreed = sum(plain_text(part.texts[i] or "") == text for i, text in wanted.items())
        typed = (c for c in part.filled if rule.type in ("text", text_kind(c.text, language)))
        return agreed, sum(1 for _ in typed)

    if parts := [cut(column, pattern) for pattern in patterns[:_PATTERNS_TRIED]]:
        yield max(parts, key=merit)
