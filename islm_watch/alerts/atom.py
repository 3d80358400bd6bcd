"""An Atom feed (RFC 4287) in which everything from a page is plain text."""

import re
from collections.abc import Sequence
from html import escape
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

from lxml import etree

from islm_watch import __version__
from islm_watch.alerts.describe import is_web_link
from islm_watch.harmless import harmless

_ATOM = "http://www.w3.org/2005/Atom"
_NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


class Entry(NamedTuple):
    identity: str  # any text that is this entry's alone, for ever
    title: str
    updated: str
    link: str | None
    category: str
    lines: Sequence[str]


def atom(
    identity: str, title: str, link: str | None, updated: str, entries: Sequence[Entry]
) -> str:
    feed = etree.Element(f"{{{_ATOM}}}feed", nsmap={None: _ATOM})
    _describe(feed, identity, title, updated, link)
    _add(_add(feed, "author"), "name", "islm-watch")
    _add(feed, "generator", "islm-watch", version=__version__)
    for entry in entries:
        element = _add(feed, "entry")
        _describe(element, entry.identity, entry.title, entry.updated, entry.link)
        _add(element, "category", term=entry.category)
        _add(element, "content", _paragraphs(entry.lines), type="html")
    text = etree.tostring(feed, encoding="unicode", pretty_print=True)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}'


def _describe(
    element: etree._Element, identity: str, title: str, updated: str, link: str | None
) -> None:
    _add(element, "id", uuid5(NAMESPACE_URL, f"islm-watch:{identity}").urn)
    _add(element, "title", title, type="text")
    _add(element, "updated", updated)
    if link and is_web_link(link):
        _add(element, "link", href=link)


def _paragraphs(lines: Sequence[str]) -> str:
    """HTML, because readers run the lines of plain text together."""
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


def _add(
    parent: etree._Element, tag: str, text: str | None = None, **attributes: str
) -> etree._Element:
    cleaned = {name: _clean(value) for name, value in attributes.items()}
    element = etree.SubElement(parent, f"{{{_ATOM}}}{tag}", cleaned)
    element.text = text and _clean(text)
    return element


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", harmless(text))
