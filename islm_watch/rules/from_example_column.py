"""Of the paths that give an example in its record, choose the one that reads the others best."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from islm_watch.candidates.contour import Block
from islm_watch.candidates.hints import markup_words, words_of
from islm_watch.candidates.labels import header_of
from islm_watch.candidates.routes import Route
from islm_watch.mining.column_model import Column
from islm_watch.mining.column_parts import cut, parts_of
from islm_watch.mining.columns import source_of
from islm_watch.page.cells import Cell, read_cells
from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_cut import patterns_for
from islm_watch.rules.from_example_likeness import Judge
from islm_watch.rules.from_example_match import Example, Hits, Match
from islm_watch.rules.from_example_paths import (
    narrower_routes,
    readings_with_nodes,
    routes_above,
    routes_in,
    routes_past_old_price,
)

# What each shortcoming takes from a column's score, whose best is 1.
_MATCH_COST = {Match.SAME: 0.0, Match.TRIMMED: 0.03, Match.VALUE: 0.25, Match.PART: 0.35}
_SOURCE_COST = {"text node": 0.02, "attribute": 0.08}
_PART_COST = 0.1
_ABOVE_COST = 0.15  # for a value in a heading above the record
_PATH_COST = 0.005  # for each unit of brittleness
_VARIETY = 0.05  # a column with many values beats one that repeats a caption
_IN_OTHER_FIELD, _REPEAT, _NAMED = 0.5, 0.03, 0.04
_WRAPPERS = 3
_LENIENCE = 1.6  # a cell that is about two thirds alike counts in full towards coverage
_WHOLES_CUT = 6
_ELEMENTS_TRIED = 8  # of those that show the example in one record


class Choice(NamedTuple):
    column: Column
    element: Element  # in the example's record
    score: float  # among the columns of one list
    coverage: float  # up to 1; as the score, but a variant of the markup counts in full
    is_above: bool = False


class CellReader:
    """The first cell that a path gives for a head. Overlapping lists ask for the same ones."""

    def __init__(self, page: Page) -> None:
        self._base_url = page.base_url
        self._cells: dict[tuple[Element, str, str, str | None], Cell | None] = {}

    def __call__(self, head: Element, path: str, kind: str, regex: str | None) -> Cell | None:
        key = (head, path, kind, regex)
        if key not in self._cells:
            self._cells[key] = next(iter(read_cells(*key, self._base_url)), None)
        return self._cells[key]


class ColumnChooser:
    """For some blocks, of which the one at `row` holds the examples."""

    def __init__(
        self, blocks: Sequence[Block], row: int, hits: Mapping[Example, Hits], read: CellReader
    ) -> None:
        self._hits = hits
        self._heads, self._row, self._read = [block[0] for block in blocks], row, read
        self._routes = routes_in(blocks, row)

    def choose(self, example: Example) -> Choice | None:
        hits = self._hits[example]
        own = [element for element in self._routes if element in hits]
        if not own:
            return self._choose_above(example, hits)
        doubts = {element: self._doubt(element, example, own) for element in own}
        own.sort(key=lambda element: (-hits[element], doubts[element]))
        routes = {
            element: self._routes_to(element, example)
            for element in own[:_ELEMENTS_TRIED]
            if hits[element] > Match.PART or hits[own[0]] < Match.SAME
        }
        choices = self._choices(example, routes)
        return max(choices, key=lambda c: c.score - doubts.get(c.element, 0.0), default=None)

    def _doubt(self, element: Element, example: Example, own: list[Element]) -> float:
        """For a value that stands twice in its record, as "Python" in a title and as a tag."""
        line = (element, *islice(element.iterancestors(), _WRAPPERS))
        is_in_other = example.kind not in ("url", "image") and any(
            hits.get(holder) == Match.SAME
            for other, hits in self._hits.items()
            if len(other.text) > len(example.text) and other.kind == "text"
            for holder in line
        )
        names = words_of(header_of(element) or "").union(*map(markup_words, line[:2]))
        is_named = not names.isdisjoint(words_of(example.field.name))
        is_repeat = own[0] is not element and own[0] not in element.iterancestors()
        return _IN_OTHER_FIELD * is_in_other + _REPEAT * is_repeat - _NAMED * is_named

    def _routes_to(self, element: Element, example: Example) -> list[Route]:
        routes = self._routes[element]
        routes = [*routes, *narrower_routes(element, routes)]
        return [*routes, *routes_past_old_price(routes)] if example.kind == "price" else routes

    def _choose_above(self, example: Example, hits: Hits) -> Choice | None:
        routes = {element: list(routes_above(element)) for element in list(hits)[:_ELEMENTS_TRIED]}
        choice = max(self._choices(example, routes), key=lambda c: c.score, default=None)
        if choice is None or len(set(choice.column.texts) - {None}) < 2:
            return None
        return choice._replace(coverage=choice.coverage - _ABOVE_COST, is_above=True)

    def _choices(self, example: Example, routes: dict[Element, list[Route]]) -> list[Choice]:
        judge = Judge(example, routes, self._routes)
        columns = [c for pair in routes.items() for c in self._columns(example, *pair)]
        matches = {column: self._match(column, example) for column in columns}
        if Match.SAME not in matches.values() and not example.field.regex:
            matches |= {part: self._match(part, example) for part in self._parts(columns, example)}
        return [self._judged(column, match, judge) for column, match in matches.items() if match]

    def _columns(self, example: Example, element: Element, routes: list[Route]) -> Iterator[Column]:
        regex = example.field.regex
        for suffix, text in readings_with_nodes(element):
            if not text or not example.match_reading(suffix, text):
                continue
            source = source_of(suffix)
            kind = {"link": "url", "image": "image"}.get(source, "text")
            for route, cost in routes:
                path = route if source == "image" else route + suffix
                model = self._read(self._heads[self._row], path, kind, regex)
                if model and model.element is element:
                    cells = [self._read(head, path, kind, regex) for head in self._heads]
                    yield Column(path, cells, source, cost, regex)

    def _match(self, column: Column, example: Example) -> Match:
        text = column.texts[self._row]
        return example.match(text, is_address=column.is_address) if text else Match.NONE

    def _parts(self, columns: list[Column], example: Example) -> Iterator[Column]:
        wholes = {c.texts: c for c in sorted(columns, key=lambda c: -c.cost) if not c.is_address}
        for whole in sorted(wholes.values(), key=lambda c: -len(c.filled))[:_WHOLES_CUT]:
            text = whole.texts[self._row] or ""
            if span := example.span_in(text):
                yield from (cut(whole, p) for p in patterns_for(text, span, example.kind))
                yield from parts_of(whole)

    def _judged(self, column: Column, match: Match, judge: Judge) -> Choice:
        """By the share of the other records that have a like cell; unlike cells count against."""
        model = column.cells[self._row]
        assert model is not None and model.element is not None  # it matched the example
        likenesses = [judge.likeness(cell, model) for cell in column.filled if cell is not model]
        others = max(1, len(column.cells) - 1)
        is_unseen = is_hidden(model.element)
        cost = (
            _MATCH_COST[match]
            + _VARIETY * (1 - len(set(column.texts) - {None}) / len(column.filled))
            + _SOURCE_COST.get("attribute" if is_unseen else (column.whole or column).source, 0.0)
            + _PART_COST * (column.whole is not None)
            + _PATH_COST * column.cost
        )
        covered = sum(min(1.0, _LENIENCE * like) if like > 0 else like / 2 for like in likenesses)
        return Choice(
            column, model.element, sum(likenesses) / others - cost, covered / others - cost
        )
