"""Align the records of a list into every column that they could be read by."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from islm_watch.mining.block import Block
from islm_watch.mining.column_model import Column, Source
from islm_watch.mining.column_parts import parts_of
from islm_watch.mining.column_routes import Router
from islm_watch.page.cells import Cell
from islm_watch.page.links import absolute, image_of
from islm_watch.page.text import collapse, visible_text
from islm_watch.page.tree import Element, Page

RAREST_COLUMN = 0.04  # of the records; rarer routes are the insides of one record's free text
_TEXT_NODES = 4  # of one element; more than these are running prose
_ATTRIBUTES = frozenset({"title", "datetime", "alt", "content", "aria-label", "value"})
_LONGEST_DATA_ATTRIBUTE = 200
_LONGEST_FIGURE = 12
_OWN_STEP = re.compile(r"\.//[a-z]+\[[^][]+\]")
_TEXT_NODE = "/text()[normalize-space()]"

_Hits = dict[int, Element]  # by the block's index


def align_columns(page: Page, blocks: Sequence[Block], *, parts: bool = True) -> list[Column]:
    """Columns that differ in their values or elements, in page order, each by its best path."""
    if not blocks:
        return []
    least = 1 if len(blocks) < 8 else max(2, RAREST_COLUMN * len(blocks))
    reader = _Reader(page.base_url)
    best: dict[tuple[str, tuple[tuple[int, Element], ...]], tuple[str, float]] = {}
    for (path, suffix), (cost, hits) in _gather(blocks, reader).items():
        if len(hits) >= least:
            same = (suffix, tuple(hits.items()))
            if same not in best or cost < best[same][1]:
                best[same] = (path, cost)
    columns = [
        reader.column(path, suffix, cost, dict(hits), len(blocks))
        for (suffix, hits), (path, cost) in best.items()
    ]
    return columns + _distinct_parts(columns) if parts else columns


def _gather(
    blocks: Sequence[Block], reader: "_Reader"
) -> dict[tuple[str, str], tuple[float, _Hits]]:
    """For each route and way of reading, the first element of each block that has a value."""
    router = Router(blocks)
    costs: dict[str, float] = {}
    hits: dict[tuple[str, str], _Hits] = defaultdict(dict)
    repeated: dict[str, _Hits] = defaultdict(dict)
    for index, block in enumerate(blocks):
        elements = list(router.routes(block))
        if (around := next(block[0].iterancestors("a"), None)) is not None:
            hits["ancestor::a", "/@href"][index], costs["ancestor::a"] = around, 1.0
        for element, routes in elements:
            for suffix in reader.suffixes(element):
                for path, cost in routes:
                    hits[path, suffix].setdefault(index, element)
                    costs[path] = cost
                    if (
                        not suffix
                        and hits[path, ""][index] is not element
                        and _OWN_STEP.fullmatch(path)
                    ):
                        repeated[path][index] = element
    _add_lone_texts(hits)
    for path, lasts in repeated.items():  # as when a sale puts the old price before the new
        if len(lasts) < len(blocks) and any(
            map(str.isdigit, visible_text(next(iter(lasts.values())))[:_LONGEST_FIGURE])
        ):
            last = f"descendant::{path[3:]}[last()]"
            hits[last, ""], costs[last] = hits[path, ""] | lasts, costs[path] + 1
    return {key: (costs[key[0]], found) for key, found in hits.items()}


def _add_lone_texts(hits: dict[tuple[str, str], _Hits]) -> None:
    """An element without children has a first and a last text node too."""
    for (path, suffix), found in list(hits.items()):
        if suffix in (f"{_TEXT_NODE}[1]", f"{_TEXT_NODE}[last()]"):
            lone = {i: e for i, e in hits.get((path, ""), {}).items() if not len(e)}
            hits[path, suffix] = dict(sorted((found | lone).items()))


def _distinct_parts(columns: list[Column]) -> list[Column]:
    seen = {column.texts for column in columns}
    cut: set[tuple[str | None, ...]] = set()
    found = []
    for column in sorted(columns, key=lambda column: column.cost):
        if column.source in ("element", "text node") and column.texts not in cut:
            cut.add(column.texts)
            for part in parts_of(column):
                if part.texts not in seen:
                    seen.add(part.texts)
                    found.append(part)
    return found


class _Reader:
    """Reads each element once. A suffix is what a path adds to read one of its values."""

    def __init__(self, base_url: str) -> None:
        self._base_url = base_url
        self._values: dict[Element, dict[str, str]] = {}

    def suffixes(self, element: Element) -> dict[str, str]:
        values = self._values[element] = {s: text for s, text in readings_of(element) if text}
        return values

    def column(self, path: str, suffix: str, cost: float, hits: _Hits, count: int) -> Column:
        source = source_of(suffix)
        cells: list[Cell | None] = [None] * count
        for index, element in hits.items():
            values = self._values.get(element) or {suffix: element.get("href", "")}
            text = values.get(suffix) or values[""]
            is_address = source in ("link", "image")
            cells[index] = Cell(absolute(text, self._base_url) if is_address else text, element)
        if source == "image":
            return Column(path, cells, source, cost)
        attribute = suffix[2:] if suffix.startswith("/@") else None
        return Column(path + suffix, cells, source, cost + 0.3 * bool(suffix), None, attribute)


def source_of(suffix: str) -> Source:
    if suffix.startswith(_TEXT_NODE):
        return "text node"
    named: dict[str, Source] = {"": "element", "/@href": "link", "/@src": "image"}
    return named.get(suffix, "attribute")


def readings_of(element: Element, *, whole: bool = True) -> Iterator[tuple[str, str]]:
    """Each value that an element offers, after the end of the path that reads it."""
    if element.tag == "img":
        yield "/@src", (image_of(element) or "").strip()
    elif whole:
        yield "", visible_text(element)
    if len(element):
        yield from _text_nodes(element)
    for name, value in element.items():
        if name == "href":
            yield "/@href", value.strip()
        elif name in _ATTRIBUTES or _is_data(name, value):
            yield f"/@{name}", collapse(value)


def _is_data(name: str, value: str) -> bool:
    is_plain_name = name.startswith("data-") and name.replace("-", "").isalnum() and name.isascii()
    return is_plain_name and len(value) < _LONGEST_DATA_ATTRIBUTE and value[:1] not in "{["


def _text_nodes(element: Element) -> Iterator[tuple[str, str]]:
    around = (element.text, *(child.tail for child in element))
    texts = [text for text in around if text and text.strip(" \t\r\n")]
    for position, text in enumerate(texts[:_TEXT_NODES], 1):
        yield f"{_TEXT_NODE}[{position}]", collapse(text)
    if texts:
        yield f"{_TEXT_NODE}[last()]", collapse(texts[-1])
