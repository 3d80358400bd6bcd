"""A one-line filter above a table, shown only while it is in use."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input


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
