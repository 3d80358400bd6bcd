"""Write the most general XPath that selects exactly some elements."""

from collections import defaultdict
from collections.abc import Sequence

from islm_watch.mining.hooks import UTILITY, hooks_of
from islm_watch.mining.path_traits import Trait, Traits
from islm_watch.mining.steps import name_test
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element, Page, tag_of

_MOST_TRAITS = 5  # a path with more conditions describes this page, not its design
_MOST_ALTERNATIVES = 6
_FARTHEST_ANCHOR = 12  # levels to climb in search of an element that can be named


def records_path(page: Page, heads: Sequence[Element]) -> str:
    """An XPath from the root that selects these elements, and those that will be like them."""
    traits = Traits(page.root)
    path, rivals = _describe(page, heads, traits)
    if not rivals:
        return path
    return _by_kinds(page, heads, traits) or _by_containers(page, heads, traits)


def indistinguishable(page: Page, heads: Sequence[Element]) -> list[Element]:
    """The elements, and those that only their position tells from them, in page order."""
    _, rivals = _describe(page, heads, Traits(page.root))
    together = {*heads, *rivals}
    return (
        [element for element in page.root.iter() if element in together] if rivals else list(heads)
    )


def element_path(page: Page, element: Element) -> str:
    """An XPath whose first hit is this element."""
    return _locate(page, element, Traits(page.root))


def only_path(page: Page, element: Element) -> str:
    """An XPath that selects this element and no other."""
    return _locate(page, element, Traits(page.root), only=True)


def _describe(page: Page, heads: Sequence[Element], traits: Traits) -> tuple[str, list[Element]]:
    """The best description by shared traits, and the strangers that it still selects."""
    tags = sorted({tag_of(head) for head in heads})
    wanted = set(heads)
    rivals = [element for element in page.root.iterdescendants(*tags) if element not in wanted]
    chosen = _identity(heads, traits)
    rivals = [rival for rival in rivals if all(trait in traits.near(rival) for trait in chosen)]
    for own_traits in (traits.around, traits.all):
        if rivals:
            shared = frozenset.intersection(*map(own_traits, heads))
            rivals = _narrow(
                chosen, rivals, {t: {r for r in rivals if t not in own_traits(r)} for t in shared}
            )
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
    return (
        [min(named, key=lambda trait: (trait.cost, traits.frequency(trait, heads[0]), trait))]
        if named
        else []
    )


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
    for hook in hooks_of(element):
        if hook.cost < UTILITY and not any(hook in hooks_of(s) for s in before):
            return f"{test}[{hook.predicate}][1]"
    return f"{test}[{len(before) + 1}]"
