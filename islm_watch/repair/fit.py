"""Score the columns of one candidate for each field."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log

from msgspec.structs import replace

from islm_watch.candidates.hints import markup_words
from islm_watch.candidates.labels import spread
from islm_watch.identity import Record
from islm_watch.mining.column_model import Column, Source
from islm_watch.page.cells import Cell, first_cells
from islm_watch.page.links import absolute
from islm_watch.page.struck import price_text
from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element, Page
from islm_watch.repair.case import Case
from islm_watch.repair.cuts import cuts_for
from islm_watch.repair.shortlist import LONGEST_TYPED, Group, Shortlister, grouped
from islm_watch.repair.signals import Signals, feature_signals, known_signals, source_signals
from islm_watch.repair.weights import weigh
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import FORMATTED, readable_count, with_format
from islm_watch.verify.checks import junk_in
from islm_watch.verify.model import FieldProfile
from islm_watch.verify.profile import SAMPLED_TEXTS, measure

_ADDRESS = re.compile(r"(?:https?:/)?/\S+")
_OUT_OF_SIGHT = frozenset({"modal", "popover", "popup", "tooltip", "dialog", "preload"})
_MOSTLY = 0.8  # of a field's values
_PLACES_MEASURED = 3  # of one value that a record shows several times


@dataclass(eq=False)
class Fit:
    rule: FieldRule  # the field, as it would be read from this column
    column: Column
    seen: FieldProfile
    signals: Signals
    score: float
    same_values: list[Column]  # other ways to read them

    @property
    def is_old_path(self) -> bool:
        return "old path" in self.signals


@dataclass(eq=False)
class Table:
    """A candidate's records and columns."""

    case: Case
    heads: Sequence[Element]
    records: Sequence[Record | None]
    columns: list[Column]
    weights: Signals
    shortlisted: int
    more_signals: Callable[[FieldRule, Column], Signals] = lambda rule, column: {}
    traced: Callable[[FieldRule], list[Column]] = lambda rule: []
    _measured: dict[tuple[Column, str], tuple[FieldRule, FieldProfile]] = field(
        default_factory=dict
    )

    def fits(self, rule: FieldRule) -> list[Fit]:
        """One for each set of values, best first."""
        old = self._old_column(rule)
        if old.filled and self._is_beyond_doubt(rule):
            return [self._fit_old(rule, old, None)]
        language = self.case.page.language
        wholes = [group.places[0] for group in self._groups]
        taken = {column.texts for column in wholes}
        pieces = (
            () if self._shows_known(rule, taken) else cuts_for(rule, wholes, self.records, language)
        )
        made = [*(column for column in pieces if column.texts not in taken), *self.traced(rule)]
        shortlister = Shortlister(
            rule, self.case.learned(rule.name), self.records, language, self.more_signals
        )
        groups = shortlister.best(
            [*self._groups_for(rule), *grouped(made, self._heads)], self.weights, self.shortlisted
        )
        found = [self._best_place(rule, group) for group in groups]
        if old.filled:
            twin = next((fit for fit in found if fit.column.texts == old.texts), None)
            found = [fit for fit in found if fit is not twin] + [self._fit_old(rule, old, twin)]
        return sorted(found, key=lambda fit: -fit.score)

    @cached_property
    def _heads(self) -> frozenset[Element]:
        return frozenset(self.heads)

    @cached_property
    def _groups(self) -> list[Group]:
        return grouped([*self.columns, *self._written_links()], self._heads)

    def _groups_for(self, rule: FieldRule) -> list[Group]:
        return self._price_groups if rule.type == "price" else self._groups

    @cached_property
    def _price_groups(self) -> list[Group]:
        """A price is read without the former price that is struck out inside it."""
        return grouped(map(_as_price, self.columns), self._heads)

    def _written_links(self) -> Iterator[Column]:
        """JSON and feeds give their addresses as text."""
        page = self.case.page
        for column in self.columns if page.kind != "html" else ():
            if column.source == "element" and all(
                _ADDRESS.fullmatch(c.text) for c in column.filled
            ):
                cells = [
                    c and Cell(absolute(c.text, page.base_url), c.element) for c in column.cells
                ]
                yield from (
                    Column(column.path, cells, kind, column.cost) for kind in ("link", "image")
                )

    def _is_beyond_doubt(self, rule: FieldRule) -> bool:
        """These are records of the old rule, and verification found this field in order."""
        case = self.case
        is_sound = not rule.lost and not case.is_suspect(rule.name)
        return is_sound and self._heads.issubset(case.extraction.heads)

    def _shows_known(self, rule: FieldRule, columns: set[tuple[str | None, ...]]) -> bool:
        """If one column repeats every known value as it is, there is nothing to cut out."""
        known = {
            i: r.raw.get(rule.name)
            for i, r in enumerate(self.records)
            if r and r.raw.get(rule.name)
        }
        is_telling = rule.type != "price" and len(known) > 1  # a price may be the former one by now
        return is_telling and any(
            all(texts[i] == raw for i, raw in known.items()) for texts in columns
        )

    def _best_place(self, rule: FieldRule, group: Group) -> Fit:
        places = group.best_places(self.case.learned(rule.name), _PLACES_MEASURED)
        return max((self._fit(rule, place, group) for place in places), key=lambda fit: fit.score)

    def _old_column(self, rule: FieldRule) -> Column:
        sources: dict[str, Source] = {"url": "link", "image": "image"}
        cells = read_column(self.case.page, self.heads, rule)
        return Column(rule.path, cells, sources.get(rule.type, "element"), 0.0, rule.regex)

    def _fit_old(self, rule: FieldRule, column: Column, twin: Fit | None) -> Fit:
        fit = self._fit(rule, column, Group(column, self._heads))
        if twin and twin.score > fit.score:
            fit.signals = twin.signals
        fit.signals |= {"old path": 1.0, "unsuspected": float(self._is_beyond_doubt(rule))}
        fit.signals["relabelled"] = float(
            fit.signals.get("annotation", 1) < 1 and bool(fit.seen.annotation)
        )
        was_text = self.case.learned(rule.name).kinds.get("text", 0) > _MOSTLY
        fit.signals["retyped"] = float(was_text and "text" not in fit.seen.kinds)
        fit.score = weigh(fit.signals, self.weights)
        return fit

    def _fit(self, old: FieldRule, column: Column, group: Group) -> Fit:
        case = self.case
        formatted, seen = self._measure(old, column)
        rule = replace(
            old, path=column.path, regex=column.regex, format=formatted.format, lost=False
        )
        signals = feature_signals(rule, case.learned(old.name), seen, column)
        if not signals["other role"]:  # in a sale, the struck-out price is the one that was known
            signals |= known_signals(rule, column, self.records, case.known_values)
        texts = [cell.text for cell in column.filled]
        signals["junk"] = float(
            bool(junk_in(rule, case.learned(old.name), seen, texts, case.profile.count))
        )
        signals |= source_signals(old, column) | self.more_signals(rule, column)
        signals |= {"repeated": min(1.0, log(len(group.places)) / 2), "hidden": _hidden(column)}
        return Fit(rule, column, seen, signals, weigh(signals, self.weights), group.columns)

    def _measure(self, rule: FieldRule, column: Column) -> tuple[FieldRule, FieldProfile]:
        if (column, rule.type) not in self._measured:
            if rule.type in FORMATTED:
                texts = [cell.text for cell in spread(column.filled, 4 * SAMPLED_TEXTS)]
                relearned = with_format(rule, texts, self.case.page, self.case.spec.locale)
                rule = max(relearned, rule, key=lambda option: readable_count(option, texts))
            seen = measure(rule, column.filled, len(column.cells), self._heads)
            self._measured[column, rule.type] = rule, seen
        return self._measured[column, rule.type]


def read_column(page: Page, heads: Sequence[Element], rule: FieldRule) -> list[Cell | None]:
    return first_cells(heads, rule.path, rule.type, rule.regex, page.base_url)


def _as_price(column: Column) -> Column:
    if column.source != "element" or all(
        len(cell.text) > LONGEST_TYPED or cell.element is None or not len(cell.element)
        for cell in column.filled
    ):
        return column
    cells = [
        c and (c if c.element is None else Cell(price_text(c.element), c.element))
        for c in column.cells
    ]
    return (
        column if cells == column.cells else Column(column.path, cells, column.source, column.cost)
    )


def _hidden(column: Column) -> float:
    element = column.filled[0].element
    holders = () if element is None else (element, *element.iterancestors("div", "span", "section"))
    return float(any(is_hidden(e) or _OUT_OF_SIGHT & markup_words(e) for e in holders))
