"""A field with `many: true`: from the one value that the example names to all of its kind."""

import re
from collections.abc import Sequence
from itertools import islice

from islm_watch.candidates.contour import Block
from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.routes import Router
from islm_watch.mining.column_model import Column
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element, tag_of

_CLIMB = 2  # each value may have wrappers of its own, as in `li > a`
_POSITION = re.compile(r"\[\d+\](?=(?:/[\w-]+\[\d+\]){0,2}$)")
_SUFFIX = re.compile(r"/(?:@[\w-]+|text\(\).*)$")


def like_siblings(element: Element) -> list[Element]:
    """The element and those like it beside it, in page order."""
    line = _line(element, _CLIMB + 1)
    for steps, holder in enumerate(islice(element.iterancestors(), _CLIMB + 1), 1):
        group = [
            e for e in holder.iterdescendants(tag_of(element)) if _line(e, steps) == line[:steps]
        ]
        if len(group) > 1:
            return group
    return [element]


def path_to_all(column: Column, blocks: Sequence[Block], row: int) -> str:
    """A path that gives, in the example's record, exactly its value and those like it."""
    cell = column.cells[row]
    if cell is None or cell.element is None:
        return column.path
    head, found = blocks[row][0], _SUFFIX.search(column.path)
    inside = {inner for top in blocks[row] for inner in top.iter()}
    group = [element for element in like_siblings(cell.element) if element in inside]
    routes = dict(Router(blocks).routes(blocks[row])).get(cell.element, [])
    for path, _ in sorted(routes, key=lambda route: route[1]):
        for general in (_POSITION.sub("", path), path):
            if select(general, head) == group:
                return general + (found[0] if found else "")
    return column.path


def _line(element: Element, steps: int) -> list[object]:
    holders = islice((element, *islice(element.iterancestors(), _CLIMB)), steps)
    return [(holder.tag, stable_classes(holder)[:1]) for holder in holders]
