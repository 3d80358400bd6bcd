"""Paths that alignment does not offer: to a seed in an odd record, or to a group's heading."""

from collections.abc import Collection, Iterator
from itertools import islice, product, takewhile

from islm_watch.candidates.contour import Block
from islm_watch.candidates.hints import HASHED, hints_of, stable_classes
from islm_watch.candidates.routes import Route
from islm_watch.candidates.steps import name_test
from islm_watch.page.selectors import literal
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, tag_of

_ANCHORS = 2  # named ancestors that a path may start from
_TRACED = 3.0  # dearer than a short aligned path that reads the same
_GROUP_LEVELS = 4  # from a record up to where its group's heading stands
_SIBLINGS_PASSED = 200
_LONGEST_HEADING = 100  # characters
_WRAPPERS = 2  # each of several like values may have its own, as in `li > a`
_HAS_TEXT = "[normalize-space()]"
_NOT_STRUCK = "[not(ancestor-or-self::*[self::del or self::s or self::strike])]"


def routes_to(element: Element, head: Element) -> Iterator[Route]:
    """The first or last of its kind below an anchor, or the one beside a named neighbour."""
    tag, classes = name_test(tag_of(element)), element.get("class")
    exact = f"{tag}[@class={literal(classes)}]" if classes else f"{tag}[not(@class)]"
    kinds = [*_named(element), exact, tag]
    for (anchor, start), kind, end in product(_anchors(element, head), kinds, ("1", "last()")):
        cost = _TRACED + (end != "1") + (kind == tag) + (kind == exact and bool(classes))
        if element.getparent() is anchor:
            yield f"{start}/{kind}{_HAS_TEXT}[{end}]", cost
        yield f"{start}/descendant::{kind}{_HAS_TEXT}[{end}]", cost
    for kind in kinds[:1]:
        yield f".//{kind}{_NOT_STRUCK}", _TRACED
    for neighbour, axis in ((element.getprevious(), "following"), (element.getnext(), "preceding")):
        for named in () if neighbour is None else _named(neighbour):
            yield f".//{named}/{axis}-sibling::*[1]/self::{tag}", _TRACED


def routes_above(block: Block, taken: Collection[Element]) -> Iterator[Route]:
    """To a short text that the records below it share, such as their day or department.

    `taken` are the elements of all blocks, and those around them.
    """
    for holder in (block[0], *islice(block[0].iterancestors(), _GROUP_LEVELS)):
        before = islice(holder.itersiblings(preceding=True), _SIBLINGS_PASSED)
        heading = next((e for e in before if e not in taken and visible_text(e)), None)
        if heading is not None and len(visible_text(heading)) <= _LONGEST_HEADING:
            test = name_test(tag_of(heading))
            hints = [hint for hint in hints_of(heading)[:1] if hint.cost < HASHED]
            if heading.tag == "tr" and not hints:
                yield "preceding-sibling::tr[not(*[2])][1]", _TRACED
            elif hints or heading.tag not in ("div", "span"):
                yield f"preceding::{test}{''.join(f'[{h.predicate}]' for h in hints)}[1]", _TRACED


def like_siblings(element: Element) -> list[Element]:
    """The element and those like it beside it, in page order."""
    line = _line(element, _WRAPPERS + 1)
    for steps, holder in enumerate(islice(element.iterancestors(), _WRAPPERS + 1), 1):
        others = holder.iterdescendants(tag_of(element))
        if len(group := [other for other in others if _line(other, steps) == line[:steps]]) > 1:
            return group
    return [element]


def _line(element: Element, steps: int) -> list[object]:
    holders = islice((element, *islice(element.iterancestors(), _WRAPPERS)), steps)
    return [(holder.tag, stable_classes(holder)[:1]) for holder in holders]


def _anchors(element: Element, head: Element) -> Iterator[tuple[Element, str]]:
    inside = takewhile(lambda holder: holder is not head, element.iterancestors())
    named = ((holder, f".//{test}") for holder in inside for test in _named(holder))
    yield from islice(named, _ANCHORS)
    yield head, "."


def _named(element: Element) -> list[str]:
    return [f"{name_test(tag_of(element))}[{hint.predicate}]" for hint in hints_of(element)[:1]]
