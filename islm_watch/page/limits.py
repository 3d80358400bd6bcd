"""The limits of parsing. docs/fetching.md states them."""

import re

from islm_watch.errors import PageError

MAX_DEPTH = 2000  # browsers flatten at 512; unclosed rows on real pages go deeper
MAX_DATA_DEPTH = 200  # of JSON and XML, where nothing is left unclosed
MAX_ELEMENTS = 500_000  # a tree takes up to 1 KB an element; long real lists have 50,000
MAX_ATTRIBUTES = 1000  # of one element; parsers take quadratic time over them
MAX_PDF_PAGES = 200  # a full page takes about a tenth of a second
MAX_PDF_CONTENT = 50 << 20  # bytes, unpacked and without pictures

_SMALL_BYTES = 200_000  # too short to hold enough attributes to stall a parser
_LONG_TAG = re.compile(rb"<[a-zA-Z][^<]{%d}" % (10 * MAX_ATTRIBUTES))
_ATTRIBUTE = rb"""\s++[^\s<>="']++(?:=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+))?+"""
_CROWDED_TAG = re.compile(rb"<[\w-]++(?:%s){%d}" % (_ATTRIBUTE, 5 * MAX_ATTRIBUTES))


def too_deep(limit: int = MAX_DEPTH) -> PageError:
    return PageError(f"the page nests its elements more than {limit:,} deep")


def too_many_elements() -> PageError:
    return PageError(f"the page has more than {MAX_ELEMENTS:,} elements")


def too_many_attributes() -> PageError:
    return PageError(f"an element has more than {MAX_ATTRIBUTES:,} attributes")


def check_size(markup: bytes) -> None:
    """Refuse what is plainly past a limit, before a parser has spent time and memory on it."""
    if len(markup) < _SMALL_BYTES:
        return
    if len(markup) > 3 * MAX_ELEMENTS and markup.count(b"<") - markup.count(b"</") > MAX_ELEMENTS:
        raise too_many_elements()
    if any(_CROWDED_TAG.match(markup, tag.start()) for tag in _LONG_TAG.finditer(markup)):
        raise too_many_attributes()
