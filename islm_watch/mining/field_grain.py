"""How finely to cut a record: a title is not its highlighted word, nor a card one long text."""

import re
from collections import Counter
from collections.abc import Iterable

from islm_watch.candidates.labels import header_of
from islm_watch.candidates.routes import LAST_CHILD
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import (
    HEADINGS,
    NEARLY_ALL,
    agreement,
    element_of,
    fill,
    is_typed,
    mean_length,
    most_cells,
    mostly,
    sample,
    sampled_rows,
    share,
    wrappers,
)
from islm_watch.page.cells import Cell
from islm_watch.page.text import BLOCKS, collapse, visible_text
from islm_watch.page.tree import Element

_EMPHASIS = frozenset({"b", "i", "u", "em", "strong", "mark", "code", "font", "sup", "sub", "wbr"})
_PROSE = _EMPHASIS | {"span", "br", "p", "ul", "ol", "pre", "blockquote"}
_NOT_A_WORD = re.compile(r"[\W_]+")
_PHRASE = 100  # characters; a longer text is prose
_LEFT_OVER = 0.3  # of a text may be missing from its pieces, and it is still only their sum


def find_wholes(columns: list[Column]) -> set[Column]:
    """The columns whose inner markup is mere formatting."""
    return {column for column in columns if column.source == "element" and _is_whole(column)}


def without_fragments(columns: list[Column], wholes: set[Column]) -> list[Column]:
    in_values = _inside(whole for whole in wholes if is_typed(whole))
    in_phrases = _inside(wholes)
    in_prose = _inside(whole for whole in wholes if mean_length(whole) > _PHRASE)

    def is_fragment(column: Column) -> bool:
        if _is_closing_paragraph(column):
            return True
        if column.source == "text node" and _is_mostly_all(column) and not is_typed(column):
            return True
        places = [_place(column, cell) for cell in sample(column)]
        if not mostly(place in in_phrases for place in places) or is_typed(column):
            return False
        if mostly(place in in_values for place in places):
            return True
        return _is_formatting(column, in_prose=mostly(place in in_prose for place in places))

    return [column for column in columns if not is_fragment(column)]


def without_sums(columns: list[Column], wholes: set[Column], unseen: list[Column]) -> list[Column]:
    """Less the columns that only string others together, or one with a pop-up."""
    kept: list[Column] = []
    pop_ups = [column for column in unseen if column.source == "element"]
    for column in sorted(columns, key=mean_length):
        if column.source == "text node" or not _is_sum(column, kept + pop_ups, column in wholes):
            kept.append(column)
    return kept


def _is_closing_paragraph(column: Column) -> bool:
    """The last of a text's paragraphs, which in some records is the only one."""
    if not column.path.endswith(LAST_CHILD) or element_of(column.filled[0]).tag != "p":
        return False
    before = [element_of(cell).getprevious() for cell in column.filled]
    return {None if element is None else element.tag for element in before} == {None, "p"}


def _is_mostly_all(text_node: Column) -> bool:
    """Whether it is its element's whole text, but for the odd record with a word in italics."""
    return most_cells(text_node, lambda cell: visible_text(element_of(cell)) == cell.text)


def _inside(wholes: Iterable[Column]) -> set[Element]:
    elements = {element_of(cell) for whole in wholes for cell in whole.filled}
    innermost = {wrappers(element)[-1] for element in elements}
    return {element for holder in innermost for element in holder.iter()}


def _place(column: Column, cell: Cell) -> Element | None:
    """The element that the cell is a part of."""
    element = element_of(cell)
    return element if column.source == "text node" else element.getparent()


def _is_whole(column: Column) -> bool:
    cells = sample(column)
    elements = [wrappers(element_of(cell))[-1] for cell in cells]
    marked = [element for element in elements if len(element)]
    if not marked:
        return False
    if is_typed(column):
        return True
    if _is_card(column):
        return False
    loose = [_loose_text(element) for element in elements]
    if 2 * len(set(loose)) <= len(loose):
        return False
    if all(map(_is_phrase, marked)):
        return True
    is_irregular = agreement(map(_shape, elements)) < NEARLY_ALL
    return is_irregular and 2 * sum(map(len, loose)) >= sum(len(cell.text) for cell in cells)


def _is_phrase(element: Element) -> bool:
    """One line, either on a link or heading, or with emphasis somewhere after its start."""
    if any(child.tag in BLOCKS for child in element):
        return False
    if element.tag == "a" or element.tag in HEADINGS:
        return True
    start = (element.text or "").strip()
    return bool(start) and not start.endswith(":") and all(c.tag in _EMPHASIS for c in element)


def _shape(element: Element) -> tuple[object, ...]:
    children = ((child.tag, bool((child.tail or "").strip())) for child in element)
    return bool((element.text or "").strip()), *children


def _loose_text(element: Element) -> str:
    """The text that no class, link or heading sets apart."""
    parts = [element.text or ""]
    for child in element:
        if child.tag in _EMPHASIS or (child.tag in _PROSE and not child.get("class")):
            parts.append(visible_text(child))
        parts.append(child.tail or "")
    return collapse("".join(parts))


def _is_formatting(column: Column, in_prose: bool) -> bool:
    """Of a column inside a whole: whether it is a highlight or a link in a sentence."""
    cells, is_full = sample(column), fill(column) >= NEARLY_ALL
    if column.source == "text node":
        return not is_full or share(map(_is_beside_a_field, cells)) < NEARLY_ALL
    first = element_of(cells[0])
    is_in_sentence = mostly((element_of(cell).tail or "").strip() for cell in cells)
    if first.tag == "a" and is_in_sentence and (in_prose or fill(column) < 1):
        return True
    return first.tag in _EMPHASIS or (not is_full and (in_prose or not first.get("class")))


def _is_beside_a_field(cell: Cell) -> bool:
    """Whether it is the only text of an element whose children have names of their own."""
    element = element_of(cell)
    around = collapse("".join([element.text or "", *(child.tail or "" for child in element)]))
    return around == cell.text and not any(
        c.tag in _EMPHASIS and (c.text or "").strip() for c in element
    )


def _is_sum(column: Column, smaller: list[Column], is_whole: bool) -> bool:
    pieces = [(cell, _pieces(row, cell, smaller)) for row, cell in sampled_rows(column)]
    is_joined = mostly(len(texts) > 1 for _, texts in pieces)
    if is_joined and _stands_joined(column, is_whole):
        return False
    if not mostly(texts for _, texts in pieces):
        return False
    if is_joined and _is_card(column):
        return True
    rests = [_rest(cell.text, texts) for cell, texts in pieces]
    counts = Counter(rests)
    unsaid = [rest for rest in rests if rest and counts[rest] == 1]  # the others are labels
    if is_joined:
        return sum(map(len, unsaid)) <= _LEFT_OVER * sum(len(cell.text) for cell, _ in pieces)
    return len(unsaid) <= _LEFT_OVER * len(rests)


def _stands_joined(column: Column, is_whole: bool) -> bool:
    """A title, or a table's one-line cell, is a field even where its pieces are too."""
    element = element_of(column.filled[0])
    tags = {holder.tag for holder in wrappers(element)}
    if element.tag == "td" and not any(inner.tag in BLOCKS for inner in element.iterdescendants()):
        return header_of(element) is not None
    return (is_whole and "a" in tags) or not tags.isdisjoint(HEADINGS)


def _is_card(column: Column) -> bool:
    """Whether the column is the record's own element, and that has several lines."""
    element = wrappers(element_of(column.filled[0]))[-1]
    return column.path == "." and any(child.tag in BLOCKS for child in element)


def _pieces(row: int, cell: Cell, smaller: list[Column]) -> list[str]:
    within = set(element_of(cell).iter())
    cells = (column.cells[row] for column in reversed(smaller))
    return [piece.text for piece in cells if piece and piece.element in within]


def _rest(text: str, pieces: list[str]) -> str:
    for piece in pieces:
        # A price may be written twice, once for screen readers.
        text = text.replace(piece, " ", 2 if piece * 2 in text and len(piece) > 2 else 1)
    return _NOT_A_WORD.sub("", text)
