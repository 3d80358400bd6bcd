"""Records that hold a whole article. Its paragraphs line up by chance, and are no fields."""

from collections.abc import Sequence

from islm_watch.candidates.contour import Block
from islm_watch.mining.field_cells import NEARLY_ALL, agreement
from islm_watch.page.tree import Element

_PARAGRAPH = 60  # characters; a shorter <p> may be a date or a byline
_LEAST_PARAGRAPHS = 4  # in the longest record
_TEXT_BLOCKS = frozenset({"p", "pre", "blockquote", "ul", "ol", "h2", "h3", "h4", "figure"})


def running_text(blocks: Sequence[Block]) -> set[Element]:
    """What stands in and after each record's opening paragraph, up to the end of its text."""
    counts = [sum(1 for top in block for _ in top.iter("p", "pre")) for block in blocks]
    if max(counts) < _LEAST_PARAGRAPHS or agreement(counts) >= NEARLY_ALL:
        return set()
    records = [[element for top in block for element in top.iter()] for block in blocks]
    paragraphs = [list(filter(_is_paragraph, elements)) for elements in records]
    if max(map(len, paragraphs)) < _LEAST_PARAGRAPHS - 1:
        return set()
    inside: set[Element] = set()
    for elements, found in zip(records, paragraphs, strict=True):
        if found:
            start, end = elements.index(found[0]) + 1, elements.index(found[-1])
            inside.update(elements[start:end], _ending(elements[end:]))
            inside.discard(found[0])
    return inside


def _is_paragraph(element: Element) -> bool:
    if element.tag not in ("p", "pre") or (element.tag == "p" and element.get("class")):
        return False
    return len("".join(element.itertext()).strip()) >= _PARAGRAPH


def _ending(elements: list[Element]) -> set[Element]:
    """From the last paragraph to the first block after it that the template has named."""
    ending = set(elements[0].iter())
    for element in elements:
        if element not in ending:
            if element.tag not in _TEXT_BLOCKS or element.get("class"):
                break
            ending.update(element.iter())
    return ending
