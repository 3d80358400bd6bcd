"""The parts of a page that its own markup calls furniture: menus, footers, filters, sidebars."""

import re
from functools import lru_cache

from islm_watch.mining.contour import Contour
from islm_watch.page.text import is_hidden

_TAGS = frozenset({"nav", "footer", "aside", "header", "menu", "dialog"})
_ROLES = frozenset(
    {"navigation", "contentinfo", "complementary", "banner", "menu", "menubar", "dialog", "tablist"}
)
_NAME = re.compile(
    r"nav(?![aey])|menu|footer|side-?bar|breadcrumb|paginat|pager|filter|facet|refine|dropdown"
    r"|modal|related|recommend|similar|carousel|cookie|consent"
)
_NO_REGION = re.compile(r"\b(?:tag|category|has|with|no)-\S+")  # a topic, or a neighbour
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
        if is_small and ("style" in attributes or "hidden" in attributes):
            flags[node] = is_hidden(elements[node])
        is_landmark = tags[node] in _TAGS or attributes.get("role") in _ROLES
        is_named = is_small and _names_furniture(attributes.get("class"), attributes.get("id"))
        # A name condemns only what is inside: a "recommended" card stays in its list.
        if flags[node] or is_landmark or is_named:
            flags[node + 1 : end] = [True] * (end - node - 1)
    return flags


@lru_cache(maxsize=4096)
def _names_furniture(classes: str | None, identifier: str | None) -> bool:
    names = f"{classes or ''} {identifier or ''}".lower()
    return _NAME.search(_NO_REGION.sub("", names)) is not None
