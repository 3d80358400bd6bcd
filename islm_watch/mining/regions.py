"""The parts of a page that its own markup calls furniture: menus, footers, filters, sidebars."""

import re
from functools import lru_cache

from islm_watch.candidates.contour import Contour
from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element

_TAGS = frozenset({"nav", "footer", "aside", "header", "menu", "dialog"})
_ROLES = frozenset(
    {"navigation", "contentinfo", "complementary", "banner", "menu", "menubar", "dialog", "tablist"}
)
_NAME = re.compile(
    r"nav(?![aey])|menu|footer|side-?bar|breadcrumb|paginat|pager|filter|facet|refine|dropdown"
    r"|modal|related|recommend|similar|carousel|cookie|consent"
)
_NO_REGION = re.compile(r"\b(?:tag|category|has|with|no|js)-\S+")  # a topic, neighbour or script
_LAYOUT_SHARE = 0.6  # of the page's text: on an element this large, "sidebar" names the layout


def find_furniture(contour: Contour, nodes: list[int], text: list[int]) -> list[bool]:
    """For every node, whether it is hidden or stands in one of these nodes that is furniture."""
    ends, tags, elements = contour.ends, contour.tags, contour.elements
    flags = [False] * len(ends)
    for node in nodes:
        if flags[node]:
            continue
        end, attributes = ends[node], dict(elements[node].items())
        is_small = text[end] - text[node] <= _LAYOUT_SHARE * text[-1]
        is_landmark = tags[node] in _TAGS or attributes.get("role") in _ROLES
        if is_small and _hides(elements[node], attributes):
            start = _outermost_wrapper(contour, node)
            flags[start:end] = [True] * (end - start)
        elif is_landmark or (is_small and _is_named(attributes.get("class"), attributes.get("id"))):
            # A name condemns only what is inside: a "recommended" card stays in its list.
            flags[node + 1 : end] = [True] * (end - node - 1)
    return flags


def _hides(element: Element, attributes: dict[str, str]) -> bool:
    """Decoys and a slider's clones are hidden from screen readers, if not from the markup."""
    may_be_hidden = "style" in attributes or "hidden" in attributes
    return attributes.get("aria-hidden") == "true" or (may_be_hidden and is_hidden(element))


def _outermost_wrapper(contour: Contour, node: int) -> int:
    parents, ends = contour.parents, contour.ends
    while node and parents[node] == node - 1 and ends[node - 1] == ends[node]:
        node -= 1
    return node


@lru_cache(maxsize=4096)
def _is_named(classes: str | None, identifier: str | None) -> bool:
    names = f"{classes or ''} {identifier or ''}".lower()
    return _NAME.search(_NO_REGION.sub("", names)) is not None
