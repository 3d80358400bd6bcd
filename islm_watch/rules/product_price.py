"""Which of the sums that a product page shows is the product's price."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from islm_watch.candidates.hints import markup_words, words_of
from islm_watch.candidates.labels import label_before
from islm_watch.candidates.markup import stands_struck, steps_up
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.values.folding import plain
from islm_watch.values.numbers import sole_price

_WORDS_BESIDE_PRICE = 20  # characters, as in "incl. VAT"
_CLEAR_LEAD = 0.5  # in cost; less comes from order or repetition alone, which settle nothing
_PRICE_WORDS = frozenset({"price", "preis", "prix", "precio", "prezzo", "preco", "amount"})
_PAID_WORDS = frozenset({"sale", "current", "now", "our", "final", "special", "deal", "selected"})
_OTHER_PRICE = re.compile(
    r"\b(?:old|was|list|rrp|msrp|mrp|uvp|compare|strike\w*|original|before|previous|save|savings?"
    r"|shipping|delivery|versand\w*|tax|monthly|month|mo|instal+ments?|unit|statt|over|orders?|off)\b",
    re.IGNORECASE,
)
_WITH_TAX = re.compile(r"\bin[ck]l", re.IGNORECASE)


class _Sum(NamedTuple):
    element: Element
    digits: str
    steps: int  # from the product's name
    cost: float


def shown_prices(near: list[tuple[Element, str]], name: Element) -> list[Element]:
    """The likeliest, then each other sum with as good a claim, as formats and sizes have."""
    sums = sorted(_sums(near, name), key=lambda each: each.cost)
    by_digits: dict[str, Element] = {}
    for each in sums:
        if _is_as_likely(each, sums[0]):
            by_digits.setdefault(each.digits, each.element)
    return list(by_digits.values())


def is_named_price(element: Element) -> bool:
    return bool(_words_around(element) & _PRICE_WORDS)


def _is_named_paid(element: Element) -> bool:
    """By any class: `current` and `selected` are states, which `markup_words` leaves out."""
    classes = " ".join(holder.get("class", "") for holder in _with_wrappers(element))
    return bool((_words_around(element) | words_of(classes)) & _PAID_WORDS)


def _sums(near: list[tuple[Element, str]], name: Element) -> list[_Sum]:
    """The first after the name costs least, unless another is nearer, named or said more often."""
    prices = [(e, *price) for e, text in near if (price := _own_price(e, plain(text)))]
    repeats = Counter(digits for element, digits, _ in prices if not len(element))
    order = list(dict.fromkeys(digits for _, digits, _ in prices))
    sums = []
    for element, digits, has_words in prices:
        steps = steps_up(name, element)
        against = 0.15 * order.index(digits) + 0.3 * steps + 0.5 * has_words
        against += 0.2 * bool(len(element))
        named = is_named_price(element) + 0.5 * _is_named_paid(element)
        sums.append(_Sum(element, digits, steps, against - named - 0.3 * min(repeats[digits], 4)))
    return sums


def _is_as_likely(other: _Sum, best: _Sum) -> bool:
    if other.steps > best.steps or _is_named_paid(best.element) > _is_named_paid(other.element):
        return False
    looks = [(each.element.tag, each.element.get("class")) for each in (other, best)]
    return other.cost - best.cost < _CLEAR_LEAD or looks[0] == looks[1]


def _own_price(element: Element, text: str) -> tuple[str, bool] | None:
    """The digits of a price that may be the product's, and whether words stand beside it."""
    amount = sole_price(text)
    if (
        amount is None
        or not amount.sign
        or not amount.digits.strip("0.,")
        or element.tag == "input"
    ):
        return None
    rest = text[: amount.start] + text[amount.end :]
    if len(rest) > _WORDS_BESIDE_PRICE or _is_other_price(element, text, rest):
        return None
    return amount.digits, bool(rest)


def _is_other_price(element: Element, text: str, rest: str) -> bool:
    """An old price, a saving or the postage."""
    parent = next(element.iterancestors())
    if any(map(stands_struck, element.iter())):
        return True
    label = label_before(Cell(text, element)) or ""
    names = markup_words(element) | (markup_words(parent) - {"list"})
    said = " ".join([label if len(label) <= _WORDS_BESIDE_PRICE else "", rest, *names])
    return bool(_OTHER_PRICE.search(said)) and not _WITH_TAX.search(said)


def _words_around(element: Element) -> frozenset[str]:
    return frozenset().union(*map(markup_words, _with_wrappers(element)))


def _with_wrappers(element: Element) -> tuple[Element, ...]:
    return (element, *islice(element.iterancestors(), 2))
