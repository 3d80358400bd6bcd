"""From a document to a page."""

import re

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.feed_tree import build_feed_tree
from islm_watch.page.formats import HTML, format_of
from islm_watch.page.html_tree import build_html_tree
from islm_watch.page.links import base_url_of
from islm_watch.page.tree import Page, safe_text

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_UNSHOWN_STEP = re.compile(r"(?<![\w@.-])(?:script|style|noscript|template|svg)(?![\w-])")


def parse(document: Document, *, keep_unshown: bool = False) -> Page:
    """Raises `PageError` for a document that is empty, not text, damaged or past a limit.

    Scripts, styles, `noscript` and `template` are left empty unless `keep_unshown` is set.
    """
    found, content = format_of(document)
    if found is HTML or not content.strip():
        return _html_page(content, document.url, keep_unshown)
    return Page(found.build(content), document.url, document.url, found.kind, found.name)


def parse_as_at_first(document: Document, *, keep_unshown: bool = False) -> Page:
    """For rules that name no format: text and CSV are HTML, and a feed's prose is not mended."""
    found, content = format_of(document)
    if found.name == "feed":
        root = build_feed_tree(content, mend=False)
        return Page(root, document.url, document.url, found.kind, found.name)
    if found.name in ("text", "csv"):
        return _html_page(content, document.url, keep_unshown)
    return parse(document, keep_unshown=keep_unshown)


def parse_html(text: str, url: str = "") -> Page:
    return _html_page(text.encode(errors="ignore"), url, False)


def asks_for_unshown(xpath: str) -> bool:
    """Whether a selector names an element whose content only `keep_unshown` keeps."""
    return bool(_UNSHOWN_STEP.search(_QUOTED.sub("", xpath)))


def _html_page(markup: bytes, url: str, keep_unshown: bool) -> Page:
    if not markup or markup.isspace():
        raise PageError("the page is empty")
    root = build_html_tree(markup, keep_unshown=keep_unshown)
    root.getroottree().docinfo.URL = safe_text(url)  # `stated()` needs it to tell the variant
    return Page(root, url, base_url_of(root, url))
