"""A few words that take no room while there are none."""

from textual.content import Content
from textual.widgets import Static


class Caption(Static):
    _said: Content | None = None

    def say(self, content: Content) -> None:
        if self._said is None or not content.is_same(self._said):
            self._said = content
            self.display = bool(content.plain)
            self.update(content)
