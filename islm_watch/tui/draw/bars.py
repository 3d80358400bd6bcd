"""Shares between 0 and 1, as bars."""

from collections.abc import Sequence

from textual.content import Content

from islm_watch.tui.draw.braille import painted
from islm_watch.tui.theme import BAD, FAINT, GOOD, INFO

_LEVELS = "▁▂▃▄▅▆▇█"


def bar(share: float, width: int, style: str = INFO) -> Content:
    filled = max(1, min(width, round(share * width))) if share >= 0.005 else 0
    return Content.assemble(("━" * filled, style), ("┈" * (width - filled), FAINT))


def share_bar(share: float, width: int, style: str = INFO) -> Content:
    """A bar with its percentage, `width` cells in all."""
    return Content.assemble(bar(share, width - 5, style), f"{share:5.0%}")


def similarity_bars(similarities: Sequence[float], threshold: float, width: int) -> list[Content]:
    """A bar for each pair of neighbours, over a row that marks those under the threshold.

    Where there are more pairs than cells, a cell shows the least similar of its pairs.
    """
    count = min(len(similarities), width)
    edges = [len(similarities) * index // count for index in range(count + 1)] if count else []
    lowest = [min(similarities[edges[index] : edges[index + 1]]) for index in range(count)]
    gap = " " if count * 2 <= width else ""
    bars = [(_level(value) + gap, GOOD if value >= threshold else BAD) for value in lowest]
    marks = [((" " if value >= threshold else "^") + gap, BAD) for value in lowest]
    return [painted(bars), painted(marks)]


def _level(share: float) -> str:
    return _LEVELS[round(share * (len(_LEVELS) - 1))]
