"""Text that is laid out for the room it has."""

from collections.abc import Callable

from textual.content import Content
from textual.widgets import Static

from islm_watch.tui.text import stacked


class Fitted(Static):
    """Shows the lines that a function makes for a width, and asks again when resized."""

    _draw: Callable[[int], list[Content]] | None = None

    def show(self, draw: Callable[[int], list[Content]]) -> None:
        self._draw = draw
        self.on_resize()

    def on_resize(self) -> None:
        if self._draw and self.size.width:
            self.update(stacked(self._draw(self.size.width)).rstrip())
        elif self._draw:
            self.update(" ")  # a widget without height is never told its width
