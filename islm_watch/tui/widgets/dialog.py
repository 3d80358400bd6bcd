"""A box over the screen, and the one that asks before something is changed."""

from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Static

from islm_watch.tui.text import line, prose
from islm_watch.tui.widgets.key_bar import KeyBar

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", "Close"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = line(self._heading)
            yield from self.body()
        yield KeyBar()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.action_close()

    def action_close(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        if self.is_active:  # a second key press may have been on its way
            self.dismiss(result)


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
