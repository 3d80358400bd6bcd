"""Columns that are a part of a text: between constant labels, or between separators."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from islm_watch.candidates.labels import spread
from islm_watch.mining.column_model import Column
from islm_watch.page.cells import Cell

LONGEST_WHOLE = 250  # characters; longer texts are prose, whose commas separate nothing
_SAMPLED = 12
_SHARED = 0.8  # of the sampled texts must have a separator or label
_MOST_PARTS = 4
_PART_COST = 1.0
_SEPARATORS = (r"\s[-–—]\s", r"\|", "[·•]", r"\s/\s", r"(?:：|:\s)", r"(?:，|,\s)", "[»›]")
_BRACKETS = (
    r"\(([^()]+)\)",
    r"^([^(]+)\(",
    r"[\[【]([^\]】]+)[\]】]",
    r"^[\[【][^\]】]+[\]】](.+)",
)
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
_JOINING_WORD = re.compile(r"(?<=\s)[^\W\d_]{2,9}(?=:?\s)")
_EDGE = r"[\s\-–—|·•,:;/]*"


def parts_of(column: Column) -> Iterator[Column]:
    texts = [cell.text for cell in spread(column.filled, _SAMPLED)]
    if not texts or sorted(map(len, texts))[len(texts) // 2] > LONGEST_WHOLE:
        return
    if len(texts) > 1 and len(set(texts)) == 1:
        return
    for pattern in dict.fromkeys(_patterns(texts)):
        part = cut(column, pattern)
        if len(part.filled) >= _SHARED * len(column.filled) and part.texts != column.texts:
            yield part


def cut(column: Column, pattern: str) -> Column:
    """The column as it reads with a pattern whose first group is the value."""
    search = re.compile(pattern).search
    cells: list[Cell | None] = []
    for cell in column.cells:
        found = cell and search(cell.text[: 4 * LONGEST_WHOLE])
        text = found[1].strip() if found else ""
        cells.append(Cell(text, cell.element) if cell and text else None)
    return Column(column.path, cells, "part", column.cost + _PART_COST, pattern, whole=column)


def _patterns(texts: list[str]) -> Iterator[str]:
    if len(texts) > 1:
        yield from _between_labels(texts)
        for word in _joining_words(texts):
            yield rf"^(.+?){_EDGE}\s{word}:?\s"
            yield rf"\s{word}:?\s(.+)$"
    for separator in _SEPARATORS:
        counts = sorted(len(re.findall(separator, text)) for text in texts)
        if usual := counts[int((1 - _SHARED) * len(counts))]:
            yield rf"^{_EDGE}(.+?){separator}"
            yield rf"{separator}(.+?){_EDGE}$"
            yield rf"^.*{separator}(.+)$"
            yield rf"^{_EDGE}(.+){separator}"
            for skipped in range(1, min(usual, _MOST_PARTS)):
                yield rf"^(?:.*?{separator}){{{skipped}}}(.+?){separator}"
    for pattern in _BRACKETS:
        if sum(bool(re.search(pattern, text)) for text in texts) >= _SHARED * len(texts):
            yield pattern


def _between_labels(texts: list[str]) -> Iterator[str]:
    tokens = [_TOKEN.findall(text) for text in texts]
    before = _shared_start(tokens)
    after = _shared_start([row[len(before) :][::-1] for row in tokens])[::-1]
    prefix, suffix = (r"\s*".join(map(re.escape, label)) for label in (before, after))
    if prefix:
        yield rf"^{prefix}(.+)$"
    if suffix:
        yield rf"^{prefix}(.+?){suffix}$"


def _shared_start(rows: Sequence[list[str]]) -> list[str]:
    """The tokens that nearly every text starts with. A digit is data, even where it is shared."""
    shared: list[str] = []
    least = max(2, _SHARED * len(rows))
    while True:
        position = len(shared)
        starts = Counter(row[position] for row in rows if len(row) > position + 1)
        token, count = starts.most_common(1)[0] if starts else ("", 0)
        if count < least or token.isdigit():
            return shared
        shared.append(token)
        rows = [row for row in rows if len(row) > position and row[position] == token]


def _joining_words(texts: list[str]) -> list[str]:
    """Words such as "by" and "on" that stand inside every text."""
    shared = set.intersection(*(set(_JOINING_WORD.findall(text)) for text in texts))
    return sorted(shared)[:_MOST_PARTS]
