"""Columns that are no data: labels, button captions, icons, tracking attributes."""

import re
from collections import Counter
from itertools import islice

from islm_watch.mining.annotation import LABEL_TAGS, header_of, spread
from islm_watch.mining.column_model import Column
from islm_watch.page.cells import Cell
from islm_watch.page.text import BLOCKS, visible_text
from islm_watch.page.tree import Element
from islm_watch.values.kind import text_kind

SAMPLED = 16  # cells, where a column's markup is looked at
_CONSTANT = 0.9  # of the cells, for a column to say one thing
_CLIMB = 3
_TELLING_ATTRIBUTES = frozenset({"datetime", "content", "title", "aria-label", "alt"})
_WORD = re.compile(r"[^\W_]")
_DIGIT = re.compile(r"\d")
_CONTROL_NAME = re.compile(r"btn|button|dropdown|tooltip|popover|menu|share", re.IGNORECASE)
_UNSEEN_NAME = re.compile(r"sr-only|hidden|offscreen|screen-?reader|icon", re.IGNORECASE)


def is_noise(column: Column) -> bool:
    texts = [cell.text for cell in column.filled]
    if column.is_address:
        return is_constant(column) or _mostly([t.startswith("javascript:") for t in texts])
    if column.source == "attribute" and column.attribute not in _TELLING_ATTRIBUTES:
        return True
    if _mostly([not _WORD.search(text) or text.endswith((":", "：")) for text in texts]):
        return True
    if text_kind(texts[0]) in ("availability", "price", "date"):
        return False
    cells = spread(column.filled, SAMPLED)
    if is_constant(column):
        return column.source == "attribute" or _mostly([_is_label(cell) for cell in cells])
    repeats = len({cell.text for cell in cells if not _DIGIT.search(cell.text)}) <= len(cells) / 2
    return repeats and _mostly([_is_caption(cell) for cell in cells])


def is_constant(column: Column) -> bool:
    count = Counter(cell.text for cell in column.filled).most_common(1)[0][1]
    return count > 1 and count >= _CONSTANT * len(column.filled)


def element_of(cell: Cell) -> Element:
    assert cell.element is not None  # an aligned cell always keeps its element
    return cell.element


def lineage(element: Element) -> list[Element]:
    """The element and its nearest ancestors, whose markup may be about it."""
    return [element, *islice(element.iterancestors(), _CLIMB)]


def _mostly(verdicts: list[bool]) -> bool:
    return 2 * sum(verdicts) > len(verdicts)


def _is_caption(cell: Cell) -> bool:
    return not _DIGIT.search(cell.text) and any(map(_is_control, _wrapping(cell)))


def _is_control(element: Element) -> bool:
    if element.tag in ("button", "label", "summary") or element.get("role") == "button":
        return True
    return bool(_CONTROL_NAME.search(element.get("class", "")))


def _wrapping(cell: Cell) -> list[Element]:
    element = element_of(cell)
    return [*lineage(element), *islice(element.iterdescendants(), _CLIMB)]


def _is_label(cell: Cell) -> bool:
    """Whether a text that every record repeats is the template's, not a value they agree on."""
    element = element_of(cell)
    if element.tag == "td" and header_of(element) and element.find(".//a") is None:
        return visible_text(element) != cell.text
    if any(map(_is_control, _wrapping(cell))) or element.tag in LABEL_TAGS:
        return True
    if _UNSEEN_NAME.search(element.get("class", "")) or "label" in element.get("class", ""):
        return True
    return visible_text(element) != cell.text or _stands_by_a_value(element, cell.text)


def _stands_by_a_value(element: Element, text: str) -> bool:
    """A bare word in a line of text labels that line; a value would have a name or a link."""
    if element.tag in BLOCKS or element.tag == "a" or element.get("class") or _DIGIT.search(text):
        return False
    parent = element.getparent()
    return parent is not None and visible_text(parent) != text
