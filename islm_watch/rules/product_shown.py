"""Find a product's name, price and availability in the text that the page shows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rapidfuzz import fuzz

from islm_watch.mining.annotation import label_before
from islm_watch.mining.hooks import markup_words
from islm_watch.page.cells import Cell
from islm_watch.page.text import UNSHOWN, visible_text
from islm_watch.page.tree import Element, Page
from islm_watch.rules.one_record_places import is_aside, is_struck, steps_up
from islm_watch.values.availability import is_stock_phrase, read_availability
from islm_watch.values.folding import plain
from islm_watch.values.model import Availability
from islm_watch.values.numbers import sole_price

_REACH = 2500  # elements after the name; a price further down belongs to something else
_LOOK_BACK = 25  # elements before it, where a few shops put the price
_LONGEST_VALUE = 60
_WORDS_BESIDE_PRICE = 20  # characters, as in "incl. VAT"
_LARGEST_VALUE = 10  # elements inside one value
_LIKE_TITLE = 85  # out of 100
_PRICE_WORDS = frozenset({"price", "preis", "prix", "precio", "prezzo", "preco", "amount"})
_PAID_WORDS = frozenset({"sale", "current", "now", "our", "final", "special", "deal", "selected"})
_OTHER_PRICE = re.compile(
    r"\b(?:old|was|list|rrp|msrp|mrp|uvp|compare|strike\w*|original|before|previous|save|savings?"
    r"|shipping|delivery|versand\w*|tax|monthly|month|mo|instal+ments?|unit|statt|over|orders?|off)\b",
    re.IGNORECASE,
)
_WITH_TAX = re.compile(r"\bin[ck]l", re.IGNORECASE)
_STOCK_WORDS = frozenset({"availability", "stock", "instock", "outofstock", "inventory"})
_BUY = re.compile(
    r"add[-_ ]?to[-_ ]?(?:shopping[-_ ]?)?(?:cart|basket|bag|trolley)|buy[-_ ]?now|^buy$"
    r"|in den (?:warenkorb|einkaufswagen)|au panier|a la cesta|al carr(?:ito|ello)|ao carrinho"
    r"|in winkelwagen|do koszyka|в корзину|カートに|加入购物车|加入購物車|장바구니 담기",
    re.IGNORECASE,
)


@dataclass
class ShownProduct:
    name: Element
    price: Element | None
    availability: Element | None
    buy_button: Element | None

    @property
    def is_plainly_priced(self) -> bool:
        """An article may name a sum too, but its markup does not call that the price."""
        return self.price is not None and bool(_words_around(self.price) & _PRICE_WORDS)

    @property
    def named_stock(self) -> Availability | None:
        """What the page shows, if its markup says that this is the availability."""
        element = self.availability
        is_named = element is not None and markup_words(element) & _STOCK_WORDS
        return (
            read_availability(visible_text(element)) if element is not None and is_named else None
        )

    def bears(self, name: str) -> bool:
        return (
            fuzz.partial_ratio(visible_text(self.name).casefold(), name.casefold()) >= _LIKE_TITLE
        )


def shown_product(page: Page, stated_name: str | None) -> ShownProduct | None:
    name = _name(page, stated_name)
    if name is None:
        return None
    near = [pair for pair in _short_texts(page, name) if not is_aside(pair[0], name)]
    button = next((element for element, text in near if _is_buy_button(element, text)), None)
    return ShownProduct(name, _price(near, name), _availability(near), button)


def _name(page: Page, stated_name: str | None) -> Element | None:
    """The heading that the page's title, or its stated name, repeats; else its only `h1`."""
    title = (stated_name or page.title).casefold()
    headings = {h: text for h in page.body.iter("h1", "h2") if (text := visible_text(h).casefold())}
    first = [heading for heading in headings if heading.tag == "h1"]
    alike = [h for h, text in headings.items() if fuzz.partial_ratio(text, title) >= _LIKE_TITLE]
    if alike:  # the shop's own name is in the title too, but is shorter and a link
        return max(alike, key=lambda h: (h.find(".//a") is None, h.tag == "h1", len(headings[h])))
    return first[-1] if 0 < len(first) <= 2 else None


def _short_texts(page: Page, name: Element) -> Iterator[tuple[Element, str]]:
    """The small elements around the name: first those after it, then those just before."""
    elements = list(page.body.iter())
    at = elements.index(name)
    for element in elements[at + 1 : at + _REACH] + elements[max(0, at - _LOOK_BACK) : at][::-1]:
        is_small = next(islice(element.iter(), _LARGEST_VALUE, None), None) is None
        if is_small and element.tag not in UNSHOWN:
            text = visible_text(element) or element.get("value", "")
            if 0 < len(text) <= _LONGEST_VALUE:
                yield element, text


def _price(near: list[tuple[Element, str]], name: Element) -> Element | None:
    """The first after the name, unless another is nearer, better named or said more often."""
    prices = [(e, *price) for e, text in near if (price := _own_price(e, plain(text)))]
    repeats = Counter(digits for element, digits, _ in prices if not len(element))
    order = list(dict.fromkeys(digits for _, digits, _ in prices))
    costs = {
        element: 0.15 * order.index(digits)
        + 0.3 * steps_up(name, element)
        + 0.5 * has_words
        + 0.2 * bool(len(element))
        - 0.3 * min(repeats[digits], 4)
        - 1.0 * bool(_words_around(element) & _PRICE_WORDS)
        - 0.5 * bool(_words_around(element) & _PAID_WORDS)
        for element, digits, has_words in prices
    }
    return min(costs, key=costs.__getitem__, default=None)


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
    if any(map(is_struck, element.iter())):
        return True
    label = label_before(Cell(text, element)) or ""
    names = markup_words(element) | (markup_words(parent) - {"list"})
    said = " ".join([label if len(label) <= _WORDS_BESIDE_PRICE else "", rest, *names])
    return bool(_OTHER_PRICE.search(said)) and not _WITH_TAX.search(said)


def _availability(near: list[tuple[Element, str]]) -> Element | None:
    """Best is an element that its markup names, since it stays when the phrase changes."""
    phrases = [element for element, text in near if is_stock_phrase(text)]
    named = [e for e, text in near if markup_words(e) & _STOCK_WORDS and read_availability(text)]
    return next(iter(named + phrases), None)


def _is_buy_button(element: Element, text: str) -> bool:
    return bool(_BUY.search(text)) and len(text) <= _LONGEST_VALUE / 2


def _words_around(element: Element) -> frozenset[str]:
    return frozenset().union(*map(markup_words, (element, *islice(element.iterancestors(), 2))))
