"""The part that each element plays in its record, by which a path that slips is found out."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import filterfalse, islice
from math import ceil

from islm_watch.candidates.contour import Block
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
from islm_watch.page.tree import Element, tag_of

_NUMBER = re.compile(r"\d+")
_HIDING = frozenset({"role", "style", "hidden"})
_POP_UP = re.compile(
    r"(?:popover|popup|dropdown|modal)(?![-_]*(?:trigger|toggle|open))", re.IGNORECASE
)


class _Casting:
    """One way of giving roles to elements. A role is a number."""

    def __init__(self, records: list[list[Element]], roles: dict[Element | None, int]) -> None:
        self._records, self._roles = records, roles

    @cached_property
    def _rows(self) -> dict[int | None, set[int]]:
        rows: dict[int | None, set[int]] = defaultdict(set)
        for row, elements in enumerate(self._records):
            for role in set(map(self._roles.get, elements)):
                rows[role].add(row)
        return rows

    def is_uniform(self, column: Column) -> bool:
        roles = self._roles
        return len({roles.get(cell.element) for cell in column.filled}) == 1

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
        self._unseen: set[Element] = set()
        self._numbers: dict[object, int] = {}
        self._kinds: dict[Element | None, int] = {}
        self._nested_kinds: dict[Element | None, int] = {}
        records = [[element for top in block for element in self._read(top)] for block in blocks]
        self._alone = _Casting(records, self._kinds)
        self._in_parent = _Casting(records, self._nested_kinds)

    def slips(self, column: Column) -> float:
        """The share of cells in another role than the usual, where some record has both.

        Two roles that never meet in a record are variants of one field.
        """
        if self._in_parent.is_uniform(column):
            return 0.0
        return max(self._alone.slips(column), self._in_parent.slips(column))

    def is_unseen(self, column: Column) -> bool:
        return bool(self._unseen) and mostly([c.element in self._unseen for c in sample(column)])

    def _read(self, top: Element) -> list[Element]:
        numbers, kinds, unseen = self._numbers, self._kinds, self._unseen
        kinds[top] = numbers.setdefault((top.tag, None), len(numbers))
        self._nested_kinds[top] = numbers.setdefault((kinds[top], None), len(numbers))
        inside = list(top.iterdescendants())
        for element in inside:
            parent, tag, classes = element.getparent(), tag_of(element), element.get("class")
            names = None if tag == "td" else classes and _unnumbered(classes)
            kind = kinds[element] = numbers.setdefault((tag, names), len(numbers))
            self._nested_kinds[element] = numbers.setdefault((kind, kinds[parent]), len(numbers))
            if (
                parent in unseen
                or (classes and _is_panel(tag, classes))
                or _is_tucked_away(element)
            ):
                unseen.add(element)
        return [top, *inside]


@lru_cache(maxsize=2048)
def _unnumbered(classes: str) -> str:
    return _NUMBER.sub("", classes).strip()


@lru_cache(maxsize=2048)
def _is_panel(tag: str, classes: str) -> bool:
    return tag in ("div", "ul") and _POP_UP.search(classes) is not None


def _is_tucked_away(element: Element) -> bool:
    if _HIDING.isdisjoint(element.keys()):
        return False
    return element.get("role") == "tooltip" or is_hidden(element)


def later_repeats(columns: list[Column]) -> set[Element]:
    """All but the first of a record's tags or avatars: sibling links, now more and now fewer."""
    later: set[Element] = set()
    links_in = cache(_links_in)  # columns share their holders
    for column in columns:
        if column.source == "element" or column.source == "link":
            holders = [_holder_of_links(column, element_of(cell)) for cell in column.filled]
            if max(map(len, holders)) < 2 or not _nearly_all(holders, links_in):
                continue
            series = list(map(links_in, holders))
            if agreement(map(len, series)) < NEARLY_ALL:
                later.update(e for items in series for item in items[1:] for e in item.iter())
    return later


def _nearly_all(holders: list[Element], test: Callable[[Element], object]) -> bool:
    allowed = len(holders) - ceil(NEARLY_ALL * len(holders))
    return next(islice(filterfalse(test, holders), allowed, None), None) is None


def _holder_of_links(column: Column, element: Element) -> Element:
    parent = element.getparent()
    return parent if column.source == "link" and parent is not None else element


def _links_in(holder: Element) -> list[Element]:
    if next(holder.iterdescendants("a", "img"), None) is None:
        return []
    items = [child for child in holder if wrappers(child)[-1].tag in ("a", "img")]
    is_series = len({(item.tag, item.get("class")) for item in items}) == 1
    return items if is_series and len(items) >= len(holder) - 1 else []
