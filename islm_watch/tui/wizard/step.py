"""One step of adding a watch."""

from dataclasses import dataclass

from textual.containers import HorizontalGroup, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Button

from islm_watch.tui.text import prose
from islm_watch.tui.theme import BAD, MUTED
from islm_watch.tui.widgets.labels import Caption
from islm_watch.tui.wizard.draft import Offer


class Step(Vertical):
    offer: Offer | None = None

    @dataclass
    class Done(Message):
        step: "Step"
        offer: Offer

    def enter(self, offer: Offer | None) -> None:
        raise NotImplementedError

    def action_proceed(self) -> None:
        raise NotImplementedError

    def ending(self, button: str) -> HorizontalGroup:
        """A line for advice and faults, and the button that leads on."""
        onward = Button(button, variant="primary", compact=True)
        onward.can_focus = False
        return HorizontalGroup(Caption(classes="advice"), onward, classes="ending")

    def advise(self, advice: str) -> None:
        self.say(prose(advice, MUTED))

    def object(self, fault: str) -> None:
        self.say(prose(f"✗ {fault}", BAD))

    def on_button_pressed(self) -> None:
        self.action_proceed()

    def say(self, content: Content) -> None:
        self.query_one(".advice", Caption).say(content)
