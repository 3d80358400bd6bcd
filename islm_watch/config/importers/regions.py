"""Other monitors' selectors, which mark a region of a page, as our `within` and `exclude`."""

import re
from typing import TypeAlias

from islm_watch.config.problems import BadValueError, quoted
from islm_watch.config.selectors import checked_xpath, from_css
from islm_watch.page.json_tree import ITEM, name_for

Selector: TypeAlias = str | dict[str, str]  # as in the YAML: CSS, or {"xpath": ...}

_JSON_STEP = re.compile(r"""\.?\[(\*?|\d+)\]|\.?\[["']([^"']+)["']\]|\.(\.?)([\w-]+)""")


def css_region(css: str) -> Selector:
    from_css(css)
    return css


def xpath_region(path: str) -> Selector:
    """A region is made of elements, so a last step to their text is dropped."""
    elements = re.sub(r"/+text\(\)\s*(?=\||$)", "", path.strip())
    if re.search(r"/@[\w:*-]+\s*(?:\||$)|^[\w-]+\(", elements):
        raise BadValueError(f"{quoted(path)} gives a value, not a region; make it a field")
    return {"xpath": checked_xpath(elements)}


def json_region(query: str) -> Selector:
    """For a jq or JSONPath query that is a plain path, such as .data.items[] or $..price."""
    path = query.strip().removeprefix("$").rstrip(".")
    if _JSON_STEP.sub("", path):
        raise BadValueError(f"{quoted(query)} is more than a plain path")
    steps = ["/json"]
    for index, bracketed, deep, name in _JSON_STEP.findall(path):
        if name or bracketed:
            steps.append(("/" if deep else "") + name_for(name or bracketed))
        else:
            steps.append(f"{ITEM}[{int(index) + 1}]" if index.isdigit() else ITEM)
    return {"xpath": checked_xpath("/".join(steps))}


def any_of(selectors: list[Selector]) -> Selector | None:
    if len(selectors) <= 1:
        return selectors[0] if selectors else None
    css = [selector for selector in selectors if isinstance(selector, str)]
    if len(css) == len(selectors):
        return ", ".join(css)
    return {"xpath": " | ".join(map(_as_xpath, selectors))}


def inside(outer: Selector, inner: Selector) -> Selector:
    """What `inner` picks from the output of `outer`."""
    path = _as_xpath(inner)
    if isinstance(inner, str):
        steps = re.split(r" \| (?=descendant-or-self::)", path)
    elif path.startswith("//") and "|" not in path:
        steps = [f"descendant-or-self::{path[2:]}"]
    else:
        raise BadValueError(f"{quoted(path)} cannot be joined to the selector before it")
    paths = (f"({_as_xpath(outer)})/{step}" for step in steps)
    return {"xpath": checked_xpath(" | ".join(paths))}


def _as_xpath(selector: Selector) -> str:
    return from_css(selector) if isinstance(selector, str) else selector["xpath"]
