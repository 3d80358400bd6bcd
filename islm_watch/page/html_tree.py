"""Build a browser's tree with lexbor, and copy it into lxml for XPath."""

from lxml import etree
from selectolax.lexbor import LexborNode

from islm_watch.page.limits import (
    MAX_ATTRIBUTES,
    MAX_DEPTH,
    MAX_ELEMENTS,
    too_deep,
    too_many_attributes,
    too_many_elements,
)
from islm_watch.page.nesting import lexbor_tree
from islm_watch.page.tree import Element, safe_name, safe_text

_UNSHOWN_CONTENT = frozenset({"script", "style", "noscript", "template"})
STATE = "state"  # the attribute that keeps a script's text, if it may hold a product's data
_SHADOW_ROOT = "shadow-root"  # stands for a template that a browser shows in place


def build_html_tree(markup: bytes, *, keep_unshown: bool = False) -> Element:
    """`markup` is UTF-8."""
    source = lexbor_tree(markup)
    root = etree.HTMLParser().makeelement("html")
    _set_attributes(root, source.attributes)
    level, depth, elements = [(source, root)], 1, 0
    while level:
        if depth > MAX_DEPTH:
            raise too_deep()
        below: list[tuple[LexborNode, Element]] = []
        for node, element in level:
            elements += _copy_children(node, element, below, keep_unshown)
            if elements > MAX_ELEMENTS:
                raise too_many_elements()
        level, depth = below, depth + 1
    if not keep_unshown:
        hide_titles(root)
    return root


def build_text_tree(content: bytes) -> Element:
    """Plain text, in the tree that a browser shows it in."""
    root = etree.HTMLParser().makeelement("html")
    etree.SubElement(root, "head")
    lines = content.decode().replace("\r\n", "\n").replace("\r", "\n")
    etree.SubElement(etree.SubElement(root, "body"), "pre").text = safe_text(lines)
    return root


def hide_titles(root: Element) -> None:
    """A drawing's title is a tooltip, and the page's own belongs in <head> wherever it stands."""
    head = root.find("head")
    for element in list(root.iter("title", "desc")):
        if next(element.iterancestors("svg"), None) is not None:
            element.clear(keep_tail=True)
        elif element.tag == "title" and element.getparent() is not head:
            if head is not None and head.find("title") is None:
                etree.SubElement(head, "title").text = element.text
            element.text = None


def _copy_children(
    node: LexborNode, parent: Element, below: list[tuple[LexborNode, Element]], keep_unshown: bool
) -> int:
    """Copy one level, and add to `below` what is still to be copied. Returns the elements made."""
    last: Element | None = None
    text, count = "", 0
    child = node.first_child
    while child is not None:
        tag = child.tag
        if tag == "-text":
            text += child.text_content or ""
        elif tag and tag[0].isalpha():
            if text:
                _set_text(parent, last, text)
                text = ""
            try:
                last = etree.SubElement(parent, tag)
            except ValueError:
                last = etree.SubElement(parent, safe_name(tag))
            if attributes := child.attributes:
                _set_attributes(last, attributes)
            count += 1
            if tag not in _UNSHOWN_CONTENT:
                below.append((child, last))
            elif content := _unshown_content(child, last, keep_unshown):
                below.append((content, last))
        child = child.next
    if text:
        _set_text(parent, last, text)
    return count


def _unshown_content(node: LexborNode, copy: Element, keep: bool) -> LexborNode | None:
    """The node whose children belong in the copy, if any do."""
    if copy.tag == "script" and "ld+json" not in copy.get("type", ""):
        text = node.text(deep=False)
        if 'rice":' in text or 'rice" :' in text:
            copy.set(STATE, safe_text(text))
    if copy.tag != "template":
        return node if keep or "ld+json" in copy.get("type", "") else None
    if copy.get("shadowrootmode"):
        copy.tag = _SHADOW_ROOT
    elif not keep:
        return None
    # lexbor shows a template's content only as text. Rows need a table around them to survive.
    content = (node.html or "").partition(">")[2].removesuffix("</template>").lstrip()
    holder = "tbody" if content.startswith("<tr") else "body"
    opening = "<table><tbody>" if holder == "tbody" else "<body>"
    return lexbor_tree((opening + content).encode()).css_first(holder)


def _set_attributes(element: Element, attributes: dict[str, str | None]) -> None:
    if len(attributes) > MAX_ATTRIBUTES:
        raise too_many_attributes()
    for name, value in attributes.items():
        try:
            element.set(name, value or "")
        except ValueError:
            element.set(safe_name(name), safe_text(value or ""))


def _set_text(parent: Element, last: Element | None, text: str) -> None:
    try:
        if last is None:
            parent.text = text
        else:
            last.tail = text
    except ValueError:
        _set_text(parent, last, safe_text(text))
