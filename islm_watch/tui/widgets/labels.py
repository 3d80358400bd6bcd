"""Text that changes: a caption, and lines that are laid out for the room they have."""

from collections.abc import Callable

from textual.content import Content
from textual.widgets import Static

from islm_watch.tui.text import stacked


class Caption(Static):
    _said: Content | None = None

    def say(self, content: Content) -> None:
        if self._said is None or not content.is_same(self._said):
            self._said = content
            self.display = bool(content.plain)
            self.update(content)


class Fitted(Static):
    """Shows the lines that a function makes for a width, and asks again when resized."""

    _draw: Callable[[int], list[Content]] | None = None
    _drawn = Content()

    def show(self, draw: Callable[[int], list[Content]]) -> None:
        self._draw = draw
        self.on_resize()

    def on_resize(self) -> None:
        if self._draw is None:
            return
        # Never empty: a widget without height is not told its width.
        text = stacked(self._draw(self.size.width)).rstrip() if self.size.width else Content(" ")
        if not text.is_same(self._drawn):
            self._drawn = text
            self.update(text)
