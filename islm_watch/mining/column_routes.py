"""The routes from a record's head to each element in it. Records share a route or they do not."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from islm_watch.mining.annotation import label_element
from islm_watch.mining.block import Block
from islm_watch.mining.hooks import UTILITY, Hook, hooks_of
from islm_watch.mining.steps import label_test, name_test, shared_hooks
from islm_watch.page.text import UNSHOWN
from islm_watch.page.tree import Element, tag_of

Route: TypeAlias = tuple[str, float]  # an XPath, and how brittle it is

DEEPEST_FIELD = 20  # levels below the head; this also bounds the cost on deep pages
LONGEST_RUN = 12  # siblings of one record that are looked at
_HOOKS_TRIED = 3
_STEPS_FROM_HOOK = 3
_POSITION = 0.7  # the cost of one step by position
_TAG = 1.6  # of finding an element by its tag alone
_HEADING = re.compile(r"h[1-6]")
_SECTION = re.compile(r"/?[A-Za-z_-]+[/?]")
_TELLING_TAGS = frozenset(
    {"a", "img", "time", "p", "b", "strong", "em", "i", "small", "del", "s", "strike", "ins"}
    | {"cite", "code", "address", "h1", "h2", "h3", "h4", "h5", "h6", "figcaption", "abbr", "dd"}
)
_OPAQUE = UNSHOWN | {"svg", "select"}


class Router:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._same_length = len({len(block) for block in blocks}) == 1
        heads = [block[0] for block in blocks]
        tags = sorted({tag_of(head) for head in heads})
        followers = {tag_of(element) for block in blocks for element in block[1:]}
        theirs = {hook for block in blocks for element in block[1:] for hook in hooks_of(element)}
        own = (hook for hook in shared_hooks(heads) if hook not in theirs)
        hook = next(own, None) if followers.intersection(tags) else None
        self._tells_heads = hook is not None or not followers.intersection(tags)
        suffix = f"[{hook.predicate}]" if hook else ""
        self._is_head = " or ".join(f"self::{name_test(tag)}{suffix}" for tag in tags)

    def routes(self, block: Block) -> Iterator[tuple[Element, list[Route]]]:
        """Each element of the block in page order, with the routes that lead to it."""
        for index, top in enumerate(block[:LONGEST_RUN]):
            starts = self._routes_to_sibling(top, index) if index else [(".", 0.0)]
            yield top, starts
            yield from _descend(top, min(starts, key=lambda route: route[1]), starts[0])

    def _routes_to_sibling(self, sibling: Element, index: int) -> list[Route]:
        """Routes that stop at the next record, so that a missing sibling is not borrowed."""
        test = name_test(tag_of(sibling))
        if self._same_length or not self._tells_heads:
            return [(f"following-sibling::*[{index}]/self::{test}", _POSITION)]
        # libxml2 stops at the first hit only where [1] is the last predicate.
        skip = f"following-sibling::*[1]/self::*[not({self._is_head})]/"
        routes = [(f"{skip * index}self::{test}", _POSITION * index + 1)]
        hooked = [(f"{test}[{h.predicate}]", h.cost - 0.5) for h in hooks_of(sibling)[:1]]
        for step, cost in [*hooked, (test, _TAG)]:
            first = f"following-sibling::*[self::{step} or {self._is_head}][1]"
            routes.append((f"{first}/self::*[not({self._is_head})]", cost))
        return routes


class _Place(NamedTuple):
    element: Element
    depth: int
    by_position: Route
    anchor: Route | None = None  # the nearest ancestor with a hook
    from_anchor: Route | None = None  # by position from there
    steps: int = 0  # below the anchor


def _descend(top: Element, start: Route, exact: Route) -> Iterator[tuple[Element, list[Route]]]:
    pending = _children(_Place(top, 0, exact))
    while pending:
        place = pending.pop()
        own = _own_routes(place.element, start)
        routes = [*own, place.by_position]
        if place.anchor and place.from_anchor:
            routes += _routes_below_hook(place.element, place.from_anchor, place.anchor)
        yield place.element, routes
        if len(place.element) and place.depth < DEEPEST_FIELD:
            if own and (own[0][1] < start[1] + UTILITY or not place.anchor):
                place = _Place(*place[:3], own[0], own[0])
            elif place.steps >= _STEPS_FROM_HOOK:
                place = _Place(*place[:3])
            pending += _children(place)


def _children(parent: _Place) -> list[_Place]:
    """In reverse, for a stack."""
    _, depth, (path, path_cost), anchor, from_anchor, steps = parent
    seen: dict[str, int] = {}
    found = []
    for child in parent.element:
        tag = tag_of(child)
        nth = seen[tag] = seen.get(tag, 0) + 1
        if tag not in _OPAQUE:
            step = f"/{name_test(tag)}[{nth}]"
            cost = _POSITION if nth == 1 or tag == "td" else 2 * _POSITION
            hooked = from_anchor and (from_anchor[0] + step, from_anchor[1] + cost)
            by_position = (path + step, path_cost + cost + 0.4)
            found.append(_Place(child, depth + 1, by_position, anchor, hooked, steps + 1))
    return found[::-1]


def _own_routes(element: Element, start: Route) -> list[Route]:
    tag = tag_of(element)
    prefix, base = f"{start[0]}//", start[1]
    test = name_test(tag)
    hooks: Sequence[Hook] = hooks_of(element)[:_HOOKS_TRIED]
    routes = [(f"{prefix}{test}[{hook.predicate}]", base + hook.cost) for hook in hooks]
    if hooks and hooks[0].cost < UTILITY:  # variants of a card may differ in the tag alone
        routes.append((f"{prefix}*[{hooks[0].predicate}]", base + hooks[0].cost + 0.1))
    if tag in _TELLING_TAGS:
        routes.append((prefix + tag, base + (_TAG - 0.4 if _HEADING.match(tag) else _TAG + 0.6)))
    if _HEADING.match(tag):
        routes.append((f"{prefix}*[self::h1 or self::h2 or self::h3 or self::h4]", base + 2))
    if tag == "a":
        routes += [(f"{prefix}a[{test}]", base + _TAG + 0.9) for test in _link_tests(element)]
    if (label := label_element(element)) is not None:
        routes.append((f"{prefix}{test}[{label_test(label)}]", base + 0.8))
    return sorted(routes, key=lambda route: route[1]) if len(routes) > 1 else routes


def _link_tests(link: Element) -> list[str]:
    """A link without a class is told by having text, or by the section that it leads to."""
    tests = ["normalize-space()"] if any(text.strip(" \t\r\n") for text in link.itertext()) else []
    section = _SECTION.match(link.get("href", ""))
    return [*tests, f"starts-with(@href,'{section[0]}')"] if section else tests


def _routes_below_hook(element: Element, from_hook: Route, anchor: Route) -> list[Route]:
    routes = [from_hook]
    if element.tag in _TELLING_TAGS:
        routes.append((f"{anchor[0]}//{element.tag}", anchor[1] + _POSITION - 0.1))
    if element.getnext() is None and element.getprevious() is not None:
        routes.append((from_hook[0].rpartition("/")[0] + "/*[last()]", from_hook[1] + 1))
    return routes
