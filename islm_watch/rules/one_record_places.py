"""Where on a page an element stands: in its content, or where a page's subject never is."""

import re
from itertools import islice

from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element

_SIDE_TAGS = frozenset({"nav", "aside", "footer", "head", "select", "dialog"})
_SIDE_NAME = re.compile(
    r"breadcrumb|side-?bar|related|recommend|similar|upsell|cross-?sell|carousel|recently|footer"
    r"|mini-?cart|navbar|modal|popover|sticky",
    re.IGNORECASE,
)
_WRAPPERS = 2
_FARTHEST = 60  # ancestors looked at; this bounds the cost on deep pages


def is_aside(element: Element, heading: Element | None) -> bool:
    """In a menu, a sidebar or a hidden part. What also holds the main heading is only layout."""
    around_heading = set() if heading is None else set(heading.iterancestors())
    for holder in (element, *islice(element.iterancestors(), _FARTHEST)):
        if holder in around_heading or holder.tag == "body":
            return False
        names = f"{holder.get('class', '')} {holder.get('id', '')}"
        if holder.tag in _SIDE_TAGS or is_hidden(holder) or _SIDE_NAME.search(names):
            return True
    return False


def is_struck(element: Element) -> bool:
    """Whether it is crossed out, as an old price is."""
    for holder in (element, *islice(element.iterancestors(), _WRAPPERS)):
        looks = holder.get("style", "") + holder.get("class", "")
        if holder.tag in ("del", "s", "strike") or "line-through" in looks or "strike" in looks:
            return True
    return False


def steps_up(element: Element, other: Element) -> int:
    """How many levels above the element the other one is first in sight."""
    around_other = {other, *other.iterancestors()}
    line = (element, *element.iterancestors())
    return next(steps for steps, holder in enumerate(line) if holder in around_other)
