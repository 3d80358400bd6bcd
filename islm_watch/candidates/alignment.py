"""Align the records of a list into every column that they could be read by."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Literal, TypeAlias

from islm_watch.candidates.contour import Block
from islm_watch.candidates.labels import annotation_of, spread
from islm_watch.candidates.routes import DEEPEST_FIELD, LONGEST_RUN, Place, Route, Router, strays
from islm_watch.page.cells import Cell
from islm_watch.page.links import absolute, image_of
from islm_watch.page.text import collapse, visible_text, visible_texts
from islm_watch.page.tree import Element, Page

Source: TypeAlias = Literal["element", "text node", "attribute", "link", "image", "part"]


@dataclass(eq=False)
class Column:
    path: str  # XPath from the block's head
    cells: list[Cell | None]  # one for each block
    source: Source
    cost: float = 0.0  # how brittle the path is
    regex: str | None = None
    attribute: str | None = None
    whole: "Column | None" = None  # the column that this is a part of
    merged: bool = False  # it reads a second place in the records that lack the first
    filled: list[Cell] = field(init=False)
    texts: tuple[str | None, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.filled = [cell for cell in self.cells if cell is not None]
        self.texts = tuple([None if cell is None else cell.text for cell in self.cells])

    @cached_property
    def annotation(self) -> str | None:
        return annotation_of(self.filled)

    @cached_property
    def sample(self) -> Sequence[Cell]:
        return spread(self.filled, _SAMPLED)

    @property
    def element(self) -> Element:
        """That of its first value."""
        return element_of(self.filled[0])

    @property
    def fill(self) -> float:
        return len(self.filled) / len(self.cells)

    @property
    def is_address(self) -> bool:
        return self.source in ("link", "image")


RAREST_COLUMN = 0.04  # of the records; rarer routes are the insides of one record's free text
_SAMPLED = 8  # cells, where a column's markup is looked at
_TEXT_NODES = 4  # of one element; more than these are running prose
_ATTRIBUTES = frozenset({"title", "datetime", "alt", "content", "aria-label", "value"})
_LONGEST_DATA_ATTRIBUTE = 200
_LONGEST_FIGURE = 12
_DIGIT = re.compile(r"\d")
_OWN_STEP = re.compile(r"\.//[a-z]+\[[^][]+\]")
_HAS_TEXT = "[normalize-space()]"
_TEXT_NODE = f"/text(){_HAS_TEXT}"
_FIRST_TEXT, _LAST_TEXT = f"{_TEXT_NODE}[1]", f"{_TEXT_NODE}[last()]"
_ADDRESSES = ("/@href", "/@src")
_AROUND: Route = ("ancestor::a", 1.0)

# A suffix is what a path adds to read one of an element's values.
_Spot: TypeAlias = tuple[Place | None, str]  # a place (None for the link around it) and a suffix
_Hits: TypeAlias = tuple[int, ...]  # the numbers of values, one a block at most


def align_columns(page: Page, blocks: Sequence[Block]) -> list[Column]:
    """Columns that differ in their values or elements, in page order, each by its best path."""
    least = 1 if len(blocks) < 8 else max(2, RAREST_COLUMN * len(blocks))
    values = _Values(page, blocks)
    best: dict[tuple[str, _Hits], Route] = {}
    for route, suffix, hits in _gather(values):
        if len(hits) >= least and route[1] < best.setdefault((suffix, hits), route)[1]:
            best[suffix, hits] = route
    return [values.column(route, *found) for found, route in best.items()]


class _Values:
    """Every value of every block, read once and numbered in page order."""

    def __init__(self, page: Page, blocks: Sequence[Block]) -> None:
        self.router, self.block_count = Router(blocks), len(blocks)
        self.cells: list[Cell] = []
        self.rows: list[int] = []  # the block of each
        self.at: dict[_Spot, list[int]] = defaultdict(list)
        self._base_url = page.base_url
        self._firsts: dict[tuple[_Spot, ...], _Hits] = {}
        for row, block in enumerate(blocks):
            self._read(block)
            self.rows += [row] * (len(self.cells) - len(self.rows))

    def numbers(self, spots: Sequence[_Spot]) -> list[int]:
        return sorted(chain.from_iterable([self.at[spot] for spot in spots]))

    def firsts(self, spots: tuple[_Spot, ...]) -> _Hits:
        if len(spots) == 1:
            return tuple(self.at[spots[0]])
        if spots not in self._firsts:
            self._firsts[spots] = self.lasts(self.numbers(spots)[::-1])[::-1]
        return self._firsts[spots]

    def lasts(self, numbers: list[int]) -> _Hits:
        return tuple(dict(zip(map(self.rows.__getitem__, numbers), numbers, strict=True)).values())

    def column(self, route: Route, suffix: str, hits: _Hits) -> Column:
        (path, cost), source = route, source_of(suffix)
        cells: list[Cell | None] = [None] * self.block_count
        for number in hits:
            cells[self.rows[number]] = self.cells[number]
        if source == "image":
            return Column(path, cells, source, cost)
        attribute = suffix[2:] if suffix.startswith("/@") else None
        return Column(path + suffix, cells, source, cost + 0.3 * bool(suffix), None, attribute)

    def _read(self, block: Block) -> None:
        cells, at, base_url = self.cells, self.at, self._base_url
        around = next(block[0].iterancestors("a"), None)
        if around is not None and (href := around.get("href", "").strip()):
            at[None, "/@href"].append(len(cells))
            cells.append(Cell(absolute(href, base_url), around))
        texts: dict[Element, str] = {}
        for top in block[:LONGEST_RUN]:
            texts |= visible_texts(top, DEEPEST_FIELD)
        for element, place in self.router.placed(block, texts.__getitem__):
            for suffix, text in _readings(element, texts[element]):
                if text:
                    at[place, suffix].append(len(cells))
                    value = absolute(text, base_url) if suffix in _ADDRESSES else text
                    cells.append(Cell(value, element))


def _gather(values: _Values) -> Iterator[tuple[Route, str, _Hits]]:
    """For each route and way of reading, the first value of each block."""
    costs, spots = _spots_by_path(values)
    repeated = []
    for (path, suffix), found in spots.items():
        if suffix in (_FIRST_TEXT, _LAST_TEXT):  # a childless element has a first and a last too
            found = found + [s for s in spots.get((path, ""), ()) if s[0] and s[0].look.is_leaf]
        yield (path, costs[path]), suffix, values.firsts(tuple(found))
        if len(found) > 1 and not suffix and _OWN_STEP.fullmatch(path):
            repeated.append(path)
    for path in repeated:
        if lasts := _later_figures(values, spots[path, ""]):
            last = f"descendant::{path[3:].removesuffix(_HAS_TEXT)}{_HAS_TEXT}[last()]"
            yield (last, costs[path] + 1), "", lasts


def _spots_by_path(values: _Values) -> tuple[dict[str, float], dict[tuple[str, str], list[_Spot]]]:
    """What each path costs, and the spots that it reads with each suffix."""
    spots: dict[tuple[str, str], list[_Spot]] = defaultdict(list)
    for spot in values.at:
        for path, _ in spot[0].routes if spot[0] else [_AROUND]:
            spots[path, spot[1]].append(spot)
    also = strays(values.router.places)
    for spot in values.at:
        for path in also[spot[0]] if spot[0] else ():
            if (path, spot[1]) in spots:
                spots[path, spot[1]].append(spot)
    latest_last = [place for place, _ in sorted(values.at, key=lambda spot: values.at[spot][-1])]
    return dict(chain([_AROUND], *(place.routes for place in latest_last if place))), spots


def _later_figures(values: _Values, spots: list[_Spot]) -> _Hits:
    """Each block's last value, where some have several, as a sale has two prices."""
    lasts, firsts = values.lasts(values.numbers(spots)), values.firsts(tuple(spots))
    pairs = [(first, last) for first, last in zip(firsts, lasts, strict=True) if first != last]
    if not 0 < len(pairs) < values.block_count:
        return ()
    earlier, later = (values.cells[number].text for number in pairs[0])
    return lasts if _DIGIT.search(earlier) and _DIGIT.search(later[:_LONGEST_FIGURE]) else ()


def element_of(cell: Cell) -> Element:
    assert cell.element is not None  # only a user's own XPath function can lose it
    return cell.element


def source_of(suffix: str) -> Source:
    if suffix.startswith(_TEXT_NODE):
        return "text node"
    named: dict[str, Source] = {"": "element", "/@href": "link", "/@src": "image"}
    return named.get(suffix, "attribute")


def readings_of(element: Element, *, whole: bool = True) -> list[tuple[str, str]]:
    """Each value that an element offers, after the end of the path that reads it."""
    return _readings(element, visible_text(element) if whole else None)


def _readings(element: Element, text: str | None) -> list[tuple[str, str]]:
    found = [] if text is None else [("", text)]
    if element.tag == "img":
        found = [("/@src", (image_of(element) or "").strip())]
    if text != "" and len(element):
        found += _text_nodes(element)
    for name, value in element.items():
        if name == "href":
            found.append(("/@href", value.strip()))
        elif _is_value(name, value):
            found.append((f"/@{name}", collapse(value)))
    return found


def _is_value(name: str, value: str) -> bool:
    if not name.startswith("data-"):
        return name in _ATTRIBUTES
    is_plain_name = name.replace("-", "").isalnum() and name.isascii()
    return is_plain_name and len(value) < _LONGEST_DATA_ATTRIBUTE and value[:1] not in "{["


def _text_nodes(element: Element) -> list[tuple[str, str]]:
    around = [element.text, *[child.tail for child in element]]
    texts = [text for text in around if text and text.strip(" \t\r\n")]
    if not texts:
        return []
    found = [(f"{_TEXT_NODE}[{n}]", collapse(t)) for n, t in enumerate(texts[:_TEXT_NODES], 1)]
    return [*found, (_LAST_TEXT, collapse(texts[-1]))]
