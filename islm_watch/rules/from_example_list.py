"""Find the list that has a record with all the examples, and their columns in it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from islm_watch.mining.block import Block
from islm_watch.mining.columns import align_columns
from islm_watch.mining.lists import MinedList
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_column import Choice, choose_column
from islm_watch.rules.from_example_match import Example, Hits, Match

_LISTS_TRIED = 10
_QUALITY_WEIGHT = 25.0
_ROWS_TRIED = 2  # a price may stand in several records
_TRIAL_BLOCKS = 24  # of each list that is tried
_FINAL_BLOCKS = 400  # of the list that wins


class Fit(NamedTuple):
    """How one list reads the examples."""

    blocks: Sequence[Block]
    row: int
    choices: dict[Example, Choice]

    @property
    def quality(self) -> float:
        scores = [choice.score for choice in self.choices.values()]
        return (sum(scores) / len(scores) + max(scores)) / 2


class Holders:
    """For each example, the elements that hold it, with the best match that each holds."""

    def __init__(self, hits: Mapping[Example, Hits]) -> None:
        self.examples = list(hits)
        self._held = [_held(found) for found in hits.values()]
        self._links = [{e for e in found if e.tag == "a"} for found in hits.values()]

    def rows(self, blocks: Sequence[Block]) -> list[int]:
        """The blocks that hold every example, the closest matches first."""
        matches = {
            row: self._matches(block) for row, block in enumerate(blocks) if self._any(block)
        }
        return sorted((r for r in matches if all(matches[r])), key=lambda r: -sum(matches[r]))

    def _any(self, block: Block) -> bool:
        return any(element in held for held in self._held for element in block)

    def _matches(self, block: Block) -> list[Match]:
        around = next(block[0].iterancestors("a"), None)
        return [
            held[around] if around in links else max(held.get(e, Match.NONE) for e in block)
            for held, links in zip(self._held, self._links, strict=True)
        ]


def best_list(
    page: Page, lists: Iterable[MinedList], holders: Holders
) -> tuple[MinedList, Fit] | None:
    """The lists come best first; the examples may overrule that order."""
    tried = list(islice(_fits(page, lists, holders), _LISTS_TRIED))
    return max(tried, key=lambda pair: _worth(*pair), default=None)


def fit_blocks(
    page: Page, blocks: Sequence[Block], holders: Holders, most: int = _FINAL_BLOCKS
) -> Fit | None:
    fits = []
    for row in holders.rows(blocks)[:_ROWS_TRIED]:
        kept = sorted({row, *range(0, len(blocks), -(-len(blocks) // most))})
        sample = [blocks[index] for index in kept]
        columns = align_columns(page, sample, parts=False)
        choices = {e: choose_column(columns, kept.index(row), e) for e in holders.examples}
        if all(choices.values()):
            fits.append(Fit(sample, kept.index(row), {e: c for e, c in choices.items() if c}))
    return max(fits, key=lambda fit: fit.quality, default=None)


def _fits(
    page: Page, lists: Iterable[MinedList], holders: Holders
) -> Iterator[tuple[MinedList, Fit]]:
    for found in lists:
        if fit := fit_blocks(page, found.blocks, holders, _TRIAL_BLOCKS):
            yield found, fit


def _worth(found: MinedList, fit: Fit) -> float:
    return found.score + _QUALITY_WEIGHT * fit.quality


def _held(hits: Hits) -> dict[Element | None, Match]:
    held: dict[Element | None, Match] = {}
    for element, match in sorted(hits.items(), key=lambda hit: -hit[1]):
        holder: Element | None = element
        while holder is not None and holder not in held:
            held[holder] = match
            holder = holder.getparent()
    return held
