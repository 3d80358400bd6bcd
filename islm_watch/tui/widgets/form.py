"""The parts of a form: a labelled row, and a one-line text field."""

from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Input, Label


class FormRow(HorizontalGroup):
    """The label gains a mark while its control has the focus."""

    def __init__(self, label: str, control: Widget, *, id: str | None = None) -> None:
        super().__init__(Label(label, markup=False), control, id=id)

    def on_descendant_focus(self) -> None:
        self.add_class("-active")

    def on_descendant_blur(self) -> None:
        self.remove_class("-active")


def text_field(value: str = "", placeholder: str = "", *, id: str) -> Input:
    field = Input(value, placeholder, compact=True, id=id)
    field.cursor_blink = False
    return field
