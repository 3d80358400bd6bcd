"""Small questions about a column's cells, which choosing and naming fields both ask."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice

from islm_watch.mining.annotation import spread
from islm_watch.mining.column_model import Column
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.values.kind import text_kind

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
    """`mostly` over the sample, for a dear test: it stops once the answer is certain."""
    cells = sample(column)
    needed, spare = len(cells) // 2 + 1, (len(cells) - 1) // 2
    for cell in cells:
        if test(cell):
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
    inner = element.iterdescendants("a") if column.source == "element" else ()
    around = (holder for holder in lineage(element) if holder.tag == "a")
    anchor = next(around, None)
    if anchor is not None:
        return anchor
    return next((a for a in inner if 2 * len("".join(a.itertext())) > len(cell.text)), None)


def is_written_on(text: Column, link: Column) -> bool:
    """By address, since a card often links its picture and its title to one place."""
    pairs = [(anchor_of(text, cell), link.cells[row]) for row, cell in sampled_rows(text)]
    return mostly(
        anchor is not None and cell and anchor.get("href") == element_of(cell).get("href")
        for anchor, cell in pairs
    )
