"""Columns that are no data: labels, button captions, icons, tracking attributes."""

import re

from islm_watch.candidates.labels import LABEL_TAGS, LONGEST_LABEL, header_of
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import (
    anchor_of,
    element_of,
    fill,
    is_constant,
    is_typed,
    lineage,
    most_cells,
    mostly,
    sample,
    wrappers,
)
from islm_watch.page.cells import Cell
from islm_watch.page.text import BLOCKS, visible_text
from islm_watch.page.tree import Element

_RAREST_FIELD = 0.1  # of the records; a price or date counts however rare it is
_FEW = 5  # records, among which one alone can show a field
TELLING_ATTRIBUTES = frozenset({"datetime", "content", "title", "aria-label", "alt"})
_ACTIONS = ("javascript:", "mailto:?")  # the second shares the record, with no one in particular
_WORD = re.compile(r"[^\W_]")
_DIGIT = re.compile(r"\d")
_CONTROL_NAME = re.compile(r"btn|button|share", re.IGNORECASE)
_LABEL_NAME = re.compile(
    r"sr-only|hidden|offscreen|clipped|screen-?reader|icon|[-_]label", re.IGNORECASE
)
_INVITATION = re.compile(
    r"\W*(?:(?:read|learn|see|show|view|find out) (?:more|details|article|post|job|product)|more"
    r"|continue reading|details|apply(?: now)?|add to (?:cart|basket|bag)|buy now|weiterlesen|mehr"
    r"|lire la suite|en savoir plus|leer más|leia mais|подробнее|阅读全文|查看详情|続きを読む)\W*",
    re.IGNORECASE,
)


def without_noise(columns: list[Column]) -> list[Column]:
    """Also less the columns that read a label in most records, and slip onto a value in a few."""
    noise = set(filter(is_noise, columns))
    shown = (column for column in noise if column.source in ("element", "text node"))
    labels = {column.filled[0] for column in shown if is_constant(column)}
    slipping = (c for c in columns if c.filled[0] in labels and not is_constant(c))
    noise.update([c for c in slipping if mostly(x.text == c.filled[0].text for x in c.filled)])
    return [column for column in columns if column not in noise]


def is_noise(column: Column) -> bool:
    if column.source == "attribute" and column.attribute not in TELLING_ATTRIBUTES:
        return True
    if column.is_address:
        goes_nowhere = most_cells(column, lambda cell: _goes_nowhere(element_of(cell)))
        return goes_nowhere or is_constant(column) or _is_rare(column)
    if most_cells(column, lambda c: not _WORD.search(c.text) or c.text.endswith((":", "："))):
        return True
    return (_is_rare(column) or _is_wording(column)) and not is_typed(column)


def _is_rare(column: Column) -> bool:
    if fill(column) >= _RAREST_FIELD and (len(column.filled) > 1 or len(column.cells) <= _FEW):
        return False
    element = element_of(column.filled[0])
    return not (element.tag == "td" and header_of(element))


def _goes_nowhere(element: Element) -> bool:
    href = element.get("href")
    return href is not None and (href.strip() == "#" or href.lower().startswith(_ACTIONS))


def _is_wording(column: Column) -> bool:
    """Whether the texts are the template's own, and not a value on which the records agree."""
    cells = sample(column)
    if is_constant(column):
        if column.source == "attribute" or _leads_elsewhere_each_time(column):
            return True
        return _is_label(cells[0]) or most_cells(column, _is_caption)
    return 2 * len({cell.text for cell in cells}) <= len(cells) and most_cells(column, _is_caption)


def _leads_elsewhere_each_time(column: Column) -> bool:
    """A caption does, while the name of a blog's only author leads to one place."""
    anchors = [a for cell in sample(column) if (a := anchor_of(column, cell)) is not None]
    if len(anchors) < 2 or len(visible_text(anchors[0])) > 2 * len(column.filled[0].text):
        return False
    addresses = {anchor.get("href") for anchor in anchors}
    return _goes_nowhere(anchors[0]) or len(addresses) > len(anchors) / 2


def _is_caption(cell: Cell) -> bool:
    element = element_of(cell)
    if _DIGIT.search(cell.text):
        return False
    if _INVITATION.fullmatch(cell.text):
        return True
    if sum(len(visible_text(button)) for button in element.iter("button")) > len(cell.text) / 2:
        return True
    return any(map(_is_control, [*lineage(element)[:-1], *wrappers(element)]))


def _is_control(element: Element) -> bool:
    if element.tag in ("button", "summary") or element.get("role") == "button":
        return True
    if element.tag == "label":
        return element.get("for") is not None or element.find("input") is not None
    return bool(_CONTROL_NAME.search(element.get("class", "")))


def _is_label(cell: Cell) -> bool:
    outer, element = element_of(cell), wrappers(element_of(cell))[-1]
    if outer.tag == "td" and visible_text(outer) == cell.text and header_of(outer):
        return False
    if len(cell.text) > LONGEST_LABEL or {outer.tag, element.tag} & LABEL_TAGS:
        return True
    if _LABEL_NAME.search(element.get("class", "")) or element.find(".//a/img") is not None:
        return True
    return visible_text(outer) != cell.text or _stands_by_a_value(outer, cell.text)


def _stands_by_a_value(element: Element, text: str) -> bool:
    """A bare word in a line of text labels that line; a value would have a name or a link."""
    if element.tag in BLOCKS or element.tag == "a" or element.get("class") or _DIGIT.search(text):
        return False
    parent, following = element.getparent(), element.getnext()
    if text[0] in "[【(" or parent is None or (following is not None and following.tag == "br"):
        return False
    return visible_text(parent) != text
