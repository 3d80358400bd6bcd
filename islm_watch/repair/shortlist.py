"""A cheap first look at every column, so that only the likely ones are measured in full."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from statistics import fmean

from islm_watch.candidates.labels import spread
from islm_watch.candidates.markup import markup_of
from islm_watch.identity import Record
from islm_watch.mining.column_model import Column
from islm_watch.page.tree import Element
from islm_watch.repair.known_values import likeness
from islm_watch.repair.signals import Signals, label_likeness, log_gap, named, shared_wording
from islm_watch.repair.weights import weigh
from islm_watch.rules.tree import FieldRule
from islm_watch.values.dates import date_in_field
from islm_watch.values.kind import text_kind
from islm_watch.verify.model import FieldProfile, Shares, cosine

_LEAST_FILL = 0.3  # of the learned fill
_MOST_LENGTH_FACTOR = 10
LONGEST_TYPED = 70  # characters of a text that holds a figure or a date
_PLACES = 6  # of one value, whose markup is looked at
_GLANCED = 3  # values
_FOREIGN_DATE = re.compile(r"(?:19|20)\d\d.*[^\W\d]{2}|[^\W\d]{2}.*(?:19|20)\d\d")


class Group:
    """Columns that show the same values, by different elements or paths."""

    def __init__(self, first: Column, heads: frozenset[Element]) -> None:
        self.columns = [first]
        self._heads = heads
        self.texts = [cell.text for cell in spread(first.filled, _GLANCED)]
        self.length = sorted(map(len, self.texts))[len(self.texts) // 2]
        self.fill = len(first.filled) / len(first.cells)

    @cached_property
    def unique(self) -> float:
        return len(set(self.columns[0].texts) - {None}) / len(self.columns[0].filled)

    @cached_property
    def dug_out(self) -> Signals:
        """Whether no element shows these values as its whole text."""
        sources = {column.source for column in self.columns}
        return {source: 1.0 for source in ("attribute", "part") if sources == {source}}

    @cached_property
    def places(self) -> list[Column]:
        """One column for each place that shows the values, less the wrappers around it."""
        by_place: dict[tuple[Element | None, str | None], Column] = {}
        for column in sorted(self.columns, key=lambda c: (c.source != "element", c.cost)):
            by_place.setdefault((_outermost(column), column.attribute), column)
        return list(by_place.values())

    @cached_property
    def markups(self) -> list[Shares]:
        return [markup_of(column.filled[:1], self._heads) for column in self.places[:_PLACES]]

    def best_places(self, learned: FieldProfile, most: int) -> list[Column]:
        if len(self.places) <= most:
            return self.places
        pairs = zip(self.places, self.markups, strict=False)
        return [p for p, _ in sorted(pairs, key=lambda pair: -cosine(learned.markup, pair[1]))][
            :most
        ]


def grouped(columns: Iterable[Column], heads: frozenset[Element]) -> list[Group]:
    groups: dict[tuple[str, tuple[str | None, ...]], Group] = {}
    for column in columns:
        key = (column.source if column.is_address else "", column.texts)
        if key in groups:
            groups[key].columns.append(column)
        elif column.filled:
            groups[key] = Group(column, heads)
    return list(groups.values())


class Shortlister:
    def __init__(
        self,
        rule: FieldRule,
        learned: FieldProfile,
        records: Sequence[Record | None],
        language: str | None,
        more_signals: Callable[[FieldRule, Column], Signals],
    ) -> None:
        self._more_signals = more_signals
        self._rule, self._learned, self._language = rule, learned, language
        self._known = [(i, record) for i, record in enumerate(records) if record][:_GLANCED]

    def best(self, groups: Iterable[Group], weights: Signals, most: int) -> list[Group]:
        possible = [group for group in groups if self._could_be(group)]
        if len(possible) <= most:
            return possible
        scores = {group: weigh(self._values(group), weights) for group in possible}
        possible = sorted(possible, key=lambda group: -scores[group])[: _GLANCED * most * most]
        possible.sort(key=lambda group: -scores[group] - weigh(self._markup(group), weights))
        return possible[:most]

    def _could_be(self, group: Group) -> bool:
        kind, column = self._rule.type, group.columns[0]
        if group.fill < _LEAST_FILL * self._learned.least_fill:
            return False
        if kind in ("url", "image") or column.is_address:
            return (kind, column.source) in (("url", "link"), ("image", "image"))
        if kind in ("text", "availability"):
            return (
                1 / _MOST_LENGTH_FACTOR
                < (group.length + 1) / (self._learned.length + 1)
                < _MOST_LENGTH_FACTOR
            )
        if all(self._is_fragment(column) for column in group.columns):
            return False
        if group.length > max(LONGEST_TYPED, 2 * self._learned.length):
            return False
        if kind == "date":
            return any(
                date_in_field(t, self._language) or _FOREIGN_DATE.search(t) for t in group.texts
            )
        return any(map(str.isdigit, "".join(group.texts)))

    def _is_fragment(self, column: Column) -> bool:
        """A piece of a figure, or a date without the year that stands beside it."""
        if column.whole is None:
            return False
        index = column.cells.index(column.filled[0])
        part, whole = column.texts[index] or "", column.whole.texts[index] or ""
        if text_kind(whole, self._language) == self._rule.type or whole.startswith(("/", "http")):
            return True
        dates = (
            [date_in_field(text, self._language) for text in (part, whole)]
            if self._rule.type == "date"
            else [None, None]
        )
        return (
            dates[0] is not None
            and dates[1] is not None
            and dates[0].end - dates[0].start < dates[1].end - dates[1].start
        )

    def _values(self, group: Group) -> Signals:
        rule, learned, column = self._rule, self._learned, group.columns[0]
        signals = {
            "emptier": max(0.0, learned.least_fill - group.fill),
            "less unique": max(0.0, learned.unique - group.unique) * (len(column.cells) > 2),
        } | group.dug_out
        if not column.is_address:
            signals["other length"] = log_gap(learned.length + 3, group.length + 3)
            signals["other kind"] = float(
                text_kind(group.texts[0], self._language) not in learned.kinds
            )
        if scores := [
            s for i, r in self._known if (s := likeness(rule, r, column.texts[i])) is not None
        ]:
            signals |= {"known": fmean(scores), "values differ": 1 - fmean(scores)}
        if learned.annotation and len(column.cells) > 1:
            signals |= self._label(group)
        return signals | self._more_signals(rule, column)

    def _markup(self, group: Group) -> Signals:
        markups, learned = group.markups, self._learned
        signals = {
            "markup": max(cosine(learned.markup, markup) for markup in markups),
            "named": max(
                named(self._rule.name, markup, shared_wording(group.texts)) for markup in markups
            ),
        }
        return (
            signals | self._label(group)
            if learned.annotation and len(group.columns[0].cells) == 1
            else signals
        )

    def _label(self, group: Group) -> Signals:
        labels = (place.annotation for place in group.places[:_GLANCED] if place.annotation)
        alike = (label_likeness(self._learned.annotation or "", label) for label in labels)
        return {"annotation": max(alike, default=0.0)}


def _outermost(column: Column) -> Element | None:
    element = column.filled[0].element
    while element is not None and (parent := element.getparent()) is not None and len(parent) == 1:
        element = parent
    return element
