"""JSON as a tree: a key is an element of that name, and an array's members are `item`s."""

import json
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from lxml import etree

from islm_watch.errors import PageError
from islm_watch.page.limits import MAX_DATA_DEPTH, MAX_ELEMENTS, too_deep, too_many_elements
from islm_watch.page.tree import Element, safe_text

ITEM = "item"
KEY = "key"  # the attribute that holds a key which the element's name cannot spell

# A comment, or one of the prefixes that keep other sites from running an API's answer.
JSON_PREAMBLE = re.compile(rb"(?:\s++|//[^\n]*+|\)\]\}',?|while\(1\);|for ?\(;;\);)*+")

_NOT_IN_NAME = re.compile(r"[^\w-]")
_SHORT_EXPONENT = re.compile(r"[eE][-+]?\d\d?$")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.S)
# An object whose keys are all like these is a table of records by id or date, not one record.
_IDENTIFIER = re.compile(r"\d.*|[\da-fA-F-]{16,}")


def build_json_tree(text: bytes) -> Element:
    _check_size(text)
    root = etree.HTMLParser().makeelement("json")
    _fill(root, _loaded(JSON_PREAMBLE.sub(b"", text, count=1)), 1)
    return root


def _loaded(text: bytes) -> Any:
    """Numbers stay as they are written. Several values in a row, as in JSON Lines, are an array."""
    decoder = json.JSONDecoder(parse_float=_plain, parse_int=str, parse_constant=str, strict=False)
    source, values, position = text.decode().rstrip(), [], 0
    try:
        while position < len(source):
            while source[position].isspace():
                position += 1
            value, position = decoder.raw_decode(source, position)
            values.append(value)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise PageError(f"the JSON is damaged or cut off, at {place}: {error.msg}") from error
    except RecursionError as error:
        raise too_deep(MAX_DATA_DEPTH) from error
    return values[0] if len(values) == 1 else values


def _plain(number: str) -> str:
    """`1e-7` written out, with the same digits, so that it reads like the numbers beside it."""
    return f"{Decimal(number):f}" if _SHORT_EXPONENT.search(number) else number


def _check_size(text: bytes) -> None:
    if len(text) > MAX_ELEMENTS and _values_in(text) > MAX_ELEMENTS:
        bare = text if text.count(b'"') > 4 * MAX_ELEMENTS else _STRING.sub(b"", text)
        if _values_in(bare) > MAX_ELEMENTS:
            raise too_many_elements()


def _values_in(text: bytes) -> int:
    return text.count(b",") + text.count(b"[") + text.count(b"{") + text.count(b"\n") // 2


def _fill(element: Element, value: Any, depth: int) -> None:
    if depth > MAX_DATA_DEPTH:
        raise too_deep(MAX_DATA_DEPTH)
    if isinstance(value, str):
        _set_text(element, value)
    elif isinstance(value, bool):
        element.text = "true" if value else "false"
    elif isinstance(value, list):
        for member in value:
            _fill(etree.SubElement(element, ITEM), member, depth + 1)
    elif value:
        is_table = all(_IDENTIFIER.fullmatch(key) for key in value)
        for key, member in value.items():
            child = etree.SubElement(element, ITEM if is_table else name_for(key))
            if child.tag != key:
                child.set(KEY, safe_text(key))
            _fill(child, member, depth + 1)


def _set_text(element: Element, text: str) -> None:
    try:
        element.text = text
    except ValueError:
        element.text = safe_text(text)


@lru_cache(maxsize=1024)
def name_for(key: str) -> str:
    """A name that CSS and XPath can both write as it stands."""
    name = _NOT_IN_NAME.sub("_", key)
    return name if name[:1].isalpha() or name[:1] == "_" else f"_{name}"
