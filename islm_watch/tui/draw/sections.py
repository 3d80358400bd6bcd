"""The parts of a report: titled sections, in one column or two."""

from collections.abc import Callable
from itertools import zip_longest

from textual.content import Content

from islm_watch.tui.text import fit, line
from islm_watch.tui.theme import FAINT, HEADING

TWO_COLUMNS = 114  # from this width on
GUTTER = 4

Part = Callable[[int], list[Content]]  # its lines, for a width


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
