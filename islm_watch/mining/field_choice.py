"""From every column that a list could be read by, the few that say each thing once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from islm_watch.mining.annotation import header_of
from islm_watch.mining.block import Block
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import (
    NEARLY_ALL,
    element_of,
    fill,
    is_written_on,
    mean_length,
    mostly,
    sample,
    sampled_rows,
    share,
    variety,
)
from islm_watch.mining.field_grain import find_wholes, without_fragments, without_sums
from islm_watch.mining.field_noise import is_noise
from islm_watch.mining.field_roles import Roles, later_repeats
from islm_watch.page.cells import Cell

_KNOWN = 0.6  # of a column's values, and it is another path to what better columns hold
_SAME = 0.95  # of two columns' values, before those in different places count as one
_SHORT = 20  # characters of a number, price or date
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|csv|zip|gz|mp[34]|ics)(?:$|[?#])", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")


def choose_columns(columns: list[Column], blocks: Sequence[Block]) -> list[Column]:
    """Those worth showing, in the order given."""
    roles = Roles(blocks)
    useful = [column for column in columns if not is_noise(column)]
    mixtures = set(filter(roles.is_mixture, useful))
    repeats = later_repeats([column for column in useful if column not in mixtures])
    by_source = defaultdict(list)
    for column in useful:
        is_repeat = mostly(cell.element in repeats for cell in sample(column))
        if not is_repeat and (not roles.is_unseen(column) or _is_stated_for_machines(column)):
            by_source[column.source].append(column)
    texts = _choose_texts(by_source["element"] + by_source["text node"], mixtures)
    chosen = {
        *texts,
        *_choose_links(_distinct(by_source["link"], mixtures), texts),
        *sorted(by_source["image"], key=lambda c: (-variety(c), c in mixtures, c.cost))[:1],
        *_choose_attributes([c for c in by_source["attribute"] if c not in mixtures], texts),
    }
    return [column for column in columns if column in chosen]


def _is_stated_for_machines(column: Column) -> bool:
    return element_of(column.filled[0]).get("itemprop") is not None


def _choose_texts(columns: list[Column], mixtures: set[Column]) -> list[Column]:
    wholes = find_wholes([column for column in columns if column not in mixtures])
    return without_sums(_distinct(without_fragments(columns, wholes), mixtures), wholes)


def _distinct(columns: Iterable[Column], mixtures: set[Column]) -> list[Column]:
    """Best first, each column that offers what no better one does."""
    chosen: list[Column] = []
    offered: dict[tuple[int, str], list[Column]] = defaultdict(list)
    for column in sorted(columns, key=lambda column: (column in mixtures, _demerit(column))):
        values = [(row, cell.text) for row, cell in enumerate(column.cells) if cell]
        equal = Counter(other for value in values for other in offered[value])
        rivals = {other for other, count in equal.items() if _is_read_twice(column, other, count)}
        known = sum(not rivals.isdisjoint(offered[value]) for value in values)
        # A mixture is kept only for what nothing else reads.
        if known < (1 - _KNOWN if column in mixtures else _KNOWN) * len(values):
            chosen.append(column)
            for value in values:
                offered[value].append(column)
    return chosen


def _demerit(column: Column) -> tuple[float, float, bool, float]:
    """Full and uniform columns first; of equals, the one with the least beside its value."""
    if column.is_address:
        return -variety(column), -len(column.filled), False, column.cost
    numeric = share(len(cell.text) <= _SHORT and _DIGIT.search(cell.text) for cell in column.filled)
    uniform = numeric**0.5 if numeric > 0.5 and element_of(column.filled[0]).tag != "td" else 1
    is_text_node = column.source == "text node"
    return -len(column.filled) * uniform, mean_length(column), is_text_node, column.cost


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
    if equal < _SAME * len(one.filled):
        return False
    return not (one.annotation and other.annotation) or one.annotation == other.annotation


def _choose_attributes(attributes: list[Column], texts: list[Column]) -> list[Column]:
    """Those that tell what the text does not: an exact time, a rating drawn as stars."""
    kept: list[Column] = []
    for column in sorted(attributes, key=lambda c: (c.attribute != "datetime", _demerit(c))):
        others = [*texts, *kept]
        is_new = not mostly(_is_said(row, c, others, kept) for row, c in sampled_rows(column))
        is_exact_time = column.attribute == "datetime" and all(
            column.texts != c.texts for c in others
        )
        if fill(column) > 0.5 and (is_new or is_exact_time):
            kept.append(column)
    return kept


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
    words = [
        c
        for c in texts
        if mostly(len(_LETTER.findall(x.text)) > 1 for x in sample(c)) or variety(c) >= _SAME
    ]
    kept = [
        link
        for link in links
        if mostly(_FILE.search(cell.text) for cell in sample(link))
        or header_of(link.filled[0].element)
        or (fill(link) > 0.5 and any(is_written_on(text, link) for text in words))
    ]
    own = [link for link in links if variety(link) >= NEARLY_ALL]
    return kept if own and own[0] in kept else kept + own[:1]
