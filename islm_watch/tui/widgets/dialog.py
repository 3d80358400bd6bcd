"""A box over the screen, and its common kinds: a yes or no, a notice, a menu and a form."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Input, Static

from islm_watch.errors import IslmWatchError
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.text import line, prose
from islm_watch.tui.theme import BAD, MUTED
from islm_watch.tui.widgets.forms import FormRow
from islm_watch.tui.widgets.frame import KeyBar
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Caption
from islm_watch.tui.work import background, tell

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
        if not self.query_one("#dialog").region.contains(*event.screen_offset):
            self.action_close()

    def action_close(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        if self.is_active:  # a second key press may have been on its way
            self.dismiss(result)


class ConfirmScreen(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,enter", "agree", "Yes"),
        Binding("n", "close", "No"),
    ]

    def __init__(self, question: str, detail: str, verb: str) -> None:
        super().__init__(question)
        self._detail, self._verb = detail, verb

    def body(self) -> Iterable[Widget]:
        yield Static(prose(self._detail))
        yield buttons((f"{self._verb} (y)", "screen.agree"), ("Cancel (n)", "screen.close"))

    def action_agree(self) -> None:
        self.answer(True)


def confirm(asker: Widget, question: str, detail: str, verb: str, then: Callable[[], None]) -> None:
    def answered(agreed: bool | None) -> None:
        if agreed:
            then()

    asker.app.push_screen(ConfirmScreen(question, detail, verb), answered)


class NoticeDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "close", show=False)]

    def __init__(self, heading: str, text: Content) -> None:
        super().__init__(heading)
        self._text = text

    def body(self) -> Iterable[Widget]:
        yield VerticalScroll(Static(self._text))


class MenuDialog(Dialog[str]):
    def __init__(self, heading: str, options: Sequence[str]) -> None:
        super().__init__(heading)
        self._options = Grid[str]([Column("")], lambda option: [line(option)], str, id="menu")
        self._options.items = options

    def body(self) -> Iterable[Widget]:
        yield self._options

    def on_mount(self) -> None:
        self._options.redraw()

    def on_grid_chosen(self) -> None:
        self.answer(self._options.current)


class FormDialog(Dialog[None]):
    """`save` blocks, and returns what to tell. Where it raises, the form stays, and says why."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "save", "OK"),
        Binding("down", "app.focus_next", "Move", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(
        self,
        hub: Hub,
        heading: str,
        rows: Mapping[str, Widget],
        save: Callable[[], str],
        advice: str = "",
        verb: str = "Save",
    ) -> None:
        super().__init__(heading)
        self._hub, self._rows, self._save, self._advice = hub, rows, save, advice
        self._verb, self._saving = verb, False
        self.note = Caption(id="form-note")

    def body(self) -> Iterable[Widget]:
        yield from (FormRow(label, control) for label, control in self._rows.items())
        yield self.note
        yield buttons((f"{self._verb} (enter)", "screen.save"), ("Cancel (esc)", "screen.close"))

    def on_mount(self) -> None:
        self.note.say(prose(self._advice, MUTED))

    @on(Input.Submitted)
    def action_save(self) -> None:
        if not self._saving:
            self._saving = True
            self._try_saving()

    def action_close(self) -> None:
        if not self._saving:  # it could not be stopped, and its result would go untold
            super().action_close()

    @background()
    async def _try_saving(self) -> None:
        try:
            message = await self._hub.slowly("Saving", self._save)
        except IslmWatchError as error:
            self.note.say(prose(f"✗ {error}", BAD))
            return
        finally:
            self._saving = False
        await self._hub.look()
        if message:
            tell(self, message)
        self.action_close()


def buttons(main: tuple[str, str], other: tuple[str, str]) -> HorizontalGroup:
    """Each is a label and an action. The keys that they name do the same, so they take no focus."""
    made = [
        Button(main[0], "primary", action=main[1], compact=True),
        Button(other[0], action=other[1], compact=True),
    ]
    for button in made:
        button.can_focus = False
    return HorizontalGroup(*made, classes="buttons")
