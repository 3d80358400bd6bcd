"""Pieces of XPath that record paths and column routes share."""

import re
from collections.abc import Sequence
from functools import lru_cache

from islm_watch.candidates.hints import Hint, hints_of
from islm_watch.page.selectors import literal
from islm_watch.page.tree import Element


@lru_cache(maxsize=1024)
def name_test(tag: str) -> str:
    """Word's `o:p` and the like are no XPath names."""
    return tag if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", tag) else f"*[name()={literal(tag)}]"


def text_test(element: Element) -> str:
    text = re.sub(r"[ \t\r\n]+", " ", "".join(element.itertext())).strip(" ")
    return f"normalize-space()={literal(text)}"


def label_test(label: Element) -> str:
    """True of an element that follows this label."""
    return f"preceding-sibling::*[1][{text_test(label)}]"


def shared_hints(elements: Sequence[Element]) -> list[Hint]:
    shared = list(hints_of(elements[0]))
    for element in elements[1:]:
        if not shared:
            break
        own = hints_of(element)
        shared = [hint for hint in shared if hint in own]
    return shared
