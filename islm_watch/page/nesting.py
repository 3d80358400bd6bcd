"""Run lexbor, but not on markup that would stall it: its time grows with the square of the nesting.

Short stretches are parsed alone, which is always quick. Only when what they leave open adds up
to a danger is the page parsed up to there, to see whether it really is open.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from islm_watch.page.limits import MAX_DEPTH, MAX_ELEMENTS, check_size, too_deep, too_many_elements

_STRETCH = re.compile(rb"(?:[^<]*+<){1000}[^<]*+")
_TEMPLATE = re.compile(rb"(</?)template", re.I)  # its content would be out of sight
_END = "end-of-stretch"
# Left open, these are opened again in every later block, so a few can make millions.
_REOPENED = frozenset("a b big code em font i nobr s small strike strong tt u".split())  # noqa: SIM905
_MAX_REOPENINGS = 4 * MAX_ELEMENTS  # an upper bound, which real pages stay far under
_USUALLY_OPEN = 3  # a stretch may well end inside a bold link
_HARMLESS_TAGS = 3000


def lexbor_tree(markup: bytes) -> LexborNode:
    check_size(markup)
    _check_nesting(markup)
    return _parsed(markup)


def _parsed(markup: bytes) -> LexborNode:
    # With events, the options of a <select> take quadratic time too.
    root = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None  # HTML5 parsing always makes <html>
    return root


def _check_nesting(markup: bytes) -> None:
    if (tags := markup.count(b"<")) <= _HARMLESS_TAGS:
        return
    markup = _TEMPLATE.sub(rb"\1object", markup)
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
    nodes = list(_open_at_end(markup))
    formats = {(node.tag, *node.attributes.items()) for node in nodes if node.tag in _REOPENED}
    return len(nodes), max(0, len(formats) - _USUALLY_OPEN)


def _open_at_end(markup: bytes) -> Iterator[LexborNode]:
    """The ancestors of a marker; or the last children, where a script has swallowed it."""
    root = _parsed(markup + f"<{_END}>".encode())
    marker = root.css_first(_END)
    node: LexborNode | None = root if marker is None else marker
    while node is not None:
        yield node
        node = node.last_child if marker is None else node.parent
