"""Digests of the markup around a value, by which a check knows whether the page has moved."""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.labels import spread
from islm_watch.candidates.markup import is_aside, steps_up
from islm_watch.page.cells import Cell
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element
from islm_watch.rules.extract import Extraction
from islm_watch.verify.model import Digests, FieldProfile, Profile, digest_of, digests, split

_SAMPLED_CELLS = 5
_SAMPLED_BLOCKS = 40
_LEVELS = 4  # around a value
_WHOLE_LEVELS = 2  # of them count with all that they hold; the others only with the way down
_CHILDREN = 30
_ELEMENTS = 200  # of one block
_FAR = 3  # levels up to what holds both of two values; a former price stands nearer
_HEADING_BEFORE = "preceding::*[self::h1 or self::h2 or self::h3 or self::h4][1]"


def layouts_of(cells: Sequence[Cell], heads: frozenset[Element]) -> Digests:
    return digests(_layouts(cells, heads))


def is_laid_out_as_before(extraction: Extraction, name: str, learned: FieldProfile) -> bool:
    """Whether most of a field's values stand in markup that a verified run has shown."""
    known = set(split(learned.layouts))
    seen = _layouts(extraction.cells(name), frozenset(extraction.heads))
    return 2 * sum(digest_of(layout) in known for layout in seen) > len(seen)


def has_known_layout(cell: Cell, heads: frozenset[Element], learned: FieldProfile) -> bool:
    return layouts_of([cell], heads) in split(learned.layouts)


def parts_of(blocks: Sequence[Element]) -> Digests:
    """The kinds of element that these blocks are made of."""
    sample = blocks[:: len(blocks) // _SAMPLED_BLOCKS + 1]
    kinds = {(e.tag, e.get("class")): e for b in sample for e in islice(b.iter(), _ELEMENTS)}
    return digests(map(_kind, kinds.values()))


def has_new_parts(blocks: Sequence[Element], profile: Profile) -> bool:
    return not set(split(parts_of(blocks))) <= set(split(profile.parts))


def new_parts_in(block: Element, profile: Profile) -> list[Element]:
    known = set(split(profile.parts))
    return [e for e in islice(block.iter(), _ELEMENTS) if digest_of(_kind(e)) not in known]


def lineages_of(elements: Iterable[Element]) -> Digests:
    """What each element is, and what it stands in."""
    lines = ((e, *islice(e.iterancestors(), _LEVELS)) for e in elements)
    return digests(" ".join(map(_kind, line)) for line in lines)


def rivals_of(hits: Sequence[Cell]) -> Digests:
    """On a page about one item: where the path also finds the values of other things."""
    own, *others = hits[:_CHILDREN]
    if own.element is None:
        return ""
    found = (
        cell.element
        for cell in others
        if cell.element is not None and cell.text != own.text
        if steps_up(own.element, cell.element) >= _FAR
        or _heading_of(cell.element) is not _heading_of(own.element)
    )
    return lineages_of(found)


def _is_stray(cell: Cell, learned: FieldProfile) -> bool:
    """The field's own value is gone, and its path has run on to one under another heading."""
    element = cell.element
    if element is None or not learned.lineages:
        return False
    lineage = lineages_of([element])
    if lineage in split(learned.lineages):
        return False
    if lineage in split(learned.rivals):
        return True
    heading = _heading_of(element)
    main = element.getroottree().find(".//h1")
    return heading is not None and is_aside(element, main) and is_aside(heading, main)


def place_of(element: Element) -> tuple[int, ...]:
    """The way down from the root, which is the same in a narrowed copy of the page."""
    line = (element, *element.iterancestors())
    return tuple(parent.index(child) for child, parent in pairwise(line))[::-1]


def _heading_of(element: Element) -> Element | None:
    return next(iter(select(_HEADING_BEFORE, element)), None)


def _layouts(cells: Sequence[Cell], heads: frozenset[Element]) -> list[str]:
    shown = (cell.element for cell in spread(cells, _SAMPLED_CELLS))
    return [_layout(element, heads) for element in shown if element is not None]


def _layout(element: Element, heads: frozenset[Element]) -> str:
    steps: list[object] = [_kind(element), [child.tag for child in islice(element, _CHILDREN)]]
    for level in range(_LEVELS):
        parent = element.getparent()
        if parent is None or element in heads:
            break
        steps += [parent.index(element), _kind(parent)]
        if level < _WHOLE_LEVELS:
            steps += map(_kind, islice(parent, _CHILDREN))
        element = parent
    return repr(steps)


def _kind(element: Element) -> str:
    return ".".join([str(element.tag), *stable_classes(element)])


def without_strays(extraction: Extraction, profile: Profile) -> list[str]:
    """Empties the fields of a one-record page that show another thing's value, and names them."""
    if not extraction.rules.is_single or not extraction.rows:
        return []
    hits, row = extraction.hits[0], extraction.rows[0]
    strays = [
        name
        for name, learned in profile.fields.items()
        if hits.get(name) and _is_stray(hits[name][0], learned)
    ]
    extraction.hits[0] = {name: [] if name in strays else hits[name] for name in hits}
    row.update(dict.fromkeys(strays))
    return strays
