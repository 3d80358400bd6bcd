"""lxml's own HTML parser: several times cheaper than a browser's tree, but not always the same."""

import re

from lxml import etree

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.formats import HTML, format_of
from islm_watch.page.html_tree import hide_titles
from islm_watch.page.limits import check_size
from islm_watch.page.links import base_url_of
from islm_watch.page.selectors import evaluate
from islm_watch.page.tree import Element, Page

_TAG_NAME = re.compile(rb"<[/!?a-zA-Z][a-zA-Z0-9]*")
_REFERENCE = re.compile(rb"&#(?:[xX]([\da-fA-F]++)|(\d++))")
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\r"})
_NONCHARACTER = re.compile(rb"\xef\xbf[\xbe\xbf]")
_UNCOPIED = frozenset({*_CONTROL_BYTES, 0xFFFE, 0xFFFF})
_STRAY_TEXT = "(. | thead | tbody | tfoot | colgroup | tr | */tr)/text()[normalize-space()]"
_NO_DELIMITER = bytes({*range(256)} - {*b'<>"'})


def tags_of(markup: bytes) -> bytes:
    """The tags without text or attribute values. What differs between parsers is their nesting."""
    return b"".join([*_TAG_NAME.findall(markup), markup.translate(None, _NO_DELIMITER)])


def parse_fast(document: Document) -> Page | None:
    """None where only `parse` can read the document, or say what is wrong with it."""
    try:
        found, markup = format_of(document)
        if found is not HTML or _has_controls(markup):
            return None
        check_size(markup)
    except PageError:
        return None
    root = _lxml_tree(markup)
    if root is None or root.getnext() is not None:  # a second root: content after </html>
        return None
    if _has_stray_text(root):
        return None
    _empty_the_unshown(root)
    return Page(root, document.url, base_url_of(root, document.url))


def _has_controls(markup: bytes) -> bool:
    """Characters that the browser's tree is copied without, as they are or as references."""
    if len(markup.translate(None, _CONTROL_BYTES)) < len(markup) or _NONCHARACTER.search(markup):
        return True
    codes = (int(x, 16) if x else int(n[-9:]) for x, n in set(_REFERENCE.findall(markup)))
    return not _UNCOPIED.isdisjoint(codes)


def _has_stray_text(root: Element) -> bool:
    """A browser moves a text that stands in a table, but in none of its cells, out of it."""
    return any(evaluate(_STRAY_TEXT, table) for table in root.iter("table"))


def _lxml_tree(markup: bytes) -> Element | None:
    """None if the parser gave up before the end."""
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root: Element | None = etree.fromstring(markup, parser)
    return None if parser.error_log.filter_from_fatals() else root


def _empty_the_unshown(root: Element) -> None:
    for element in list(root.iter("script", "style", "noscript", "template")):
        if "ld+json" not in element.get("type", ""):
            element.text = None
            del element[:]
    hide_titles(root)
