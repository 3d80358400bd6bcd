"""Run one field's rule on some records."""

from collections.abc import Sequence

from islm_watch.page.cells import Cell, read_cells
from islm_watch.page.tree import Element, Page
from islm_watch.rules.tree import FieldRule


def read_column(page: Page, heads: Sequence[Element], rule: FieldRule) -> list[Cell | None]:
    hits = (read_cells(head, rule.path, rule.type, rule.regex, page.base_url) for head in heads)
    return [next(iter(cells), None) for cells in hits]
