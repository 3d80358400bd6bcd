"""lxml's own HTML parser: several times cheaper than a browser's tree, but not always the same."""

import re

from lxml import etree

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.formats import HTML, format_of
from islm_watch.page.html_tree import hide_titles
from islm_watch.page.limits import check_size
from islm_watch.page.links import base_url_of
from islm_watch.page.tree import Element, Page

_TAG_NAME = re.compile(rb"<[/!?a-zA-Z][a-zA-Z0-9]*")
_NO_DELIMITER = bytes({*range(256)} - {*b'<>"'})


def tags_of(markup: bytes) -> bytes:
    """The tags without text or attribute values. The parsers differ only in how they nest these."""
    return b"".join([*_TAG_NAME.findall(markup), markup.translate(None, _NO_DELIMITER)])


def parse_fast(document: Document) -> Page | None:
    """None where only `parse` can read the document, or say what is wrong with it."""
    try:
        found, markup = format_of(document)
        if found is not HTML or b"\0" in markup:
            return None
        check_size(markup)
    except PageError:
        return None
    root = _lxml_tree(markup)
    if root is None or root.getnext() is not None:  # a second root: content after </html>
        return None
    _empty_the_unshown(root)
    return Page(root, document.url, base_url_of(root, document.url))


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
