"""Paste an address, and pick one of the lists found there."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from islm_watch.errors import IslmWatchError
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.text import cell, line
from islm_watch.tui.theme import GOOD, MUTED
from islm_watch.tui.widgets.forms import FormRow, text_field
from islm_watch.tui.widgets.grid import Grid, PreviewTable
from islm_watch.tui.wizard.draft import Offer, offers_at
from islm_watch.tui.wizard.step import Step
from islm_watch.tui.work import background

_COLUMNS = [
    Column("Found"),
    Column("Records", right=True),
    Column("Fields", right=True),
    Column("Begins with", 20),
]


class OfferTable(Grid[Offer]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "Watch this one")]


class PageStep(Step):
    def __init__(self, hub: Hub) -> None:
        super().__init__(id="page")
        self._hub = hub
        self._address = text_field("", "https://example.org/news, or a file", id="address")
        self._offers = OfferTable(_COLUMNS, self._cells, id, id="offers")
        self._offers.border_title = "What the page holds, likeliest first"
        self._preview = PreviewTable(id="offer-preview")
        self._preview.border_title = "Preview"

    def compose(self) -> ComposeResult:
        yield FormRow("Address", self._address)
        yield self._offers
        yield self._preview
        yield self.ending("Next (enter)")

    def enter(self, offer: Offer | None) -> None:
        (self._offers if offer else self._address).focus()
        if offer is None:
            self._show([], "Paste the address of a page, and press Enter.")

    def action_proceed(self) -> None:
        if offer := self._offers.current:
            self.post_message(self.Done(offer))
        else:
            self._submitted()

    @on(Input.Submitted)
    def _submitted(self) -> None:
        if address := self._address.value.strip():
            self._fetch(address)

    @on(Grid.Chosen)
    def _chosen(self) -> None:
        self.action_proceed()

    @on(Grid.Moved, "#offers")
    def _show_preview(self) -> None:
        offer = self._offers.current
        self._preview.present(*(offer.preview() if offer else ([], [])))

    @background(replace=True)
    async def _fetch(self, address: str) -> None:
        self._show([], "Fetching the page and looking for lists…")
        read = partial(offers_at, address, self._hub.operations.workspace)
        try:
            offers = await self._hub.slowly("Reading the page", read)
        except IslmWatchError as error:
            self.object(str(error))
            return
        self._show(offers, "Choose what to watch with ↑ and ↓.")
        self._offers.focus()

    def _show(self, offers: list[Offer], advice: str) -> None:
        self._offers.start_over(offers)
        self._offers.display = self._preview.display = bool(offers)
        self._show_preview()
        self.advise(advice)

    def _cells(self, offer: Offer) -> list[Content]:
        best = offer is self._offers.items[0]
        first = [row[offer.fields[0].rule.name] for row in offer.rows[:6]]
        return [
            line(f"{offer.found.kind} ★", GOOD) if best else line(offer.found.kind),
            line(f"{len(offer.rows):,}"),
            line(len(offer.fields)),
            cell([value for value in first if value], "" if best else MUTED),
        ]
