"""Text that changes: a caption, and lines that are laid out for the room they have."""

from collections.abc import Callable

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget
from textual.widgets import Static

from islm_watch.tui.text import stacked


class Caption(Static):
    _said: Content | None = None

    def say(self, content: Content) -> None:
        if self._said is None or not content.is_same(self._said):
            self._said = content
            self.display = bool(content.plain)
            self.update(content)


class Fitted(Widget):
    """Shows the lines that a function makes for a width, and asks again when resized."""

    DEFAULT_CSS = "Fitted { height: auto; }"

    _draw: Callable[[int], list[Content]] | None = None
    _drawn = Content()
    _drawn_for: tuple[int, int] | None = None

    def show(self, draw: Callable[[int], list[Content]]) -> None:
        before = self._drawn
        self._draw, self._drawn_for = draw, None
        if not self.size.width or not self.render().is_same(before):
            self.refresh(layout=True)

    def render(self) -> Content:
        return self._text(self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._text(width).get_height({}, width)

    def _text(self, width: int) -> Content:
        if self._draw and width and (room := (width, self.size.height)) != self._drawn_for:
            self._drawn, self._drawn_for = stacked(self._draw(width)).rstrip(), room
        return self._drawn
