"""Charts in text: a braille canvas, bars, and a number over time."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from textual.content import Content

from islm_watch.tui.text import fit, line, stacked
from islm_watch.tui.theme import BAD, FAINT, GOOD, INFO, MUTED
from islm_watch.tui.words import stamp

ACROSS, DOWN = 2, 4
_BLANK = 0x2800
_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))

Glyph = tuple[str, str]  # a character and its style
_SIMILAR = f"{GOOD} 55%"
_LEVELS = " ▁▂▃▄▅▆▇█"
LONGEST_LABEL = 14
LAST_STEP = 0.06  # of the width: the newest value shows even if it is a moment old


class Canvas:
    """Dots are counted from the bottom left, rows from the top."""

    def __init__(self, columns: int, rows: int) -> None:
        self.width, self.height = columns * ACROSS, rows * DOWN
        self._cells = [[0] * columns for _ in range(rows)]

    def stroke(self, x: int, start: int, end: int) -> None:
        """A vertical line, both ends included."""
        for y in range(min(start, end), max(start, end) + 1):
            row, dot = divmod(self.height - 1 - y, DOWN)
            self._cells[row][x // ACROSS] |= _BITS[x % ACROSS][dot]

    def row_of(self, y: int) -> int:
        return (self.height - 1 - y) // DOWN

    def rows(self) -> list[str]:
        return ["".join(chr(_BLANK + bits) if bits else " " for bits in row) for row in self._cells]


def painted(glyphs: list[Glyph]) -> Content:
    runs = groupby(glyphs, key=lambda glyph: glyph[1])
    return Content.assemble(*(("".join(char for char, _ in run), style) for style, run in runs))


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
            (_block(value, row, height) + gap, _SIMILAR if value >= threshold else BAD)
            for value in lowest
        ]
        for row in reversed(range(height))
    ]
    marks = [((" " if value >= threshold else "^") + gap, BAD) for value in lowest]
    is_marked = any(value < threshold for value in lowest)
    return [painted(row) for row in rows + [marks] * is_marked]


def _block(share: float, row: int, height: int) -> str:
    eighths = max(1, round(share * height * 8)) - row * 8
    return _LEVELS[max(0, min(8, eighths))]


class Point(NamedTuple):
    at: datetime
    value: Decimal | None  # None while the record or the value was absent


def history_plot(points: Sequence[Point], now: datetime, width: int, height: int) -> Content:
    values = [point.value for point in points if point.value is not None]
    if not values or height < 4 or width < 2 * LONGEST_LABEL:
        return Content()
    low, high = min(values), max(values)
    margin = min(LONGEST_LABEL, max(len(str(value)) for value in values))
    canvas = Canvas(width - margin - 2, height - 2)
    _draw_steps(canvas, points, now, low, high)
    labels = {canvas.row_of(_level(canvas, v, low, high)): v for v in (values[-1], low, high)}
    rows = [
        Content.assemble(
            fit(line(labels.get(index, ""), MUTED), margin, right=True),
            (" ┤" if index in labels else " │", FAINT),
            (row, INFO),
        )
        for index, row in enumerate(canvas.rows())
    ]
    return stacked([*rows, *_time_axis(points[0].at, now, margin, width)])


def _draw_steps(
    canvas: Canvas, points: Sequence[Point], now: datetime, low: Decimal, high: Decimal
) -> None:
    offsets = [(point.at - points[0].at).total_seconds() for point in points]
    length = max((now - points[0].at).total_seconds(), offsets[-1] / (1 - LAST_STEP))
    previous = 0
    for x in range(canvas.width):
        current = max(previous, bisect_right(offsets, length * x / (canvas.width - 1)) - 1)
        passed = [point.value for point in points[previous : current + 1]]
        levels = [_level(canvas, value, low, high) for value in passed if value is not None]
        if levels:
            canvas.stroke(x, min(levels), max(levels))
        previous = current


def _level(canvas: Canvas, value: Decimal, low: Decimal, high: Decimal) -> int:
    if high == low:
        return canvas.height // 2
    return round((value - low) / (high - low) * (canvas.height - 1))


def _time_axis(start: datetime, now: datetime, margin: int, width: int) -> list[Content]:
    room = width - margin - 2
    return [
        Content.styled(" " * margin + " └" + "─" * room, FAINT),
        Content.styled(" " * (margin + 2) + stamp(start, now).ljust(room - 3) + "now", MUTED),
    ]
