"""The lists on a page, best first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

from islm_watch.candidates.contour import Block, contour_of
from islm_watch.candidates.paths import records_path
from islm_watch.candidates.waves import THRESHOLD, Wave, dice, find_waves, segment_of
from islm_watch.mining.groups import Candidate, find_candidates
from islm_watch.mining.main_content import is_main_content
from islm_watch.mining.ranking import Ranker
from islm_watch.mining.survey import Survey, survey_of
from islm_watch.page.tree import Element, Page

Method: TypeAlias = Literal["full", "published"]

_OVERLAP = 0.5  # of a list's records lie in better lists, and it is only another view of them


@dataclass(eq=False)
class _Search:
    """What the lists of one page share."""

    page: Page
    survey: Survey
    threshold: float

    @cached_property
    def greatest(self) -> dict[tuple[int, int], Wave]:
        waves = find_waves(self.survey.contour, self.threshold)
        return {wave.span: wave for wave in waves if wave.greatest}


@dataclass(eq=False)
class MinedList:
    """All but the score is worked out when asked for, since a page has hundreds of these."""

    score: float  # comparable among the lists of one page
    _search: _Search = field(repr=False)
    _candidate: Candidate = field(repr=False)

    def __len__(self) -> int:
        return len(self._candidate.heads)

    @property
    def page(self) -> Page:
        return self._search.page

    @property
    def _survey(self) -> Survey:
        return self._search.survey

    @cached_property
    def heads(self) -> list[Element]:
        return [self._survey.contour.elements[head] for head in self._candidate.heads]

    @cached_property
    def blocks(self) -> list[Block]:
        contour = self._survey.contour
        return [tuple(contour.elements[node] for node in run) for run in self._runs()]

    @cached_property
    def records_path(self) -> str:
        return records_path(self.page, self.heads)

    @cached_property
    def waves(self) -> list[Wave]:
        """The records as segments of the contour: one wave for each parent that they have."""
        parents = self._survey.contour.parents
        return [
            self._wave(list(runs)) for _, runs in groupby(self._runs(), lambda r: parents[r[0]])
        ]

    @cached_property
    def is_main_content(self) -> bool:
        """False for the menus, related items and paragraphs of a page about one thing."""
        return is_main_content(self._survey, self._candidate, self.score)

    def _runs(self) -> list[tuple[int, ...]]:
        run = self._survey.contour.run
        return [run(head, last) for head, last in zip(*self._candidate, strict=True)]

    def _wave(self, runs: list[tuple[int, ...]]) -> Wave:
        contour = self._survey.contour
        sets = [contour.union(contour.tag_sets, run[0], run[-1]) for run in runs]
        segments = tuple(segment_of(contour, run) for run in runs)
        return Wave(
            depth=contour.indents[runs[0][0]],
            segments=segments,
            similarities=tuple(dice(one, other) for one, other in pairwise(sets)),
            greatest=(segments[0].first_line, segments[-1].last_line) in self._search.greatest,
        )


def find_lists(
    page: Page,
    root: Element | None = None,
    *,
    method: Method = "full",
    threshold: float = THRESHOLD,
) -> list[MinedList]:
    """Every candidate, overlapping ones too; `distinct_lists` thins them out for people."""
    search = _Search(page, survey_of(contour_of(page.body if root is None else root)), threshold)
    scored = _as_published(search) if method == "published" else _ranked(search)
    lists = [MinedList(score, search, candidate) for score, candidate in scored]
    return sorted(lists, key=lambda found: -found.score)


def distinct_lists(lists: Iterable[MinedList]) -> Iterator[MinedList]:
    """Less each list that is a part of a better one, or holds it."""
    inside: set[Element] = set()
    around: set[Element] = set()
    for found in lists:
        shared = sum(head in inside for head in found.heads)
        if shared >= _OVERLAP * len(found) or any(not around.isdisjoint(b) for b in found.blocks):
            continue
        yield found
        for block in found.blocks:
            inside.update(element for top in block for element in top.iter())
            parent = block[0].getparent()
            while parent is not None and parent not in around:
                around.add(parent)
                parent = parent.getparent()


def _ranked(search: _Search) -> Iterator[tuple[float, Candidate]]:
    ranker = Ranker(search.survey)
    for candidate in find_candidates(search.survey, search.threshold):
        yield ranker.score(candidate), candidate


def _as_published(search: _Search) -> Iterator[tuple[float, Candidate]]:
    """The greatest waves. The paper does not rank them, so the one with the most text leads."""
    contour, text = search.survey.contour, search.survey.text
    nodes = {element: node for node, element in enumerate(contour.elements)}
    for wave in search.greatest.values():
        heads = tuple(nodes[segment.block[0]] for segment in wave.segments)
        yield text[contour.ends[heads[-1]]] - text[heads[0]], Candidate(heads, heads)
