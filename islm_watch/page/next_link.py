"""Find the link to a list's next page, in any language."""

import re
from collections.abc import Iterator
from urllib.parse import urldefrag, urlsplit

from islm_watch.page.decode import to_utf8
from islm_watch.page.document import Document
from islm_watch.page.fast_tree import lenient_tree
from islm_watch.page.formats import format_of
from islm_watch.page.limits import check_tag_count, too_deep
from islm_watch.page.links import absolute, base_url_of, link_of
from islm_watch.page.pager import best_next_link
from islm_watch.page.parse import parse
from islm_watch.page.selectors import evaluate
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page, tag_of

_NEXT_KEY = re.compile(r"(_odata_)?next[_-]?(page)?[_-]?(url|uri|link|href)?", re.I)
_RECORD_TAGS = ("item", "entry")


def next_link(document: Document, selector: str | None = None) -> str | None:
    """The absolute address, or None on the last page. Only a selector may leave the host."""
    page = _page_of(document, exact=selector is not None)
    if selector is not None:
        return _selected(page, selector)
    if page.kind == "html":
        return best_next_link(page)
    links = (absolute(link, page.base_url) for link in _named_next(page.root))
    host = urlsplit(page.url).hostname
    return next((link for link in links if urlsplit(link).hostname == host), None)


def _page_of(document: Document, *, exact: bool) -> Page:
    """The lenient parser goes first: nothing stalls it, and it stops at what would stall lexbor."""
    markup = to_utf8(document)
    if format_of(markup, document.content_type) != "html":
        return parse(document)
    check_tag_count(markup)
    root = lenient_tree(markup)
    if root is None and b"<" in markup:
        raise too_deep()
    if exact or root is None or root.getnext() is not None:
        return parse(document)
    return Page(root, document.url, base_url_of(root, document.url))


def _selected(page: Page, selector: str) -> str | None:
    for hit in evaluate(selector, page.root):
        link = hit if isinstance(hit, str) else link_of(hit)
        if link is None and page.kind != "html":
            link = visible_text(hit)
        address = absolute(link or "", page.base_url)
        is_inert = not link or address.startswith("javascript:") or link.strip() == "#"
        if not is_inert and address != urldefrag(page.url).url:
            return address
    return None


def _named_next(element: Element) -> Iterator[str]:
    """Addresses under a key like `next`, or marked `rel="next"`, outside the records."""
    for child in element:
        if "next" in (child.get("rel"), child.findtext("rel")) or _NEXT_KEY.fullmatch(
            tag_of(child)
        ):
            link = (
                child.get("href") or child.findtext("href") or child.findtext("url") or child.text
            )
            if link and link.startswith(("http:", "https:", "/", "?")):
                yield link
        elif child.tag not in _RECORD_TAGS:
            yield from _named_next(child)
