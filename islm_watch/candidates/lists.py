"""Every way in which a page could be read as a list."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal, TypeAlias

from islm_watch.candidates.blocks import grow_blocks
from islm_watch.candidates.contour import Block, contour_of
from islm_watch.candidates.groups import Group, Nodes, find_groups, with_followers
from islm_watch.candidates.paths import records_path
from islm_watch.candidates.survey import survey_of
from islm_watch.candidates.waves import THRESHOLD, Wave, dice, find_waves, segment_of
from islm_watch.page.tree import Element, Page

Origin: TypeAlias = Literal["old rules", "wave", "semantic blocks"]


class Generator:
    """The lists of one page. Two that have the same blocks are one, from its first source."""

    def __init__(self, page: Page, root: Element | None = None, threshold: float = THRESHOLD):
        self.page, self.threshold = page, threshold
        self.survey = survey_of(contour_of(page.body if root is None else root))
        self._made: dict[Group, Candidate] = {}

    def lists(self, seeds: Iterable[Element] = ()) -> list["Candidate"]:
        """The semantic blocks around seeds, such as known values, and then the page's waves."""
        return list(dict.fromkeys([*self.around(seeds), *self._waves]))

    def around(self, seeds: Iterable[Element]) -> Iterator["Candidate"]:
        if nodes := self.nodes_of(seeds):
            for heads in dict.fromkeys(grow_blocks(self.survey, nodes)):
                yield from self._alone_and_followed(heads, "semantic blocks")

    def headed_by(self, heads: Iterable[Element], origin: Origin) -> list["Candidate"]:
        """The heads alone, and with the siblings that follow each, if most have such."""
        nodes = self.nodes_of(heads)
        return list(self._alone_and_followed(nodes, origin)) if nodes else []

    def as_published(self) -> list["Candidate"]:
        """The paper's result: the greatest waves."""
        waves = self.greatest_waves.values()
        found = (self.nodes_of(segment.block[0] for segment in wave.segments) for wave in waves)
        return [self.made(Group(heads, heads), "wave") for heads in found]

    def made(self, group: Group, origin: Origin) -> "Candidate":
        if group not in self._made:
            self._made[group] = Candidate(self, group, origin)
        return self._made[group]

    def nodes_of(self, elements: Iterable[Element]) -> Nodes:
        """In page order."""
        return tuple(sorted({self._nodes[e] for e in elements if e in self._nodes}))

    @cached_property
    def greatest_waves(self) -> dict[tuple[int, int], Wave]:
        waves = find_waves(self.survey.contour, self.threshold)
        return {wave.span: wave for wave in waves if wave.greatest}

    @cached_property
    def _nodes(self) -> dict[Element, int]:
        return {element: node for node, element in enumerate(self.survey.contour.elements)}

    @cached_property
    def _waves(self) -> list["Candidate"]:
        return [self.made(group, "wave") for group in find_groups(self.survey, self.threshold)]

    def _alone_and_followed(self, heads: Nodes, origin: Origin) -> Iterator["Candidate"]:
        yield self.made(Group(heads, heads), origin)
        if len(heads) > 1 and (runs := with_followers(self.survey, heads)):
            yield self.made(runs, origin)


@dataclass(eq=False)
class Candidate:
    """All else is worked out when asked for, since a page has hundreds of these."""

    generator: Generator = field(repr=False)
    group: Group = field(repr=False)
    origin: Origin

    def __len__(self) -> int:
        return len(self.group.heads)

    @property
    def page(self) -> Page:
        return self.generator.page

    @cached_property
    def heads(self) -> list[Element]:
        elements = self.generator.survey.contour.elements
        return [elements[head] for head in self.group.heads]

    @cached_property
    def blocks(self) -> list[Block]:
        elements = self.generator.survey.contour.elements
        return [tuple(elements[node] for node in run) for run in self._runs()]

    @cached_property
    def tops(self) -> frozenset[Element]:
        return frozenset(top for block in self.blocks for top in block)

    @cached_property
    def records_path(self) -> str:
        return records_path(self.page, self.heads)

    @cached_property
    def waves(self) -> list[Wave]:
        """The records as segments of the contour: one wave for each parent that they have."""
        parents = self.generator.survey.contour.parents
        by_parent = groupby(self._runs(), lambda run: parents[run[0]])
        return [self._wave(list(runs)) for _, runs in by_parent]

    def only(self, rows: Sequence[int]) -> "Candidate":
        heads, lasts = (tuple(nodes[row] for row in rows) for nodes in self.group)
        return self.generator.made(Group(heads, lasts), self.origin)

    def _runs(self) -> list[tuple[int, ...]]:
        run = self.generator.survey.contour.run
        return [run(head, last) for head, last in zip(*self.group, strict=True)]

    def _wave(self, runs: Collection[tuple[int, ...]]) -> Wave:
        contour = self.generator.survey.contour
        sets = [contour.union(contour.tag_sets, run[0], run[-1]) for run in runs]
        segments = tuple(segment_of(contour, run) for run in runs)
        span = segments[0].first_line, segments[-1].last_line
        return Wave(
            depth=contour.indents[next(iter(runs))[0]],
            segments=segments,
            similarities=tuple(dice(one, other) for one, other in pairwise(sets)),
            greatest=span in self.generator.greatest_waves,
        )
