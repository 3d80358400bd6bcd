"""RSS, Atom and other XML as a tree of plain names, without namespaces."""

import re
from html.entities import html5

from lxml import etree

from islm_watch.errors import PageError
from islm_watch.page.html_tree import build_html_tree
from islm_watch.page.limits import MAX_DATA_DEPTH, check_size, too_deep
from islm_watch.page.links import absolute
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, safe_text, tag_of

_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_XML_ENTITIES = ("amp", "lt", "gt", "quot", "apos")
_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#\d+;|#x[\da-fA-F]+;|\w+;)?", re.S)
_FIRST_ELEMENT = re.compile(r"<!--.*?(?:-->|\Z)|\"[^\"]*\"|'[^']*'|(<[^\W\d])", re.S)
_PROSE = frozenset({"description", "summary", "content", "content_encoded"})
_MARKUP = re.compile(r"<[a-zA-Z/]|&#?\w+;")


def build_feed_tree(markup: bytes) -> Element:
    check_size(markup)
    root = etree.HTMLParser().makeelement("xml")
    source = _parsed(safe_text(markup.decode()))
    root.tag = _name_of(source)
    _copy(source, root, 1)
    return root


def _parsed(text: str) -> Element:
    """The document type is left out, so there is no entity to expand or to fetch."""
    start = next((found.start() for found in _FIRST_ELEMENT.finditer(text) if found[1]), 0)
    lines_before = "\n" * text.count("\n", 0, start)
    text = lines_before + _CDATA_OR_AMPERSAND.sub(_well_formed, text[start:])
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(text.encode(), parser)
    # Recovery may drop entries, so it is accepted only for lesser faults: an undeclared prefix.
    for fault in parser.error_log.filter_from_fatals():
        if "depth" in fault.message:
            raise too_deep(MAX_DATA_DEPTH)
        if fault.type_name != "ERR_DOCUMENT_END":  # a cache's note after the end
            raise PageError(
                f"the feed is damaged or cut off, at line {fault.line}: {fault.message}"
            )
    return root


def _well_formed(found: re.Match[str]) -> str:
    """Real feeds hold bare ampersands and HTML's entities. Any other entity stays as text."""
    reference = found[1] or ""
    if found[0][0] == "<" or reference[:1] == "#" or reference[:-1] in _XML_ENTITIES:
        return found[0]
    if reference in html5:
        return "".join(f"&#{ord(character)};" for character in html5[reference])
    return f"&amp;{reference}"


def _copy(source: Element, element: Element, depth: int) -> None:
    if depth > MAX_DATA_DEPTH:
        raise too_deep(MAX_DATA_DEPTH)
    for name, value in source.items():
        element.set(name.rpartition("}")[2], value)
    element.text = source.text
    if element.tag == "link" and (address := source.get("href") or source.text):
        element.text = absolute(address, _base_of(source))
        element.set("href", element.text)
    elif source.text and _holds_html(element) and _MARKUP.search(source.text):
        element.text = visible_text(build_html_tree(source.text.encode()))
    # Atom lists an entry's own page among its other links; a selector should find it first.
    for child in sorted(source, key=_is_other_link) if element.tag == "entry" else source:
        copy = etree.SubElement(element, _name_of(child))
        _copy(child, copy, depth + 1)
        copy.tail = child.tail if element.tag not in ("entry", "item") else " "


def _name_of(source: Element) -> str:
    """`dc:creator` is `dc_creator`; the prefix of the document's own vocabulary is left out."""
    namespace, _, name = tag_of(source).rpartition("}")
    if source.prefix and not source.getroottree().getroot().tag.startswith(namespace):  # type: ignore[union-attr, arg-type]
        name = f"{source.prefix}_{name}"
    return re.sub("[:.]", "_", name)


def _holds_html(element: Element) -> bool:
    kind = element.get("type")
    return kind in ("html", "text/html") if kind else element.tag in _PROSE


def _is_other_link(source: Element) -> bool:
    return tag_of(source).endswith("link") and source.get("rel", "alternate") != "alternate"


def _base_of(source: Element) -> str:
    base = ""
    for holder in reversed([source, *source.iterancestors()]):
        base = absolute(holder.get(_XML_BASE, ""), base)
    return base
