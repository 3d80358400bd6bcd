"""Fields that share a text with their label, or with each other."""

import re
from collections import Counter
from collections.abc import Iterator

from islm_watch.mining.column_model import Column
from islm_watch.mining.column_parts import LONGEST_WHOLE, cut, parts_of
from islm_watch.mining.field_cells import (
    NEARLY_ALL,
    agreement,
    anchor_of,
    is_typed,
    mean_length,
    sample,
    share,
)
from islm_watch.mining.field_noise import is_noise

_LABEL = re.compile(r"[^\W\d_][^\d:：]{0,30}(?:：|:(?=\s))")
_SEPARATOR = r"(?:[·•]|\s\|\s)"
_DIGIT = re.compile(r"\d")


def split_column(column: Column) -> list[Column]:
    """A text column less its label, or as the values that it strings together."""
    if mean_length(column) > LONGEST_WHOLE / 2 or anchor_of(column, column.filled[0]) is not None:
        return [column]
    parts = [cut(column, pattern) for pattern in _between_separators(column)]
    parts = [part for part in parts if part.filled and not is_noise(part)]
    return parts or [_without_label(column)]


def typed_parts(column: Column) -> Iterator[Column]:
    """The dates and prices that stand among other words."""
    if column.regex is None and share(_DIGIT.search(c.text) for c in sample(column)) >= NEARLY_ALL:
        yield from filter(is_typed, parts_of(column))


def _between_separators(column: Column) -> list[str]:
    counts = [len(re.findall(_SEPARATOR, cell.text)) for cell in column.filled]
    # Where their number varies, a position says nothing of what stands there.
    if not min(counts) or agreement(counts) < 1:
        return []
    return [
        rf"^(?:.*?{_SEPARATOR}){{{skipped}}}(.*?)(?:{_SEPARATOR}|$)"
        for skipped in range(counts[0] + 1)
    ]


def _without_label(column: Column) -> Column:
    labels = Counter(found[0] for cell in column.filled if (found := _LABEL.match(cell.text)))
    if len(labels) != 1 or labels.total() < max(2, len(column.filled)):
        return column
    value = cut(column, rf"^(?:{re.escape(next(iter(labels)))})?(.*)$")
    return value if value.filled else column
