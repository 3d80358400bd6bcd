"""From a document to a page."""

from islm_watch.errors import PageError
from islm_watch.page.decode import decode
from islm_watch.page.document import Document
from islm_watch.page.html_tree import build_html_tree
from islm_watch.page.links import base_url_of
from islm_watch.page.tree import Page


def parse(document: Document) -> Page:
    """Raises `PageError` for a document that is empty or past a limit."""
    return parse_html(decode(document), document.url)


def parse_html(text: str, url: str = "") -> Page:
    if not text.strip():
        raise PageError("the page is empty")
    root = build_html_tree(text)
    return Page(root, url, base_url_of(root, url))
