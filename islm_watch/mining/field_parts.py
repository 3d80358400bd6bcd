"""Fields that share a text with their label, or with each other."""

import re
from collections import Counter
from itertools import islice

from islm_watch.mining.column_model import Column
from islm_watch.mining.column_parts import LONGEST_WHOLE, cut, parts_of
from islm_watch.mining.field_cells import (
    HEADINGS,
    NEARLY_ALL,
    agreement,
    anchor_of,
    element_of,
    is_typed,
    lineage,
    mean_length,
    sample,
    share,
)
from islm_watch.mining.field_noise import is_noise
from islm_watch.page.text import visible_text

_LABEL = re.compile(r"[^\W\d_][^\d:：]{0,30}(?:：|:(?=\s))|(?:Posted )?[Bb]y(?=\s)")
_SEPARATOR = r"(?:[·•]|\s\|\s)"
_DIGIT = re.compile(r"\d")


def split_column(column: Column) -> list[Column]:
    """A text column less its label, or as the values that it strings together."""
    cell = column.filled[0]
    anchor = anchor_of(column, cell)
    is_link_text = anchor is not None and visible_text(anchor) == cell.text
    is_heading = any(holder.tag in HEADINGS for holder in lineage(element_of(cell))[:2])
    if is_link_text or is_heading or mean_length(column) > LONGEST_WHOLE / 2:
        return [column]
    parts = [cut(column, pattern) for pattern in _between_separators(column)]
    parts = [part for part in parts if part.filled and not is_noise(part)]
    return parts or [_without_label(column)]


def around_a_value(column: Column) -> list[Column]:
    """A date or price that stands among other words, and then what is left of a short text."""
    if column.regex or share(_DIGIT.search(cell.text) for cell in sample(column)) < NEARLY_ALL:
        return []
    parts = sorted(parts_of(column), key=lambda part: (-len(part.filled), -mean_length(part)))
    value = next(filter(is_typed, parts), None)
    if value is None:
        return []
    others = (part for part in parts if _are_apart(part, value) and not is_noise(part))
    return [value, *islice(others, 1)]


def _are_apart(part: Column, value: Column) -> bool:
    pairs = zip(part.texts, value.texts, strict=True)
    return all(set(one.split()).isdisjoint(other.split()) for one, other in pairs if one and other)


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
