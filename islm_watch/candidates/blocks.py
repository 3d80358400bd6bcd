"""The generator's seeded mode: semantic blocks, grown until a once-only field would recur."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import TypeAlias

from islm_watch.candidates.groups import Nodes
from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.routes import DEEPEST_FIELD
from islm_watch.candidates.survey import Survey

_KINDS_GROWN = 4  # a value may stand in the list, in a sidebar and in a ticker
_LONE_LEVELS = 5  # a list of one has no neighbour to say how large its record is
_LOOK_LEVELS = (1, 2, 4)  # loose to strict

_Look: TypeAlias = tuple[object, ...]


def grow_blocks(survey: Survey, seeds: Collection[int]) -> Iterator[Nodes]:
    """The heads of blocks around the elements that are marked up as the seeds are."""
    tags = survey.contour.tags
    seeded = {tags[seed] for seed in seeds}
    peers = [node for node in survey.shown if tags[node] in seeded]
    looks = _Looks(survey)
    for levels in _LOOK_LEVELS:
        kinds = Counter(looks.of(seed, levels) for seed in seeds)
        # A bare tag says too little by itself.
        wanted = [kind for kind, _ in kinds.most_common(_KINDS_GROWN) if levels > 1 or kind[1]]
        alike: dict[_Look, list[int]] = defaultdict(list)
        for node in peers if wanted else ():
            if (kind := looks.of(node, levels)) in wanted:
                alike[kind].append(node)
        for occurrences in alike.values():
            yield from _blocks_around(survey, occurrences)


class _Looks:
    def __init__(self, survey: Survey) -> None:
        self._contour = survey.contour
        self._own: dict[int, _Look] = {-1: ()}

    def of(self, node: int, levels: int) -> _Look:
        """The tag and the first lasting class of an element and of its nearest ancestors."""
        contour, look = self._contour, self._own.get(node)
        if look is None:
            look = self._own[node] = (
                contour.tags[node],
                stable_classes(contour.elements[node])[:1],
            )
        return look + self.of(contour.parents[node], levels - 1) if levels > 1 and look else look


def _blocks_around(survey: Survey, occurrences: list[int]) -> Iterator[Nodes]:
    lines = [_line(survey, node) for node in occurrences]
    held = Counter(holder for line in lines for holder in line)
    alone = [own for line in lines if (own := list(takewhile(lambda n: held[n] == 1, line)))]
    if len(lines) == 1:
        yield from ((holder,) for holder in lines[0][:_LONE_LEVELS])
    elif alone:
        # A record that is alone in its group could climb further than the others; it must not.
        height = Counter(map(len, alone)).most_common(1)[0][0]
        yield tuple(line[:height][-1] for line in alone)


def _line(survey: Survey, node: int) -> list[int]:
    parents = survey.contour.parents
    line: list[int] = []
    while node > 0 and len(line) <= DEEPEST_FIELD:
        line.append(node)
        node = parents[node]
    return line
