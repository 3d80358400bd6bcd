"""Records as table rows. A change is told by a sign as well as by colour."""

from collections.abc import Sequence

from textual.content import Content

from islm_watch.rules.tree import FieldRule
from islm_watch.tui.layout import Column
from islm_watch.tui.records.model import LINKS, NUMERIC, MarkedRecord, number_of
from islm_watch.tui.text import cell, without_origin
from islm_watch.tui.theme import GOOD, MUTED, STRONG, WARN
from islm_watch.tui.words import CHANGES, look_of
from islm_watch.values.model import Value


def record_columns(
    fields: Sequence[FieldRule], sort_field: str | None = None, *, descending: bool = False
) -> list[Column]:
    arrow = " ↓" if descending else " ↑"
    return [
        Column(""),
        *(
            Column(
                rule.name + " (lost)" * rule.lost + arrow * (rule.name == sort_field),
                least=14 if rule.type in LINKS else 24 if index else 32,
                right=rule.type in NUMERIC,
            )
            for index, rule in enumerate(fields)
        ),
    ]


def record_cells(item: MarkedRecord, fields: Sequence[FieldRule]) -> list[Content]:
    look = look_of(CHANGES, item.kind) if item.kind else None
    sign = Content.styled(look.sign, f"{STRONG} {look.style}") if look else Content(" ")
    return [sign, *(_cell(item, rule) for rule in fields)]


def _cell(item: MarkedRecord, rule: FieldRule) -> Content:
    shown = without_origin(item.record.raw.get(rule.name))
    if rule.name in item.old or f"{rule.name}_currency" in item.old:
        sign = movement(item.old.get(rule.name), item.record.values.get(rule.name))
        return Content.styled(f"{sign} ", WARN) + cell(shown, f"{STRONG} {WARN}")
    if rule.type in LINKS or item.kind == "removed":
        return cell(shown, MUTED)
    return cell(shown, GOOD if item.kind == "added" else "")


def movement(before: Value, after: Value) -> str:
    old, new = number_of(before), number_of(after)
    return "~" if old is None or new is None or old == new else "▼" if new < old else "▲"
