"""Tick and rename the fields, with a live preview."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from islm_watch.tui.layout import Column
from islm_watch.tui.text import cell, line
from islm_watch.tui.theme import GOOD, MUTED, STRONG
from islm_watch.tui.widgets.forms import FormRow, text_field
from islm_watch.tui.widgets.grid import Grid, PreviewTable
from islm_watch.tui.wizard.draft import DraftError, DraftField, Offer
from islm_watch.tui.wizard.step import Step

_COLUMNS = [Column("Keep"), Column("Field", 16), Column("Type"), Column("Example", 20)]
_ADVICE = "Space ticks a field, and r renames it."


class FieldTable(Grid[DraftField]):
    """A click on the row under the cursor ticks it; Enter is the step's, and leads on."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "choose", "Tick")]


class FieldsStep(Step):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "rename", "Rename", tooltip="Rename the field"),
        Binding("enter", "proceed", "Next", priority=True),
        Binding("escape", "keep_name", "Cancel"),
    ]

    def __init__(self) -> None:
        super().__init__(id="fields-step")
        self._fields = FieldTable(_COLUMNS, self._cells, id, id="draft-fields")
        self._fields.border_title = "Fields"
        self._new_name = text_field(id="new-name")
        self._renaming = FormRow("Rename to", self._new_name)
        self._renaming.display = False
        self._preview = PreviewTable(id="fields-preview")
        self._preview.border_title = "Preview"

    def compose(self) -> ComposeResult:
        yield self._fields
        yield self._renaming
        yield self._preview
        yield self.ending("Next (enter)")

    def enter(self, offer: Offer | None) -> None:
        is_another, self.offer = offer is not self.offer, offer
        if offer and is_another:
            self._fields.start_over(offer.fields)
        self.action_keep_name()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "keep_name" or self._renaming.display

    def action_rename(self) -> None:
        if field := self._fields.current:
            self._renaming.display = True
            self._new_name.value = field.name
            self._new_name.focus()
            self.advise("Type the new name, and press Enter.")

    def action_keep_name(self) -> None:
        self._renaming.display = False
        self._fields.focus()
        self._show()

    def action_proceed(self) -> None:
        if self._renaming.display:
            self._apply_name()
        elif self.offer and self.offer.kept:
            self.post_message(self.Done(self.offer))
        else:
            self.object("tick at least one field")

    @on(Grid.Chosen, "#draft-fields")
    def _tick(self) -> None:
        if field := self._fields.current:
            field.kept = not field.kept
            self._show()

    def _apply_name(self) -> None:
        if self.offer and (field := self._fields.current):
            try:
                self.offer.rename(field, self._new_name.value.strip())
            except DraftError as error:
                self.object(str(error))
            else:
                self.action_keep_name()

    def _show(self) -> None:
        if self.offer:
            self._fields.show(self.offer.fields)
            self._preview.present(*self.offer.preview())
        self.advise(_ADVICE)

    def _cells(self, field: DraftField) -> list[Content]:
        kind = f"{field.rule.type}, never a change" if field.rule.volatile else field.rule.type
        return [
            line("[✓]", GOOD) if field.kept else Content.styled("[ ]", MUTED),
            line(field.name, STRONG if field.kept else MUTED),
            line(kind, MUTED),
            cell(self.offer.sample(field) if self.offer else None, "" if field.kept else MUTED),
        ]
