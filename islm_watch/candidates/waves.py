"""Tandem repeated waves, as Zhu et al. (2011) define them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from islm_watch.candidates.contour import Block, Contour

THRESHOLD = 0.5  # the paper's: where its precision and recall were both highest


class Segment(NamedTuple):
    first_line: int
    last_line: int
    block: Block


@dataclass(frozen=True, eq=False)
class Wave:
    depth: int  # the indent of the line that cuts the contour into these segments
    segments: tuple[Segment, ...]
    similarities: tuple[float, ...]  # of each segment with the next
    greatest: bool  # inside no other wave

    @property
    def span(self) -> tuple[int, int]:
        return self.segments[0].first_line, self.segments[-1].last_line

    @property
    def self_similarity(self) -> float:
        """0 for a lone segment, which only a merged list can have as one of its waves."""
        return sum(self.similarities) / max(1, len(self.similarities))


def dice(one: int, other: int) -> float:
    """The Dice coefficient of two bit sets."""
    if one == other:
        return 1.0
    return 2 * (one & other).bit_count() / (one.bit_count() + other.bit_count())


def segment_of(contour: Contour, nodes: tuple[int, ...]) -> Segment:
    block = tuple(contour.elements[node] for node in nodes)
    return Segment(contour.span(nodes[0])[0], contour.span(nodes[-1])[1], block)


def find_waves(contour: Contour, threshold: float = THRESHOLD) -> list[Wave]:
    """Every tandem repeated wave, nested ones too, in page order.

    The adjacent segments that a horizontal line cuts are the children of one element, so one
    visit to each element does the work of the paper's sweep.
    """
    sets = contour.tag_sets
    waves = []
    covered_until = 0
    for node in range(len(sets)):
        children = contour.children(node)
        similarities = tuple(dice(sets[one], sets[other]) for one, other in pairwise(children))
        if similarities and sum(similarities) / len(similarities) >= threshold:
            segments = tuple(segment_of(contour, (child,)) for child in children)
            greatest = node >= covered_until
            waves.append(Wave(contour.indents[node] + 1, segments, similarities, greatest))
            covered_until = max(covered_until, contour.ends[node])
    return waves
