"""The indent contour: the left edge of a page, were it printed with standard indentation."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from islm_watch.page.tree import Element, tag_of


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
    return Contour(elements, [tag_of(element) for element in elements], indents, parents, ends)
