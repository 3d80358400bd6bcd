"""A region's text as paragraphs, for `text: true`."""

from collections.abc import Iterator

from islm_watch.page.table_tree import ROW
from islm_watch.page.text import BLOCKS, UNSHOWN, collapse
from islm_watch.page.tree import Element

_CELLS = frozenset({"td", "th"})  # a table row reads best as one line
_BREAKS = (BLOCKS - _CELLS) | {ROW}


def paragraphs_of(region: Element) -> Iterator[tuple[str, Element]]:
    parts: list[str] = []
    holder = region
    for piece in _pieces(region):
        if isinstance(piece, str):
            parts.append(piece)
            continue
        if text := collapse("".join(parts)):
            yield text, holder
        parts, holder = [], piece


def _pieces(region: Element) -> Iterator[str | Element]:
    """The texts in order, with an element wherever a paragraph ends."""
    pending: list[tuple[Element, bool]] = [(region, True)]
    while pending:
        element, is_opening = pending.pop()
        if element.tag in _BREAKS or element is region:
            yield element
        elif element.tag in _CELLS:
            yield " "
        if not is_opening:
            yield element.tail or ""
            continue
        pending.append((element, False))
        if element.tag not in UNSHOWN:
            yield from _lines(element)
            pending += [(child, True) for child in reversed(element)]


def _lines(element: Element) -> Iterator[str | Element]:
    text = element.text or ""
    for index, line in enumerate(text.split("\n") if element.tag == "pre" else [text]):
        if index:
            yield element
        yield line
