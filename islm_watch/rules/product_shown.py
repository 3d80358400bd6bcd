"""Find a product's name, price and availability in the text that the page shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rapidfuzz import fuzz

from islm_watch.candidates.hints import markup_words
from islm_watch.candidates.markup import is_aside
from islm_watch.page.text import UNSHOWN, visible_text
from islm_watch.page.tree import Element, Page
from islm_watch.rules.product_price import is_named_price, shown_prices
from islm_watch.values.availability import is_stock_phrase, read_availability
from islm_watch.values.model import Availability

_REACH = 2500  # elements after the name; a price further down belongs to something else
_LOOK_BACK = 25  # elements before it, where a few shops put the price
_LONGEST_VALUE = 60
_LARGEST_VALUE = 10  # elements inside one value
_LIKE_TITLE = 85  # out of 100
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
    prices: list[Element]  # several where the page does not make plain which one is to be paid
    availability: Element | None
    buy_button: Element | None

    @property
    def price(self) -> Element | None:
        """The likeliest."""
        return next(iter(self.prices), None)

    @property
    def is_plainly_priced(self) -> bool:
        """An article may name a sum too, but its markup does not call that the price."""
        return self.price is not None and is_named_price(self.price)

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
    return ShownProduct(name, shown_prices(near, name), _availability(near), button)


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


def _availability(near: list[tuple[Element, str]]) -> Element | None:
    """Best is an element that its markup names, since it stays when the phrase changes."""
    phrases = [element for element, text in near if is_stock_phrase(text)]
    named = [e for e, text in near if markup_words(e) & _STOCK_WORDS and read_availability(text)]
    return next(iter(named + phrases), None)


def _is_buy_button(element: Element, text: str) -> bool:
    return bool(_BUY.search(text)) and len(text) <= _LONGEST_VALUE / 2
