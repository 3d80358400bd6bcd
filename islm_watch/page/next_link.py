"""Find the link to a list's next page, in any language."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import urldefrag

from islm_watch.errors import PageError
from islm_watch.page.decode import encoding_of
from islm_watch.page.document import Document
from islm_watch.page.fast_tree import parse_fast
from islm_watch.page.formats import HTML, format_of
from islm_watch.page.links import absolute, as_sent, link_of
from islm_watch.page.pager import best_next_link, host_of
from islm_watch.page.parse import parse
from islm_watch.page.selectors import evaluate
from islm_watch.page.text import is_hidden, visible_text
from islm_watch.page.tree import Element, Page, tag_of

_NEXT_KEY = re.compile(r"(_odata_)?next[_-]?(page)?[_-]?(url|uri|link|href)?", re.I)
_CALL = re.compile(r"\b(?!void\b|alert\b)\w+\(")
_RECORD_TAGS = ("item", "entry")


def next_link(document: Document, selector: str | None = None) -> str | None:
    """The absolute address, or None on the last page. Only a selector may leave the host."""
    link = _written_link(document, selector)
    if link is None or link.isascii() or format_of(document)[0] is not HTML:
        return link
    return as_sent(link, encoding_of(document))


def _written_link(document: Document, selector: str | None) -> str | None:
    if selector is not None:
        # The selector's author may have worked with a parser that inserts no <tbody>.
        pages = filter(None, (read(document) for read in (parse, parse_fast)))
        link = next(filter(None, (_selected(page, selector) for page in pages)), None)
        if link is None and _is_live_button(parse(document), selector):
            raise PageError(
                "`next` selects a button that only runs a script; "
                "add `render: true` to have it clicked, or put {page} in the address"
            )
        return link
    page = parse_fast(document) or parse(document)
    if page.kind == "html":
        return best_next_link(page)
    links = (absolute(link, page.base_url) for link in _named_next(page.root))
    return next((link for link in links if host_of(link) == host_of(page.url)), None)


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


def _is_live_button(page: Page, selector: str) -> bool:
    """On the last page a pager keeps its link as "#" or as plain text; a button, it disables."""
    for hit in evaluate(selector, page.root):
        if isinstance(hit, Element) and page.kind == "html":
            is_scripted = _CALL.search(f"{hit.get('onclick', '')} {hit.get('href', '')}")
            if hit.tag in ("button", "input") or is_scripted or hit.get("role") == "button":
                return not any(map(_is_off, (hit, *islice(hit.iterancestors(), 1))))
    return False


def _is_off(element: Element) -> bool:
    marks = (element.get("class", ""), "disabled" * (element.get("aria-disabled") == "true"))
    return "disabled" in element.attrib or "disabled" in "".join(marks) or is_hidden(element)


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
