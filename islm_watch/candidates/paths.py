"""Write the most general XPath that selects exactly some elements."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from islm_watch.candidates.hints import UTILITY, hints_of
from islm_watch.candidates.labels import LONGEST_LABEL, label_element
from islm_watch.candidates.steps import label_test, name_test, text_test
from islm_watch.page.selectors import select
from islm_watch.page.text import HEADINGS
from islm_watch.page.tree import Element, Page, tag_of

_LANDMARKS = frozenset({"main", "article", "aside", "nav", "header", "footer", "thead", "form"})
_FARTHEST_ANCESTOR = 40  # named ancestors; this bounds the cost on deep pages
_DESCENDANTS_READ = 400
_CELLS_COUNTED = 6
_MOST_TRAITS = 5  # a path with more conditions describes this page, not its design
_MOST_ALTERNATIVES = 6
_NAMED_WITHIN = 4  # levels above a list
_FARTHEST_ANCHOR = 12  # levels to climb in search of an element that can be named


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
            own = [Trait(hint.cost, "self", hint.predicate) for hint in hints_of(element)]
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

    def sharing(self, trait: Trait, tags: Sequence[str]) -> list[Element]:
        """The elements with these tags and this near trait. XPath rules most of them out sooner."""
        if trait.axis != "self" or len(tags) > 1:
            return [e for e in self._root.iterdescendants(*tags) if trait in self.near(e)]
        others = select(f"descendant::{name_test(tags[0])}[{trait.predicate}]", self._root)
        own = (trait.cost, trait.test)
        return [other for other in others if any(hint[:2] == own for hint in hints_of(other))]

    def _parent_traits(self, parent: Element | None) -> frozenset[Trait]:
        if parent is None or parent is self._root:
            return frozenset()
        if parent not in self._as_parent:
            test = name_test(tag_of(parent))
            found = [
                Trait(h.cost + 0.2, "parent", f"{test}[{h.predicate}]") for h in hints_of(parent)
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
    found = [Trait(h.cost + 0.4, "ancestor", f"{test}[{h.predicate}]") for h in hints_of(element)]
    found += filter(None, [_headed_table(element)])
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
        for hint in hints_of(inner):
            found.add(Trait(hint.cost + 1.1, "self", f"{test}[{hint.predicate}]"))
    if any(text.strip(" \t\r\n") for text in element.itertext()):
        found.add(Trait(1.7, "self", "normalize-space()"))
    return found


def records_path(page: Page, heads: Sequence[Element]) -> str:
    """An XPath from the root that selects these elements, and those that will be like them."""
    traits = Traits(page.root)
    path, rivals = _describe(page, heads, traits, is_narrow=len(heads) > 1)
    if not rivals:
        return path
    return _by_kinds(page, heads, traits) or _by_containers(page, heads, traits)


def element_path(page: Page, element: Element) -> str:
    """An XPath whose first hit is this element."""
    return _locate(page, element, Traits(page.root))


def only_path(page: Page, element: Element) -> str:
    """An XPath that selects this element and no other."""
    return _locate(page, element, Traits(page.root), only=True)


def _describe(
    page: Page, heads: Sequence[Element], traits: Traits, *, is_narrow: bool = False
) -> tuple[str, list[Element]]:
    """The best description by shared traits, and the strangers that it still selects."""
    tags = sorted({tag_of(head) for head in heads})
    wanted = set(heads)
    chosen = _identity(heads, traits)
    alike = traits.sharing(chosen[0], tags) if chosen else page.root.iterdescendants(*tags)
    rivals = [element for element in alike if element not in wanted]
    if is_narrow and (container := _container(heads, chosen, traits)):
        chosen.append(container)
        rivals = [rival for rival in rivals if container in traits.around(rival)]
    for own_traits in (traits.around, traits.all):
        if rivals:
            shared = frozenset.intersection(*map(own_traits, heads))
            theirs = {rival: own_traits(rival) for rival in rivals}
            lacking = {t: {r for r, has in theirs.items() if t not in has} for t in shared}
            rivals = _narrow(chosen, rivals, lacking)
    if rivals:
        rivals = _narrow(chosen, rivals, _exclusions(heads, rivals, traits))
    path = _write(tags, chosen, "")
    is_exact = {t.axis for t in chosen} & {"ancestor", "parent"} != {"ancestor"}
    if not is_exact and not wanted.union(rivals).issuperset(select(f".{path}", page.root)):
        path = _write(tags, chosen, "*/")  # the ancestor's own children were not meant
    return path, rivals


def _identity(heads: Sequence[Element], traits: Traits) -> list[Trait]:
    """What the elements are called is said even where nothing else on this page is like them."""
    shared = frozenset.intersection(*map(traits.near, heads))
    named = [trait for trait in shared if trait.cost < UTILITY and trait.axis == "self"]
    named = named or [trait for trait in shared if trait.axis == "label"]
    named = named or [trait for trait in shared if trait.axis == "parent"]
    cheapest = [trait for trait in named if trait.cost == min(named).cost]
    if len(cheapest) < 2:
        return cheapest
    return [min(cheapest, key=lambda t: (len(traits.sharing(t, [tag_of(heads[0])])), t))]


def _container(heads: Sequence[Element], chosen: list[Trait], traits: Traits) -> Trait | None:
    """Where the list stands, so that it takes in no second table or sidebar's copies tomorrow."""
    around = common_ancestor(heads)
    tables = {_headed_table(table) for table in {next(h.iterancestors("table"), h) for h in heads}}
    if len(tables) == 1 and (table := tables.pop()) and heads[0].tag == "tr":
        return table
    if any(trait.axis == "parent" and trait.cost < UTILITY for trait in chosen):
        return None
    line = (around, *islice(around.iterancestors(), _NAMED_WITHIN))
    own = [t for t in traits.near(heads[0]) if t.axis == "parent" and t.cost < UTILITY]
    for offered in (own, *([t for t in _as_ancestor(e) if t.cost < UTILITY] for e in line)):
        for trait in sorted(offered):
            if all(trait in traits.around(head) for head in heads):
                return trait
    return None


def _headed_table(table: Element) -> Trait | None:
    """A table is told from its neighbours by its id, or else by its first header."""
    if table.tag != "table" or any("@id" in hint.predicate for hint in hints_of(table)):
        return None
    row = table.find("*/tr")
    headers = [] if row is None or row.find("td") is not None else row[:_CELLS_COUNTED]
    tests = map(text_test, headers)
    test = next((t for t in tests if re.search(r"='\w[^\d']{1,40}'$", t)), None)
    return Trait(2.4, "ancestor", f"table[*/tr[1]/th[{test}]]") if test else None


def _narrow(
    chosen: list[Trait], rivals: list[Element], ruled_out: dict[Trait, set[Element]]
) -> list[Element]:
    """Greedy set cover: add the trait that rules out the most rivals for its cost."""
    left = set(rivals)
    while left and ruled_out and len(chosen) < _MOST_TRAITS:
        best = max(
            sorted(ruled_out), key=lambda t: (len(ruled_out[t] & left) / len(left)) ** 2 / t.cost
        )
        if not ruled_out[best] & left:
            break
        chosen.append(best)
        left -= ruled_out.pop(best)
    return [rival for rival in rivals if rival in left]


def _exclusions(
    heads: Sequence[Element], rivals: list[Element], traits: Traits
) -> dict[Trait, set[Element]]:
    own = frozenset().union(*map(traits.all, heads))
    ruled_out: dict[Trait, set[Element]] = defaultdict(set)
    for rival in rivals:
        for trait in traits.all(rival) - own:
            if trait.axis in ("self", "label") or traits.sees_whole_page:
                ruled_out[Trait(trait.cost, "self", f"not({trait.predicate})")].add(rival)
    return ruled_out


def _write(tags: list[str], chosen: list[Trait], any_parent: str) -> str:
    """Spell the first ancestor and the parent as steps, as a person would."""
    parent = next((trait for trait in chosen if trait.axis == "parent"), None)
    ancestor = next((trait for trait in chosen if trait.axis == "ancestor"), None)
    tests = [name_test(tag) for tag in tags]
    step = tests[0] if len(tests) == 1 else f"*[{' or '.join(f'self::{t}' for t in tests)}]"
    step += "".join(f"[{t.predicate}]" for t in chosen if t is not parent and t is not ancestor)
    above = f"//{ancestor.test}" if ancestor else ""
    return f"{above}//{f'{parent.test}/' if parent else any_parent}{step}"


def _by_kinds(page: Page, heads: Sequence[Element], traits: Traits) -> str | None:
    """Variants of a card that share no trait are described one by one."""
    kinds: dict[object, list[Element]] = defaultdict(list)
    for head in heads:
        kinds[head.tag, min(traits.near(head), default=None)].append(head)
    if not 1 < len(kinds) <= _MOST_ALTERNATIVES:
        return None
    wanted, paths = set(heads), []
    for kind in kinds.values():
        path, rivals = _describe(page, kind, traits)
        if not wanted.issuperset(rivals):
            return None
        paths.append(path)
    return " | ".join(dict.fromkeys(paths))


def _by_containers(page: Page, heads: Sequence[Element], traits: Traits) -> str:
    """Where traits are not enough: name the container, and count from there."""
    container = common_ancestor(heads)
    inside, _ = _describe(Page(container, "", ""), heads, Traits(container))
    is_flat = all(head.getparent() is container for head in heads)
    path = _locate(page, container, traits, only=True) + inside[is_flat:]
    wanted = set(heads)
    found = select(path, page.root)
    if not wanted.issubset(found):
        path = _locate(page, container, traits, only=True) + "//*"
        found = select(path, page.root)
    positions = [index for index, element in enumerate(found, 1) if element in wanted]
    if len(positions) == len(found):
        return path
    return f"({path})[{_position_test(positions, len(found))}]"


def _position_test(positions: list[int], total: int) -> str:
    first, last = positions[0], positions[-1]
    period = positions[1] - first if len(positions) > 1 else 1
    if positions != list(range(first, last + 1, period)):
        kept = set(positions)
        return " and ".join(f"position()!={n}" for n in range(1, total + 1) if n not in kept)
    tests = [f"position()>={first}"] if first > period else []
    tests += [f"position() mod {period}={first % period}"] if period > 1 else []
    if total - last >= period:
        tests.append(
            f"position()<={last}" if total - last > 2 else f"position()<=last()-{total - last}"
        )
    return " and ".join(tests)


def common_ancestor(elements: Sequence[Element]) -> Element:
    """The elements are in page order, so the first and the last decide."""
    above_last = set(elements[-1].iterancestors())
    return next((a for a in elements[0].iterancestors() if a in above_last), elements[0])


def _locate(page: Page, element: Element, traits: Traits, *, only: bool = False) -> str:
    """Name the element, or else the nearest ancestor that can be named, and step down."""
    steps = ""
    for climbed, anchor in enumerate((element, *element.iterancestors())):
        if anchor is page.root or anchor.getparent() is None:
            return f"/{name_test(tag_of(anchor))}{steps}"
        if climbed <= _FARTHEST_ANCHOR and (
            path := _name(page, anchor, traits, only or climbed > 0)
        ):
            return path + steps
        steps = f"/{_child_step(anchor)}{steps}"
    raise AssertionError("every element has the root among its ancestors")


def _name(page: Page, element: Element, traits: Traits, only: bool) -> str | None:
    own = [trait for trait in traits.near(element) if trait.axis in ("self", "label")]
    if not own and element.tag not in ("h1", "main", "body", "article", "time", "table"):
        return None
    path, rivals = _describe(page, [element], traits)
    if not rivals:
        return path
    if select(path, page.root)[0] is element and any(trait.cost < UTILITY for trait in own):
        return f"({path})[1]" if only else path
    return None


def _child_step(element: Element) -> str:
    test = name_test(tag_of(element))
    before = [s for s in element.itersiblings(preceding=True) if s.tag == element.tag]
    for hint in hints_of(element):
        if hint.cost < UTILITY and not any(hint in hints_of(s) for s in before):
            return f"{test}[{hint.predicate}][1]"
    return f"{test}[{len(before) + 1}]"
