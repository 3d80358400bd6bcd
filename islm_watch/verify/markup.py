"""What the markup says about a value: the words around it, and how it is put together."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from islm_watch.mining.hooks import markup_words, words_of
from islm_watch.page.cells import Cell
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, tag_of
from islm_watch.verify.model import Shares
from islm_watch.verify.shares import normalised

_OUTER_LEVELS = 4
FADE = 0.55  # how much less each level further out says about the value
_MOST_PIECES = 12
_TAG_WORDS = (
    dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), ("<h>", "title"))
    | dict.fromkeys(("b", "strong"), ("<b>",))
    | dict.fromkeys(("i", "em"), ("<i>",))
    | {"time": ("date", "time"), "p": ("<p>",), "small": ("<small>",), "dd": ("<dd>",)}
    | {"h1": ("<h1>", "<h>", "title"), "dt": ("<dt>",), "th": ("<th>",)}
)
# Redesigns swap these words for one another.
_SYNONYMS = {
    word: group[0]
    for group in (
        ("title", "headline", "heading", "name", "caption"),
        ("date", "time", "published", "pubdate", "datetime", "timestamp", "posted"),
        ("summary", "description", "desc", "excerpt", "snippet", "abstract", "intro", "dek"),
        ("author", "byline", "creator", "contributor", "authors"),
        ("price", "prices", "pricing", "cost", "amount"),
        ("category", "categories", "cat"),
        ("kicker", "overline", "eyebrow", "topline", "supertitle"),
        ("location", "place", "address", "locality"),
        ("shipping", "delivery", "postage", "ship"),
        ("id", "guid", "uuid"),
        ("link", "url", "href", "permalink"),
        ("availability", "stock", "inventory"),
    )
    for word in group
}


def markup_of(cells: Sequence[Cell], heads: frozenset[Element]) -> Shares:
    weights: dict[str, float] = {}
    for cell in cells:
        for element, weight in holders(cell, heads):
            for word in words_around(element):
                weights[word] = weights.get(word, 0) + weight
    return normalised(weights)


def words_around(element: Element) -> frozenset[str]:
    is_key = not element.attrib and element.getroottree().getroot().tag != "html"  # JSON, a feed
    return _with_synonyms(
        tag_of(element), words_of(tag_of(element)) if is_key else markup_words(element)
    )


@lru_cache(maxsize=2048)
def _with_synonyms(tag: str, words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(synonym_of, (*words, *_TAG_WORDS.get(tag, ()))))


def synonym_of(word: str) -> str:
    return _SYNONYMS.get(word, word)


def is_hyperlink(cell: Cell) -> bool:
    """The paper's feature H."""
    if cell.element is None:
        return False
    inner = innermost(cell)
    return inner.tag == "a" or next(inner.iterancestors("a"), None) is not None


def are_nested(one: Cell, other: Cell) -> bool:
    if one.element is None or other.element is None:
        return False
    return (
        one.element is other.element
        or one.element in other.element.iterancestors()
        or other.element in one.element.iterancestors()
    )


def pieces_of(cell: Cell) -> int:
    if cell.element is None or not len(cell.element) or visible_text(cell.element) != cell.text:
        return 1
    return sum(1 for _ in islice((t for t in cell.element.itertext() if t.strip()), _MOST_PIECES))


def innermost(cell: Cell) -> Element:
    """The deepest element that holds the whole value."""
    element = cell.element
    assert element is not None
    while len(element) and not (element.text or "").strip():
        if any((child.tail or "").strip() for child in element):
            break
        holding = list(islice((child for child in element if _has_text(child)), 2))
        if len(holding) != 1:
            break
        element = holding[0]
    return element


def _has_text(element: Element) -> bool:
    return any(text.strip() for text in element.itertext())


def holders(cell: Cell, heads: frozenset[Element]) -> Iterator[tuple[Element, float]]:
    """From the value outwards; wrappers that hold nothing else count in full."""
    if cell.element is None:
        return
    element, weight = innermost(cell), 1.0
    while weight > FADE ** (_OUTER_LEVELS + 1):
        yield element, weight
        parent = element.getparent()
        if parent is None or element in heads or parent.tag == "body":
            return
        if _holds_more(parent, element):
            if parent in heads:
                return
            weight *= FADE
        element = parent


def _holds_more(parent: Element, child: Element) -> bool:
    if (parent.text or "").strip():
        return True
    return any((e.tail or "").strip() or (e is not child and _has_text(e)) for e in parent)
