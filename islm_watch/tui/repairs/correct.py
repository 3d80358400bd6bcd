"""Point one field of a repair at another column: one that came close, or one found by a value."""

from collections.abc import Iterable
from functools import partial
from operator import attrgetter

from textual import on
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input

from islm_watch.repair.model import ColumnChoice, FieldEvidence
from islm_watch.service.live import StoredRepair
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.repairs.report import DECISIONS, short_path
from islm_watch.tui.text import cell, line
from islm_watch.tui.theme import MUTED, STRONG
from islm_watch.tui.widgets.dialog import Dialog
from islm_watch.tui.widgets.forms import FormRow, text_field
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.words import badge


class PointFieldScreen(Dialog[None]):
    def __init__(self, hub: Hub, stored: StoredRepair) -> None:
        super().__init__(f"Point a field of {stored.watch} at another column")
        self._hub, self._stored = hub, stored
        columns = [Column("Field"), Column(""), Column("Read before"), Column("Reads now")]
        self._fields = Grid(columns, _field_cells, attrgetter("field"), id="repair-fields")
        self._fields.border_title = "1. Choose the field (enter)"
        columns = [Column("Values", 30), Column("Score"), Column("Path", optional=True)]
        self._columns = Grid(columns, _column_cells, attrgetter("path", "regex"), id="columns")
        self._columns.empty = "No other column came close. Type one of its values below."
        self._example = text_field(
            "", "a value of the right column, as the page shows it", id="value"
        )

    def body(self) -> Iterable[Widget]:
        yield self._fields
        yield self._columns
        yield FormRow("Or type", self._example)

    def on_mount(self) -> None:
        fields = self._stored.repair.fields
        self._fields.show(fields)
        if doubtful := [field for field in fields if field.decision in ("unsure", "lost")]:
            self._fields.point_at(doubtful[0].field)
        self._show_columns()

    @on(Grid.Moved, "#repair-fields")
    def _show_columns(self) -> None:
        if field := self._fields.current:
            self._columns.border_title = line(f"2. Choose the column for {field.field} (enter)")
            self._columns.start_over(field.alternatives)

    @on(Grid.Chosen, "#repair-fields")
    def _to_columns(self) -> None:
        (self._columns if self._columns.items else self._example).focus()

    @on(Grid.Chosen, "#columns")
    def _point_at_column(self) -> None:
        self._correct(None, self._columns.current)

    @on(Input.Submitted)
    def _point_at_example(self) -> None:
        if example := self._example.value.strip():
            self._correct(example, None)

    def _correct(self, example: str | None, choice: ColumnChoice | None) -> None:
        if self.is_active and (field := self._fields.current):
            name = field.field
            correct = partial(self._hub.operations.correct, self._stored.id, name, example, choice)
            self._hub.perform(f"Correcting {name}", correct)
            self.action_close()


def _field_cells(field: FieldEvidence) -> list[Content]:
    decision = badge(DECISIONS, field.decision)
    return [line(field.field, STRONG), decision, cell(field.before, MUTED), cell(field.after)]


def _column_cells(choice: ColumnChoice) -> list[Content]:
    return [cell(choice.samples), line(f"{choice.score:.1f}"), line(short_path(choice.path), MUTED)]
