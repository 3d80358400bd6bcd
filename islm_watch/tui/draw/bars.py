"""Shares between 0 and 1, as bars."""

from collections.abc import Sequence

from textual.content import Content

from islm_watch.tui.draw.braille import painted
from islm_watch.tui.theme import BAD, FAINT, GOOD, INFO

_SIMILAR = f"{GOOD} 55%"
_LEVELS = " ▁▂▃▄▅▆▇█"


def bar(share: float, width: int, style: str = INFO) -> Content:
    filled = max(1, min(width, round(share * width))) if share >= 0.005 else 0
    return Content.assemble(("━" * filled, style), ("┈" * (width - filled), FAINT))


def share_bar(share: float, width: int, style: str = INFO) -> Content:
    """A bar with its percentage, `width` cells in all."""
    return Content.assemble(bar(share, width - 5, style), f"{share:5.0%}")


def similarity_bars(
    similarities: Sequence[float], threshold: float, width: int, height: int
) -> list[Content]:
    """A bar for each pair of neighbours; those under the threshold are marked in a row below.

    Where there are more pairs than cells, a cell shows the least similar of its pairs.
    """
    count = min(len(similarities), width)
    edges = [len(similarities) * index // count for index in range(count + 1)] if count else []
    lowest = [min(similarities[edges[index] : edges[index + 1]]) for index in range(count)]
    gap = " " if count * 2 <= width else ""
    rows = [
        [
            (_level(value, row, height) + gap, _SIMILAR if value >= threshold else BAD)
            for value in lowest
        ]
        for row in reversed(range(height))
    ]
    marks = [((" " if value >= threshold else "^") + gap, BAD) for value in lowest]
    is_marked = any(value < threshold for value in lowest)
    return [painted(row) for row in rows + [marks] * is_marked]


def _level(share: float, row: int, height: int) -> str:
    eighths = max(1, round(share * height * 8)) - row * 8
    return _LEVELS[max(0, min(8, eighths))]
