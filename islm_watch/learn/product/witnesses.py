"""Everything on a page that may tell its product's name, price or stock."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_DOWN, Decimal
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz

from islm_watch.lexicon import shop
from islm_watch.page.stated import Item, Stated, stated_on
from islm_watch.page.struck import price_text
from islm_watch.page.text import UNSHOWN, collapse, visible_text
from islm_watch.page.tree import Element, Page
from islm_watch.values.amounts import Amount
from islm_watch.values.availability import is_buy_phrase, read_availability
from islm_watch.values.folding import plain
from islm_watch.values.infer import learn_format
from islm_watch.values.model import Availability
from islm_watch.values.numbers import read_price, sole_price

_LONGEST_VALUE = 70  # characters
_LARGEST_VALUE = 12  # elements inside one value
_LEVELS = 4  # above its digits, at which a price may be whole
_MOST_TEXTS = 6000  # on either side of the name; what is further away belongs to something else
_LIKE_TITLE = 85  # out of 100
_DIGIT = re.compile(r"\d")
_CENTS = re.compile(r"(.+)[.,](\d\d)")
_NAMING = ("class", "id", "itemprop", "name", "data-test", "data-testid", "data-test-id", "data-qa")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")


class Text(NamedTuple):
    """One text node."""

    place: int  # among the page's texts
    holder: Element
    text: str


class ShownPrice(NamedTuple):
    place: int
    inner: Element  # holds the digits
    element: Element  # holds the whole price, and perhaps a former one that is struck out
    text: str
    amount: Amount
    value: Decimal


class ShownStock(NamedTuple):
    place: int
    element: Element
    text: str
    state: Availability
    is_buy: bool


@dataclass
class Witnesses:
    page: Page

    @cached_property
    def stated(self) -> Stated:
        return stated_on(self.page)

    @cached_property
    def items(self) -> list[Item]:
        return [item for item in self.stated.items if item.is_product or item.offers]

    @cached_property
    def stated_name(self) -> str | None:
        return next(filter(None, (item.name for item in self.items)), None)

    @cached_property
    def heading(self) -> Element | None:
        """What shows the stated name, or repeats the page's title; else its only `h1`."""
        titles = [title.casefold() for title in (self.stated_name, self.page.title) if title]
        headings = {h: visible_text(h).casefold() for h in self.page.body.iter("h1", "h2")}
        for title in titles:
            alike = [h for h, text in headings.items() if len(text) > 2 and are_alike(text, title)]
            if alike:  # the shop's own name is in the title too, but is shorter and a link
                return max(alike, key=lambda h: _claim(h, headings[h], title))
        quoted = (t.holder for t in self.texts if _is_most_of(t.text.casefold(), titles))
        first = [heading for heading, text in headings.items() if heading.tag == "h1" and text]
        unlinked = (holder for holder in quoted if holder.tag not in ("a", "li"))
        return first[-1] if 0 < len(first) <= 2 else next(unlinked, None)

    @cached_property
    def texts(self) -> list[Text]:
        """In page order, with the captions of `input` buttons."""
        nodes = self.page.body.xpath(".//text()[normalize-space()] | .//input[@value][@type]")
        texts: list[Text] = []
        for node in nodes:
            if not isinstance(node, str):
                if node.get("type", "").lower() in ("submit", "button"):
                    texts.append(Text(len(texts), node, collapse(node.get("value", ""))))
                continue
            holder = node.getparent().getparent() if node.is_tail else node.getparent()  # type: ignore[attr-defined]
            if holder is not None and holder.tag not in UNSHOWN:
                texts.append(Text(len(texts), holder, collapse(node)))
        return texts

    @cached_property
    def start(self) -> int:
        """The place of the heading."""
        inside = set() if self.heading is None else set(self.heading.iter())
        return next((text.place for text in self.texts if text.holder in inside), 0)

    @cached_property
    def short_texts(self) -> list[Text]:
        near = self.texts[max(0, self.start - _MOST_TEXTS) : self.start + _MOST_TEXTS]
        return [text for text in near if len(text.text) <= _LONGEST_VALUE]

    @cached_property
    def prices(self) -> list[ShownPrice]:
        found: dict[Element, ShownPrice] = {}
        stated = {price for item in self.items for price in item.prices}
        for text in self.short_texts:
            price = _DIGIT.search(text.text) and _price_at(text, self.page.language)
            if price and price.element not in found:
                is_named = shop.PRICE.search(names_of(price.inner, price.element, 1))
                if price.amount.sign or is_named or price.value in stated:
                    found[price.element] = price
        signed = [price for price in found.values() if price.amount.sign]
        wholes = {
            (p.place + step, p.value.to_integral(ROUND_DOWN))
            for p in signed
            for step in range(-3, 4)
        }
        return [p for p in found.values() if p.amount.sign or (p.place, p.value) not in wholes]

    @cached_property
    def stock(self) -> list[ShownStock]:
        found: dict[Element, ShownStock] = {}
        for place, holder, text in self.short_texts:
            if _stock_of(text) is not None:
                whole = visible_text(holder) if _is_small(holder) else ""
                text = whole if 0 < len(whole) <= _LONGEST_VALUE else text
                if state := _stock_of(text):
                    found.setdefault(
                        holder, ShownStock(place, holder, text, state, is_buy_phrase(text))
                    )
        return list(found.values())

    def shows(self, name: str) -> bool:
        heading = "" if self.heading is None else visible_text(self.heading)
        return bool(heading) and are_alike(heading.casefold(), name.casefold())


_stock_of = lru_cache(maxsize=2048)(read_availability)


def are_alike(one: str, other: str) -> bool:
    return fuzz.partial_ratio(one, other) >= _LIKE_TITLE


def _claim(heading: Element, text: str, title: str) -> tuple[bool, bool, bool, int]:
    is_most = 3 * len(text) > len(title)
    return is_most, heading.find(".//a") is None, heading.tag == "h1", -abs(len(text) - len(title))


def _is_most_of(text: str, titles: list[str]) -> bool:
    return any(2 * len(text) > len(title) and text in title for title in titles)


def names_of(inner: Element, outer: Element | None = None, above: int = 0) -> str:
    """How the markup names the elements from `inner` out to `outer`, and so many around that."""
    line = [inner, *islice(inner.iterancestors(), _LEVELS + above)]
    last = line.index(outer) if outer is not None and outer in line else 0
    names = (element.get(name) for element in line[: last + 1 + above] for name in _NAMING)
    return _spaced(" ".join(filter(None, names)))


@lru_cache(maxsize=4096)
def _spaced(names: str) -> str:
    return _WORD_BREAK.sub(" ", names)


def _is_small(element: Element) -> bool:
    return next(islice(element.iter(), _LARGEST_VALUE, None), None) is None


def _price_at(text: Text, language: str | None) -> ShownPrice | None:
    """The outermost element that shows these digits as a price and no more; else the innermost."""
    best: tuple[Element, str, Amount] | None = None
    for element in _holders(text):
        shown = plain(price_text(element))
        if len(shown) > _LONGEST_VALUE or _digits(text.text) not in _digits(shown):
            break
        amount = sole_price(shown)
        is_bare = amount is not None and not any(map(str.isalnum, _around(shown, amount)))
        is_same = amount and best and amount.digits == best[2].digits
        if amount and (best is None or (is_same and is_bare) or _completes(amount, best[2])):
            best = element, shown, amount
        elif best and best[2].sign:
            break
    if best is None:
        return None
    element, shown, amount = best
    value = _value_of(shown, language)
    return ShownPrice(text.place, text.holder, element, shown, amount, value) if value else None


def _completes(amount: Amount, part: Amount) -> bool:
    """With its cents, its whole part or its currency."""
    if amount.digits == part.digits:
        return bool(amount.sign) and not part.sign
    split = _CENTS.fullmatch(amount.digits)
    return split is not None and _digits(part.digits) in map(_digits, split.groups())


@lru_cache(maxsize=2048)
def _value_of(text: str, language: str | None) -> Decimal | None:
    value = read_price(text, learn_format("price", [text], language)).value
    return value if isinstance(value, Decimal) and value > 0 else None


def _holders(text: Text) -> Iterator[Element]:
    for element in (text.holder, *islice(text.holder.iterancestors(), _LEVELS)):
        if not _is_small(element):
            return
        yield element


def _around(text: str, amount: Amount) -> str:
    """Less a second copy of the price, which shops add for screen readers."""
    return text.replace(text[amount.start : amount.end], "")


def _digits(text: str) -> str:
    return "".join(_DIGIT.findall(text))
