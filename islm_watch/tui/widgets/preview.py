"""Records that are not stored: those of a wave, or of a watch that is being added."""

from collections.abc import Sequence

from textual.content import Content

from islm_watch.tui.draw.columns import Column
from islm_watch.tui.text import cell, without_origin
from islm_watch.tui.widgets.grid import Grid
from islm_watch.values.model import Value

NumberedRow = tuple[int, Sequence[Value]]


class PreviewTable(Grid[NumberedRow]):
    def __init__(self, *, id: str) -> None:
        super().__init__([], _cells, lambda row: row[0], id=id)

    def present(self, names: Sequence[str], rows: Sequence[Sequence[Value]]) -> None:
        columns = [Column(name, 16 if index else 28) for index, name in enumerate(names)]
        self.show(list(enumerate(rows)) if names else [], columns)


def _cells(row: NumberedRow) -> list[Content]:
    return [cell(without_origin(value)) for value in row[1]]
