"""The lists on a page, best first."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

from islm_watch.mining.block import Block
from islm_watch.mining.contour import contour_of
from islm_watch.mining.groups import Candidate, find_candidates
from islm_watch.mining.ranking import Ranker
from islm_watch.mining.survey import Survey, survey_of
from islm_watch.mining.waves import THRESHOLD, Wave, dice, find_waves, segment_of, tag_sets
from islm_watch.page.tree import Element, Page

Method: TypeAlias = Literal["full", "published"]


@dataclass(eq=False)
class MinedList:
    page: Page
    score: float  # comparable among the lists of one page
    _survey: Survey
    _candidate: Candidate

    def __len__(self) -> int:
        return len(self._candidate.heads)

    @cached_property
    def heads(self) -> list[Element]:
        return [self._survey.contour.elements[head] for head in self._candidate.heads]

    @cached_property
    def blocks(self) -> list[Block]:
        elements = self._survey.contour.elements
        return [tuple(elements[node] for node in run) for run in self._runs()]

    @cached_property
    def records_path(self) -> str:
        from islm_watch.mining.paths import records_path

        return records_path(self.page, self.heads)

    @cached_property
    def waves(self) -> list[Wave]:
        contour = self._survey.contour
        sets = tag_sets(contour)
        waves = []
        for _, group in groupby(self._runs(), lambda run: contour.parents[run[0]]):
            runs = list(group)
            similarities = tuple(dice(sets[a[0]], sets[b[0]]) for a, b in pairwise(runs))
            segments = tuple(segment_of(contour, run) for run in runs)
            waves.append(Wave(contour.indents[runs[0][0]], segments, similarities, False))
        return waves

    @property
    def is_main_content(self) -> bool:
        return len(self) >= 3

    def _runs(self) -> list[tuple[int, ...]]:
        ends = self._survey.contour.ends
        runs = []
        for head, last in zip(*self._candidate, strict=True):
            run = [head]
            while run[-1] != last:
                run.append(ends[run[-1]])
            runs.append(tuple(run))
        return runs


def find_lists(
    page: Page,
    root: Element | None = None,
    *,
    method: Method = "full",
    threshold: float = THRESHOLD,
) -> list[MinedList]:
    survey = survey_of(contour_of(page.body if root is None else root))
    if method == "published":
        contour = survey.contour
        nodes = {element: node for node, element in enumerate(contour.elements)}
        lists = []
        for wave in find_waves(contour, threshold):
            if wave.greatest:
                heads = tuple(nodes[segment.block[0]] for segment in wave.segments)
                size = survey.text[contour.ends[heads[-1]]] - survey.text[heads[0]]
                lists.append(MinedList(page, size, survey, Candidate(heads, heads)))
    else:
        ranker = Ranker(survey)
        lists = [
            MinedList(page, ranker.score(c), survey, c) for c in find_candidates(survey, threshold)
        ]
    return sorted(lists, key=lambda found: -found.score)
