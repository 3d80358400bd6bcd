"""The text that a reader sees."""

from islm_watch.page.tree import Element, tag_of

UNSHOWN = frozenset({"script", "style", "noscript", "template", "head"})
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCKS = frozenset(
    """address article aside blockquote body br button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu
    nav ol option p pre section summary table tbody td tfoot th thead tr ul""".split()  # noqa: SIM905
)


def collapse(text: str) -> str:
    return " ".join(text.split())


def visible_text(element: Element) -> str:
    """The element's text, white space collapsed, with a space between blocks."""
    if not len(element):
        return " ".join((element.text or "").split())
    return collapse(_written_text(element))


def visible_texts(top: Element, depth: int) -> dict[Element, str]:
    """The `visible_text` of an element and of all down to this depth in it, in one walk."""
    texts: dict[Element, str] = {}
    _note_texts(top, depth, texts)
    return texts


def _note_texts(element: Element, depth: int, texts: dict[Element, str]) -> str:
    written = (element.text or "") if depth else _written_text(element)
    if depth and len(element):
        parts = [written]
        for child in element:
            inner, tag = _note_texts(child, depth - 1, texts), child.tag
            if tag not in UNSHOWN:
                parts.append(f" {inner} " if tag in BLOCKS else inner)
            parts.append(child.tail or "")
        written = "".join(parts)
        if len(element) == 1 and tag not in UNSHOWN and not (parts[0] + parts[-1]).strip():
            texts[element] = texts[child]  # a mere wrapper, as most are
            return written
    texts[element] = " ".join(written.split())
    return written


def _written_text(element: Element) -> str:
    parts = [element.text or ""]
    pending: list[Element | str] = [*reversed(element)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            parts.append(item)
            continue
        tag, tail = tag_of(item), item.tail or ""
        if tag in UNSHOWN:
            parts.append(tail)
            continue
        gap = " " if tag in BLOCKS else ""
        parts += (gap, item.text or "")
        pending.append(gap + tail)
        pending += reversed(item)
    return "".join(parts)


def is_hidden(element: Element) -> bool:
    """Whether the markup itself hides the element; style sheets are not read."""
    style = element.get("style", "").replace(" ", "").lower()
    return element.get("hidden") is not None or "display:none" in style
