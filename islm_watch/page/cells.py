"""Read what a path finds in one record. Mining, extraction and repair all read this way."""

import json
from collections.abc import Iterable
from contextlib import suppress
from html import unescape
from typing import Any

import regex
from msgspec import Struct

from islm_watch.errors import RuleError
from islm_watch.page.links import absolute, image_of, link_of
from islm_watch.page.selectors import evaluate
from islm_watch.page.struck import figure_text
from islm_watch.page.text import collapse, visible_text
from islm_watch.page.tree import Element, safe_text

REGEX_SECONDS = 1.0  # a user's pattern may backtrack without end on a stranger's text


class Cell(Struct, frozen=True, gc=False):
    text: str
    element: Element | None  # the nearest element that holds the text, if the path kept one


def read_cells(
    record: Element, path: str, field_type: str, pattern: str | None, base_url: str
) -> list[Cell]:
    """Every hit that has a value. A pattern keeps its first group, or else its whole match."""
    cells = []
    for hit in evaluate(path, record):
        # A pattern was written for the whole text, a struck-out price included.
        text = _text_of(hit, "text" if pattern and field_type == "price" else field_type)
        if text and pattern:
            text = keep_part(text, pattern)
        if text:
            is_address = field_type in ("url", "image")
            cells.append(Cell(absolute(text, base_url) if is_address else text, _holder(hit)))
    return cells


def first_cells(
    records: Iterable[Element], path: str, field_type: str, pattern: str | None, base_url: str
) -> list[Cell | None]:
    hits = (read_cells(record, path, field_type, pattern, base_url) for record in records)
    return [next(iter(cells), None) for cells in hits]


def keep_part(text: str, pattern: str) -> str:
    try:
        found = regex.search(pattern, text, timeout=REGEX_SECONDS)
    except (regex.error, TimeoutError) as error:
        raise RuleError(f"the regex {pattern!r} failed: {error}") from error
    if not found:
        return ""
    if escaped := found.groupdict().get("json"):  # a group of that name holds a JSON string
        with suppress(ValueError):
            return collapse(safe_text(unescape(json.loads(f'"{escaped}"', strict=False))))
    return next((group for group in found.groups() if group is not None), found[0]).strip()


def _text_of(hit: Any, field_type: str) -> str:
    if isinstance(hit, str):
        return hit.strip() if field_type in ("url", "image") else collapse(hit)
    if not isinstance(hit, Element):  # a namespace node
        return ""
    if field_type == "url":
        return (link_of(hit) or "").strip() or _written_address(hit)
    if field_type == "image":
        return (image_of(hit) or "").strip() or _written_address(hit)
    is_figure = field_type in ("price", "number")
    shown = figure_text(hit, is_price=field_type == "price") if is_figure else visible_text(hit)
    return shown or collapse(hit.get("content") or "")


def _written_address(element: Element) -> str:
    text = element.get("content") or visible_text(element)
    return text if "/" in text and " " not in text else ""


def _holder(hit: Any) -> Element | None:
    if isinstance(hit, Element):
        return hit
    owner: Element | None = hit.getparent() if hasattr(hit, "getparent") else None
    return owner.getparent() if owner is not None and hit.is_tail else owner
