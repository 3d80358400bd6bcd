"""From every column that a list could be read by, the few that say each thing once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from islm_watch.candidates.contour import Block
from islm_watch.candidates.labels import header_of
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import (
    NEARLY_ALL,
    element_of,
    fill,
    is_typed,
    is_written_on,
    mean_length,
    most_cells,
    mostly,
    sample,
    sampled_rows,
    share,
    variety,
)
from islm_watch.mining.field_grain import find_wholes, without_fragments, without_sums
from islm_watch.mining.field_noise import without_noise
from islm_watch.mining.field_prose import running_text
from islm_watch.mining.field_roles import Roles, later_repeats
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.values.kind import text_kind

_KNOWN = 0.6  # of a column's values, and it is another path to what better columns hold
_SAME = 0.95  # of two columns' values, before those in different places count as one
_MIXTURE = 0.07  # of its cells may slip into another role before a column is a mixture
_STRAY = 0.3  # of its cells, and a doubtful column is ruled out
_MOST_COMPARED = 500  # columns; each is compared with each
_SHORT = 20  # characters of a number, price or date
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|csv|zip|gz|mp[34]|ics)(?:$|[?#])", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_HOUR = re.compile(r"[T ](?!00:00)\d\d:\d\d")
_TWO_LETTERS = re.compile(r"[^\W\d_].*?[^\W\d_]")


def choose_columns(columns: list[Column], blocks: Sequence[Block]) -> list[Column]:
    """Those worth showing, in reading order."""
    roles = Roles(blocks)
    useful = without_noise(columns)
    fullest = set(sorted(useful, key=lambda column: -len(column.filled))[:_MOST_COMPARED])
    slips = {column: roles.slips(column) for column in useful if column in fullest}
    slips = {column: slip for column, slip in slips.items() if slip < _STRAY or is_typed(column)}
    steady = [column for column, slip in slips.items() if slip <= _MIXTURE]
    no_fields = later_repeats(steady) | running_text(blocks)
    unseen = [c for c in slips if roles.is_unseen(c) and not _is_stated_for_machines(c)]
    by_source = defaultdict(list)
    for column in slips:
        if (
            column not in unseen
            and share([c.element in no_fields for c in sample(column)]) < _STRAY
        ):
            by_source[column.source].append(column)
    texts = by_source["element"] + by_source["text node"]
    wholes = find_wholes([column for column in texts if slips[column] <= _MIXTURE])
    texts = without_sums(_distinct(without_fragments(texts, wholes), slips), wholes, unseen)
    chosen = {
        *texts,
        *_choose_links(_distinct(by_source["link"], slips), texts),
        *sorted(by_source["image"], key=lambda column: _demerit(column, slips[column]))[:1],
        *_choose_attributes([c for c in by_source["attribute"] if slips[c] <= _MIXTURE], texts),
    }
    return _in_reading_order([column for column in columns if column in chosen], blocks)


def _in_reading_order(columns: list[Column], blocks: Sequence[Block]) -> list[Column]:
    """As they stand in the record that has the most of them; what it lacks comes last."""
    gaps = [texts.count(None) for texts in zip(*(c.texts for c in columns), strict=True)]
    row = gaps.index(min(gaps)) if gaps else 0
    elements = (element for top in blocks[row] for element in top.iter())
    places: dict[Element | None, int] = {element: place for place, element in enumerate(elements)}

    def place_of(column: Column) -> int:
        cell = column.cells[row]
        return places.get(cell.element, 0) if cell else len(places)

    return sorted(columns, key=place_of)


def _is_stated_for_machines(column: Column) -> bool:
    return element_of(column.filled[0]).get("itemprop") is not None


def _distinct(columns: Iterable[Column], slips: Mapping[Column, float]) -> list[Column]:
    """Best first, each column that offers what no better one does."""
    chosen: list[Column] = []
    offered: dict[tuple[int, str], list[Column]] = defaultdict(list)
    for column in sorted(columns, key=lambda column: _demerit(column, slips[column])):
        values = [(row, text) for row, text in enumerate(column.texts) if text]
        holders = list(filter(None, map(offered.get, values)))
        equal = Counter(chain.from_iterable(holders))
        rivals = {other for other, count in equal.items() if _is_read_twice(column, other, count)}
        known = len(holders) - sum(map(rivals.isdisjoint, holders))
        # A mixture is kept only for what nothing else reads.
        if known < (_STRAY if slips[column] > _MIXTURE else _KNOWN) * len(values):
            chosen.append(column)
            for value in values:
                offered[value].append(column)
    return chosen


def _demerit(column: Column, slips: float = 0.0) -> tuple[float, ...]:
    """Full and uniform columns first; of equals, the one with the least beside its value."""
    if column.is_address:
        return slips > _MIXTURE, -variety(column), -fill(column), slips, column.cost
    numeric = share([len(c.text) <= _SHORT and _DIGIT.search(c.text) for c in column.filled])
    uniform = numeric**0.5 if numeric > 0.5 and element_of(column.filled[0]).tag != "td" else 1
    is_text_node = column.source == "text node"
    merit = fill(column) * uniform * (1 - slips)
    return slips > _MIXTURE, -merit, mean_length(column), is_text_node, column.cost


def _is_read_twice(one: Column, other: Column, equal: int) -> bool:
    """Whether equal texts are one value, and not two values that happen to agree."""
    if one.is_address:
        return True
    pairs = zip(one.cells, other.cells, strict=True)
    here, there = next(
        (element_of(a), element_of(b)) for a, b in pairs if a and b and a.text == b.text
    )
    if here is there or here in there.iterancestors() or there in here.iterancestors():
        return True
    if equal < (NEARLY_ALL if variety(one) > 0.5 else _SAME) * len(one.filled):
        return False
    return not (one.annotation and other.annotation) or one.annotation == other.annotation


def _choose_attributes(attributes: list[Column], texts: list[Column]) -> list[Column]:
    """Those that tell what the text does not: an exact time, a rating drawn as stars."""
    kept: list[Column] = []
    for column in sorted(attributes, key=lambda c: (c.attribute != "datetime", _demerit(c))):
        others = [*texts, *kept]
        is_new = not mostly(_is_said(row, c, others, kept) for row, c in sampled_rows(column))
        is_time = column.attribute == "datetime"
        if fill(column) > 0.5 and (_is_more_exact(column, others) if is_time else is_new):
            kept.append(column)
    return kept


def _is_more_exact(times: Column, others: list[Column]) -> bool:
    """Unless the text beside a `datetime` is a full date, and the attribute has no hour to add."""
    row, cell = sampled_rows(times)[0]
    shown = [other.text for column in others if (other := column.cells[row])]
    if cell.text in shown:
        return False
    has_hours = any(_HOUR.search(cell.text) for cell in sample(times))
    return has_hours or not any(cell.text[:4] in t and text_kind(t) == "date" for t in shown)


def _is_said(row: int, cell: Cell, columns: list[Column], attributes: list[Column]) -> bool:
    text = cell.text.casefold()
    for column in columns:
        if other := column.cells[row]:
            said, same_place = other.text.casefold(), other.element is cell.element
            if text in said or (said in text and (len(said) > 4 or same_place)):
                return True
            if same_place and column in attributes:
                return True
    return False


def _choose_links(links: list[Column], texts: list[Column]) -> list[Column]:
    """A record's own link, and those on its words or to its files; not "share" or "vote"."""
    words = [c for c in texts if most_cells(c, lambda cell: _TWO_LETTERS.search(cell.text))]
    kept = [
        link
        for link in links
        if most_cells(link, lambda cell: _FILE.search(cell.text))
        or header_of(link.filled[0].element)
        or (fill(link) > 0.5 and any(is_written_on(text, link) for text in words))
    ]
    own = [link for link in links if variety(link) >= NEARLY_ALL]
    kept = kept if any(link in own for link in kept) else kept + own[:1]
    return [link for link in kept if not any(_is_spot_in(link, other) for other in kept)]


def _is_spot_in(link: Column, other: Column) -> bool:
    """Whether one link only adds a fragment, such as `#comments`, to the other."""
    return mostly(cell.text.startswith(f"{other.texts[row]}#") for row, cell in sampled_rows(link))
