"""Find the list that has a record with all the examples, and their columns in it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import log
from typing import NamedTuple

from islm_watch.candidates.contour import Block
from islm_watch.mining.lists import MinedList
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_column import CellReader, Choice, ColumnChooser
from islm_watch.rules.from_example_match import Example, Hits, Match
from islm_watch.rules.from_example_paths import heading_around

_LISTS_TRIED = 14
_ROWS_TRIED = 2  # a price may stand in several records
_TRIAL_BLOCKS = 40  # of each list that is tried
_FINAL_BLOCKS = 400  # of the list that wins
# In points of a list's score: what reading every example in every record is worth, what a list
# gains by covering more records than a purer part of it, and how far below the best it is tried.
_QUALITY_WEIGHT = 40.0
_SIZE_WEIGHT = 4.0
_LOOK_FURTHER = 8.0
_SOUND = 0.8  # quality of a list that may split another
_GROUP = 1.5  # records to a block, at which the blocks are groups


class Fit(NamedTuple):
    """How some blocks read the examples, which stand in the one at `row`."""

    blocks: Sequence[Block]
    row: int
    choices: dict[Example, Choice]

    @property
    def quality(self) -> float:
        """Up to 1. The best field weighs most, since the others may be optional."""
        scores = [choice.coverage for choice in self.choices.values()]
        return (sum(scores) / len(scores) + max(scores)) / 2


class Trial(NamedTuple):
    found: MinedList
    fit: Fit

    @property
    def worth(self) -> float:
        return _before_fitting(self.found, self.fit) + _QUALITY_WEIGHT * self.fit.quality

    def splits(self, other: "Trial") -> bool:
        """Whether the other's blocks are groups, each of several records of this list."""
        inside = {choice.element for choice in self.fit.choices.values() if not choice.is_above}
        if len(inside) < 2 or self.fit.quality < _SOUND:
            return False
        if self.worth < other.worth - _LOOK_FURTHER:
            return False
        tops = {top for block in other.found.blocks for top in block}
        held = sum(not tops.isdisjoint(head.iterancestors()) for head in self.found.heads)
        return held >= _GROUP * len(other.found)


class Fitter:
    """Fits the examples to lists of one page."""

    def __init__(self, page: Page, hits: Mapping[Example, Hits]) -> None:
        self._hits = hits
        self._read = CellReader(page)
        self._held = {example: _held(found) for example, found in hits.items()}
        # With others to find the list by, one example may be the heading of a group of records.
        may_be_above = len(hits) > 1 and not any(example.field.many for example in hits)
        self._headings = {
            example
            for example, found in hits.items()
            if may_be_above and any(heading_around(element) is not None for element in found)
        }

    def best(
        self, lists: Iterable[MinedList], is_believable: Callable[[MinedList, Fit], bool]
    ) -> Trial | None:
        """The lists come best first; how well they read the examples may overrule that order."""
        trials: list[Trial] = []
        for found, fit in islice(self._trials(lists), _LISTS_TRIED):
            if is_believable(found, fit):
                trials.append(Trial(found, fit))
            reach = _before_fitting(found, fit) + _QUALITY_WEIGHT + _LOOK_FURTHER
            if any(trial.worth > reach for trial in trials):
                break
        records = [t for t in trials if not any(other.splits(t) for other in trials)]
        return max(records, key=lambda trial: trial.worth, default=None)

    def fit(self, blocks: Sequence[Block], most: int = _FINAL_BLOCKS) -> Fit | None:
        fits = []
        for row in self._rows(blocks)[:_ROWS_TRIED]:
            kept = sorted({row, *range(0, len(blocks), -(-len(blocks) // most))})
            sample = [blocks[index] for index in kept]
            chooser = ColumnChooser(sample, kept.index(row), self._hits, self._read)
            choices = {e: c for e in self._hits if (c := chooser.choose(e))}
            if len(choices) == len(self._hits):
                fits.append(Fit(sample, kept.index(row), choices))
        return max(fits, key=lambda fit: fit.quality, default=None)

    def _trials(self, lists: Iterable[MinedList]) -> Iterator[tuple[MinedList, Fit]]:
        for found in lists:
            if fit := self.fit(found.blocks, _TRIAL_BLOCKS):
                yield found, fit

    def _rows(self, blocks: Sequence[Block]) -> list[int]:
        """The blocks that hold the examples, the closest matches first."""
        closeness = {}
        for row, block in enumerate(blocks):
            if any(element in held for held in self._held.values() for element in block):
                matches = {example: self._match(example, block) for example in self._hits}
                absent = {example for example, match in matches.items() if not match}
                if len(absent) <= 1 and absent <= self._headings:
                    closeness[row] = sum(matches.values())
        return sorted(closeness, key=lambda row: -closeness[row])

    def _match(self, example: Example, block: Block) -> Match:
        inside = max(self._held[example].get(element, Match.NONE) for element in block)
        around = next(block[0].iterancestors("a"), None)
        if around is None or example.kind != "url":
            return inside
        return max(inside, self._hits[example].get(around, Match.NONE))


def _before_fitting(found: MinedList, fit: Fit) -> float:
    """One example fits almost any list, so then a longer one has nothing to its credit."""
    return found.score + _SIZE_WEIGHT * log(len(found)) * (len(fit.choices) > 1)


def _held(hits: Hits) -> Hits:
    """Every element that holds a hit, with the best that it holds."""
    held: Hits = {}
    for element, match in sorted(hits.items(), key=lambda hit: -hit[1]):
        holder: Element | None = element
        while holder is not None and holder not in held:
            held[holder] = match
            holder = holder.getparent()
    return held
