"""The paths that lead from a record's head to an example's element."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from islm_watch.candidates.contour import Block
from islm_watch.candidates.hints import HASHED, hints_of
from islm_watch.candidates.routes import Route, Router
from islm_watch.candidates.steps import name_test
from islm_watch.mining.columns import readings_of
from islm_watch.page.selectors import literal
from islm_watch.page.text import collapse
from islm_watch.page.tree import Element, tag_of

_CELL_STEP = re.compile(r"^\./t[dh]\[\d+\]")
_CLIMB = 2  # levels from a group's heading down to its text
_HEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6", "caption", "dt", "th", "summary", "legend"})


def readings_with_nodes(element: Element) -> Iterator[tuple[str, str]]:
    """A bare text is a text node too, which matters where other records add a badge to it."""
    yield from readings_of(element)
    if not len(element) and (text := collapse(element.text or "")):
        yield from ((f"/text()[normalize-space()][{place}]", text) for place in ("1", "last()"))


def routes_in(blocks: Sequence[Block], row: int) -> dict[Element, list[Route]]:
    """To each element of the example's record."""
    head = blocks[row][0]
    routes = dict(Router(blocks).routes(blocks[row]))
    if head.tag == "tr" and any(len(b[0]) and b[0][0].get("rowspan", "1") != "1" for b in blocks):
        routes |= _routes_beside_rowspan(head, routes)
    if (around := next(head.iterancestors("a"), None)) is not None:
        routes[around] = [("ancestor::a", 1.0)]
    return routes


def _routes_beside_rowspan(
    row: Element, routes: dict[Element, list[Route]]
) -> dict[Element, list[Route]]:
    """A first cell over several rows shifts the others, so these are counted from the end."""
    moved = {}
    for from_end, cell in enumerate(reversed(row)):
        step = f"./*[last()-{from_end}]" if from_end else "./*[last()]"
        for element in filter(routes.__contains__, cell.iter()):
            if cell.get("rowspan", "1") != "1":
                moved[element] = list(routes_above(element))
            else:
                moved[element] = [(_CELL_STEP.sub(step, p), cost) for p, cost in routes[element]]
    return moved


def narrower_routes(element: Element, routes: list[Route]) -> Iterator[Route]:
    """For an element that shares each of its classes with a neighbour, but not all."""
    start, inside, _ = next((p for p, _ in routes if "//" in p), "").partition("//")
    if not inside:
        return
    test = name_test(tag_of(element))
    hooks = hints_of(element)
    if len(hooks) > 1 and (classes := element.get("class")):
        yield f"{start}//{test}[@class={literal(classes)}]", 2.0 + hooks[0].cost
    parent = element.getparent()
    for hook in hooks[:1]:
        for around in () if parent is None else hints_of(parent)[:2]:
            path = f"{start}//*[{around.predicate}]/{test}[{hook.predicate}]"
            yield path, hook.cost + around.cost


def routes_past_old_price(routes: list[Route]) -> Iterator[Route]:
    """Where a record is on sale, the same markup comes twice, and the old price is first."""
    for path, cost in routes:
        if "//" in path:
            yield f"{path}[not(ancestor::del or ancestor::s or ancestor::strike)]", cost + 0.5
            yield f"({path})[last()]", cost + 2.0


def heading_around(element: Element) -> Element | None:
    """The heading, or the table cell over several rows, that the element is or stands in."""
    holders = (element, *islice(element.iterancestors(), _CLIMB))
    return next((e for e in holders if e.tag in _HEADINGS or e.get("rowspan")), None)


def routes_above(element: Element) -> Iterator[Route]:
    """To a heading that the records below it share, such as their day or department."""
    heading = heading_around(element)
    if heading is None:
        return
    test = name_test(tag_of(heading))
    inner = "" if heading is element else f"//{name_test(tag_of(element))}"
    if heading.get("rowspan"):
        row = "self::tr | preceding-sibling::tr"
        width = len(heading.getparent())  # type: ignore[arg-type]  # a cell has its row
        place = len(list(heading.itersiblings(preceding=True))) + 1
        yield f"({row})[*[{width}]][last()]/*[{place}]{inner}", 2.0
        return
    yield f"preceding::{test}[1]{inner}", 2.5
    for hook in hints_of(heading)[:2]:
        if hook.cost < HASHED:
            yield f"preceding::{test}[{hook.predicate}][1]{inner}", 1.0 + hook.cost
