"""Read one candidate list with the watch's fields, and score it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import log
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from islm_watch.mining.columns import align_columns
from islm_watch.mining.table_grid import grid_columns
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.repair.assignment import Choice, assign
from islm_watch.repair.case import Case
from islm_watch.repair.fit import Fit, Table, read_column
from islm_watch.repair.known_column import Tracer
from islm_watch.repair.list_candidates import ListCandidate
from islm_watch.repair.second_price import settle_second_price
from islm_watch.repair.signals import Signals
from islm_watch.repair.variants import cover_variants
from islm_watch.repair.weights import FIELD_CAP, IN_A_LIST, NAMING, OF_A_LIST, weigh
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import FORMATTED, readable_count
from islm_watch.verify.known import misses_known_text
from islm_watch.verify.model import cosine


class _Effort(NamedTuple):
    blocks: int  # that are aligned
    columns: int  # that are measured for each field


_ROUGH = _Effort(6, 2)  # while candidates compete
_CLOSE = _Effort(40, 6)  # for the winner
_MOST_MISSED = 10  # records that are added to the winner's sample
_BY_CHANCE = 2  # known names that a menu or a sidebar may hold; so few prove little
_PATHS_TRIED = 6


@dataclass(eq=False)
class Reading:
    candidate: ListCandidate
    cells: dict[str, list[Cell | None]]  # of the fields that found a column, in every block
    kept: list[int]  # the blocks that are records
    signals: Signals

    @cached_property
    def score(self) -> float:
        return weigh(self.signals, OF_A_LIST)

    @cached_property
    def heads(self) -> list[Element]:
        return [self.candidate.heads[index] for index in self.kept]

    @cached_property
    def naming(self) -> str:
        """The field that best tells its records apart."""
        return max(self.cells, key=lambda name: round(len(self.values(name)) / len(self.kept), 1))

    def values(self, name: str) -> set[str]:
        cells = self.cells.get(name)
        return {cell.text for index in self.kept if (cell := cells[index])} if cells else set()


def outward_signals(case: Case, candidate: ListCandidate, count: int, most_known: int) -> Signals:
    """What can be said of a list before its fields are read."""
    is_unchallenged = candidate.is_old_rule and not case.is_cut_short and bool(case.extraction.rows)
    return {
        "behind": log(1 + candidate.behind),
        "size": log(count),
        "other count": abs(log(count / max(1.0, case.profile.count))),
        "known records": min(1.0, candidate.recognised / (most_known + _BY_CHANCE)),
        "markup": cosine(case.profile.markup, candidate.markup),
        "old rule": float(candidate.is_old_rule),
        "unchallenged": float(is_unchallenged),
    }


def read_roughly(case: Case, candidate: ListCandidate, most_known: int) -> Reading:
    total = len(candidate.blocks)
    sample = _sample(candidate, range(total), _ROUGH.blocks)
    choices = assign(_table(case, candidate, sample, _ROUGH.columns))
    rules = [choice.fit.rule for choice in choices if choice.fit]
    cells = {rule.name: read_column(case.page, candidate.heads, rule) for rule in rules}
    usual = [rule for rule in rules if case.expects(rule.name)]
    expected = sum(case.expects(choice.old.name) for choice in choices)
    held = [[_holds(rule, cells[rule.name][index]) for rule in usual] for index in range(total)]
    kept = _records_among(case, candidate, usual, held)
    signals = outward_signals(case, candidate, max(1, len(kept)), most_known) | {
        "fields": fmean([min(FIELD_CAP, c.fit.score) if c.fit else 0.0 for c in choices] or [0]),
        "fields missing": 1 - len(usual) / expected if expected else 0.0,
        "gaps": fmean([not all(held[index]) for index in kept] or [0]),
        "strangers": 1 - len(kept) / total,
    }
    return Reading(candidate, cells, kept, signals)


def read_closely(case: Case, reading: Reading) -> list[Choice]:
    """A long list is read again with the irregular records that its sample left out."""
    candidate = reading.candidate
    sample = _sample(candidate, reading.kept, _CLOSE.blocks)
    choices = _choose(case, candidate, sample)
    rest = sorted({index for index in reading.kept if candidate.records[index]} - sample)
    missed = set(islice(_missed(case, candidate, rest, choices), _MOST_MISSED))
    return _choose(case, candidate, sample | missed) if missed else choices


def _choose(case: Case, candidate: ListCandidate, sample: set[int]) -> list[Choice]:
    table = _table(case, candidate, sample, _CLOSE.columns)
    table.traced = Tracer(case.page, table.heads, table.records, table.columns).columns_for
    choices = [settle_second_price(case, choice) for choice in assign(table)]
    for choice in choices:
        if choice.fit and not choice.fit.is_old_path:
            choice.fit.rule = _sturdiest(case, table, choice.fit)
            cover_variants(table, choice.fit)
    return choices


def _missed(
    case: Case, candidate: ListCandidate, indexes: list[int], choices: list[Choice]
) -> Iterator[int]:
    heads = [candidate.heads[index] for index in indexes]
    for rule in (c.fit.rule for c in choices if c.fit and not c.fit.is_old_path):
        cells = read_column(case.page, heads, rule)
        for index, head, cell in zip(indexes, heads, cells, strict=True):
            record = candidate.records[index]
            if record and misses_known_text(rule, record, cell.text if cell else None, head):
                yield index


def _sample(candidate: ListCandidate, indexes: Sequence[int], most: int) -> set[int]:
    """An even sample of the blocks, with a few known records among them if there are any."""
    known = [index for index in indexes if candidate.records[index]][: most // 3]
    step = len(indexes) / most
    even = indexes if step <= 1 else [indexes[int((n + 0.5) * step)] for n in range(most)]
    return {*even, *known}


def _table(case: Case, candidate: ListCandidate, indexes: set[int], shortlisted: int) -> Table:
    sample = sorted(indexes)
    blocks = [candidate.blocks[index] for index in sample]
    records = [candidate.records[index] for index in sample]
    columns = align_columns(case.page, blocks)
    if len(sample) == len(candidate.blocks):
        columns = grid_columns(case.page, blocks) or columns
    return Table(case, [block[0] for block in blocks], records, columns, IN_A_LIST, shortlisted)


def _holds(rule: FieldRule, cell: Cell | None) -> bool | None:
    """None for a missing value; False for a word where a figure belongs, as in a header row."""
    if cell is None:
        return None
    is_figure = rule.type not in FORMATTED or any(map(str.isdigit, cell.text))
    return is_figure or bool(readable_count(rule, [cell.text]))


def _records_among(
    case: Case, candidate: ListCandidate, usual: list[FieldRule], held: list[list[bool | None]]
) -> list[int]:
    """Header rows, headings and adverts lack most of what every record has, and its shape."""
    is_sound = not case.is_cut_short and all(f.feature == "fill" for f in case.verdict.failures)
    taken = set(case.extraction.heads) if candidate.is_old_rule and is_sound else set()
    shape = Counter(map(len, candidate.heads)).most_common(1)[0][0]
    naming = [i for i, rule in enumerate(usual) if case.learned(rule.name).unique >= NAMING]

    def is_record(head: Element, has: list[bool | None]) -> bool:
        if head in taken or not usual or 2 * has.count(True) > len(usual):
            return True
        is_linked = any(has[i] and usual[i].type == "url" for i in naming[:2])
        is_named = any(has[i] for i in naming) and False not in has
        return is_named and (is_linked or len(head) == shape)

    return [i for i, head in enumerate(candidate.heads) if is_record(head, held[i])]


def _sturdiest(case: Case, table: Table, fit: Fit) -> FieldRule:
    """Of the paths that give the chosen values, the one likeliest to hold on the next page."""
    place = fit.column.filled[0].element

    def brittleness(column_index: int) -> float:
        column = fit.same_values[column_index]
        element = column.filled[0].element
        is_there = element is place or (
            element is not None
            and place is not None
            and (place in element.iterancestors() or element in place.iterancestors())
        )
        return column.cost + 2 * (not is_there) + 0.5 * (column.source != fit.column.source)

    for index in sorted(range(len(fit.same_values)), key=brittleness)[:_PATHS_TRIED]:
        column = fit.same_values[index]
        rule = replace(fit.rule, path=column.path, regex=column.regex)
        if (
            tuple(cell and cell.text for cell in read_column(case.page, table.heads, rule))
            == column.texts
        ):
            return rule
    return fit.rule
