"""Every column that a list could be read by. A one-record page is a list of one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise

from islm_watch.candidates.alignment import (
    Column,
    Source,
    align_columns,
    element_of,
    readings_of,
    source_of,
)
from islm_watch.candidates.contour import Block
from islm_watch.candidates.grid import grid_columns
from islm_watch.candidates.markup import innermost
from islm_watch.candidates.parts import LONGEST_WHOLE, known_part, parts_of, typed_parts
from islm_watch.candidates.paths import element_path, records_path
from islm_watch.candidates.routes import Route, Router
from islm_watch.candidates.traces import like_siblings, routes_above, routes_to
from islm_watch.identity import bare_text
from islm_watch.page.cells import Cell, first_cells, keep_part
from islm_watch.page.links import absolute
from islm_watch.page.selectors import select
from islm_watch.page.struck import price_text
from islm_watch.page.text import BLOCKS, UNSHOWN, collapse
from islm_watch.page.tree import Element, Page
from islm_watch.values.kind import LONGEST_TYPED, text_kind
from islm_watch.values.model import FieldType

ADDRESS_TYPES: dict[Source, FieldType] = {"link": "url", "image": "image"}
_SOURCES: dict[FieldType, Source] = {kind: source for source, kind in ADDRESS_TYPES.items()}
_ADDRESS = re.compile(r"(?:https?:/)?/\S+")
_POSITION = re.compile(r"\[\d+\](?=(?:/[\w-]+\[\d+\]){0,2}$)")
_SUFFIX = re.compile(r"/(?:@[\w-]+|text\(\).*)$")
_KNOWN_CUTS = 3  # the shortest texts that hold a known value
_SEEDS_TRACED = 3
_ROWS_SIZED, _ODD_ROWS = 400, 6
_LARGEST_VALUE = 14  # elements that one value of a one-record page may be made of
_STATED_IN = ("/@content", "/@datetime", "/@title", "/@value")
_OPAQUE = UNSHOWN | {"svg", "select"}


class Table:
    """Some rows of a list. With `is_thorough`, columns that are dear to find are offered too."""

    def __init__(
        self,
        page: Page,
        blocks: Sequence[Block],
        rows: Sequence[int],
        *,
        is_thorough: bool = True,
        at_words: bool = True,
    ) -> None:
        self.page, self.rows = page, rows
        self.blocks = [blocks[row] for row in rows]
        self.heads = [block[0] for block in self.blocks]
        self.is_page = self.heads == [page.root]
        self._all_blocks, self.is_thorough = blocks, is_thorough
        self._at_words = at_words
        self._seeded: Sequence[Element] = ()
        self._typed: dict[FieldType, list[Column]] = {}

    @classmethod
    def of_page(cls, page: Page, seeded: Sequence[Element] = ()) -> "Table":
        """Its small values, or else all that the seeded elements offer."""
        table = cls(page, [(page.root,)], [0])
        table._seeded = seeded
        return table

    def columns(self, kind: FieldType, seeds: Sequence[str | None] = ()) -> list[Column]:
        """Those that a field of this type could be. `seeds` are its known values, by row."""
        if kind not in self._typed:
            self._typed[kind] = distinct(self._of_type(kind))
        if kind in _SOURCES or not any(seeds):
            return self._typed[kind]
        parts = islice(self._known_parts(kind, seeds), _KNOWN_CUTS)
        traced = self._traced(kind, seeds) if self.is_thorough and not self.is_page else []
        return distinct([*self._typed[kind], *parts, *traced])

    def read(self, path: str, kind: FieldType, regex: str | None = None, cost: float = 0) -> Column:
        cells = first_cells(self.heads, path, kind, regex, self.page.base_url)
        # A string function forgets where its text stood.
        placed = [
            Cell(cell.text, head) if cell and cell.element is None else cell
            for cell, head in zip(cells, self.heads, strict=True)
        ]
        return Column(path, placed, _SOURCES.get(kind, "element"), cost, regex)

    def as_read(self, column: Column, kind: FieldType) -> Column:
        """Alignment foresees what a path reads, and now and then it errs."""
        if self.is_page:
            return column
        read = self.read(column.path, kind, column.regex)
        return column if read.texts == column.texts else replace(column, cells=read.cells)

    def path_to(self, column: Column) -> str:
        """A page's values have only the end of their path, as the rest is dear to write."""
        is_whole = not self.is_page or not column.cost
        return column.path if is_whole else element_path(self.page, column.element) + column.path

    def path_to_all(self, column: Column) -> str:
        """For a field with many values: to the column's value and to those like it beside it."""
        rows = [(row, cell.element) for row, cell in enumerate(column.cells) if cell]
        groups = [(row, like_siblings(element)) for row, element in rows if element is not None]
        found = _SUFFIX.search(column.path)
        suffix = found[0] if found else ""
        if self.is_page:
            has_many = column.cost and len(groups[0][1]) > 1
            return (
                f"({records_path(self.page, groups[0][1])}){suffix}"
                if has_many
                else self.path_to(column)
            )
        own = ((row, [e for e in group if _is_in(e, self.blocks[row])]) for row, group in groups)
        row, group = max(own, key=lambda pair: len(pair[1]))
        routes = (
            dict(Router(self.blocks).routes(self.blocks[row])).get(group[0], []) if group else []
        )
        for path, _ in sorted(routes, key=lambda route: route[1]):
            for general in (_POSITION.sub("", path), path):
                if select(general, self.heads[row]) == group:
                    return general + suffix
        return column.path

    def merged(self, column: Column, other: Column) -> Column | None:
        """The column, and the other one in the records that lack it."""
        if column.regex != other.regex or other.path.startswith("(") or " | " in other.path:
            return None
        pairs = list(zip(column.cells, other.cells, strict=True))
        is_apart = not any(ours and theirs for ours, theirs in pairs)
        otherwise = other.path if is_apart else f"self::*[not({column.path})]/{other.path}"
        return replace(
            column,
            path=f"{column.path} | {otherwise}",
            cells=[ours or theirs for ours, theirs in pairs],
            cost=column.cost + other.cost,
            merged=True,
        )

    @cached_property
    def _aligned(self) -> list[Column]:
        if self.is_page:
            return list(_values_of(self.page, self._seeded))
        if (grid := grid_columns(self.page, self._all_blocks)) is not None:
            sampled = (replace(c, cells=[c.cells[row] for row in self.rows]) for c in grid)
            return distinct(sampled)
        return distinct([*align_columns(self.page, self.blocks), *self._headings()])

    @cached_property
    def _wholes(self) -> list[Column]:
        """The texts that may hold more than one value, each once."""
        is_text = (c for c in self._aligned if c.source in ("element", "text node"))
        return list({c.texts: c for c in sorted(is_text, key=lambda c: -c.cost)}.values())

    @cached_property
    def _lines(self) -> list[Column]:
        """Those of one line. In a longer one, a value has an element or a text node of its own."""
        inside = (
            (c, innermost(c.filled[0]) if c.source == "element" else ()) for c in self._wholes
        )
        return [column for column, children in inside if sum(e.tag in BLOCKS for e in children) < 2]

    @cached_property
    def _parts(self) -> list[Column]:
        if not self.is_thorough:
            return []
        taken = {column.texts for column in self._aligned}
        wholes = sorted(self._lines, key=lambda column: (len(column.filled[0].text), column.cost))
        if self.is_page:
            wholes = [whole for whole in wholes if len(whole.filled[0].text) < LONGEST_WHOLE / 3]
        cuts = (parts_of(whole, at_words=self._at_words) for whole in reversed(wholes))
        parts = {part.texts: part for found in cuts for part in found}
        return [part for texts, part in parts.items() if texts not in taken]

    def _of_type(self, kind: FieldType) -> Iterator[Column]:
        if kind in _SOURCES:
            yield from (column for column in self._aligned if column.source == _SOURCES[kind])
            yield from self._written_addresses(_SOURCES[kind])
            return
        texts = (column for column in self._aligned if not column.is_address)
        yield from map(_as_price, texts) if kind == "price" else texts
        # A date's own pieces would be dates too, without their year.
        wholes = ((part, part.whole.filled[0].text if part.whole else "") for part in self._parts)
        yield from (part for part, text in wholes if kind != "date" or text_kind(text) != "date")
        if kind in ("date", "price", "number"):
            taken = {column.texts for column in self._aligned}
            for whole in self._lines:
                for part in typed_parts(whole, kind, self.page.language):
                    is_whole = part.texts in taken and not self.is_page
                    yield from [] if is_whole or _runs_together(part) else [part]

    def _written_addresses(self, source: Source) -> Iterator[Column]:
        """JSON and feeds give their addresses as text."""
        for column in self._aligned if self.page.kind != "html" else ():
            if all(_ADDRESS.fullmatch(cell.text) for cell in column.filled):
                base_url = self.page.base_url
                cells = [c and Cell(absolute(c.text, base_url), c.element) for c in column.cells]
                yield Column(column.path, cells, source, column.cost)

    def _headings(self) -> Iterator[Column]:
        """A heading stands between the records. A path that runs into one reads a neighbour's."""
        blocks = self._all_blocks
        tops = {top for block in blocks for top in block}
        taken = set(tops)
        for parent in {block[0].getparent() for block in blocks} - {None}:
            taken.update((parent, *parent.iterancestors()))  # type: ignore[arg-type, union-attr]
        ends = (self.blocks[0], self.blocks[-1])
        routes = dict(route for block in ends for route in routes_above(block, taken))
        for column in self._read_all(routes.items(), "text"):
            is_between = not any(_is_in(element_of(cell), tops) for cell in column.filled)
            if len(set(column.texts)) > 1 and column.fill == 1 and is_between:
                yield column

    def _known_parts(self, kind: FieldType, seeds: Sequence[str | None]) -> Iterator[Column]:
        """From the shortest texts; only from short ones, if a column shows the seeds whole."""
        row, seed = next((row, seed) for row, seed in enumerate(seeds) if seed)
        is_shown = any(column.texts[row] == seed for column in self._wholes)
        longest = len(seed) + LONGEST_WHOLE // (4 if is_shown else 1)
        wholes = sorted(
            self._wholes, key=lambda column: len(column.texts[row] or column.filled[0].text)
        )
        for whole in wholes if self.is_thorough or not is_shown else ():
            is_short = len(whole.texts[row] or whole.filled[0].text) <= longest
            is_date = kind == "date" and text_kind(whole.filled[0].text) == "date"
            if not is_date and (is_short or (self.is_page and not is_shown)):
                yield from known_part(whole, seeds, kind)

    def _traced(self, kind: FieldType, seeds: Sequence[str | None]) -> Iterator[Column]:
        """Other ways to the elements that show a seed, unless an aligned one does for all."""
        wanted = {row: bare_text(seed) for row, seed in enumerate(seeds) if seed}
        looks: dict[object, tuple[Element, Element]] = {}
        for column in self._typed[kind]:
            cells = ((row, column.cells[row]) for row in wanted)
            shown = [
                (row, cell) for row, cell in cells if cell and bare_text(cell.text) == wanted[row]
            ]
            if len(shown) == len(self.heads):
                return
            for row, cell in shown if column.source == "element" else ():
                element = innermost(cell)
                if self.heads[row] in element.iterancestors():
                    looks.setdefault(
                        (element.tag, element.get("class")), (element, self.heads[row])
                    )
        places = islice(looks.values(), _SEEDS_TRACED)
        yield from self._read_all(
            dict(r for place in places for r in routes_to(*place)).items(), kind
        )

    def _read_all(self, routes: Iterable[Route], kind: FieldType) -> Iterator[Column]:
        columns = (self.read(path, kind, None, cost) for path, cost in routes)
        return (column for column in columns if column.filled)


def distinct(columns: Iterable[Column]) -> list[Column]:
    """One for each set of values and place, by its sturdiest path. Wrappers are one place."""
    best: dict[object, Column] = {}
    for column in columns:
        if column.filled:
            is_shown = column.source in ("element", "text node", "part")
            key = column.texts, is_shown, innermost(column.filled[0])
            if key not in best or column.cost < best[key].cost:
                best[key] = column
    return list(best.values())


def cut_by_user(column: Column, regex: str) -> Column:
    texts = ((cell, cell and keep_part(cell.text, regex)) for cell in column.cells)
    cells = [Cell(text, cell.element) if cell and text else None for cell, text in texts]
    return replace(column, cells=cells, regex=regex)


def spread_rows(count: int, most: int, also: Iterable[int] = ()) -> list[int]:
    """An even sample of a list's rows, with both of its ends."""
    even = range(count) if count <= most else (n * (count - 1) // (most - 1) for n in range(most))
    return sorted({*even, *also})


def odd_rows(blocks: Sequence[Block]) -> list[int]:
    """Records of a rare make, such as the one that is on sale, which a sample would miss."""
    sizes = [sum([1 for top in block for _ in top.iter()]) for block in blocks[:_ROWS_SIZED]]
    rows = {size: row for row, size in enumerate(sizes)}
    return [rows[size] for size, _ in Counter(sizes).most_common()[-_ODD_ROWS:]]


def _is_in(element: Element, tops: Collection[Element]) -> bool:
    return any(holder in tops for holder in (element, *element.iterancestors()))


def _runs_together(part: Column) -> bool:
    """Whether a figure is made of the end of one text and the start of the next."""
    for cell in part.filled:
        texts = [collapse(text) for text in element_of(cell).itertext()]
        pairs = ((a, b) for a, b in pairwise(filter(None, texts)) if a[-1].isdigit())
        if not any(cell.text in text for text in texts) and any(
            a[-3:] + b[0] in cell.text for a, b in pairs
        ):
            return True
    return False


def _as_price(column: Column) -> Column:
    """A price is read without the former price that is struck out inside it."""
    texts = (cell for cell in column.filled if len(cell.text) <= LONGEST_TYPED)
    if column.source != "element" or not any(
        len(c.element) for c in texts if c.element is not None
    ):
        return column
    cells = [
        c and c.element is not None and Cell(price_text(c.element), c.element) for c in column.cells
    ]
    return replace(column, cells=[cell or None for cell in cells])


def _values_of(page: Page, seeded: Sequence[Element]) -> Iterator[Column]:
    pending = [*reversed(seeded)] or [page.body]
    while pending:
        element = pending.pop()
        pending += [child for child in reversed(element) if child.tag not in _OPAQUE and not seeded]
        is_small = next(islice(element.iter(), _LARGEST_VALUE, None), None) is None
        seen = set()
        for suffix, text in readings_of(element, whole=is_small or bool(seeded)):
            source = source_of(suffix)
            is_read = source != "attribute" or suffix in _STATED_IN or seeded
            if text and text not in seen and is_read:
                seen.add(text)
                value = absolute(text, page.base_url) if source in ADDRESS_TYPES else text
                attribute = suffix[2:] if source == "attribute" else None
                end = "" if source == "image" else suffix
                yield Column(end, [Cell(value, element)], source, 1.0, None, attribute)
