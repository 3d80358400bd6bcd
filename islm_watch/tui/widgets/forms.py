"""The parts of a form: labelled rows, text fields, choices and a search box."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Label

from islm_watch.tui.text import fit, line
from islm_watch.tui.theme import HEADING, MUTED


class FormRow(HorizontalGroup):
    """The label gains a mark while its control has the focus."""

    def __init__(self, label: str, control: Widget, *, id: str | None = None) -> None:
        super().__init__(Label(label, markup=False), control, id=id)

    def on_descendant_focus(self) -> None:
        self.add_class("-active")

    def on_descendant_blur(self) -> None:
        self.remove_class("-active")


class TextField(Input):
    """A form acts on its `Submitted`. A priority key would overtake the letters typed before."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "submit", "OK")]


def text_field(value: str = "", placeholder: str = "", *, id: str) -> Input:
    field = TextField(value, placeholder, compact=True, id=id)
    field.cursor_blink = False
    return field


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
        for option in self._in_sight():
            end += self._label(option).cell_length
            if event.x < end:
                self._pick(option)
                return

    def render(self) -> Content:
        return fit(Content.assemble(*map(self._label, self._in_sight())).rstrip(), self.size.width)

    def _in_sight(self) -> list[str]:
        """The first options give way where the chosen one would be out of sight."""
        options = self._options
        while options[0] != self.value:
            upto = options[: options.index(self.value) + 1]
            if sum(self._label(option).cell_length for option in upto) <= self.size.width:
                break
            options = options[1:]
        return options

    def _label(self, option: str) -> Content:
        chosen = option == self.value
        return line(f"{'●' if chosen else '○'} {option}", HEADING if chosen else MUTED).pad_right(2)

    def _pick(self, option: str) -> None:
        self.value = option
        self.refresh()
        self.post_message(self.Changed(self))


class SearchBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,down", "keep", "Keep the filter"),
        Binding("escape", "drop", "Clear"),
    ]

    def __init__(self, placeholder: str, table: Widget) -> None:
        super().__init__(placeholder=placeholder, compact=True, select_on_focus=False)
        self.cursor_blink = False
        self.display = False
        self._table = table

    def open(self) -> None:
        self.display = True
        self.focus()

    def action_keep(self) -> None:
        self._table.focus()
        self.display = bool(self.value)

    def action_drop(self) -> None:
        self.value = ""
        self.action_keep()
