"""From every column that a list could be read by, the few that say each thing once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from islm_watch.mining.annotation import header_of, spread
from islm_watch.mining.column_model import Column
from islm_watch.mining.field_noise import SAMPLED, element_of, is_constant, is_noise
from islm_watch.mining.hooks import stable_classes
from islm_watch.page.cells import Cell
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element
from islm_watch.values.kind import text_kind

RAREST_FIELD = 0.1
_MOST = 0.8
_REGULAR = 0.7
_LETTERS = re.compile(r"[^\W_]+")
_DIGIT = re.compile(r"\d")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_PROSE_TAGS = _HEADINGS | set(
    "a b i u em strong mark code font span sup sub small wbr br p ul ol pre blockquote".split()
)
_FILE = re.compile(r"\.(?:pdf|docx?|xlsx?|csv|zip|gz|mp[34]|ics)(?:$|[?#])", re.IGNORECASE)


def choose_columns(columns: list[Column]) -> list[Column]:
    order = {column: index for index, column in enumerate(columns)}
    columns = [c for c in columns if _is_common(c) and not is_noise(c)]
    links = _distinct(c for c in columns if c.source == "link")
    captions = _captions(links)
    shown = [c for c in columns if c.source in ("element", "text node")]
    shown = _distinct(c for c in shown if not (is_constant(c) and _touches(c, captions)))
    wholes = [column for column in shown if _is_one_value(column)]
    inside = {e for c in wholes for cell in c.filled for e in element_of(cell).iterdescendants()}
    holders = {cell.element for column in wholes for cell in column.filled}
    shown = [c for c in shown if not _is_fragment(c, inside, holders)]
    shown = _unexplained(shown, set(wholes))
    attributes = _informative(_distinct(c for c in columns if c.source == "attribute"), shown)
    images = _distinct(c for c in columns if c.source == "image")
    return sorted(
        [*shown, *_useful_links(links, shown), *images[:2], *attributes], key=order.__getitem__
    )


def _is_common(column):
    return len(column.filled) >= RAREST_FIELD * len(column.cells) and (
        len(column.filled) > 1
        or len(column.cells) < 4
        or text_kind(column.filled[0].text) != "text"
    )


def _share(verdicts):
    verdicts = list(verdicts)
    return sum(verdicts) / len(verdicts)


def _modal_share(values):
    counts = Counter(values)
    return max(counts.values()) / counts.total()


def _captions(links):
    """Anchors that lead somewhere else in each record: a constant text on them is a caption."""
    return {e for column in links for cell in column.filled for e in element_of(cell).iter()}


def _touches(column, elements):
    return (
        _share(any(e in elements for e in (c.element, *element_of(c)[:2])) for c in column.filled)
        > 0.5
    )


def _purity(column: Column) -> float:
    cells = spread(column.filled, 3 * SAMPLED)
    markup = _modal_share(_kind(element_of(cell)) for cell in cells)
    return (
        markup
        * _modal_share(len(cell.text) < 20 and bool(_DIGIT.search(cell.text)) for cell in cells)
        ** 0.5
    )


def _kind(element):
    parent = element.getparent()
    if element.tag in ("td", "th"):
        return element.tag
    return element.tag, stable_classes(element)[:1], parent.tag


def _innermost(cell: Cell) -> Element:
    element = element_of(cell)
    while (
        len(element) == 1
        and not (element.text or "").strip()
        and not (element[0].tail or "").strip()
    ):
        element = element[0]
    return element


def _distinct(columns: Iterable[Column]) -> list[Column]:
    """Best first, each column that offers what no better one does."""
    chosen: list[Column] = []
    offered: dict[tuple[int, str], list[Column]] = defaultdict(list)
    for column in sorted(
        columns, key=lambda c: (-len(c.filled) * _purity(c) ** 3, c.source == "text node", c.cost)
    ):
        cells = [(i, cell.text) for i, cell in enumerate(column.cells) if cell]
        shared = Counter(other for cell in cells for other in offered[cell])
        rivals = [o for o, count in shared.items() if o in chosen and _overlaps(column, o, count)]
        known = sum(any(o in rivals for o in offered[cell]) for cell in cells)
        if (
            rivals
            and all(shared[o] >= 0.95 * len(o.filled) for o in rivals)
            and sum(len(o.filled) for o in rivals)
            <= len(cells)
            > max(len(o.filled) for o in rivals)
        ):
            chosen = [other for other in chosen if other not in rivals]
        elif known >= 0.6 * len(cells):
            continue
        chosen.append(column)
        for cell in cells:
            offered[cell].append(column)
    return chosen


def _overlaps(one: Column, other: Column, equal: int) -> bool:
    """Whether equal texts are one value read twice, and not two values that happen to agree."""
    if one.is_address:
        return True
    for a, b in zip(one.cells, other.cells, strict=True):
        if a and b and a.text == b.text:
            x, y = element_of(a), element_of(b)
            if x is y or x in y.iterancestors() or y in x.iterancestors():
                return True
            if one.annotation != other.annotation and one.annotation and other.annotation:
                return False
            break
    return equal >= 0.95 * len(one.filled)


def _shape(element):
    return (
        bool((element.text or "").strip()),
        *((c.tag, bool((c.tail or "").strip())) for c in element),
    )


def _is_one_value(column: Column) -> bool:
    """Whether the markup inside is mere formatting: of a price or date, or of running text."""
    if column.source != "element":
        return False
    cells = spread(column.filled, SAMPLED)
    elements = [_innermost(cell) for cell in cells]
    if not any(map(len, elements)):
        return False
    if _share(text_kind(cell.text) in ("price", "date") for cell in cells) >= _MOST:
        return True
    if _modal_share(map(_shape, elements)) > _REGULAR:
        return False
    loose = [_loose_text(element) for element in elements]
    return len(set(loose)) > len(loose) / 2 and sum(map(len, loose)) >= 0.5 * sum(
        len(cell.text) for cell in cells
    )


def _loose_text(element):
    parts = [element.text or ""]
    for child in element:
        if (
            child.tag in _PROSE_TAGS
            and not child.get("class")
            and child.tag not in _HEADINGS
            and child.tag != "a"
        ):
            parts.append(visible_text(child))
        parts.append(child.tail or "")
    return " ".join("".join(parts).split())


def _is_fragment(column, inside, holders):
    cells = spread(column.filled, SAMPLED)
    if column.source == "text node" and _share(c.element in holders for c in cells) > 0.5:
        return True
    if _share(c.element in inside for c in cells) <= 0.5:
        return False
    if _share(text_kind(cell.text) in ("price", "date") for cell in cells) >= _MOST:
        return False
    first = element_of(cells[0])
    return (
        len(column.filled) < 0.9 * len(column.cells)
        or first.tag in ("b", "em", "mark", "strong", "sup", "code")
        or len(cells[0].text) < 4
        or column.source == "text node"
    )


def _words(text):
    return _LETTERS.findall(text)


def _unexplained(columns, wholes):
    """Less those that only string other columns together."""
    kept = []
    for column in sorted(columns, key=lambda c: sum(len(x.text) for x in c.filled) / len(c.filled)):
        if column.source == "text node" or column in wholes or not _is_explained(column, kept):
            kept.append(column)
    return kept


def _is_explained(column, smaller):
    indexes = [i for i, cell in enumerate(column.cells) if cell]
    rests = []
    touched = joined = 0
    for index in indexes[:: -(-len(indexes) // SAMPLED)]:
        cell = column.cells[index]
        within = set(element_of(cell).iter())
        rest = cell.text
        inner = [
            c.cells[index].text
            for c in reversed(smaller)
            if c.cells[index] and c.cells[index].element in within
        ]
        for text in inner:
            rest = rest.replace(text, " ", 1)
        touched += bool(inner)
        joined += len(inner) > 1
        rests.append("".join(_words(rest)))
    if touched < 0.5 * len(rests):
        return False
    element = element_of(column.filled[0])
    if element.tag in _HEADINGS and joined:
        return False
    counts = Counter(rests)
    varied = [r for r in rests if r and counts[r] == 1]
    return len(varied) <= 0.3 * len(rests) or (
        joined > 0.5 * len(rests)
        and sum(map(len, varied)) / len(rests)
        < 0.3 * sum(len(c.text) for c in column.filled) / len(column.filled)
    )


def _informative(attributes, shown):
    """Attributes that tell what the text does not: an exact time, a title in full, a rating."""
    kept = []
    for column in attributes:
        if len(column.filled) < 0.5 * len(column.cells):
            continue

        def repeats(index, cell):
            text = cell.text.casefold()
            for other in (*shown, *kept):
                seen = other.cells[index] and other.cells[index].text.casefold()
                if seen and (
                    text in seen
                    or (
                        seen in text
                        and (len(seen) > 3 or other.cells[index].element is cell.element)
                    )
                ):
                    return True
            return False

        if _share(repeats(i, c) for i, c in enumerate(column.cells) if c) < 0.5:
            kept.append(column)
    return kept


def _useful_links(links, shown):
    """A record's first link, and those on its data or to its files; not "share" or "vote"."""
    data = {
        e
        for column in shown
        for cell in column.filled
        for e in (
            cell.element,
            _innermost(cell),
            *element_of(cell).iterancestors("a"),
            *element_of(cell).findall("a"),
        )
    }
    useful = [
        c
        for c in links
        if _share(x.element in data or bool(_FILE.search(x.text)) for x in c.filled) > 0.5
        or header_of(c.filled[0].element)
    ]

    def own(c):
        return len({x.text for x in c.filled}) >= _MOST * len(c.cells)

    if not any(map(own, useful)):
        useful += [c for c in links if own(c)][:1]
    return useful
