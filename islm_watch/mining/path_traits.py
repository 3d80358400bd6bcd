"""The traits by which a path can tell an element from others with its tag."""

from itertools import islice
from typing import Literal, NamedTuple

from islm_watch.mining.annotation import LONGEST_LABEL, label_element
from islm_watch.mining.hooks import hooks_of
from islm_watch.mining.steps import label_test, name_test, text_test
from islm_watch.page.text import HEADINGS
from islm_watch.page.tree import Element, tag_of

_LANDMARKS = frozenset({"main", "article", "aside", "nav", "header", "footer", "thead", "form"})
_FARTHEST_ANCESTOR = 40  # named ancestors; this bounds the cost on deep pages
_DESCENDANTS_READ = 400
_CELLS_COUNTED = 6


class Trait(NamedTuple):
    cost: float
    axis: Literal["self", "label", "parent", "ancestor"]
    test: str  # a step for the parent or an ancestor, else a predicate

    @property
    def predicate(self) -> str:
        if self.axis == "ancestor":
            return f"../ancestor::{self.test}"
        return f"parent::{self.test}" if self.axis == "parent" else self.test


class Traits:
    """Traits of the elements below a root, in three rings that are ever dearer to work out."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self.sees_whole_page = root.getparent() is None
        self._near: dict[Element, frozenset[Trait]] = {}
        self._as_parent: dict[Element, frozenset[Trait]] = {}
        self._above: dict[Element, frozenset[Trait]] = {root: frozenset()}
        self._all: dict[Element, frozenset[Trait]] = {}

    def near(self, element: Element) -> frozenset[Trait]:
        """Of the element itself, its label and its parent."""
        if element not in self._near:
            own = [Trait(hook.cost, "self", hook.predicate) for hook in hooks_of(element)]
            if (label := label_element(element)) is not None:
                own.append(Trait(1.0, "label", label_test(label)))
            self._near[element] = self._parent_traits(element.getparent()).union(own)
        return self._near[element]

    def around(self, element: Element) -> frozenset[Trait]:
        """Also of its ancestors."""
        parent = element.getparent()
        grandparent = None if parent is None or parent is self._root else parent.getparent()
        near = self.near(element)
        return near if grandparent is None else near | self._ancestor_traits(grandparent)

    def all(self, element: Element) -> frozenset[Trait]:
        """Also of what it holds."""
        if element not in self._all:
            self._all[element] = self.around(element) | _content_traits(element)
        return self._all[element]

    def frequency(self, trait: Trait, like: Element) -> int:
        return sum(trait in self.near(other) for other in self._root.iterdescendants(tag_of(like)))

    def _parent_traits(self, parent: Element | None) -> frozenset[Trait]:
        if parent is None or parent is self._root:
            return frozenset()
        if parent not in self._as_parent:
            test = name_test(tag_of(parent))
            found = [
                Trait(h.cost + 0.2, "parent", f"{test}[{h.predicate}]") for h in hooks_of(parent)
            ]
            found.append(Trait(2.5, "parent", test))
            found += [Trait(3.0, "parent", f"{test}[{heading}]") for heading in _headed(parent)]
            self._as_parent[parent] = frozenset(found)
        return self._as_parent[parent]

    def _ancestor_traits(self, nearest: Element) -> frozenset[Trait]:
        unknown = []
        known: Element | None = nearest
        while known is not None and known not in self._above:
            unknown.append(known)
            known = known.getparent()
        found = frozenset() if known is None else self._above[known]
        for ancestor in reversed(unknown):
            if len(found) < 4 * _FARTHEST_ANCESTOR and (own := _as_ancestor(ancestor)):
                found = found.union(own)
            self._above[ancestor] = found
        return self._above[nearest]


def _as_ancestor(element: Element) -> list[Trait]:
    test = name_test(tag_of(element))
    if element.tag == "body":  # its classes name the visit, not the design
        return []
    found = [Trait(h.cost + 0.4, "ancestor", f"{test}[{h.predicate}]") for h in hooks_of(element)]
    found += [Trait(3.2, "ancestor", f"{test}[{heading}]") for heading in _headed(element)]
    return [*found, Trait(1.6, "ancestor", test)] if element.tag in _LANDMARKS else found


def _headed(element: Element) -> list[str]:
    """Tests for the heading that stands before the element or opens it, unless it is dated."""
    tests = []
    for heading, step in (
        (element.getprevious(), "preceding-sibling::*[1]"),
        (element[0] if len(element) else None, "*[1]"),
    ):
        if heading is not None and heading.tag in HEADINGS:
            test = text_test(heading)
            if len(test) < 2 * LONGEST_LABEL and not any(map(str.isdigit, test)):
                tests.append(f"{step}[{test}]")
    return tests


def _content_traits(element: Element) -> set[Trait]:
    found = set()
    for child in islice(element, _DESCENDANTS_READ):
        found.add(Trait(2.0, "self", name_test(tag_of(child))))
    cells = sum(child.tag == "td" for child in element) if element.tag == "tr" else 0
    for count in range(2, min(cells, _CELLS_COUNTED) + 1):
        found.add(Trait(1.8 + count / 100, "self", f"td[{count}]"))
    for inner in islice(element.iterdescendants(), _DESCENDANTS_READ):
        test = f".//{name_test(tag_of(inner))}"
        found.add(Trait(1.9 if inner.tag in HEADINGS or inner.tag == "a" else 2.6, "self", test))
        for hook in hooks_of(inner):
            found.add(Trait(hook.cost + 1.1, "self", f"{test}[{hook.predicate}]"))
    if any(text.strip(" \t\r\n") for text in element.itertext()):
        found.add(Trait(1.7, "self", "normalize-space()"))
    return found
