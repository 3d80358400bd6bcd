"""Measure a column's data features. Verification and repair judge columns by the same ones."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from statistics import fmean, median

from islm_watch.candidates.labels import annotation_of, spread
from islm_watch.candidates.markup import is_hyperlink, markup_of, pieces_of, role_of
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED
from islm_watch.values.kind import text_kind
from islm_watch.values.read import read_value
from islm_watch.verify.model import FieldProfile
from islm_watch.verify.shares import normalised, shares_of
from islm_watch.verify.text_features import character_counts, link_pattern, token_pattern

SAMPLED_TEXTS = 16
SAMPLED_ELEMENTS = 3  # markup repeats from record to record, and costs more to read


def measure(
    rule: FieldRule,
    cells: Sequence[Cell],
    total: int,
    heads: frozenset[Element],
    hits: float = 1.0,
) -> FieldProfile:
    """`cells` are the values that `total` records have between them."""
    if not cells:
        return FieldProfile()
    texts = [cell.text for cell in spread(cells, SAMPLED_TEXTS)]
    shown = spread(cells, SAMPLED_ELEMENTS)
    is_address = rule.type in ("url", "image")
    values = _values(rule, texts)
    numbers = [float(value) for value in values if isinstance(value, Decimal)]
    fill = round(len(cells) / total, 3)
    return FieldProfile(
        hyperlink=round(fmean(map(is_hyperlink, shown)), 2),
        annotation=annotation_of(cells),
        kinds={rule.type: 1.0}
        if is_address
        else shares_of(text_kind(t, rule.format.language) for t in texts),
        fill=fill,
        least_fill=fill,
        unique=round(len({cell.text for cell in cells}) / len(cells), 3),
        length=median(map(len, texts)),
        characters=_characters(texts),
        patterns=shares_of(map(link_pattern if is_address else token_pattern, texts)),
        low=min(numbers, default=None),
        high=max(numbers, default=None),
        markup=normalised(markup_of(shown, heads)),
        readable=round(fmean(value is not None for value in values), 3),
        roles=_roles(cells, heads) if rule.type == "price" else {},
        pieces=1.0 if is_address else median(map(pieces_of, shown)),
        hits=round(hits, 2),
        place=round(fmean(_place(cell, heads) for cell in shown), 2),
    )


def _values(rule: FieldRule, texts: list[str]) -> Sequence[object]:
    if rule.type not in FORMATTED:
        return texts
    return [read_value(text, rule.type, rule.format, ANY_MOMENT).value for text in texts]


def _roles(cells: Sequence[Cell], heads: frozenset[Element]) -> dict[str, float]:
    """One cell speaks for all that are marked up alike, so that a few odd ones are not missed."""
    alike: dict[object, list[Cell]] = defaultdict(list)
    for cell in cells:
        holders = (
            ()
            if cell.element is None
            else (cell.element, cell.element.getparent(), *cell.element[:1])
        )
        alike[
            tuple((e.tag, e.get("class")) for e in holders if e is not None and e not in heads)
        ].append(cell)
    roles: dict[str, float] = defaultdict(float)
    for group in sorted(alike.values(), key=len, reverse=True)[:SAMPLED_TEXTS]:
        roles[role_of(group[len(group) // 2], heads)] += len(group)
    return normalised(roles)


def _characters(texts: list[str]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for text in texts:
        for name, share in character_counts(text):
            totals[name] = totals.get(name, 0) + share
    return normalised(totals)


def _place(cell: Cell, heads: frozenset[Element]) -> float:
    """From the position among its siblings at each level below the record's head."""
    place, element = 0.5, cell.element
    while element is not None and element not in heads:
        parent = element.getparent()
        if parent is None:
            return 1.0  # in a sibling of the head
        place = (parent.index(element) + place) / len(parent)
        element = parent
    return place
