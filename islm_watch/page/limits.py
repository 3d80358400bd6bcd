"""The limits of parsing. docs/fetching.md states them."""

from islm_watch.errors import PageError

MAX_DEPTH = 2000  # browsers flatten at 512; unclosed rows on real pages go deeper
MAX_DATA_DEPTH = 200  # of JSON and XML, where nothing is left unclosed
MAX_ELEMENTS = 500_000  # a tree takes up to 1 KB an element; long real lists have 50,000
MAX_ATTRIBUTES = 1000  # of one element; parsers take quadratic time over them


def too_deep(limit: int = MAX_DEPTH) -> PageError:
    return PageError(f"the page nests its elements more than {limit:,} deep")


def too_many_elements() -> PageError:
    return PageError(f"the page has more than {MAX_ELEMENTS:,} elements")


def check_tag_count(markup: bytes) -> None:
    """Refuse before a parser has spent the memory. A tag takes three bytes or more."""
    if len(markup) > 3 * MAX_ELEMENTS and markup.count(b"<") - markup.count(b"</") > MAX_ELEMENTS:
        raise too_many_elements()
