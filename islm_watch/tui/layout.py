"""Lay text out for a width: columns, tables and titled sections."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from textual.content import Content

from islm_watch.tui.text import fit, line
from islm_watch.tui.theme import FAINT, HEADING, MUTED

GAP = 2
TWO_COLUMNS = 114  # from this width on
GUTTER = 4

Part = Callable[[int], list[Content]]  # its lines, for a width


class Column(NamedTuple):
    title: str
    least: int = 12  # it is cut no narrower than this; the table scrolls instead
    right: bool = False
    optional: bool = False  # left out where the others need the room


def share_width(columns: Sequence[Column], wanted: Sequence[int], room: int) -> list[int]:
    """Each column's width, 0 for one left out. The widest give way first."""
    least = [min(column.least, want) for column, want in zip(columns, wanted, strict=True)]
    for index in reversed(range(len(columns))):
        if columns[index].optional and total_width(least) > room:
            least[index] = 0
    widths = [min(want, room) if low else 0 for want, low in zip(wanted, least, strict=True)]
    for _ in range(total_width(widths) - room):
        slack = [index for index, width in enumerate(widths) if width > least[index]]
        if not slack:
            break
        widths[max(slack, key=widths.__getitem__)] -= 1
    return widths


def total_width(widths: Sequence[int]) -> int:
    return max(0, sum(width + GAP for width in widths if width) - GAP)


def wanted_widths(columns: Sequence[Column], rows: Sequence[Sequence[Content]]) -> list[int]:
    return [
        max(content.cell_length for content in cells)
        for cells in zip(titles(columns), *rows, strict=True)
    ]


def titles(columns: Sequence[Column]) -> list[Content]:
    return [line(column.title, f"bold {MUTED}") for column in columns]


def row_text(columns: Sequence[Column], widths: Sequence[int], cells: Sequence[Content]) -> Content:
    return Content(" " * GAP).join(
        fit(content, width, right=column.right)
        for column, width, content in zip(columns, widths, cells, strict=True)
        if width
    )


def table(columns: Sequence[Column], rows: Sequence[Sequence[Content]], room: int) -> list[Content]:
    """A small table, whole, with its header."""
    widths = share_width(columns, wanted_widths(columns, rows), room)
    lines = [row_text(columns, widths, cells) for cells in (titles(columns), *rows)]
    return [fit(text, room) for text in lines]


def hanging(lead: Content, body: Content, room: int) -> list[Content]:
    """`body` wrapped beside `lead`, its later lines indented to match."""
    indent = lead.cell_length
    first, *rest = body.wrap(max(8, room - indent)) or [Content()]
    return [lead + first, *(text.pad_left(indent) for text in rest)]


def section(title: str, body: list[Content], width: int) -> list[Content]:
    """Nothing where the body is empty."""
    if not body:
        return []
    heading = line(title, HEADING)
    rule = Content.styled(" " + "─" * (width - heading.cell_length - 1), FAINT)
    return [heading + rule, *body, Content()]


def side_by_side(first: Part, second: Part, width: int) -> list[Content]:
    """Or one after the other, where there is no room for that."""
    if width < TWO_COLUMNS:
        return [*first(width), *second(width)]
    half = (width - GUTTER) // 2
    sides = zip_longest(first(half), second(half), fillvalue=Content())
    return [fit(left, half).pad_right(GUTTER) + right for left, right in sides]
