"""Score the columns of one candidate for each field."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import log

from msgspec.structs import replace

from islm_watch.identity.record import Record
from islm_watch.mining.annotation import spread
from islm_watch.mining.column_model import Column, Source
from islm_watch.page.cells import read_cells
from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element
from islm_watch.repair.case import Case
from islm_watch.repair.cuts import cuts_for
from islm_watch.repair.signals import Signals, feature_signals, known_signals, source_signals
from islm_watch.repair.weights import weigh
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import FORMATTED, readable_count, with_format
from islm_watch.values.folding import LONGEST_VALUE
from islm_watch.verify.features import SAMPLED_TEXTS, measure
from islm_watch.verify.model import FieldProfile

_LEAST_FILL = 0.3  # of the learned fill
_MOST_LENGTH_FACTOR = 12


@dataclass(eq=False)
class Fit:
    rule: FieldRule  # the field, as it would be read from this column
    column: Column
    seen: FieldProfile
    signals: Signals
    score: float = 0.0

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
    more_signals: Callable[[FieldRule, Column], Signals] = lambda rule, column: {}
    _measured: dict[tuple[Column, str], tuple[FieldRule, FieldProfile]] = field(
        default_factory=dict
    )

    def fits(self, rule: FieldRule) -> list[Fit]:
        """Best first."""
        learned = self.case.learned(rule.name)
        cuts = cuts_for(rule, self.columns, self.records, self.case.page.language)
        columns = [c for c in (*self.columns, *cuts) if _could_be(rule, learned, c)]
        repeats = Counter(texts for texts, _ in {(c.texts, _outermost(c)) for c in columns})
        found = [self._fit(rule, column, repeats[column.texts]) for column in columns]
        for old in self._old_column(rule):
            found.append(self._fit(rule, old, max(1, repeats[old.texts]), is_old=True))
        return sorted(found, key=lambda fit: (-round(fit.score, 3), fit.column.cost))

    def _old_column(self, rule: FieldRule) -> Iterator[Column]:
        base_url = self.case.page.base_url
        hits = (read_cells(head, rule.path, rule.type, rule.regex, base_url) for head in self.heads)
        sources: dict[str, Source] = {"url": "link", "image": "image"}
        column = Column(
            rule.path,
            [next(iter(h), None) for h in hits],
            sources.get(rule.type, "element"),
            0.0,
            rule.regex,
        )
        if column.filled:
            yield column

    def _fit(self, old: FieldRule, column: Column, repeats: int, *, is_old: bool = False) -> Fit:
        case = self.case
        formatted, seen = self._measure(old, column)
        rule = replace(
            old, path=column.path, regex=column.regex, format=formatted.format, lost=False
        )
        signals = feature_signals(rule, case.learned(old.name), seen, len(column.filled))
        if not signals["other role"]:  # in a sale, the struck-out price is the one that was known
            signals |= known_signals(
                rule, column, self.records, case.known_values.vocabulary(old.name)
            )
        signals |= source_signals(old, column) | self.more_signals(rule, column)
        signals |= {"repeated": min(1.0, log(repeats) / 2), "hidden": _hidden(column)}
        if is_old:
            is_clear = bool(case.extraction.rows) and not case.is_suspect(old.name) and not old.lost
            signals |= {"old path": 1.0, "unsuspected": float(is_clear)}
        return Fit(rule, column, seen, signals, weigh(signals, self.weights))

    def _measure(self, rule: FieldRule, column: Column) -> tuple[FieldRule, FieldProfile]:
        if (column, rule.type) not in self._measured:
            if rule.type in FORMATTED:
                texts = [cell.text for cell in spread(column.filled, 4 * SAMPLED_TEXTS)]
                relearned = with_format(rule, texts, self.case.page.language, self.case.locale)
                rule = max(relearned, rule, key=lambda option: readable_count(option, texts))
            seen = measure(rule, column.filled, len(column.cells), frozenset(self.heads))
            self._measured[column, rule.type] = rule, seen
        return self._measured[column, rule.type]


def _could_be(rule: FieldRule, learned: FieldProfile, column: Column) -> bool:
    """A cheap first cut, so that only plausible columns are measured."""
    if len(column.filled) < max(1, _LEAST_FILL * learned.least_fill * len(column.cells)):
        return False
    if rule.type in ("url", "image") or column.is_address:
        return (rule.type, column.source) in (("url", "link"), ("image", "image"))
    texts = [cell.text for cell in spread(column.filled, 5)]
    length = sorted(map(len, texts))[len(texts) // 2]
    if rule.type in FORMATTED:
        return length < LONGEST_VALUE // 3 and any(map(str.isdigit, "".join(texts)))
    return 1 / _MOST_LENGTH_FACTOR < (length + 1) / (learned.length + 1) < _MOST_LENGTH_FACTOR


def _outermost(column: Column) -> tuple[Element | None, str | None]:
    """Tells a value that the record shows twice from one value inside two wrappers."""
    element = column.filled[0].element
    while element is not None and (parent := element.getparent()) is not None and len(parent) == 1:
        element = parent
    return element, column.attribute


def _hidden(column: Column) -> float:
    element = column.filled[0].element
    return float(element is not None and any(map(is_hidden, (element, *element.iterancestors()))))
