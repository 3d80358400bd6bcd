"""Tick, change and add fields, with a live preview."""

from functools import partial
from operator import attrgetter
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from islm_watch.rules.tree import FieldRule
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.records.model import LINKS
from islm_watch.tui.settings.editors import FieldDialog
from islm_watch.tui.settings.entries import EntryError, FieldEntry
from islm_watch.tui.text import cell, line, tick, without_origin
from islm_watch.tui.theme import BAD, MUTED, STRONG
from islm_watch.tui.widgets.grid import Grid, PreviewTable
from islm_watch.tui.wizard.draft import Offer
from islm_watch.tui.wizard.step import Step

_COLUMNS = [
    Column("Keep"),
    Column("Field", 14),
    Column("Type", 20),
    Column("On the page", 16),
    Column("Read as"),
]
_ADVICE = "Space ticks a field, e changes its name or type, and a adds one by example."


class FieldTable(Grid[FieldRule]):
    """A click on the row under the cursor ticks it; Enter is the step's, and leads on."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "choose", "Tick")]


class FieldsStep(Step):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "proceed", "Next", priority=True),
        Binding("e,r", "edit", "Edit", tooltip="Change the field's name, type or place"),
        Binding("a", "add", "Add", tooltip="Add a field by an example or a selector"),
    ]

    def __init__(self, hub: Hub) -> None:
        super().__init__(id="fields-step")
        self._hub = hub
        self._fields = FieldTable(_COLUMNS, self._cells, attrgetter("name"), id="draft-fields")
        self._fields.border_title = "Fields"
        self._preview = PreviewTable(id="fields-preview")
        self._preview.border_title = "Preview"

    def compose(self) -> ComposeResult:
        yield self._fields
        yield self._preview
        yield self.ending("Next (enter)")

    def enter(self, offer: Offer | None) -> None:
        if offer is not self.offer:
            self._fields.show([])
        self.offer = offer
        self._fields.focus()
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("edit", "add") or not (self.offer and self.offer.found.rules.text)

    def action_edit(self) -> None:
        if self.offer and (rule := self._fields.current) and not self.offer.is_fixed(rule.name):
            self._open(self.offer, rule.name, self.offer.entry(rule.name))

    def action_add(self) -> None:
        if self.offer:
            self._open(self.offer, None, FieldEntry())

    def action_proceed(self) -> None:
        if self.offer is None:
            return
        try:
            self.offer.settings()
        except EntryError as error:
            self.object(str(error))
        else:
            self.post_message(self.Done(self, self.offer))

    @on(Grid.Chosen, "#draft-fields")
    def _tick(self) -> None:
        if self.offer and (rule := self._fields.current) and not self.offer.is_fixed(rule.name):
            self.offer.dropped ^= {rule.name}
            self._show()

    def _open(self, offer: Offer, old: str | None, entry: FieldEntry) -> None:
        change = partial(offer.change_field, old)
        dialog = FieldDialog(self._hub, entry, change, can_follow=offer.can_follow)
        self.app.push_screen(dialog, lambda _: self._show())

    def _show(self) -> None:
        if self.offer:
            self._fields.show(self.offer.fields)
            self._preview.present(*self.offer.table())
        self.advise("" if self.offer and self.offer.found.rules.text else _ADVICE)

    def _cells(self, rule: FieldRule) -> list[Content]:
        if (offer := self.offer) is None or rule not in offer.fields:  # it is being changed
            return [Content()] * len(_COLUMNS)
        kept, (raw, value) = rule.name not in offer.dropped, offer.sample(rule.name)
        if rule.type in ("text", *LINKS):
            reading = Content()
        else:
            reading = line(f"no {rule.type}", BAD) if raw and value is None else cell(value, MUTED)
        return [
            tick(kept),
            line(rule.name, STRONG if kept else MUTED),
            line(
                rule.type
                + ", ignored" * (rule.name in offer.ignored)
                + ", followed" * (rule.source == "page"),
                MUTED,
            ),
            cell(without_origin(raw), "" if kept else MUTED),
            reading,
        ]
