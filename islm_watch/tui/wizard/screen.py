"""Add a watch in four steps: the page, its list, the fields, then schedule and alert."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.widget import Widget

from islm_watch.tui.hub import Hub
from islm_watch.tui.text import joined, line
from islm_watch.tui.theme import GOOD, HEADING, MUTED
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.labels import Caption
from islm_watch.tui.wizard.draft import Offer
from islm_watch.tui.wizard.fields import FieldsStep
from islm_watch.tui.wizard.page import ListStep, PageStep
from islm_watch.tui.wizard.save import SaveStep
from islm_watch.tui.wizard.step import Step

_TITLES = ("Page", "List", "Fields", "Schedule and alert")


class AddScreen(Frame):
    AUTO_FOCUS = "#address"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back", "Back", tooltip="Go back a step")
    ]

    def __init__(self, hub: Hub, on_saved: Callable[[str], None]) -> None:
        super().__init__(hub, "add a watch")
        self._on_saved = on_saved
        self._lists = ListStep(hub)
        self._steps = [PageStep(hub), self._lists, FieldsStep(hub), SaveStep(hub, self._saved)]
        self._index = 0
        self._offer: Offer | None = None

    def body(self) -> Iterable[Widget]:
        yield Caption(id="steps")
        yield from self._steps

    def on_mount(self) -> None:
        self._go_to(0)

    def action_back(self) -> None:
        if self._index:
            self._go_to(self._index - 1)
        else:
            self.app.pop_screen()

    @on(PageStep.Fetched)
    def _show_lists(self, event: PageStep.Fetched) -> None:
        self._lists.offers.start_over(event.offers)
        self._go_to(1)

    @on(Step.Done)
    def _go_on(self, event: Step.Done) -> None:
        if not event.step.display:  # the user went back while it worked
            return
        self._offer = event.offer
        self._go_to(self._steps.index(event.step) + 1)

    def _go_to(self, index: int) -> None:
        self._index = index
        for step in self._steps:
            step.display = step is self._steps[index]
        self._steps[index].enter(self._offer)
        looks = [("✓", GOOD)] * index + [("●", HEADING)] + [("○", MUTED)] * len(_TITLES)
        titles = zip(_TITLES, looks, strict=False)
        trail = (line(f"{sign} {title}", style) for title, (sign, style) in titles)
        self.query_one("#steps", Caption).say(joined(trail, "  ──  "))

    def _saved(self, name: str) -> None:
        if self.is_active:
            self.app.pop_screen()
        self._on_saved(name)
        if self.hub.daemon is None:  # a daemon checks a new watch at once
            self.hub.check([name])
