"""The paper's feature A: the label beside a value, or its column's header."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from islm_watch.page.cells import Cell
from islm_watch.page.text import collapse, visible_text
from islm_watch.page.tree import Element

T = TypeVar("T")

LONGEST_LABEL = 48  # characters; anything longer is a sentence
SAMPLED_CELLS = 5
LABEL_TAGS = frozenset({"th", "dt", "label", "legend"})
_CLIMB = 3  # a value may be wrapped this often before its label stands beside it
_WIDEST_SPAN = 50
_HEADER_ROWS = 4  # how far down a table its header may stand
_TRIMMED = " :：|·•-–—,;()[]*/\u200e\u200f"
_HAS_LETTER = re.compile(r"[^\W\d_]")


def annotation_of(cells: Sequence[Cell]) -> str | None:
    """A column's annotation: its header, or else the label that most of its values share."""
    sampled = [cell for cell in spread(cells, SAMPLED_CELLS) if cell.element is not None]
    if not sampled:
        return None
    if len(cells) == 1:
        return _annotation_of_one(sampled[0])
    if header := header_of(sampled[0].element):
        return header
    labels = []
    for cell in sampled:
        labels.append(label_before(cell))
        if labels.count(None) > 1 or len(set(labels)) > 2:
            return None
    label, count = Counter(labels).most_common(1)[0]
    return label if count >= max(2, len(sampled) - 1) else None


def spread(values: Sequence[T], most: int) -> Sequence[T]:
    return values[:: -(-len(values) // most)] if len(values) > most else values


def header_of(element: Element | None) -> str | None:
    """The header of the table column that the element stands in."""
    if (place := _under_header(element)) is None:
        return None
    cell, row, header_row = place
    position = sum(map(_span, cell.itersiblings(preceding=True))) + _width(header_row) - _width(row)
    for header in header_row:
        position -= _span(header)
        if position < 0:
            return _as_label(visible_text(header) or header.get("title", ""), 3 * LONGEST_LABEL)
    return None


def fills_column(cell: Cell) -> bool:
    """Whether its element is all of a table's cell, in a row that lines up with the header."""
    if cell.element is None or (place := _under_header(cell.element)) is None:
        return False
    holder, row, header_row = place
    return _width(header_row) == _width(row) and visible_text(holder) == visible_text(cell.element)


def label_before(cell: Cell) -> str | None:
    """The short text that stands just before the value."""
    if cell.element is None:
        return None
    inside, found, _ = visible_text(cell.element).partition(cell.text)
    if found and inside.strip(_TRIMMED):
        return _as_label(inside)
    return _as_label(next(_texts_before(cell.element), ""))


def label_element(
    element: Element, text_of: Callable[[Element], str] = visible_text
) -> Element | None:
    """The sibling before the element, if markup or a colon says that it is a label."""
    before = element.getprevious()
    if before is None or len(before) > _CLIMB or (before.tail or "").strip():
        return None
    text = text_of(before)
    is_label = text.endswith((":", "：")) or before.tag in LABEL_TAGS or _heads_a_pair(before)
    return before if is_label and _as_label(text) else None


def _heads_a_pair(element: Element) -> bool:
    parent = element.getparent() if "label" in element.get("class", "").lower() else None
    return parent is not None and len(parent) == 2


def _annotation_of_one(cell: Cell) -> str | None:
    """One value has no neighbours to agree with, so a table cell names its row and its column."""
    table_cell = _table_cell(cell.element)
    header = header_of(cell.element)
    if header is None or table_cell is None:
        return label_before(cell)
    first = [table_cell, *table_cell.itersiblings(preceding=True)][-1]
    row_label = None if first is table_cell else _as_label(visible_text(first))
    return f"{row_label} / {header}" if row_label else header


def _texts_before(element: Element) -> Iterator[str]:
    for holder in (element, *islice(element.iterancestors(), _CLIMB)):
        for sibling in islice(holder.itersiblings(preceding=True), _CLIMB):
            for text in (collapse(sibling.tail or ""), _short_text(sibling)):
                if text.strip(_TRIMMED):
                    yield text
        parent = holder.getparent()
        if parent is not None and (text := collapse(parent.text or "")).strip(_TRIMMED):
            yield text


def _short_text(element: Element) -> str:
    """The text of a small element; a large one is no label, and is not worth reading."""
    is_large = next(islice(element.iter(), 12, None), None) is not None
    return "…" * (LONGEST_LABEL + 1) if is_large else visible_text(element)


def _as_label(text: str, longest: int = LONGEST_LABEL) -> str | None:
    label = text.strip(_TRIMMED)
    is_sign = label in ("#", "%", "+")
    return label if len(label) <= longest and (is_sign or _HAS_LETTER.search(label)) else None


def _table_cell(element: Element | None) -> Element | None:
    if element is None:
        return None
    nearest = (element, *islice(element.iterancestors(), _CLIMB + 1))
    return next((holder for holder in nearest if holder.tag in ("td", "th")), None)


def _under_header(element: Element | None) -> tuple[Element, Element, Element] | None:
    """The table cell that the element stands in, its row, and the header row above that."""
    cell = _table_cell(element)
    row = None if cell is None else cell.getparent()
    table = None if row is None else next(row.iterancestors("table"), None)
    if cell is None or row is None or table is None:
        return None
    header_row = _header_row(table, row)
    return None if header_row is None else (cell, row, header_row)


def _header_row(table: Element, row: Element) -> Element | None:
    rows = (tr for part in table for tr in ([part] if part.tag == "tr" else part) if tr.tag == "tr")
    width, found = _width(row), None
    for candidate in islice(rows, _HEADER_ROWS):
        if candidate is row:
            break
        if len(candidate) > 1 and _width(candidate) >= width and _heads(candidate, row):
            found = candidate
        elif found is not None:
            break
    return found


def _heads(candidate: Element, row: Element) -> bool:
    """Whether a row is a header: by its tags, or as a row of bold words above plain data."""
    parent = candidate.getparent()
    if (parent is not None and parent.tag == "thead") or all(c.tag == "th" for c in candidate[1:]):
        return True
    above = candidate.getprevious()
    if above is not None and len(above) == len(candidate):
        return False
    texts = [_short_text(cell) for cell in candidate]
    if any(len(text) > LONGEST_LABEL or re.search(r"\d", text) for text in texts):
        return False
    return sum(map(bool, texts)) > 1 and (
        _bold_cells(candidate) > _bold_cells(row) or bool(re.search(r"\d", visible_text(row)))
    )


def _bold_cells(row: Element) -> int:
    return sum(next(cell.iter("b", "strong", "th"), None) is not None for cell in row)


def _span(cell: Element) -> int:
    span = cell.get("colspan", "")
    return min(int(span), _WIDEST_SPAN) or 1 if span.isascii() and span.isdigit() else 1


def _width(row: Element) -> int:
    return sum(map(_span, row))
