"""The parts of a page that its own markup calls furniture: menus, footers, filters, sidebars."""

import re
from functools import lru_cache

from islm_watch.mining.contour import Contour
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
_LAYOUT_SHARE = 0.6  # of the page's text: "has-sidebar" on an element this large names the layout


def find_furniture(contour: Contour, nodes: list[int], text: list[int]) -> list[bool]:
    """For every node, whether it stands in one of these nodes that is furniture or is hidden."""
    ends, tags, elements = contour.ends, contour.tags, contour.elements
    flags = [False] * len(ends)
    for node in nodes:
        if flags[node]:
            continue
        end = ends[node]
        may_be_layout = text[end] - text[node] > _LAYOUT_SHARE * text[-1]
        if tags[node] in _TAGS or _is_marked(elements[node], may_be_layout):
            flags[node:end] = [True] * (end - node)
    return flags


def _is_marked(element: Element, may_be_layout: bool) -> bool:
    for name, value in element.items():
        if name in ("class", "id"):
            if not may_be_layout and _names_furniture(value):
                return True
        elif name == "role":
            if value in _ROLES:
                return True
        elif name in ("style", "hidden") and not may_be_layout and is_hidden(element):
            return True
    return False


@lru_cache(maxsize=4096)
def _names_furniture(name: str) -> bool:
    return _NAME.search(name.lower()) is not None
