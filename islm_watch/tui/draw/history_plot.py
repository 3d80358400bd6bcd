"""A number over time, as steps: a price holds until the check that saw it change."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from textual.content import Content

from islm_watch.tui.draw.braille import Canvas
from islm_watch.tui.text import fit, line, stacked
from islm_watch.tui.theme import FAINT, INFO, MUTED
from islm_watch.tui.words import stamp

LONGEST_LABEL = 14
LAST_STEP = 0.06  # of the width: the newest value shows even if it is a moment old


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
