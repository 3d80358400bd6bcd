"""The routes from a record's head to each element in it. Records share a route or they do not."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from islm_watch.candidates.contour import Block
from islm_watch.candidates.hints import UTILITY, Hint, hints_of
from islm_watch.candidates.labels import label_element
from islm_watch.candidates.steps import label_test, name_test, shared_hints
from islm_watch.page.text import HEADINGS, UNSHOWN, visible_text
from islm_watch.page.tree import Element, tag_of

Route: TypeAlias = tuple[str, float]  # an XPath, and how brittle it is
TextOf: TypeAlias = Callable[[Element], str]

DEEPEST_FIELD = 20  # levels below the head; this also bounds the cost on deep pages
LONGEST_RUN = 12  # siblings of one record that are looked at
LAST_CHILD = "/*[last()]"
_HINTS_TRIED = 3
_STEPS_FROM_HINT = 3
_POSITION = 0.7  # the cost of one step by position
_TAG = 1.6  # of finding an element by its tag alone
_ANY_HEADING = ("h1", "h2", "h3", "h4")
_SECTION = re.compile(r"/?[A-Za-z_-]+[/?]")
TELLING_TAGS = frozenset(
    {"a", "img", "time", "p", "b", "strong", "em", "i", "small", "del", "s", "strike", "ins"}
    | {"cite", "code", "address", "h1", "h2", "h3", "h4", "h5", "h6", "figcaption", "abbr", "dd"}
)
_OPAQUE = UNSHOWN | {"svg", "select"}
_cost = itemgetter(1)


class Look(NamedTuple):
    """All of an element that the routes to it depend on."""

    tag: str
    nth: int = 1  # among the siblings with its tag
    is_leaf: bool = False
    is_first: bool = False
    is_last: bool = False
    hints: tuple[Hint, ...] = ()
    label: str | None = None  # the test for the label before it
    link_tests: tuple[str, ...] = ()

    @property
    def step(self) -> str:
        return f"/{name_test(self.tag)}[{self.nth}]"


class _Way(NamedTuple):
    """How the routes go on below a place."""

    start: Route  # to the block's element that all this is in
    by_position: Route
    anchor: Route | None = None  # the nearest ancestor with a hint
    from_anchor: Route | None = None  # by position from there
    steps: int = 0  # below the anchor


@dataclass(eq=False, slots=True)
class Place:
    """Where records have elements that look alike, as all their ancestors do."""

    parent: "Place | None"
    look: Look
    routes: list[Route]
    way: _Way
    children: "dict[tuple[object, ...], Place]" = field(default_factory=dict)


class Router:
    """Works out the routes once for each place, however many records have it."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.places: list[Place] = []  # each after its parent
        self._tops: dict[object, Place] = {}
        self._same_length = len({len(block) for block in blocks}) == 1
        heads = [block[0] for block in blocks]
        tags = sorted({tag_of(head) for head in heads})
        followers = {tag_of(element) for block in blocks for element in block[1:]}
        theirs = {hint for block in blocks for element in block[1:] for hint in hints_of(element)}
        own = (hint for hint in shared_hints(heads) if hint not in theirs)
        hint = next(own, None) if followers.intersection(tags) else None
        self._tells_heads = hint is not None or not followers.intersection(tags)
        suffix = f"[{hint.predicate}]" if hint else ""
        self._is_head = " or ".join(f"self::{name_test(tag)}{suffix}" for tag in tags)

    def routes(self, block: Block) -> list[tuple[Element, list[Route]]]:
        """Each element of the block in page order, with the routes that lead to it."""
        return [(element, place.routes) for element, place in self.placed(block)]

    def placed(self, block: Block, text_of: TextOf = visible_text) -> list[tuple[Element, Place]]:
        """Each element of the block in page order, with its place."""
        found: list[tuple[Element, Place]] = []
        for index, top in enumerate(block[:LONGEST_RUN]):
            place = self._top(top, index)
            found.append((top, place))
            self._descend(top, place, 1, text_of, found)
        return found

    def _top(self, top: Element, index: int) -> Place:
        starts = self._routes_to_sibling(top, index) if index else [(".", 0.0)]
        key = (index, not len(top), *starts)
        if key not in self._tops:
            way = _Way(min(starts, key=_cost), starts[0])
            self._tops[key] = Place(None, Look(tag_of(top), is_leaf=not len(top)), starts, way)
            self.places.append(self._tops[key])
        return self._tops[key]

    def _descend(
        self,
        element: Element,
        parent: Place,
        depth: int,
        text_of: TextOf,
        found: list[tuple[Element, Place]],
    ) -> None:
        seen: dict[str, int] = {}
        last = len(element) - 1
        for index, child in enumerate(element):
            tag = tag_of(child)
            if tag in _OPAQUE:
                continue
            nth = seen[tag] = seen.get(tag, 0) + 1
            is_leaf = not len(child)
            label = label_element(child, text_of) if index else None
            test = None if label is None else label_test(label)
            tests = _link_tests(child) if tag == "a" else ()
            look = (tag, nth, is_leaf, not index, index == last, hints_of(child), test, tests)
            if (place := parent.children.get(look)) is None:
                place = parent.children[look] = _place_below(parent, Look(*look))
                self.places.append(place)
            found.append((child, place))
            if not is_leaf and depth < DEEPEST_FIELD:
                self._descend(child, place, depth + 1, text_of, found)

    def _routes_to_sibling(self, sibling: Element, index: int) -> list[Route]:
        """Routes that stop at the next record, so that a missing sibling is not borrowed."""
        test = name_test(tag_of(sibling))
        if self._same_length or not self._tells_heads:
            return [(f"following-sibling::*[{index}]/self::{test}", _POSITION)]
        # libxml2 stops at the first hit only where [1] is the last predicate.
        skip = f"following-sibling::*[1]/self::*[not({self._is_head})]/"
        routes = [(f"{skip * index}self::{test}", _POSITION * index + 1)]
        hinted = [(f"{test}[{h.predicate}]", h.cost - 0.5) for h in hints_of(sibling)[:1]]
        for step, cost in [*hinted, (test, _TAG)]:
            first = f"following-sibling::*[self::{step} or {self._is_head}][1]"
            routes.append((f"{first}/self::*[not({self._is_head})]", cost))
        return routes


def _place_below(parent: Place, look: Look) -> Place:
    start, (path, path_cost), anchor, from_anchor, steps = parent.way
    step, cost = look.step, _POSITION if look.nth == 1 or look.tag == "td" else 2 * _POSITION
    by_position = (path + step, path_cost + cost + 0.4)
    own = _own_routes(look, start)
    routes = [*own, by_position]
    if anchor and from_anchor:
        from_anchor = (from_anchor[0] + step, from_anchor[1] + cost)
        routes += _routes_below_hint(look, from_anchor, anchor)
    if own and (own[0][1] < start[1] + UTILITY or not anchor):
        way = _Way(start, by_position, own[0], own[0])
    elif steps + 1 >= _STEPS_FROM_HINT:
        way = _Way(start, by_position)
    else:
        way = _Way(start, by_position, anchor, from_anchor, steps + 1)
    return Place(parent, look, routes, way)


def _own_routes(look: Look, start: Route) -> list[Route]:
    tag, hints = look.tag, look.hints[:_HINTS_TRIED]
    prefix, base = f"{start[0]}//", start[1]
    test = name_test(tag)
    routes = [(f"{prefix}{test}[{hint.predicate}]", base + hint.cost) for hint in hints]
    if hints and hints[0].cost < UTILITY:  # variants of a card may differ in the tag alone
        routes.append((f"{prefix}*[{hints[0].predicate}]", base + hints[0].cost + 0.1))
    if tag in TELLING_TAGS:
        routes.append((prefix + tag, base + (_TAG - 0.4 if tag in HEADINGS else _TAG + 0.6)))
    if tag in _ANY_HEADING:
        routes.append((f"{prefix}*[self::h1 or self::h2 or self::h3 or self::h4]", base + 2))
    routes += [(f"{prefix}a[{test}]", base + _TAG + 0.9) for test in look.link_tests]
    if look.label:
        routes.append((f"{prefix}{test}[{look.label}]", base + 0.8))
    return sorted(routes, key=_cost)


def _link_tests(link: Element) -> tuple[str, ...]:
    """A link without a class is told by having text, or by the section that it leads to."""
    text = "".join(link.itertext()) if len(link) else link.text or ""
    tests = ("normalize-space()",) if text.strip(" \t\r\n") else ()
    section = _SECTION.match(link.get("href", ""))
    return (*tests, f"starts-with(@href,'{section[0]}')") if section else tests


def _routes_below_hint(look: Look, from_hint: Route, anchor: Route) -> list[Route]:
    routes = [from_hint]
    if look.tag in TELLING_TAGS:
        routes.append((f"{anchor[0]}//{look.tag}", anchor[1] + _POSITION - 0.1))
    if look.is_last and not look.is_first:
        routes.append((from_hint[0].rpartition("/")[0] + LAST_CHILD, from_hint[1] + 1))
    return routes


def strays(places: Sequence[Place]) -> dict[Place, list[str]]:
    """For each place, the paths that were made for other places and lead to this one too."""
    offered = {path for place in places for path, _ in place.routes}
    anchors = {place.way.anchor[0] for place in places if place.way.anchor}
    leading: dict[Place | None, list[str]] = {}
    above: dict[Place | None, list[str]] = {}  # the anchors at and above a place
    found = {}
    for place in places:
        own = [path for path, _ in place.routes]
        outer = above.get(place.parent, [])
        paths = _paths_to(place, leading[place.parent], outer) if place.parent else []
        found[place] = [p for p in dict.fromkeys(paths) if p in offered and p not in own]
        if place.children:
            leading[place] = own + found[place]
            above[place] = outer + [path for path in leading[place] if path in anchors]
    return found


def _paths_to(place: Place, to_parent: list[str], anchors: list[str]) -> list[str]:
    look, start = place.look, place.way.start[0]
    steps = (look.step, LAST_CHILD) if look.is_last else (look.step,)
    paths = [path + step for path in to_parent for step in steps]
    if look.tag in TELLING_TAGS:
        paths += [f"{anchor}//{look.tag}" for anchor in anchors]
    tests = (name_test(look.tag), "*")
    return paths + [f"{start}//{test}[{hint.predicate}]" for hint in look.hints for test in tests]
