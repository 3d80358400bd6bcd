"""What the page itself calls a column: in a header, a label, a unit, microdata or a class."""

import re
from collections import Counter
from functools import lru_cache

from islm_watch.candidates.hints import UTILITY, Hint, hints_of
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_cells import (
    NEARLY_ALL,
    anchor_of,
    element_of,
    lineage,
    sample,
    wrappers,
)
from islm_watch.page.tree import Element

_CELLS_READ = 3
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LAST_WORD = re.compile(r"[/#]([a-z]{4,20})/?$")
_COUNT = re.compile(r"\(?\d[\d.,\s]*(?:[kKmM]\b)?\+?\s*([^\W\d_]{2,20}(?: [^\W\d_]{2,12})?)\)?")
# Words of markup that tell where a thing stands or how it looks, not what it is.
_VAGUE = frozenset(
    """has item items list card post entry product result results row col column cell field box
    block wrap wrapper container inner outer content contents body main text txt link links value
    label data meta info detail details header footer top bottom left right center primary secondary
    small large medium mini micro base default normal muted bold light dark gray grey red blue green
    size color style font span div line inline icon btn button section element component module
    teaser article hidden visible mobile desktop only ellipsis nowrap clearfix true false test
    width height full spacing padding margin border underline relative offscreen page not with and
    the none align children styled attribute trigger""".split()  # noqa: SIM905
)


def unit_of(column: Column) -> str | None:
    """The word after the number, as in "12 comments", if nearly all cells are of that form."""
    found = [_COUNT.fullmatch(cell.text) for cell in sample(column)]
    units = Counter(match[1].lower() for match in found if match)
    is_one_word = len({unit[:3] for unit in units}) == 1  # singular and plural start alike
    if is_one_word and units.total() >= NEARLY_ALL * len(found):
        return max(units, key=len)
    return None


def own_names(column: Column) -> list[str]:
    """The names on the elements that hold this value and nothing else."""
    return _shared([_holders(element_of(cell)) for cell in sample(column)[:_CELLS_READ]])


def nearby_words(column: Column) -> list[str]:
    """The words in its own names, and after them those of the element around it."""
    elements = [element_of(cell) for cell in sample(column)[:_CELLS_READ]]
    names = _shared([[*_holders(element), *lineage(element)[1:2]] for element in elements])
    return [word for name in names for word in reversed(name.split("_"))]


def link_word(column: Column) -> str | None:
    """The word that ends every link on the column, as `#comments` does on a number."""
    anchors = [anchor_of(column, cell) for cell in sample(column)[:_CELLS_READ]]
    ends = [None if a is None else _LAST_WORD.search(a.get("href", "")) for a in anchors]
    words = {end and end[1] for end in ends}
    return words.pop() if len(words) == 1 and len(ends) > 1 else None


def is_struck_out(column: Column) -> bool:
    holders = _holders(element_of(column.filled[0]))
    return any(holder.tag in ("del", "s", "strike") for holder in holders)


def _holders(element: Element) -> list[Element]:
    outermost = element
    for ancestor in lineage(element)[1:]:
        if element in wrappers(ancestor):
            outermost = ancestor
    return wrappers(outermost)[::-1]


def _shared(holders_of_cells: list[list[Element]]) -> list[str]:
    counts: Counter[str] = Counter()
    for holders in holders_of_cells:
        counts.update(dict.fromkeys((name for e in holders for name in _names_of(e)), 1))
    return [name for name, count in counts.items() if 2 * count > len(holders_of_cells)]


def _names_of(element: Element) -> tuple[str, ...]:
    return _names(hints_of(element), "sc-" in element.get("class", ""))


@lru_cache(maxsize=2048)
def _names(hooks: tuple[Hint, ...], is_styled: bool) -> tuple[str, ...]:
    """`card__post-date--small` gives `date`. A styled component's other class is a hash."""
    names = []
    for hook in hooks:
        is_generated = is_styled and hook.name.isalnum()
        if (hook.cost < UTILITY and not is_generated) or hook.name == "author":
            part = hook.name.partition("--")[0].strip("_").rpartition("__")[2]
            words = [word.lower() for word in _WORD.findall(part.removeprefix("views-"))]
            if telling := [word for word in words if word not in _VAGUE and len(word) > 2]:
                names.append("_".join(telling[-2:]))
    return tuple(names)
