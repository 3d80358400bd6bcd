"""Build a browser's tree with lexbor, and copy it into lxml for XPath."""

import re

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from islm_watch.errors import PageError
from islm_watch.page.tree import Element

MAX_DEPTH = 2000  # browsers flatten at 512; unclosed rows on real pages go deeper

# lxml refuses these characters, and no page shows them.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^\w:.-]")
_UNSHOWN_CONTENT = frozenset({"script", "style", "noscript", "template"})


def build_html_tree(text: str) -> Element:
    source = LexborHTMLParser(_NOT_XML.sub("", text)).root
    assert source is not None  # HTML5 parsing always makes <html>
    root = etree.HTMLParser().makeelement("html")
    _copy_attributes(source, root)
    pending = [(source, root, 1)]
    while pending:
        node, element, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise PageError(f"the page nests its elements more than {MAX_DEPTH} deep")
        pending += [(*pair, depth + 1) for pair in _copy_children(node, element)]
    return root


def _copy_children(node: LexborNode, parent: Element) -> list[tuple[LexborNode, Element]]:
    """Copy one level, and return the children whose own content is still to be copied."""
    unfinished = []
    last: Element | None = None
    for child in node.iter(include_text=True):
        tag = child.tag
        if tag == "-text":
            _append_text(parent, last, child.text_content or "")
        elif tag and tag[0].isalpha():
            last = _new_child(parent, tag)
            _copy_attributes(child, last)
            if tag not in _UNSHOWN_CONTENT or "ld+json" in last.get("type", ""):
                unfinished.append((child, last))
    return unfinished


def _new_child(parent: Element, tag: str) -> Element:
    try:
        return etree.SubElement(parent, tag)
    except ValueError:
        return etree.SubElement(parent, _NOT_IN_NAME.sub("_", tag))


def _copy_attributes(node: LexborNode, element: Element) -> None:
    for name, value in node.attributes.items():
        try:
            element.set(name, value or "")
        except ValueError:
            element.set(_NOT_IN_NAME.sub("_", name) or "_", _for_xml(value or ""))


def _append_text(parent: Element, last: Element | None, text: str) -> None:
    try:
        if last is None:
            parent.text = (parent.text or "") + text
        else:
            last.tail = (last.tail or "") + text
    except ValueError:  # a control character that was written as an entity
        _append_text(parent, last, _for_xml(text))


def _for_xml(text: str) -> str:
    return _NOT_XML.sub("", text.replace("\f", " "))
