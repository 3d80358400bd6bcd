"""Columns of a table whose cells span rows or columns, where a cell's position misleads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeAlias

from islm_watch.candidates.alignment import Column, align_columns
from islm_watch.candidates.contour import Block
from islm_watch.page.tree import Element, Page

_Row: TypeAlias = dict[int, Element]  # the cell that starts in, or hangs down into, each column
_WIDEST = 100  # columns


def grid_columns(page: Page, blocks: Sequence[Block]) -> list[Column] | None:
    """None unless spans shift the cells, and a row's number of cells tells how."""
    rows = [block[0] for block in blocks]
    if any(len(block) > 1 or block[0].tag != "tr" for block in blocks):
        return None
    if len({len(row) for row in rows}) == 1:
        return None
    grid = list(_grid(rows))
    layouts: dict[int, dict[int, int | None]] = {}
    for row, cells in zip(rows, grid, strict=True):
        layout = {x: row.index(c) + 1 if c.getparent() is row else None for x, c in cells.items()}
        if layouts.setdefault(len(row), layout) != layout:
            return None
    if all(place == x + 1 for layout in layouts.values() for x, place in layout.items()):
        return None
    return [
        column
        for x in sorted({x for layout in layouts.values() for x in layout})
        for column in _columns_in(page, [cells.get(x) for cells in grid], _path(layouts, x))
    ]


def _grid(rows: list[Element]) -> Iterator[_Row]:
    for _, section in groupby(rows, lambda row: row.getparent()):
        hanging: dict[int, tuple[Element | None, int]] = {}  # a cell, and the rows left to it
        for row in section:
            hanging = {x: (cell, left - 1) for x, (cell, left) in hanging.items() if left > 1}
            free = (x for x in range(_WIDEST) if x not in hanging)
            for cell in row:
                for step, x in zip(range(_span(cell, "colspan")), free, strict=False):
                    hanging[x] = (None if step else cell, _span(cell, "rowspan"))
            yield {x: cell for x, (cell, _) in hanging.items() if cell is not None}


def _span(cell: Element, name: str) -> int:
    span = cell.get(name, "").strip()
    return max(1, int(span)) if span.isascii() and span.isdigit() and len(span) < 6 else 1


def _path(layouts: dict[int, dict[int, int | None]], x: int) -> str:
    """To the column's cell: in the row itself, or in the nearest row above that has one."""
    places = {count: layout[x] for count, layout in sorted(layouts.items()) if x in layout}
    own = [f"self::*[count(*)={count}]/*[{place}]" for count, place in places.items() if place]
    lacks = " or ".join(f"count(*)={count}" for count, place in places.items() if not place)
    above = f"self::*[{lacks}]/preceding-sibling::tr[not({lacks})][1]/"
    return f"({' | '.join([*own, *(above + step for step in own if lacks)])})"


def _columns_in(page: Page, cells: list[Element | None], path: str) -> Iterator[Column]:
    blocks = [(cell,) for cell in cells if cell is not None]
    for column in align_columns(page, blocks):
        found = iter(column.cells)
        spread = [None if cell is None else next(found) for cell in cells]
        steps = column.path[1:] if column.path.startswith(".") else f"/{column.path}"
        yield replace(column, path=path + steps, cells=spread)
