"""A price's text without the former price that is struck out inside it."""

import re
from copy import deepcopy

from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element

_STRUCK_TAGS = frozenset({"del", "s", "strike"})
_FORMER = re.compile(
    r"line-through|strike|(?<![a-z])(?:old|was|compare|original)(?![a-z])", re.IGNORECASE
)


def is_struck(element: Element) -> bool:
    if element.tag in _STRUCK_TAGS:
        return True
    return any(
        "line-through" in value or name.endswith("strike") for name, value in element.items()
    )


def price_text(element: Element) -> str:
    """All of the text where nothing else is left: the field may be the former price itself."""
    if not len(element) or not any(map(_is_former, element.iterdescendants())):
        return visible_text(element)
    current = deepcopy(element)
    for former in list(filter(_is_former, current.iterdescendants())):
        former.clear(keep_tail=True)
    text = visible_text(current)
    return text if any(map(str.isdigit, text)) else visible_text(element)


def _is_former(element: Element) -> bool:
    return is_struck(element) or bool(_FORMER.search(element.get("class", "")))
