"""Refuse markup that would stall lexbor, whose time grows with the square of the nesting.

Short stretches are parsed alone, which is always quick. Only when what they leave open adds up
to a danger is the page parsed up to there, to see whether it really is open.
"""

import re

from selectolax.lexbor import LexborHTMLParser

from islm_watch.page.limits import MAX_DEPTH, MAX_ELEMENTS, too_deep, too_many_elements

_STRETCH = re.compile(rb"(?:[^<]*+<){2000}[^<]*+")
# Left open, these are opened again in every later block, so a few can make millions.
_REOPENED = frozenset("a b big code em font i nobr s small strike strong tt u".split())  # noqa: SIM905
_MAX_REOPENINGS = 4 * MAX_ELEMENTS  # an upper bound, which real pages stay far under
_USUALLY_OPEN = 3  # a stretch may well end inside a bold link


def check_nesting(markup: bytes) -> None:
    tags = markup.count(b"<")
    depth = formats = end = 0
    while stretch := _STRETCH.match(markup, end):
        end = stretch.end()
        more_depth, more_formats = _left_open(stretch[0])
        depth, formats = depth + more_depth, formats + more_formats
        if depth > MAX_DEPTH or formats * tags > _MAX_REOPENINGS:
            depth, formats = _left_open(markup[:end])
            if depth > MAX_DEPTH:
                raise too_deep()
            if formats * tags > _MAX_REOPENINGS:
                raise too_many_elements()


def _left_open(markup: bytes) -> tuple[int, int]:
    """The depth at the end, and how many different formatting elements are open there."""
    node = LexborHTMLParser(markup + b".").root  # text makes the parser reopen them
    depth, formats = 0, set()
    while node is not None:
        depth += 1
        if node.tag in _REOPENED:
            formats.add((node.tag, *node.attributes.items()))
        node = node.last_child
    return depth, max(0, len(formats) - _USUALLY_OPEN)
