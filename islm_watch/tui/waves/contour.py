"""The indent contour as the paper plots it, line against indent, with its waves marked below."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from textual.content import Content

from islm_watch.tui.charts import ACROSS, Canvas, Glyph, painted
from islm_watch.tui.theme import ACCENT, FAINT, GOOD, INFO, MUTED, WARN

MARGIN = 5  # the indent's labels and the axis
FEWEST_LINES = 16
FRAME = 1.15  # a framed wave shows with a little of what is around it
TICK_SPACING = 10
CONTOUR = "$foreground 48%"
LINE_TINT = "on $warning 14%"

Span = tuple[int, int]  # the first and the last line


class Mark(NamedTuple):
    """A wave, or a watched list that is no wave."""

    span: Span
    depth: int
    label: str = ""
    watched: bool = False
    selected: bool = False

    @property
    def style(self) -> str:
        return GOOD if self.watched else ACCENT if self.selected else INFO


@dataclass(frozen=True)
class Window:
    """The lines in sight, out of `total`."""

    start: int
    length: int
    total: int

    def panned(self, share: float) -> Self:
        return self._placed(self.start + round(self.length * share), self.length)

    def zoomed(self, factor: float, around: int) -> Self:
        """The line `around` moves to the middle."""
        return self._centred(around, self.length / factor)

    def framing(self, span: Span) -> Self:
        return self._centred(sum(span) // 2, (span[1] - span[0] + 1) * FRAME)

    def overlaps(self, span: Span) -> bool:
        return span[0] < self.start + self.length and span[1] >= self.start

    @property
    def middle(self) -> int:
        return self.start + self.length // 2

    def _centred(self, middle: int, wanted: float) -> Self:
        length = min(self.total, max(FEWEST_LINES, round(wanted)))
        return self._placed(middle - length // 2, length)

    def _placed(self, start: int, length: int) -> Self:
        return replace(self, start=max(0, min(start, self.total - length)), length=length)


class ContourDrawing:
    """From the top: the plot, the lanes in which waves are bracketed, and the line numbers."""

    def __init__(self, indents: Sequence[int], window: Window, width: int, height: int) -> None:
        self._indents, self._window = indents, window
        self._columns = max(1, width - MARGIN)
        self._lanes = 1 if height < 12 else 2 if height < 18 else 3
        self._rows = max(1, height - self._lanes - 1)
        self._canvas = Canvas(self._columns, self._rows)
        in_sight = indents[window.start : window.start + window.length]
        self._low, self._high = min(in_sight), max(in_sight)
        self._trace()

    def lines(self, marks: Sequence[Mark], indent_line: int) -> list[Content]:
        in_sight = [mark for mark in marks if self._window.overlaps(mark.span)]
        return [*self._plot(in_sight, indent_line), *self._brackets(in_sight), self._axis()]

    def line_at(self, x: int) -> int:
        column = max(0, min(x - MARGIN, self._columns - 1))
        return self._window.start + int((column + 0.5) * self._window.length / self._columns)

    def indent_at(self, y: int) -> int | None:
        if y >= self._rows:
            return None
        return min(range(self._low, self._high + 1), key=lambda i: abs(self._row_of(i) - y))

    def _trace(self) -> None:
        """Where many lines share a dot, it spans them all, so that no peak is lost."""
        step = (self._window.length - 1) / self._canvas.width
        for x in range(self._canvas.width):
            left, right = self._window.start + x * step, self._window.start + (x + 1) * step
            between = self._indents[int(left) + 1 : int(right) + 1]
            reached = [self._between_lines(left), self._between_lines(right), *between]
            self._canvas.stroke(x, self._level(min(reached)), self._level(max(reached)))

    def _between_lines(self, position: float) -> float:
        last = self._window.start + self._window.length - 1
        below, above = min(int(position), last), min(int(position) + 1, last)
        rise = self._indents[above] - self._indents[below]
        return self._indents[below] + rise * (position - below)

    def _level(self, indent: float) -> int:
        share = (indent - self._low) / max(1, self._high - self._low)
        return round(max(0, min(1, share)) * (self._canvas.height - 1))

    def _row_of(self, indent: int) -> int:
        return self._canvas.row_of(self._level(indent))

    def _reach(self, span: Span) -> range:
        scale = self._canvas.width / max(1, self._window.length - 1) / ACROSS
        first, last = (int((line - self._window.start) * scale) for line in span)
        return range(max(0, min(first, self._columns - 1)), min(last + 1, self._columns))

    def _plot(self, marks: Sequence[Mark], indent_line: int) -> list[Content]:
        styles = [[CONTOUR] * self._columns for _ in range(self._rows)]
        for mark in sorted(marks, key=lambda mark: (mark.selected, mark.watched)):
            if mark.watched or mark.selected or mark.depth == indent_line:
                reach = self._reach(mark.span)
                for row in styles[: self._row_of(mark.depth) + 1]:
                    row[reach.start : reach.stop] = [mark.style] * len(reach)
        cut = self._row_of(indent_line)
        return [
            self._label(index, cut, indent_line)
            + painted(
                [
                    _on_the_line(char, style) if index == cut else (char, style)
                    for char, style in zip(row, styles[index], strict=True)
                ]
            )
            for index, row in enumerate(self._canvas.rows())
        ]

    def _label(self, row: int, cut: int, indent_line: int) -> Content:
        if row == cut:
            sign = "▲" if indent_line > self._high else "▼" if indent_line < self._low else "▶"
            return Content.styled(f"{indent_line:>3} {sign}", f"bold {WARN}")
        middle = (self._low + self._high) // 2
        ticks = {self._row_of(indent): indent for indent in (middle, self._low, self._high)}
        label = f"{ticks.get(row, ''):>3}"
        return Content.assemble((label, MUTED), (" ┤" if row in ticks else " │", FAINT))

    def _brackets(self, marks: Sequence[Mark]) -> list[Content]:
        """Earlier marks are placed first; one for which no lane has room is left out."""
        lanes: list[list[Glyph]] = [[(" ", "")] * self._columns for _ in range(self._lanes)]
        for mark in sorted(marks, key=lambda mark: (not mark.selected, not mark.watched)):
            reach = self._reach(mark.span)
            if len(reach) < 3 and not (mark.selected or mark.watched or mark.label):
                continue
            for lane in lanes:
                if all(lane[x][0] == " " for x in reach):
                    lane[reach.start : reach.stop] = _bracket(mark, len(reach))
                    break
        return [painted(lane).pad_left(MARGIN) for lane in lanes]

    def _axis(self) -> Content:
        least = self._window.length * TICK_SPACING / self._columns
        step = next(s * 10**e for e in range(12) for s in (1, 2, 5) if s * 10**e >= least)
        text = ""
        first = -(-self._window.start // step) * step
        for number in range(first, self._window.start + self._window.length, step):
            label, column = f"╵{number}", self._reach((number, number)).start
            if column + len(label) <= self._columns:
                text = text.ljust(column) + label
        return Content.styled("line " + text, MUTED)


def _on_the_line(char: str, style: str) -> Glyph:
    """Tinted, so that the indent line also shows where the contour is dense."""
    return ("╌", f"{WARN} {LINE_TINT}") if char == " " else (char, f"{style} {LINE_TINT}")


def _bracket(mark: Mark, width: int) -> list[Glyph]:
    left, fill, right = "┗━┛" if mark.selected else "└─┘"
    star = "★" if mark.watched else ""
    worded = f" ★ watched {mark.label}".rstrip() + " " if mark.watched else f" {mark.label} "
    fitting = (t for t in (worded, star + mark.label, star) if t.strip() and len(t) <= width - 2)
    inner = next(fitting, "").center(max(0, width - 2), fill)
    text = left + inner + right if width > 2 else (star or "╹" if mark.selected else star or "╵")
    return [(char, mark.style) for char in text.ljust(width, text[-1])[:width]]
