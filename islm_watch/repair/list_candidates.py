"""The lists that might be the watched one: by the old rule, by waves and by semantic blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from islm_watch.candidates.contour import Block
from islm_watch.candidates.paths import indistinguishable
from islm_watch.identity import Record
from islm_watch.mining.lists import MinedList, distinct_lists, find_lists
from islm_watch.page.selectors import select
from islm_watch.page.text import HEADINGS
from islm_watch.page.tree import Element
from islm_watch.repair.case import Case
from islm_watch.repair.model import Source
from islm_watch.repair.semantic_blocks import grow_blocks, with_following
from islm_watch.verify.model import Shares, cosine
from islm_watch.verify.wave_extent import list_markup, passed_over

_BEST_WAVES = 4  # with their variants
_DISTINCT_WAVES = 4
_BY_KNOWN_RECORDS = 3
_BY_MARKUP = 2
_POOL = 60
_UNMINED_BEHIND = 8.0  # how far a list that mining did not find counts as ranking behind its best


@dataclass(eq=False)
class ListCandidate:
    blocks: list[Block]
    source: Source
    behind: float  # its mining score below the page's best
    records: list[Record | None]  # the known record that each block is
    is_old_rule: bool = False

    @cached_property
    def heads(self) -> list[Element]:
        return [block[0] for block in self.blocks]

    @cached_property
    def markup(self) -> Shares:
        return list_markup(self.heads)

    @cached_property
    def recognised(self) -> int:
        return len({record.key for record in self.records if record})


class Candidates:
    """Hands out each list once."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self.recogniser = case.recogniser
        self.pool = find_lists(case.page)
        self._scores = {tuple(found.heads): found.score for found in self.pool[: 4 * _POOL][::-1]}
        self._given: set[tuple[Block, ...]] = set()

    def first_round(self) -> Iterator[ListCandidate]:
        for index, candidate in enumerate(self._new(self._old_blocks(), "old rules")):
            candidate.is_old_rule = index == 0
            yield candidate
        yield from self._new((found.blocks for found in self._waves()), "wave")
        yield from self.around(self.recogniser.anchors)

    def around(self, seeds: Iterable[Element]) -> Iterator[ListCandidate]:
        return self._new(grow_blocks(self._case.page, seeds), "semantic blocks")

    def among(self, seeds: set[Element]) -> Iterator[ListCandidate]:
        """The mined lists that hold these elements, one to a block, with or without others."""
        above = {holder for seed in seeds for holder in (seed, *seed.iterancestors())}

        def share(found: MinedList) -> float:
            held = sum(not above.isdisjoint(block) for block in found.blocks)
            return held / max(len(found), len(seeds))

        overlapping = (found.blocks for found in self.pool[:_POOL] if share(found) > 0.3)
        return self._new(islice(overlapping, _BEST_WAVES), "wave")

    def completed(self, blocks: list[Block]) -> Iterator[ListCandidate]:
        """With the blocks that nothing but their position tells from these."""
        heads = indistinguishable(self._case.page, [block[0] for block in blocks])
        is_run = any(len(block) > 1 for block in blocks)
        whole: list[Block] = with_following(heads) if is_run else [(head,) for head in heads]
        self._given.discard(tuple(whole))
        return self._new([whole] if len(heads) > len(blocks) else [], "semantic blocks")

    def _old_blocks(self) -> Iterator[list[Block]]:
        case = self._case
        if heads := _old_heads(case):
            yield _as_old_blocks(case, heads)
            if more := set(passed_over(case.extraction)).union(heads):
                yield _as_old_blocks(case, [e for e in case.page.root.iter() if e in more])

    def _waves(self) -> Iterator[MinedList]:
        pool = self.pool[:_POOL]
        yield from pool[:_BEST_WAVES]
        yield from islice(distinct_lists(pool), _DISTINCT_WAVES)
        markup = self._case.profile.markup
        alike = [(cosine(markup, list_markup(found.heads[:1])), found) for found in pool]
        yield from (f for s, f in sorted(alike, key=lambda pair: -pair[0])[:_BY_MARKUP] if s > 0.4)
        if self.recogniser.count:
            known = [(self._known_in(found), found) for found in self.pool[: 2 * _POOL]]
            yield from (f for n, f in sorted(known, key=lambda p: -p[0])[:_BY_KNOWN_RECORDS] if n)

    def _known_in(self, found: MinedList) -> int:
        records = map(self.recogniser.record_in, found.blocks)
        return len({record.key for record in records if record})

    def _new(self, lists: Iterable[list[Block]], source: Source) -> Iterator[ListCandidate]:
        best = self.pool[0].score if self.pool else 0.0
        for blocks in map(_without_closing_headings, lists):
            if tuple(blocks) not in self._given:
                self._given.add(tuple(blocks))
                score = self._scores.get(tuple(b[0] for b in blocks), best - _UNMINED_BEHIND)
                records = [self.recogniser.record_in(block) for block in blocks]
                yield ListCandidate(blocks, source, best - score, records)


def wholly_known_list(case: Case) -> ListCandidate | None:
    """The old rule's list, if each of its blocks is a known record. This needs no mining."""
    blocks = _without_closing_headings(_as_old_blocks(case, _old_heads(case)))
    records = [case.recogniser.record_in(block) for block in blocks]
    candidate = ListCandidate(blocks, "old rules", 0.0, records, is_old_rule=True)
    return candidate if 0 < len(blocks) == candidate.recognised else None


def _old_heads(case: Case) -> list[Element]:
    assert case.rules.records is not None
    return select(case.rules.records, case.page.root)


def _as_old_blocks(case: Case, heads: list[Element]) -> list[Block]:
    spans = any("following-sibling" in field.path for field in case.rules.fields)
    return with_following(heads) if spans else [(head,) for head in heads]


def _without_closing_headings(blocks: list[Block]) -> list[Block]:
    """A heading belongs to what follows it."""
    return [
        b[:-1] if len(b) > 1 and b[-1].tag in HEADINGS and b[0].tag not in HEADINGS else b
        for b in blocks
    ]
