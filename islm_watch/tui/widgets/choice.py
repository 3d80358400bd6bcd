"""One of a few options, all in sight on one line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from islm_watch.tui.text import line
from islm_watch.tui.theme import HEADING, MUTED


class Choice(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", "Choose", key_display="←→"),
        Binding("right,space", "step(1)", show=False),
    ]
    ALLOW_SELECT = False

    @dataclass
    class Changed(Message):
        choice: "Choice"

        @property
        def control(self) -> "Choice":
            return self.choice

    def __init__(self, options: Sequence[str], value: str | None = None, *, id: str) -> None:
        super().__init__(id=id)
        self._options = list(options)
        self.value = value or self._options[0]

    def action_step(self, steps: int) -> None:
        index = self._options.index(self.value) + steps
        self._pick(self._options[index % len(self._options)])

    def on_click(self, event: events.Click) -> None:
        end = 0
        for option in self._options:
            end += self._label(option).cell_length
            if event.x < end:
                self._pick(option)
                return

    def render(self) -> Content:
        return Content.assemble(*map(self._label, self._options))

    def _label(self, option: str) -> Content:
        chosen = option == self.value
        return line(f"{'●' if chosen else '○'} {option}", HEADING if chosen else MUTED).pad_right(2)

    def _pick(self, option: str) -> None:
        self.value = option
        self.refresh()
        self.post_message(self.Changed(self))
