"""The indent contour: the left edge of a page, were it printed with standard indentation."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from islm_watch.page.tree import Element

# Bit sets wrap around at this width, so that a page of ever new names still costs linear time.
_BITS = [1 << place for place in range(509)]


def bit_for(number: int) -> int:
    return _BITS[number % len(_BITS)]


class Line(NamedTuple):
    indent: int
    tag: str  # "li" where the element opens, "/li" where it closes


@dataclass(eq=False)
class Contour:
    """Every element in page order. An element's place in that order is called its node.

    Each element takes two lines, one to open and one to close, and lines count from 0.
    """

    elements: list[Element]
    tags: list[str]
    indents: list[int]
    parents: list[int]  # -1 for the root
    ends: list[int]  # the node after the element's last descendant

    @cached_property
    def lines(self) -> list[Line]:
        lines = [Line(0, "")] * (2 * len(self.tags))
        for node, tag in enumerate(self.tags):
            first, last = self.span(node)
            lines[first] = Line(self.indents[node], tag)
            lines[last] = Line(self.indents[node], f"/{tag}")
        return lines

    @cached_property
    def tag_sets(self) -> list[int]:
        """The tags in each node's segment, as a bit set."""
        bits = {tag: bit_for(number) for number, tag in enumerate(dict.fromkeys(self.tags))}
        return self.gathered([bits[tag] for tag in self.tags])

    def span(self, node: int) -> tuple[int, int]:
        """The lines on which the element opens and closes."""
        # All earlier elements have opened, and all but its ancestors have closed.
        first = 2 * node - self.indents[node]
        return first, first + 2 * (self.ends[node] - node) - 1

    def children(self, node: int) -> list[int]:
        ends = self.ends
        children, child, end = [], node + 1, ends[node]
        while child < end:
            children.append(child)
            child = ends[child]
        return children

    def dip(self, one: int, later: int) -> int:
        """The least indent between two nodes: that of the nearest element around both."""
        while later > one:
            later = self.parents[later]
        return self.indents[later]

    def run(self, first: int, last: int) -> tuple[int, ...]:
        """The siblings from one to another."""
        nodes = [first]
        while nodes[-1] != last:
            nodes.append(self.ends[nodes[-1]])
        return tuple(nodes)

    def union(self, sets: list[int], first: int, last: int) -> int:
        """Given a bit set for each node, the union over a run of siblings."""
        united = sets[first]
        while first != last:
            first = self.ends[first]
            united |= sets[first]
        return united

    def gathered(self, marks: list[int]) -> list[int]:
        """Given a bit set for each node, the union over each node's subtree."""
        unions, parents = marks.copy(), self.parents
        for node in range(len(marks) - 1, 0, -1):
            unions[parents[node]] |= unions[node]
        return unions


def contour_of(root: Element) -> Contour:
    """Taken from the tree and not from the source, so that a minified page has one too."""
    elements = list(root.iter())
    count = len(elements)
    indents, parents, ends = [0] * count, [-1] * count, [count] * count
    for node in range(1, count):
        parent, open_node = elements[node].getparent(), node - 1
        while elements[open_node] is not parent:
            ends[open_node] = node
            open_node = parents[open_node]
        parents[node], indents[node] = open_node, indents[open_node] + 1
    return Contour(elements, list(map(attrgetter("tag"), elements)), indents, parents, ends)


# A record's paths start at the first element, its head.
Block: TypeAlias = tuple[Element, ...]
