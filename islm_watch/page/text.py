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
        return collapse(element.text or "")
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
    return collapse("".join(parts))


def is_hidden(element: Element) -> bool:
    """Whether the markup itself hides the element; style sheets are not read."""
    style = element.get("style", "").replace(" ", "").lower()
    return element.get("hidden") is not None or "display:none" in style
