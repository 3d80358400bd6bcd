"""Examples from a table's total row: that row is what is watched, and it is no item of a list."""

import re

from msgspec.structs import replace

from islm_watch.candidates.paths import only_path
from islm_watch.page.cells import read_cells
from islm_watch.page.selectors import evaluate, literal, select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_list import Fit
from islm_watch.rules.from_example_match import Example
from islm_watch.rules.tree import FieldRule

_LABEL = "normalize-space(*[1])"
# The whole label, since a title or a firm's name may well begin with such a word.
_TOTAL = re.compile(
    r"(?:grand )?total[es]?|sum|overall|gesamt(?:summe)?|insgesamt|summe|total général|totaal"
    r"|totalt|summa|razem|ogółem|celkem|összesen|yhteensä|toplam|итого|всего|разом|σύνολο"
    r"|[合总總][计計]|합계|المجموع",
    re.IGNORECASE,
)


def total_row_fields(
    page: Page, fit: Fit, in_list: dict[Example, FieldRule]
) -> dict[Example, FieldRule] | None:
    """The list's fields, read from the total row alone. None for examples from any other row."""
    row = fit.blocks[fit.row][0]
    if row.tag != "tr" or not (label := _total_label(row)):
        return None
    in_label = set(row[0].iter())
    if any(choice.is_above or choice.element in in_label for choice in fit.choices.values()):
        return None  # whoever makes a field of the label wants the other rows too
    path = _row_path(page, row, label)
    fields = {}
    for example, rule in in_list.items():
        fields[example] = anchored = replace(rule, path=f"{path}/{rule.path.removeprefix('./')}")
        if not rule.path.startswith(".") or _read(page, page.root, anchored) != _read(
            page, row, rule
        ):
            return None
    return fields


def _total_label(row: Element) -> str | None:
    label: str = evaluate(_LABEL, row)[0]
    return label if _TOTAL.fullmatch(label.strip(" \xa0:：*")) else None


def _row_path(page: Page, row: Element, label: str) -> str:
    """By its label, since its place moves whenever the table gains a row."""
    path = f"//tr[{_LABEL}={literal(label)}]"
    table = next(row.iterancestors("table"), None)
    if table is None or select(path, page.root) == [row]:
        return path
    return only_path(page, table) + path


def _read(page: Page, context: Element, rule: FieldRule) -> list[str]:
    cells = read_cells(context, rule.path, rule.type, rule.regex, page.base_url)
    return [cell.text for cell in cells]
