"""The first two steps: say which page, and pick one of the lists found there."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Input

from islm_watch.errors import IslmWatchError
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.text import cell, line
from islm_watch.tui.theme import GOOD, MUTED
from islm_watch.tui.widgets.forms import Choice, FormRow, text_field
from islm_watch.tui.widgets.grid import Grid, PreviewTable
from islm_watch.tui.wizard.draft import Offer, Source, offers_at
from islm_watch.tui.wizard.step import Step
from islm_watch.tui.work import background

_COLUMNS = [
    Column("Found"),
    Column("Records", right=True),
    Column("Fields", right=True),
    Column("Begins with", 20),
]
_LOADING = ("as it is sent", "in a browser, for JavaScript")
_READING = ("this page", "also each record's own page")
_ADVICE = {
    "address": "Paste the address of a page, and press Enter. Several addresses of one site, "
    "with spaces between, make one list.",
    "examples": "The values of one record, as the page shows them. Without any, the lists and "
    "their fields are found for you.",
    "headers": "Sent only to this site. Write a secret as ${NAME}, an environment variable.",
    "loading": "A browser is slower, and needs Chromium.",
    "reading": "Follows each record's link, and finds the fields by comparing those pages.",
}


class PageStep(Step):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "proceed", "Next"),
        Binding("down", "app.focus_next", "Move", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]

    @dataclass
    class Fetched(Message):
        offers: list[Offer]

    def __init__(self, hub: Hub) -> None:
        super().__init__(id="page")
        self._hub = hub
        self._address = text_field("", "https://example.org/news, or a file", id="address")
        self._examples = text_field("", "optional: title=Cedar Lamp | price=$39", id="examples")
        self._headers = text_field("", "optional: Name: value | Name: value", id="headers")
        self._loading = Choice(_LOADING, id="loading")
        self._reading = Choice(_READING, id="reading")
        self._fetching: Source | None = None

    def compose(self) -> ComposeResult:
        with Vertical():
            yield FormRow("Address", self._address)
            yield FormRow("Examples", self._examples)
            yield FormRow("Headers", self._headers)
            yield FormRow("Load it", self._loading)
            yield FormRow("Read", self._reading)
        yield self.ending("Next (enter)")

    def enter(self, offer: Offer | None) -> None:
        self._address.focus()
        self.advise(_ADVICE["address"])

    def on_descendant_focus(self) -> None:
        self.advise(_ADVICE.get(self.screen.focused.id or "", "") if self.screen.focused else "")

    @on(Input.Submitted)
    def action_proceed(self) -> None:
        if address := self._address.value.strip():
            render, follow = self._loading.value == _LOADING[1], self._reading.value == _READING[1]
            source = Source(address, self._examples.value, self._headers.value, render, follow)
            if source != self._fetching:  # an impatient second Enter
                self._fetching = source
                self._fetch(source)
        else:
            self.object("give the address of a page")

    @background(replace=True)
    async def _fetch(self, source: Source) -> None:
        self.advise("Fetching the page and looking for lists…")
        read = partial(offers_at, source, self._hub.workspace)
        try:
            self.post_message(self.Fetched(await self._hub.slowly("Reading the page", read)))
        except IslmWatchError as error:
            self.object(str(error))
        finally:
            if self._fetching == source:
                self._fetching = None


class OfferTable(Grid[Offer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "Watch this one")]


class ListStep(Step):
    def __init__(self, hub: Hub) -> None:
        super().__init__(id="list")
        self._hub = hub
        self.offers = OfferTable(_COLUMNS, self._cells, id, id="offers")
        self.offers.border_title = "What the page holds, likeliest first"
        self._preview = PreviewTable(id="offer-preview")
        self._preview.border_title = "Preview"

    def compose(self) -> ComposeResult:
        yield self.offers
        yield self._preview
        yield self.ending("Next (enter)")

    def enter(self, offer: Offer | None) -> None:
        self.offers.focus()
        self._show_preview()

    @on(Grid.Chosen)
    def action_proceed(self) -> None:
        if offer := self.offers.current:
            self._complete(offer)

    @background(replace=True)
    async def _complete(self, offer: Offer) -> None:
        try:
            await self._hub.slowly("Reading the list", offer.complete)
        except IslmWatchError as error:
            self.object(str(error))
        else:
            self.post_message(self.Done(self, offer))

    @on(Grid.Moved, "#offers")
    def _show_preview(self) -> None:
        if offer := self.offers.current:
            self._preview.present(*offer.table())
            self.advise(offer.found.note or "Choose what to watch with ↑ and ↓.")

    def _cells(self, offer: Offer) -> list[Content]:
        best, found = offer is self.offers.items[0], offer.found
        first = [row[offer.fields[0].name] for row in found.rows[:6]]
        return [
            line(f"{found.kind} ★", GOOD) if best else line(found.kind),
            line(f"{len(found.rows):,}"),
            line(len(offer.fields)),
            cell([value for value in first if value], "" if best else MUTED),
        ]
