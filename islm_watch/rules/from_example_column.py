"""Among the columns that show an example in its record, choose the one that it stands for."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from islm_watch.mining.column_model import Column
from islm_watch.mining.column_parts import cut, parts_of
from islm_watch.mining.hooks import stable_classes
from islm_watch.page.cells import Cell, keep_part
from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element
from islm_watch.rules.from_example_cut import patterns_for
from islm_watch.rules.from_example_match import Example, Match
from islm_watch.values.kind import text_kind

# What each shortcoming takes from a column's score, whose best is 1.
_MATCH_COST = {Match.SAME: 0.0, Match.TRIMMED: 0.03, Match.VALUE: 0.3, Match.PART: 0.5}
_SOURCE_COST = {"text node": 0.03, "attribute": 0.08, "part": 0.12}
_PATH_COST = 0.01  # for each unit of brittleness
_WHOLES_CUT = 4


class Choice(NamedTuple):
    column: Column
    score: float


def choose_column(columns: Sequence[Column], row: int, example: Example) -> Choice | None:
    """`row` is the example's record. None if no column shows the example there."""
    choices = [
        Choice(column, _score(column, row, example) - _MATCH_COST[match])
        for column, match in _candidates(columns, row, example)
    ]
    return max(choices, key=lambda choice: choice.score, default=None)


def _candidates(
    columns: Sequence[Column], row: int, example: Example
) -> Iterator[tuple[Column, Match]]:
    wholes: dict[tuple[str | None, ...], Column] = {}
    for column in sorted(columns, key=lambda column: column.cost):
        if example.field.regex:
            column = _with_users_pattern(column, example.field.regex)
        if match := _match(column, row, example):
            yield column, match
            if match in (Match.PART, Match.TRIMMED) and not example.field.regex:
                wholes.setdefault(column.texts, column)
    by_size = sorted(wholes.values(), key=lambda c: (-len(c.filled), len(c.texts[row] or "")))
    shortest = sorted(by_size, key=lambda c: len(c.texts[row] or ""))
    for whole in dict.fromkeys(shortest[:_WHOLES_CUT] + by_size[:_WHOLES_CUT]):
        for part in _parts(whole, row, example):
            if (match := _match(part, row, example)) > Match.PART:
                yield part, match


def _match(column: Column, row: int, example: Example) -> Match:
    text = column.texts[row]
    return example.match(text, is_address=column.is_address) if text else Match.NONE


def _with_users_pattern(column: Column, pattern: str) -> Column:
    texts = [cell and keep_part(cell.text, pattern) for cell in column.cells]
    cells = [
        Cell(t, c.element) if c and t else None for c, t in zip(column.cells, texts, strict=True)
    ]
    return Column(column.path, cells, column.source, column.cost, pattern)


def _parts(whole: Column, row: int, example: Example) -> Iterator[Column]:
    text = whole.texts[row] or ""
    if span := example.span_in(text):
        for pattern in patterns_for(text, span, example.kind):
            yield cut(whole, pattern)
    yield from parts_of(whole)


def _score(column: Column, row: int, example: Example) -> float:
    """The share of the records that have a cell like the example's; unlike cells count against."""
    model = column.cells[row]
    assert model is not None
    fit = sum(_likeness(cell, model, example) for cell in column.filled) / len(column.cells)
    variety = len(set(column.texts) - {None}) / len(column.filled)
    is_unseen = model.element is not None and is_hidden(model.element)
    source = (column.whole or column).source
    return (
        fit
        + 0.05 * variety
        - _SOURCE_COST.get(source, 0.0)
        - _SOURCE_COST["part"] * (column.whole is not None)
        - _SOURCE_COST["attribute"] * is_unseen
        - _PATH_COST * column.cost
    )


def _likeness(cell: Cell, model: Cell, example: Example) -> float:
    """From 1, for the same sort of text in the same sort of element, down to -0.5."""
    return 1.0 - _text_distance(cell.text, model.text, example) - _markup_distance(cell, model)


def _text_distance(text: str, model: str, example: Example) -> float:
    if example.kind in ("url", "image"):
        return 0.0
    kind, model_kind = text_kind(text), text_kind(model)
    if example.kind in ("number", "price", "date"):
        if kind == model_kind != "text" or _shape(text) == _shape(model):
            return 0.0
        if kind == example.kind:
            return 0.1
        return 0.7 if any(map(str.isdigit, text)) else 1.0
    if kind not in (model_kind, "text"):
        return 0.6
    ratio = (len(text) + 10) / (len(model) + 10)
    return 0.0 if 1 / 5 < ratio < 5 else 0.2


def _shape(text: str) -> str:
    return re.sub(r"\d+(?:[., ]\d{3})*", "9", re.sub(r"[^\W\d_]+", "a", text))


def _markup_distance(cell: Cell, model: Cell) -> float:
    if cell.element is None or model.element is None:
        return 0.0
    return 0.35 * _differ(cell.element, model.element) + 0.15 * _differ(
        cell.element.getparent(), model.element.getparent()
    )


def _differ(one: Element | None, other: Element | None) -> float:
    if one is None or other is None:
        return 0.0
    classes, others = set(stable_classes(one)), set(stable_classes(other))
    if classes and others:
        return 1.0 - len(classes & others) / min(len(classes), len(others))
    return 1.0 if one.tag != other.tag else 0.5 * bool(classes or others)
