"""What a page tells machines, from each source in one shape: objects in schema.org's terms."""

import json
import re
from collections.abc import Iterator
from html import unescape
from itertools import islice
from typing import Any, Literal, TypeAlias

from islm_watch.page.html_tree import STATE
from islm_watch.page.struck import price_text
from islm_watch.page.text import collapse, visible_text
from islm_watch.page.tree import Element

Source: TypeAlias = Literal["json-ld", "microdata", "open graph", "state"]
Thing: TypeAlias = dict[str, Any]

_DEEPEST = 8  # levels of nested things that are read
_LONGEST_REPAIR = 50_000  # characters of faulty JSON; mending it is slow
_MOST_OBJECTS = 12  # tried in one script
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)  # money stays exact
_START = re.compile(r'(?:\[\s*)?\{\s*"')
_WRAPPING = re.compile(r"(?://|/\*)?\s*(?:<!\[CDATA\[|\]\]>|<!--|-->)\s*(?:\*/)?")
_OPEN_GRAPH = {
    "price:amount": "price",
    "sale_price:amount": "salePrice",
    "price:currency": "priceCurrency",
    "availability": "availability",
}
# The keys under which shops' scripts keep a price; the first that is there is the one to pay.
_PRICE_KEYS = ("salePrice", "sale_price", "currentPrice", "finalPrice", "final_price", "price")
_AMOUNT_KEYS = ("current", "sale", "value", "amount")
_CURRENCY_KEYS = ("currency", "currencyCode", "priceCurrency")
_STOCK_KEYS = ("available", "inStock", "in_stock", "isAvailable", "availableForSale")


def things_of(root: Element, source: Source) -> list[Thing]:
    readers = {
        "json-ld": _json_ld,
        "microdata": _microdata,
        "open graph": _open_graph,
        "state": _state,
    }
    return list(readers[source](root))


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text_of(value: Any) -> str:
    """The first plain value of a property, which JSON-LD may also wrap in an object."""
    first = next(iter(listed(value)), None)
    if isinstance(first, dict):
        first = first.get("@value") or first.get("@id") or first.get("name")
    if isinstance(first, bool):
        return str(first).lower()
    return collapse(unescape(first)) if isinstance(first, str) else ""


def term(value: Any) -> str:
    """`https://schema.org/InStock` and `schema:in_stock` are both `instock`."""
    return re.sub(r"[\W_]", "", re.split("[/:#]", text_of(value).rstrip("/"))[-1]).lower()


def _json_ld(root: Element) -> Iterator[Thing]:
    scripts = (s.text or "" for s in root.iter("script") if "ld+json" in s.get("type", ""))
    things = [thing for text in scripts for thing in _typed(_loaded(text), _DEEPEST)]
    by_id = {text_of(thing.get("@id")): thing for thing in things if "@id" in thing}
    for thing in things:
        if "offers" in thing:  # in a graph, an offer may stand apart and be referred to
            thing["offers"] = [_resolved(offer, by_id) for offer in listed(thing["offers"])]
        yield thing


def _resolved(value: Any, by_id: dict[str, Thing]) -> Any:
    is_reference = isinstance(value, dict) and list(value) == ["@id"]
    return by_id.get(text_of(value), value) if is_reference else value


def _loaded(text: str) -> list[Any]:
    """Sites wrap the JSON in comments, escape it for HTML, and leave commas and quotes astray."""
    text = _WRAPPING.sub("", text).strip().rstrip(";")
    if "&quot;" in text[:80] or "&#34;" in text[:80]:
        text = unescape(text)
    values, position = [], 0
    try:
        while start := _START.search(text, position):
            value, position = _DECODER.raw_decode(text, start.start())
            values.append(value)
    except (ValueError, RecursionError):
        values = []
    return values or _repaired(text)


def _repaired(text: str) -> list[Any]:
    """Not what is cut off: its last number may have lost digits."""
    if len(text) > _LONGEST_REPAIR or "@type" not in text or not text.endswith(("}", "]")):
        return []
    from json_repair import repair_json

    try:
        return [_DECODER.decode(str(repair_json(text, skip_json_loads=True)))]
    except (ValueError, RecursionError):
        return []


def _typed(data: Any, depth: int) -> Iterator[Thing]:
    for entry in listed(data) if depth else ():
        if isinstance(entry, list):
            yield from _typed(entry, depth - 1)
        elif isinstance(entry, dict):
            thing = {_known_key(key): value for key, value in entry.items()}
            if "@type" in thing:
                yield thing
            for key in ("@graph", "mainEntity"):
                yield from _typed(thing.get(key), depth - 1)


def _known_key(key: str) -> str:
    return key.lower() if key in ("Offers", "Name") else key


def _microdata(root: Element) -> Iterator[Thing]:
    for scope in root.xpath("descendant-or-self::*[@itemscope][not(@itemprop) or @itemtype]"):
        if scope.get("itemprop") in (None, "", "mainEntity", "mainContentOfPage"):
            yield _scope(scope, _DEEPEST)


def _scope(scope: Element, depth: int) -> Thing:
    thing: Thing = {"@type": scope.get("itemtype", "").split()}
    pending = [*reversed(scope)]
    while pending:
        element = pending.pop()
        is_scope = element.get("itemscope") is not None
        if not is_scope:
            pending += reversed(element)
        for name in element.get("itemprop", "").split() if depth else ():
            value = _scope(element, depth - 1) if is_scope else _value(element, name)
            thing.setdefault(name, []).append(value)
    return thing


def _value(element: Element, name: str) -> str:
    for attribute in ("content", "datetime", "href", "src"):
        if (text := element.get(attribute)) and (attribute, name) != ("href", "name"):
            return text
    return price_text(element) if name == "price" else visible_text(element)


def _open_graph(root: Element) -> Iterator[Thing]:
    thing: Thing = {}
    offer: Thing = {}
    for meta in root.iter("meta"):
        family, _, name = (meta.get("property") or meta.get("name") or "").partition(":")
        content, name = meta.get("content", ""), name.removeprefix("product:")
        if family == "og" and name == "type":
            thing["@type"] = content.lower().removeprefix("og:").partition(".")[0]
        elif family == "og" and name in ("title", "image", "description"):
            thing.setdefault("name" if name == "title" else name, content)
        elif family in ("og", "product") and name in _OPEN_GRAPH and content:
            offer.setdefault(_OPEN_GRAPH[name], content)
    if sale := offer.pop("salePrice", None):
        offer["price"] = sale
    if offer:
        yield thing | {"offers": offer} | ({"@type": "product"} if "price" in offer else {})
    elif thing.get("@type", "website") != "website":
        yield thing


def _state(root: Element) -> Iterator[Thing]:
    """The objects in a page's scripts that bear its heading's name, and have a price."""
    scripts = [state for script in root.iter("script") if (state := script.get(STATE))]
    titles = [visible_text(title).casefold() for title in root.iter("h1")] if scripts else []
    titles = [*filter(None, titles)] or [(root.findtext("head/title") or "").casefold()]
    pending = [value for text in scripts for value in _objects_in(text)]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            name = text_of(value.get("name") or value.get("title"))
            is_named = name and any(_is_most_of(name.casefold(), title) for title in titles)
            if is_named and (offers := _state_offers(value)):
                yield {"@type": "product", "name": name, "offers": offers}
            else:
                pending += value.values()


def _is_most_of(name: str, title: str) -> bool:
    return name == title or (title.startswith(name) and title[len(name) :].strip()[:1] in "-|–·")


def _objects_in(script: str) -> Iterator[Any]:
    end = 0
    for start in islice((s for s in _START.finditer(script) if s.start() >= end), _MOST_OBJECTS):
        try:
            value, end = _DECODER.raw_decode(script, start.start())
        except (ValueError, RecursionError):
            continue
        yield value


def _state_offers(product: Thing) -> list[Thing]:
    variants = [one for one in listed(product.get("variants")) if isinstance(one, dict)]
    offers = (_state_offer(one, in_cents="handle" in product) for one in variants)
    own = _state_offer(product, in_cents="handle" in product)
    return [offer for offer in offers if "price" in offer] or [own][: "price" in own]


def _state_offer(holder: Thing, *, in_cents: bool) -> Thing:
    """A product with a `handle` comes from a shop system that counts whole numbers in cents."""
    price = next((holder[key] for key in _PRICE_KEYS if holder.get(key)), None)
    inner = price if isinstance(price, dict) else {}
    amount = text_of(next((inner[key] for key in _AMOUNT_KEYS if key in inner), price))
    if in_cents and amount.isdigit():
        amount = f"{amount[:-2] or 0}.{amount[-2:].zfill(2)}"
    is_there = next((holder[key] for key in _STOCK_KEYS if isinstance(holder.get(key), bool)), None)
    currencies = (place[key] for place in (inner, holder) for key in _CURRENCY_KEYS if key in place)
    offer = {
        "price": amount,
        "priceCurrency": next(currencies, None),
        "availability": {True: "InStock", False: "OutOfStock", None: None}[is_there],
        "sku": [holder[key] for key in ("id", "sku") if key in holder],
    }
    return {key: value for key, value in offer.items() if value}
