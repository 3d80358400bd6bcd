"""RSS, Atom and other XML as a tree of plain names, without namespaces."""

import re
from base64 import b64decode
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
_ESCAPED = frozenset({"description", "summary", "content", "content_encoded"})
PROSE = _ESCAPED | {"title", "subtitle", "fullitem", "body", "xhtml_body"}  # always text
_PROSE_ELEMENT = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(<(title|description|summary|content(?::encoded)?)(?:\s[^<>]*)?"
    r"(?<!/)>)((?:[^<]++|<(?!/?(?:\2|item|entry)[\s>]))*+)(?=</\2>)",
    re.S,
)
_LATE_START = re.compile(rb"<\?xml\s[^>]*>\s*(?:<[?!][^>]*>\s*)*<(?:rss|feed|rdf:RDF)\b|<rss\s+\w")
_WHOLE_PAGE = re.compile(rb"<(?:!doctype html|html|body)", re.IGNORECASE)
_LONGEST_WARNING = 8192
_RSS_1 = "{http://purl.org/rss/1.0/"
# Windows' quotes and dashes, in a feed that took its own text for Latin-1.
_C1 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
_MARKUP = re.compile(r"<[a-zA-Z/]|&#?\w+;")


def build_feed_tree(markup: bytes, *, mend: bool = True) -> Element:
    check_size(markup)
    root = etree.HTMLParser().makeelement("xml")
    start = feed_start(markup)
    text = "\n" * markup.count(b"\n", 0, start) + safe_text(markup[start:].decode())
    try:
        source = _parsed(text)
    except PageError:  # HTML that is no XML, such as a bare <br>, harms only the text that it is in
        source = _parsed(_PROSE_ELEMENT.sub(_quoted, text))
    root.tag = _name_of(source)
    _copy(source, root, 1)
    for element in list(root.iter(*PROSE)) if mend else ():
        _mend(element)
    return root


def feed_start(markup: bytes) -> int:
    """Where a feed starts after a script's warning; 0 if it does not."""
    found = _LATE_START.search(markup, 0, _LONGEST_WARNING)
    return found.start() if found and not _WHOLE_PAGE.search(markup, 0, found.start()) else 0


def _quoted(found: re.Match[str]) -> str:
    opening, _, content = found.groups()
    if not opening or "<" not in content or "<![CDATA[" in content:
        return found[0]
    shown = visible_text(build_html_tree(content.encode()))
    return opening + shown.replace("&", "&amp;").replace("<", "&lt;") + "\n" * content.count("\n")


def _mend(element: Element) -> None:
    """Unpack what Atom allows to be packed, and put right what feeds often get wrong."""
    kind = element.get("type", "")
    is_binary = "/" in kind and not kind.startswith("text/") and not kind.endswith("xml")
    if element.text and (element.get("mode") == "base64" or is_binary):
        try:
            element.text = safe_text(
                b64decode("".join(element.text.split()), validate=True).decode()
            )
        except ValueError:
            return
        is_markup = "html" in kind
    else:
        is_markup = element.tag == "fullitem" or (kind == "html" and len(element) == 1)
    holder = element[0] if len(element) == 1 else element
    if is_markup and holder.text and not len(holder):
        holder.text = visible_text(build_html_tree(holder.text.encode()))
    if element.text and not element.text.isascii():
        element.text = element.text.translate(_C1)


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
    if reference[:1] == "#":
        return found[0] if _is_character(reference[1:-1]) else " "
    if found[0][0] == "<" or reference[:-1] in _XML_ENTITIES:
        return found[0]
    if reference in html5:
        return "".join(f"&#{ord(character)};" for character in html5[reference])
    return f"&amp;{reference}"


def _is_character(number: str) -> bool:
    code = int(number[1:], 16) if number[0] == "x" else int(number[:9])
    return code <= 0x10FFFF and safe_text(chr(code)) == chr(code)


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
    if source.prefix and namespace != _RSS_1 and not _root_tag(source).startswith(namespace):
        name = f"{source.prefix}_{name}"
    return re.sub("[:.]", "_", name)


def _root_tag(source: Element) -> str:
    return tag_of(source.getroottree().getroot())


def _holds_html(element: Element) -> bool:
    kind = element.get("type")
    return kind in ("html", "text/html") if kind else element.tag in _ESCAPED


def _is_other_link(source: Element) -> bool:
    return tag_of(source).endswith("link") and source.get("rel", "alternate") != "alternate"


def _base_of(source: Element) -> str:
    base = ""
    for holder in reversed([source, *source.iterancestors()]):
        base = absolute(holder.get(_XML_BASE, ""), base)
    return base
