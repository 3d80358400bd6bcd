"""What the markup says of a value: the words around it, whether it shows, and a figure's role."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice

from islm_watch.candidates.hints import markup_words, words_of
from islm_watch.candidates.labels import label_before
from islm_watch.lexicon import markup as names
from islm_watch.lexicon import wording
from islm_watch.page.cells import Cell
from islm_watch.page.struck import is_struck
from islm_watch.page.text import is_hidden, visible_text
from islm_watch.page.tree import Element, tag_of

_OUTER_LEVELS = 4
FADE = 0.55  # how much less each level further out says about the value
_MOST_PIECES = 12
PLAIN = "plain"  # the role of the price to pay
FORMER = "former price"
_NEAR_FIGURE = 16  # characters in which "was" may go before, or "/month" follow
_CARD_LEVELS = 14
_CARDS = 2  # like siblings that make a list of other items
_FARTHEST = 60  # ancestors looked at; this bounds the cost on deep pages
_TAG_WORDS = (
    dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), ("<h>", "title"))
    | dict.fromkeys(("b", "strong"), ("<b>",))
    | dict.fromkeys(("i", "em"), ("<i>",))
    | {"time": ("date", "time"), "p": ("<p>",), "small": ("<small>",), "dd": ("<dd>",)}
    | {"h1": ("<h1>", "<h>", "title"), "dt": ("<dt>",), "th": ("<th>",)}
)


def markup_of(cells: Sequence[Cell], heads: frozenset[Element]) -> dict[str, float]:
    """How much each word of the markup says about these values."""
    weights: dict[str, float] = {}
    for cell in cells:
        for element, weight in holders(cell, heads):
            for word in words_around(element):
                weights[word] = weights.get(word, 0) + weight
    return weights


def words_around(element: Element) -> frozenset[str]:
    is_key = not element.attrib and element.getroottree().getroot().tag != "html"  # JSON, a feed
    return _with_synonyms(
        tag_of(element), words_of(tag_of(element)) if is_key else markup_words(element)
    )


@lru_cache(maxsize=2048)
def _with_synonyms(tag: str, words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(synonym_of, (*words, *_TAG_WORDS.get(tag, ()))))


def synonym_of(word: str) -> str:
    return names.SYNONYMS.get(word, word)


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


def role_of(cell: Cell, heads: frozenset[Element]) -> str:
    element = cell.element
    if element is None:
        return PLAIN
    before, _, after = visible_text(element).partition(cell.text)
    if wording.PER_PERIOD.search(cell.text + _text_after(element, after)):
        return "instalment"
    if element.getroottree().getroot() in heads and stands_in_card(element):
        return "price of another item"
    return _role_by_markup(cell, heads) or _role_by_wording(cell, before, after) or PLAIN


def stands_in_card(element: Element) -> bool:
    """On a page about one item: whether this belongs to one of several others."""
    return any(map(_is_card, islice(element.iterancestors(), _CARD_LEVELS)))


def _role_by_markup(cell: Cell, heads: frozenset[Element]) -> str | None:
    for element, weight in holders(cell, heads):
        if is_struck(element):
            return FORMER
        words = markup_words(element) if weight >= FADE else frozenset()
        if role := next(
            (role for role, marks in names.FIGURE_ROLES.items() if marks & words), None
        ):
            return role
    return None


def _role_by_wording(cell: Cell, before: str, after: str) -> str | None:
    """A label with a figure in it belongs to that figure."""
    label = re.split(r"\d", before[-_NEAR_FIGURE:])[-1] if before else label_before(cell) or ""
    said = cell.text if any(map(str.isdigit, label)) else f"{label} {cell.text}"
    found = [role for role, words in wording.FIGURE_LABELS.items() if words.search(said)]
    return next(
        iter(
            found or [role for role, words in wording.AFTER_A_FIGURE.items() if words.match(after)]
        ),
        None,
    )


def _text_after(element: Element, inside: str) -> str:
    following = element.getnext()
    after = f"{inside} {element.tail or ''}".strip()
    if not after and following is not None and not len(following):
        after = (following.text or "").strip()
    return "" if any(map(str.isdigit, after[:_NEAR_FIGURE])) else f" {after[:_NEAR_FIGURE]}"


def _is_card(element: Element) -> bool:
    if element.tag not in ("li", "article") and not element.get("class"):
        return False
    near = (
        *islice(element.itersiblings(), _CARDS),
        *islice(element.itersiblings(preceding=True), _CARDS),
    )
    alike = [e for e in near if (e.tag, e.get("class")) == (element.tag, element.get("class"))]
    is_item = element.tag in ("li", "article")
    return len(alike) >= _CARDS and all(
        _is_linked(e, needs_picture=not is_item) for e in (element, *alike)
    )


def _is_linked(element: Element, *, needs_picture: bool) -> bool:
    has_link = element.find(".//a") is not None and element.find(".//h1") is None
    return has_link and (not needs_picture or element.find(".//img") is not None)


def is_aside(element: Element, heading: Element | None) -> bool:
    """In a menu, a sidebar or a hidden part. What also holds the main heading is only layout."""
    around_heading = set() if heading is None else set(heading.iterancestors())
    for holder in (element, *islice(element.iterancestors(), _FARTHEST)):
        if holder in around_heading or holder.tag == "body":
            return False
        is_landmark = holder.tag != "header" and is_boilerplate_landmark(holder)
        if is_landmark or holder.tag in ("head", "select") or is_named_boilerplate(holder):
            return True
        if is_hidden(holder):
            return True
    return False


def is_boilerplate_landmark(element: Element) -> bool:
    return element.tag in names.BOILERPLATE_TAGS or element.get("role") in names.BOILERPLATE_ROLES


def is_named_boilerplate(element: Element) -> bool:
    return _is_boilerplate_name(element.get("class"), element.get("id"))


@lru_cache(maxsize=4096)
def _is_boilerplate_name(classes: str | None, identifier: str | None) -> bool:
    said = names.NO_REGION.sub("", f"{classes or ''} {identifier or ''}".lower())
    return names.BOILERPLATE.search(said) is not None


def is_out_of_sight(element: Element) -> bool:
    """Hidden by the markup, or in a pop-up."""
    line = (element, *islice(element.iterancestors("div", "span", "section", "ul"), _CARD_LEVELS))
    return any(is_hidden(e) or not names.OUT_OF_SIGHT.isdisjoint(markup_words(e)) for e in line)


def is_advert(block: Element) -> bool:
    return not names.ADVERT.isdisjoint(markup_words(block))


def stands_struck(element: Element) -> bool:
    """Whether it is crossed out, itself or by a wrapper."""
    return any(map(is_struck, (element, *islice(element.iterancestors(), 2))))


def steps_up(element: Element, other: Element) -> int:
    """How many levels above the element the other one is first in sight."""
    around_other = {other, *other.iterancestors()}
    line = (element, *element.iterancestors())
    return next(steps for steps, holder in enumerate(line) if holder in around_other)


def anchor_of(cell: Cell) -> Element | None:
    """The link that the cell's text is written on."""
    inner = innermost(cell)
    around = (e for e in (inner, *islice(inner.iterancestors(), _OUTER_LEVELS)) if e.tag == "a")
    texts = ((a, "".join(a.itertext()).strip()) for a in inner.iterdescendants("a"))
    inside = (a for a, text in texts if 2 * len(text) > len(cell.text) and text[:9] in cell.text)
    return next(chain(around, inside), None)
