"""Ask before doing something that changes what is watched or stored."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Button, Static

from islm_watch.tui.screens.dialog import Dialog
from islm_watch.tui.text import prose


class ConfirmScreen(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "agree", "Yes"),
        Binding("n", "close", "No"),
        Binding("left,right", "app.focus_next", show=False),
    ]

    def __init__(self, question: str, detail: str, verb: str) -> None:
        super().__init__(question)
        self._detail, self._verb = detail, verb

    def body(self) -> Iterable[Widget]:
        yield Static(prose(self._detail))
        yield HorizontalGroup(
            Button(f"{self._verb} (y)", variant="primary", action="screen.agree", compact=True),
            Button("Cancel (n)", action="screen.close", compact=True),
            classes="buttons",
        )

    def action_agree(self) -> None:
        self.answer(True)


def confirm(asker: Widget, question: str, detail: str, verb: str, then: Callable[[], None]) -> None:
    def answered(agreed: bool | None) -> None:
        if agreed:
            then()

    asker.app.push_screen(ConfirmScreen(question, detail, verb), answered)
