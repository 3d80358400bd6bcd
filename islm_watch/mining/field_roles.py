"""The part that each element plays in its record, by which a path that slips is found out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from islm_watch.mining.block import Block
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import (
    NEARLY_ALL,
    agreement,
    element_of,
    mostly,
    sample,
    wrappers,
)
from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element

_NUMBER = re.compile(r"\d+")
_POP_UP = re.compile(
    r"(?:popover|popup|dropdown|modal)(?![-_]*(?:trigger|toggle|open))", re.IGNORECASE
)


class _Casting:
    """One way of giving roles to elements."""

    def __init__(self) -> None:
        self._roles: dict[Element | None, object] = {}
        self._rows: dict[object, set[int]] = defaultdict(set)

    def give(self, element: Element, role: object, row: int) -> None:
        self._roles[element] = role
        self._rows[role].add(row)

    def slips(self, column: Column) -> float:
        roles = {row: self._roles.get(c.element) for row, c in enumerate(column.cells) if c}
        counts = Counter(roles.values())
        if len(counts) == 1:
            return 0.0
        usual = counts.most_common(1)[0][0]
        usual_rows = {row for row, role in roles.items() if role == usual}
        rivals = {role for role in counts if not usual_rows.isdisjoint(self._rows[role])}
        strays = (row for row, role in roles.items() if role != usual)
        return sum(row in self._rows[usual] or roles[row] in rivals for row in strays) / len(roles)


class Roles:
    """A role is a tag with its classes, both on its own and under those of its parent."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._alone, self._in_parent = _Casting(), _Casting()
        self._unseen: set[Element] = set()
        for row, block in enumerate(blocks):
            for top in block:
                self._read(row, top)

    def slips(self, column: Column) -> float:
        """The share of cells in another role than the usual, where some record has both.

        Two roles that never meet in a record are variants of one field.
        """
        return max(self._alone.slips(column), self._in_parent.slips(column))

    def is_unseen(self, column: Column) -> bool:
        return mostly(cell.element in self._unseen for cell in sample(column))

    def _read(self, row: int, top: Element) -> None:
        kinds: dict[Element | None, tuple[object, str | None]] = {}
        for element in top.iter():
            parent = element.getparent()
            classes = None if element is top or element.tag == "td" else element.get("class")
            kind = kinds[element] = (element.tag, classes and _NUMBER.sub("", classes).strip())
            self._alone.give(element, kind, row)
            self._in_parent.give(element, (kind, kinds.get(parent)), row)
            if element is not top and (parent in self._unseen or _is_tucked_away(element)):
                self._unseen.add(element)


def _is_tucked_away(element: Element) -> bool:
    is_panel = element.tag in ("div", "ul") and _POP_UP.search(element.get("class", ""))
    return bool(is_panel) or element.get("role") == "tooltip" or is_hidden(element)


def later_repeats(columns: list[Column]) -> set[Element]:
    """All but the first of a record's tags or avatars: sibling links, now more and now fewer."""
    later: set[Element] = set()
    for column in columns:
        if column.source == "element" or column.source == "link":
            holders = [_holder_of_links(column, element_of(cell)) for cell in column.filled]
            if all(len(holder) < 2 for holder in holders):
                continue
            series = [_links_in(holder) for holder in holders]
            if agreement(map(len, series)) < NEARLY_ALL and sum(
                map(bool, series)
            ) >= NEARLY_ALL * len(series):
                later.update(e for items in series for item in items[1:] for e in item.iter())
    return later


def _holder_of_links(column: Column, element: Element) -> Element:
    parent = element.getparent()
    return parent if column.source == "link" and parent is not None else element


def _links_in(holder: Element) -> list[Element]:
    items = [child for child in holder if wrappers(child)[-1].tag in ("a", "img")]
    is_series = len({(item.tag, item.get("class")) for item in items}) == 1
    return items if is_series and len(items) >= len(holder) - 1 else []
