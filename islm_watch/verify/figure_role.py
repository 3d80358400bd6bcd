"""What a figure is marked as: the price, or a former price, an instalment, a saving or postage."""

import re
from itertools import islice

from islm_watch.mining.annotation import label_before
from islm_watch.mining.hooks import markup_words
from islm_watch.page.cells import Cell
from islm_watch.page.struck import is_struck
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element
from islm_watch.verify.markup import FADE, holders

PLAIN = "plain"
_NEAR_FIGURE = 16  # characters in which "was" may go before, or "/month" follow
_CARD_LEVELS = 14
_CARDS = 2  # like siblings that make a list of other items
_ROLE_WORDS = {
    "former price": frozenset(
        {"old", "was", "strike", "struck", "strikethrough", "through", "crossed", "original"}
        | {"compare", "before", "previous", "rrp", "msrp", "mrp", "uvp", "former"}
    ),
    "instalment": frozenset(
        {"instalment", "installment", "instalments", "installments", "monthly", "financing", "emi"}
    ),
    "saving": frozenset({"save", "saving", "savings"}),
    "shipping": frozenset({"shipping", "delivery", "postage", "ship"}),
}
_ROLE_LABELS = {
    "former price": re.compile(
        r"\b(?:was|rrp|msrp|m\.?r\.?p|uvp|statt|avant|antes|(?:list|regular|original|old) price)\b"
        r"|原价|定価",
        re.IGNORECASE,
    ),
    "saving": re.compile(r"\b(?:save|saving|sparen|économisez|ahorras?)\b", re.IGNORECASE),
    "shipping": re.compile(r"\b(?:shipping|delivery|postage|versand|livraison)\b", re.IGNORECASE),
}
_PER_PERIOD = re.compile(
    r"(?:/|\b(?:per|a|pro|im|par|al|por) )\s*(?:mo|month|mth|monat|mois|mes|mese|maand|wk|week)\b"
    r"|\b(?:monthly|mtl|monatlich|instal?lments?)\b|\b\d\d? ?[x×] ?\D{0,4}\d|/月|月々|每月",
    re.IGNORECASE,
)
_NAMED_AFTER = {
    "shipping": re.compile(r"\s*(?:shipping|delivery|postage|versand|livraison)\b", re.IGNORECASE),
    "saving": re.compile(r"\s*(?:off|saving|rabatt)\b", re.IGNORECASE),
}


def role_of(cell: Cell, heads: frozenset[Element]) -> str:
    element = cell.element
    if element is None:
        return PLAIN
    before, _, after = visible_text(element).partition(cell.text)
    if _PER_PERIOD.search(cell.text + _text_after(element, after)):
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
            return "former price"
        words = markup_words(element) if weight >= FADE else frozenset()
        if role := next((role for role, marks in _ROLE_WORDS.items() if marks & words), None):
            return role
    return None


def _role_by_wording(cell: Cell, before: str, after: str) -> str | None:
    """A label with a figure in it belongs to that figure."""
    label = re.split(r"\d", before[-_NEAR_FIGURE:])[-1] if before else label_before(cell) or ""
    wording = cell.text if any(map(str.isdigit, label)) else f"{label} {cell.text}"
    found = [role for role, words in _ROLE_LABELS.items() if words.search(wording)]
    return next(
        iter(found or [role for role, words in _NAMED_AFTER.items() if words.match(after)]), None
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
