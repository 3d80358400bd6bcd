"""The one thing that a page says it is about, and its offers, as schema.org defines them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple, get_args
from urllib.parse import parse_qsl, urljoin, urlsplit

from islm_watch.page.stated_things import Source, Thing, listed, term, text_of, things_of
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page

SOURCES: tuple[Source, ...] = get_args(Source)

# These describe the site or the frame of the page, not its subject.
_FRAME_TYPES = frozenset(
    {"website", "webpage", "itempage", "breadcrumblist", "listitem", "organization", "corporation"}
    | {"searchaction", "sitenavigationelement", "imageobject", "wpheader", "wpfooter", "wpsidebar"}
    | {"collectionpage", "itemlist", "searchresultspage", "faqpage", "person", "onlinestore"}
)
_PRODUCT_TYPES = frozenset({"product", "productgroup", "individualproduct", "productmodel"})
_MERGED = frozenset({"aggregateRating"})  # its properties count as the item's own
_NOT_ITS_OWN = frozenset(
    {"offers", "review", "reviews", "isRelatedTo", "isSimilarTo", "hasVariant"}
)
# Of schema.org's price types, those that are not to be paid.
_NOT_PAID = frozenset(
    {"listprice", "strikethroughprice", "msrp", "srp", "minimumadvertisedprice", "invoiceprice"}
)
_NOT_THE_PRICE = ("validForMemberTier", "billingDuration", "priceComponentType")
_CHARGES = frozenset({"deliverychargespecification", "paymentchargespecification"})
_EACH = ("", "c62", "h87", "ea")  # UN/CEFACT's codes for one piece
_SECOND_HAND = ("used", "refurbished", "damaged")
# From the soonest to be had to the least: one size that is gone does not sell a product out.
_AVAILABILITIES = """InStock LimitedAvailability OnlineOnly InStoreOnly PreOrder PreSale BackOrder
MadeToOrder OutOfStock SoldOut Reserved Discontinued"""
_BY_TERM = {name.lower(): name for name in _AVAILABILITIES.split()}
_RANKS = {name: rank for rank, name in enumerate(_BY_TERM.values())}
_BY_TERM |= {"oos": "OutOfStock", "availablefororder": "InStock"}  # Open Graph's
_FIGURE = re.compile(r"\D{0,5}?(\d[\d., '\xa0]{0,18}?)\D{0,5}")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{2,3})*,\d{3}(?:\.\d+)?")
_CONTINENTAL = re.compile(r"(?:\d+|\d{1,3}(?:\.\d{3})+),\d\d?|\d{1,3}(?:\.\d{3}){2,}")


class Offer(NamedTuple):
    price: Decimal | None
    currency: str
    availability: str  # schema.org's name, where it is one of those
    is_lowest: bool = False  # only the `lowPrice` of offers that are not given
    is_used: bool = False
    names: tuple[str, ...] = ()  # its addresses and numbers, by which a URL may mean it
    former: tuple[Decimal, ...] = ()  # list prices and the like


@dataclass(eq=False)
class Item:
    """What one source says of the page's subject."""

    source: Source
    thing: Thing
    offers: list[Offer]  # of the variant that the URL names; else all, and new rather than used

    @property
    def name(self) -> str | None:
        return _name_of(self.thing) or None

    @property
    def is_product(self) -> bool:
        return not _types(self.thing).isdisjoint(_PRODUCT_TYPES)

    @property
    def prices(self) -> list[Decimal]:
        return list(dict.fromkeys(offer.price for offer in self.offers if offer.price))

    @property
    def price(self) -> Decimal | None:
        return self.prices[0] if len(self.prices) == 1 else None

    @property
    def currency(self) -> str | None:
        codes = {offer.currency for offer in self.offers} - {""}
        return codes.pop() if len(codes) == 1 else None

    @property
    def availability(self) -> str | None:
        stated = [offer.availability for offer in self.offers if offer.availability]
        return min(stated, key=lambda name: _RANKS.get(name, -1), default=None)

    @property
    def statements(self) -> dict[str, str]:
        """Its plain properties by schema.org's names; a nested thing's as in `brand.name`."""
        price = self.price and f"{self.price:f}"
        offered = {
            "price": price,
            "priceCurrency": self.currency,
            "availability": self.availability,
        }
        return dict(_scalars(self.thing, "", 3)) | {k: text for k, text in offered.items() if text}


class Stated(NamedTuple):
    items: list[Item]  # one for each source that names one subject, the most exact source first
    products: int  # how many different ones the page describes


def stated_on(page: Page) -> Stated:
    by_source = {source: _subjects(page.root, source) for source in SOURCES}
    items = [_item(page.root, page.url, source, things) for source, things in by_source.items()]
    names = ({_name_of(t) for t in things if _is_for_sale(t)} for things in by_source.values())
    return Stated([item for item in items if item], max(map(len, names)))


def main_item(page: Page) -> Item | None:
    """The one thing that the page is about; None if it describes none, or many of a kind."""
    items = stated_on(page).items
    return next((item for item in items if item.prices), items[0] if items else None)


def stated_text(root: Element, name: str, source: str) -> str:
    """For the XPath function `stated('price', 'json-ld')`. A price comes with its currency."""
    known = next((one for one in SOURCES if one == source), None)
    url = root.getroottree().docinfo.URL or ""
    item = known and _item(root, url, known, _subjects(root, known))
    if not item:
        return ""
    if name == "price":
        return f"{_written(item.price)} {item.currency or ''}".strip() if item.price else ""
    return (item.name if name == "name" else item.statements.get(name)) or ""


def _written(price: Decimal) -> str:
    """Never with three decimals, which could pass for thousands."""
    whole, _, fraction = f"{price:f}".partition(".")
    fraction = fraction[:2] + fraction[2:].rstrip("0")
    return f"{whole}.{fraction}{'0' * (len(fraction) == 3)}".rstrip(".")


def _subjects(root: Element, source: Source) -> list[Thing]:
    things = [thing for thing in things_of(root, source) if len(thing) > 1]
    things = [thing for thing in things if _types(thing).isdisjoint(_FRAME_TYPES)]
    return [thing for thing in things if _is_for_sale(thing)] or things


def _item(root: Element, url: str, source: Source, things: list[Thing]) -> Item | None:
    """Of several things, the one in the heading. Things of one name are its variants, or parts."""
    names = {_name_of(thing).casefold() for thing in things}
    if len(names - {""}) > 1:
        headings = {visible_text(heading).casefold() for heading in root.iter("h1")} - {""}
        things = [thing for thing in things if _name_of(thing).casefold() in headings]
    elif names == {""} and len(things) > 1:
        return None
    elif any(any(_offers(thing, 3)) for thing in things if _name_of(thing)):
        things = [thing for thing in things if _name_of(thing)]
    if not things:
        return None
    offers = [offer for thing in things for offer in _offers(thing, 3)]
    offers = _meant_by(url, offers)
    main = max(things, key=lambda thing: (bool(_name_of(thing)), len(thing)))
    return Item(source, main, [offer for offer in offers if not offer.is_used] or offers)


def _offers(thing: Thing, depth: int, names: tuple[str, ...] = ()) -> Iterator[Offer]:
    """An aggregate counts only where its offers are not given."""
    own = (*names, *_identifiers(thing))
    parts = [*listed(thing.get("offers")), *listed(thing.get("hasVariant"))] if depth else []
    inherited = own if "hasVariant" not in thing and len(parts) == 1 else ()
    inner = [
        o for part in parts if isinstance(part, dict) for o in _offers(part, depth - 1, inherited)
    ]
    mine = _offer(thing, own)
    for offer in inner:
        yield offer._replace(
            currency=offer.currency or mine.currency,
            availability=offer.availability or mine.availability,
        )
    if not any(offer.price for offer in inner) and (mine.price or mine.availability):
        yield mine


def _offer(thing: Thing, names: tuple[str, ...]) -> Offer:
    specified = [one for one in listed(thing.get("priceSpecification")) if isinstance(one, dict)]
    former = [one for one in specified if term(one.get("priceType")) in _NOT_PAID]
    paid = [one for one in specified if one not in former and _is_for_one(one)]
    paid.sort(key=lambda one: term(one.get("priceType")) != "saleprice")
    paid.sort(key=lambda one: term(one.get("valueAddedTaxIncluded")) == "false")
    holder = next((one for one in (thing, *paid) if _amount(one.get("price"))), {})
    price, lowest = _amount(holder.get("price")), _amount(thing.get("lowPrice"))
    currency = text_of(holder.get("priceCurrency") or thing.get("priceCurrency")).upper()
    stock = thing.get("availability")
    return Offer(
        price or lowest,
        currency if re.fullmatch("[A-Z]{3}", currency) else "",
        _BY_TERM.get(term(stock), text_of(stock)),
        is_lowest=not price and bool(lowest) and lowest != _amount(thing.get("highPrice")),
        is_used=term(thing.get("itemCondition")).startswith(_SECOND_HAND),
        names=names,
        former=tuple(filter(None, (_amount(one.get("price")) for one in former))),
    )


def _is_for_one(specification: Thing) -> bool:
    """Not for a kilogram, a month, a member or the postage."""
    if any(key in specification for key in _NOT_THE_PRICE) or _types(specification) & _CHARGES:
        return False
    quantity = next(iter(listed(specification.get("referenceQuantity"))), specification)
    if not isinstance(quantity, dict):
        return False
    unit = term(quantity.get("unitCode") or quantity.get("unitText"))
    return unit in _EACH and text_of(quantity.get("value")) in ("", "1")


def _amount(value: Any) -> Decimal | None:
    """The point is the decimal mark, unless the digits allow only another reading."""
    found = _FIGURE.fullmatch(text_of(value))
    digits = re.sub(r"[ '\xa0]", "", found[1]) if found else ""
    if _GROUPED.fullmatch(digits):
        digits = digits.replace(",", "")
    elif _CONTINENTAL.fullmatch(digits):
        digits = digits.replace(".", "").replace(",", ".")
    return Decimal(digits) or None if re.fullmatch(r"\d+(?:\.\d+)?", digits) else None


def _identifiers(thing: Thing) -> Iterator[str]:
    for key in ("url", "@id", "sku", "gtin", "gtin13", "mpn", "productID"):
        yield from filter(None, map(text_of, listed(thing.get(key))))


def _meant_by(url: str, offers: list[Offer]) -> list[Offer]:
    fits = [max((_fit(url, name) for name in offer.names), default=0) for offer in offers]
    return [offer for offer, fit in zip(offers, fits, strict=True) if fit == max(fits)]


def _fit(url: str, name: str) -> int:
    """How much of the page's address an offer's own address, or its number, accounts for."""
    try:
        page = urlsplit(url)
        own = urlsplit(urljoin(url, name)) if "/" in name or "?" in name else None
    except ValueError:
        return 0
    asked = set(parse_qsl(page.query))
    if own is None:
        words = {page.fragment, page.path.rpartition("/")[2], *(value for _, value in asked)}
        return 2 * (name in words and len(name) > 1)
    if own.query:
        return 1 + len(parse_qsl(own.query)) if set(parse_qsl(own.query)) <= asked else 0
    if own.fragment:
        return 2 * (own.fragment == page.fragment)
    return int(own.path.rstrip("/") == page.path.rstrip("/"))


def _scalars(thing: Thing, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for name, value in thing.items():
        values = listed(value)
        if name.startswith("@") or name in _NOT_ITS_OWN or len(values) != 1:
            continue
        if isinstance(values[0], dict) and depth:
            inner = _scalars(
                values[0], prefix if name in _MERGED else f"{prefix}{name}.", depth - 1
            )
            yield from (pair for pair in inner if pair[0] != "name")
        elif text := text_of(value):
            yield prefix + name, text


def _name_of(thing: Thing) -> str:
    return text_of(thing.get("name") or thing.get("headline") or thing.get("title"))


def _types(thing: Thing) -> set[str]:
    return set(map(term, listed(thing.get("@type"))))


def _is_for_sale(thing: Thing) -> bool:
    return bool(_types(thing) & _PRODUCT_TYPES) or any(offer.price for offer in _offers(thing, 3))
