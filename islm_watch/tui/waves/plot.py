"""A contour that can be zoomed and panned, with an indent line across it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from islm_watch.tui.text import stacked
from islm_watch.tui.waves.contour import ContourDrawing, Mark, Span, Window

ZOOM_STEP = 1.6
PAN_STEP = 0.25  # of the lines in sight


class ContourPlot(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "raise_line(1)", "Line", key_display="↑↓", tooltip="Move the indent line"),
        Binding("down,j", "raise_line(-1)", show=False),
        Binding("left", "pan(-1)", "Pan", key_display="←→", tooltip="Pan along the page"),
        Binding("right", "pan(1)", show=False),
    ]
    ALLOW_SELECT = False

    @dataclass
    class Pointed(Message):
        """The user moved the indent line; with a click, also at a line of the page."""

        plot: "ContourPlot"
        indent: int | None
        line: int | None = None

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.indents: Sequence[int] = ()
        self.marks: Sequence[Mark] = ()
        self.indent_line = 0
        self.window = Window(0, 0, 0)

    def show(self, indents: Sequence[int], marks: Sequence[Mark], indent_line: int) -> None:
        if len(indents) != self.window.total:
            self.window = Window(0, len(indents), len(indents))
        self.indents, self.marks, self.indent_line = indents, marks, indent_line
        self._look_through(self.window)

    def reveal(self, span: Span) -> None:
        if not self.window.overlaps(span):
            self._look_through(self.window.zoomed(1, sum(span) // 2))

    def zoom(self, steps: int) -> None:
        self._look_through(self.window.zoomed(ZOOM_STEP**steps, self._centre()))

    def frame(self, span: Span) -> None:
        """Fill the plot with the span; if it fills it already, show the whole page."""
        framed = self.window.framing(span)
        whole = Window(0, self.window.total, self.window.total)
        self._look_through(framed if self.window == whole else whole)

    def action_pan(self, steps: int) -> None:
        self._look_through(self.window.panned(steps * PAN_STEP))

    def action_raise_line(self, steps: int) -> None:
        indent = max(0, min(self.indent_line + steps, max(self.indents, default=0)))
        self.post_message(self.Pointed(self, indent))

    def on_click(self, event: events.Click) -> None:
        if self.indents and (offset := event.get_content_offset(self)) is not None:
            drawing = self._drawing()
            indent, line = drawing.indent_at(offset.y), drawing.line_at(offset.x)
            self.post_message(self.Pointed(self, indent, line))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.zoom(1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.zoom(-1)

    def render(self) -> Content:
        if not self.indents:
            return Content()
        return stacked(self._drawing().lines(self.marks, self.indent_line))

    def _drawing(self) -> ContourDrawing:
        return ContourDrawing(self.indents, self.window, *self.size)

    def _centre(self) -> int:
        """The selected wave, if its middle is in sight: zooming should not lose it."""
        middles = (sum(mark.span) // 2 for mark in self.marks if mark.selected)
        return next((m for m in middles if self.window.overlaps((m, m))), self.window.middle)

    def _look_through(self, window: Window) -> None:
        self.window = window
        last = window.start + window.length - 1
        self.border_subtitle = (
            f"lines {window.start:,}–{last:,} of {window.total:,}"
            if window.length < window.total
            else f"{window.total:,} lines"
        )
        self.refresh()
