"""Small questions about a column's cells, which choosing and naming fields both ask."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from islm_watch.candidates.labels import spread
from islm_watch.mining.column_model import Column
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.values.kind import text_kind

T = TypeVar("T")

NEARLY_ALL = 0.8  # leaves room for the odd record in five
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_SAMPLED = 16  # cells, where a column's markup is looked at
_CONSTANT = 0.9  # of the cells, for a column to say one thing
_CLIMB = 3


def sample(column: Column) -> Sequence[Cell]:
    return spread(column.filled, _SAMPLED)


def sampled_rows(column: Column) -> list[tuple[int, Cell]]:
    rows = [(row, cell) for row, cell in enumerate(column.cells) if cell]
    return rows[:: -(-len(rows) // _SAMPLED)]


def share(verdicts: Iterable[object]) -> float:
    truths = list(map(bool, verdicts))
    return sum(truths) / len(truths)


def mostly(verdicts: Iterable[object]) -> bool:
    return share(verdicts) > 0.5


def most_cells(column: Column, test: Callable[[Cell], object]) -> bool:
    return _most(sample(column), test)


def _most(items: Sequence[T], test: Callable[[T], object]) -> bool:
    """`mostly` for a dear test: it stops once the answer is certain."""
    needed, spare = len(items) // 2 + 1, (len(items) - 1) // 2
    for item in items:
        if test(item):
            needed -= 1
        else:
            spare -= 1
        if not needed or spare < 0:
            break
    return not needed


def agreement(values: Iterable[Hashable]) -> float:
    """The share of the commonest value."""
    counts = Counter(values)
    return max(counts.values()) / counts.total()


def fill(column: Column) -> float:
    return len(column.filled) / len(column.cells)


def variety(column: Column) -> float:
    """1 where every record has a value of its own."""
    return len(set(column.texts) - {None}) / len(column.cells)


def mean_length(column: Column) -> float:
    return sum(map(len, filter(None, column.texts))) / len(column.filled)


def is_constant(column: Column) -> bool:
    count = len(column.filled)
    if count < 2:
        return False
    middle = sorted(filter(None, column.texts))[count // 2]  # what most share stands there
    return column.texts.count(middle) / count >= _CONSTANT


def is_typed(column: Column) -> bool:
    """Whether the texts are prices, dates or stock phrases, which are data wherever they stand."""
    cells = sample(column)
    misses = (c for c in cells if text_kind(c.text) not in ("price", "date", "availability"))
    allowed = len(cells) - round(NEARLY_ALL * len(cells))
    return next(islice(misses, allowed, None), None) is None


def element_of(cell: Cell) -> Element:
    assert cell.element is not None  # an aligned cell always keeps its element
    return cell.element


def lineage(element: Element) -> list[Element]:
    """The element and its nearest ancestors, whose markup may be about it."""
    return [element, *islice(element.iterancestors(), _CLIMB)]


def wrappers(element: Element) -> list[Element]:
    """The element, and each below it that is all of its content."""
    chain = [element]
    while len(element) == 1 and not f"{element.text or ''}{element[0].tail or ''}".strip():
        element = element[0]
        chain.append(element)
    return chain


def anchor_of(column: Column, cell: Cell) -> Element | None:
    """The link that the cell's text is written on."""
    element = element_of(cell)
    for holder in (element,) if element.tag == "a" else lineage(element):
        if holder.tag == "a":
            return holder
    inner = element.iterdescendants("a") if column.source == "element" else ()
    return next((a for a in inner if 2 * len("".join(a.itertext())) > len(cell.text)), None)


def is_written_on(text: Column, link: Column) -> bool:
    """By address, since a card often links its picture and its title to one place."""
    rows = sampled_rows(text)
    return _most(rows, lambda found: _is_on(anchor_of(text, found[1]), link.cells[found[0]]))


def _is_on(anchor: Element | None, link: Cell | None) -> bool:
    if anchor is None or link is None:
        return False
    return anchor.get("href") == element_of(link).get("href")
