"""What a page tells machines about its subject: JSON-LD, microdata and Open Graph."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import Any, Literal, NamedTuple

from islm_watch.page.text import collapse, visible_text
from islm_watch.page.tree import Element, Page

_DEEPEST = 4  # levels of nested things that are read
# These describe the site or the frame of the page, not its subject.
_FRAME_TYPES = frozenset(
    {"website", "webpage", "itempage", "breadcrumblist", "listitem", "organization", "corporation"}
    | {"searchaction", "sitenavigationelement", "imageobject", "wpheader", "wpfooter", "wpsidebar"}
    | {"collectionpage", "itemlist", "searchresultspage", "faqpage", "person", "onlinestore"}
)
# Their properties count as the item's own: an offer's price is the product's price.
_MERGED = frozenset({"offers", "priceSpecification", "aggregateRating"})
_NEIGHBOURS = frozenset({"review", "reviews", "isRelatedTo", "isSimilarTo", "itemListElement"})
_OPEN_GRAPH = {
    "title": "name",
    "price:amount": "price",
    "price:currency": "priceCurrency",
    "availability": "availability",
    "image": "image",
    "description": "description",
}


class Statement(NamedTuple):
    text: str  # as the page writes it; a price has a decimal point and no currency
    source: Literal["json-ld", "microdata", "open graph"]
    element: Element  # the script, or the element with the property
    attribute: str | None = None  # where the element keeps it, if not in its text


@dataclass
class Item:
    """Properties go by schema.org's names; those of a nested thing as in `brand.name`."""

    type: str  # in lower case, such as `product`
    statements: dict[str, list[Statement]] = field(default_factory=dict)

    def value(self, name: str) -> str | None:
        """The property's text, if the best source that states it states only one."""
        stated = self.statements.get(name, [])
        texts = {s.text for s in stated if s.source == stated[0].source}
        return texts.pop() if len(texts) == 1 else None

    @property
    def name(self) -> str | None:
        return self.value("name") or self.value("headline") or self.value("title")

    @property
    def price(self) -> str | None:
        return self.value("price")

    @property
    def currency(self) -> str | None:
        return self.value("priceCurrency")

    @property
    def availability(self) -> str | None:
        return self.value("availability")

    @property
    def is_for_sale(self) -> bool:
        return "price" in self.statements or self.type in ("product", "productgroup")

    def add(self, name: str, statement: Statement) -> None:
        if statement.text:
            self.statements.setdefault(name, []).append(statement)


def main_item(page: Page) -> Item | None:
    """The one thing that the page is about; None if it describes none, or many of a kind."""
    sources = (_json_ld_items(page), _microdata_items(page), _open_graph_items(page))
    found = [item for items in sources if (item := _subject(page, list(items)))]
    if not found:
        return None
    main = next((item for item in found if item.is_for_sale), found[0])
    for other in found:
        if other is not main and other.is_for_sale == main.is_for_sale:
            for name, statements in other.statements.items():
                main.statements.setdefault(name, []).extend(statements)
    return main


def _subject(page: Page, items: list[Item]) -> Item | None:
    items = [item for item in items if item.type not in _FRAME_TYPES and item.statements]
    items = [item for item in items if item.is_for_sale] or items
    if len({item.name for item in items}) > 1:
        headings = {visible_text(heading).casefold() for heading in page.root.iter("h1")}
        items = [item for item in items if (item.name or "").casefold() in headings - {""}]
    if len({item.name for item in items}) != 1 or (len(items) > 1 and items[0].name is None):
        return None
    return max(items, key=lambda item: len(item.statements))


def _json_ld_items(page: Page) -> Iterator[Item]:
    for script in page.root.iter("script"):
        if "ld+json" in script.get("type", ""):
            for thing in _things(_load(script.text or ""), _DEEPEST):
                item = Item(_type_name(thing.get("@type")))
                for name, text in _scalars(thing, "", _DEEPEST):
                    item.add(name, Statement(text, "json-ld", script))
                yield item


def _load(text: str) -> Any:
    """Numbers stay text, so that money is exact. Sites wrap the JSON in comments and CDATA."""
    text = text.replace("<![CDATA[", "")
    start = min((place for place in map(text.find, "{[") if place >= 0), default=0)
    try:
        decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
        return decoder.raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        return None


def _things(data: Any, depth: int) -> Iterator[dict[str, Any]]:
    if depth and isinstance(data, list):
        for entry in data:
            yield from _things(entry, depth - 1)
    elif depth and isinstance(data, dict):
        if "@type" in data:
            yield data
        yield from _things(data.get("@graph") or data.get("mainEntity"), depth - 1)


def _scalars(thing: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for name, values in thing.items():
        if name.startswith("@") or name in _NEIGHBOURS:
            continue
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, str):
                yield prefix + name, collapse(unescape(value))
            elif isinstance(value, dict) and depth:
                is_merged = name in _MERGED
                inner = _scalars(value, prefix if is_merged else f"{prefix}{name}.", depth - 1)
                yield from (pair for pair in inner if pair[0] != "name")


def _microdata_items(page: Page) -> Iterator[Item]:
    for scope in page.root.iterfind(".//*[@itemscope]"):
        if scope.get("itemprop") in (None, "", "mainEntity"):
            item = Item(_type_name(scope.get("itemtype")))
            if item.type not in _FRAME_TYPES:
                for name, element in _properties(scope, "", _DEEPEST):
                    item.add(name, _stated_by(element))
                yield item


def _properties(scope: Element, prefix: str, depth: int) -> Iterator[tuple[str, Element]]:
    pending = [*reversed(scope)]
    while pending:
        element = pending.pop()
        names = element.get("itemprop", "").split()
        if element.get("itemscope") is None:
            yield from ((prefix + name, element) for name in names)
            pending += reversed(element)
        elif names and depth and names[0] not in _NEIGHBOURS:
            inner_prefix = prefix if names[0] in _MERGED else f"{prefix}{names[0]}."
            yield from (p for p in _properties(element, inner_prefix, depth - 1) if p[0] != "name")


def _stated_by(element: Element) -> Statement:
    for attribute in ("content", "datetime", "href", "src"):
        is_linked_name = attribute == "href" and element.get("itemprop") == "name"
        if (text := element.get(attribute)) and not is_linked_name:
            return Statement(collapse(text), "microdata", element, attribute)
    return Statement(visible_text(element), "microdata", element)


def _open_graph_items(page: Page) -> Iterator[Item]:
    item = Item("")
    for meta in page.root.iter("meta"):
        family, _, name = (meta.get("property") or meta.get("name") or "").partition(":")
        content = collapse(meta.get("content", ""))
        if family == "og" and name == "type":
            item.type = content.lower().removeprefix("og:").partition(".")[0]
        elif family in ("og", "product") and name in _OPEN_GRAPH:
            item.add(_OPEN_GRAPH[name], Statement(content, "open graph", meta, "content"))
    if item.type not in ("", "website") or item.is_for_sale:
        item.type = "product" if item.is_for_sale else item.type
        yield item


def _type_name(stated: Any) -> str:
    first = stated[0] if isinstance(stated, list) and stated else stated
    return str(first or "").strip().rpartition("/")[2].rpartition(":")[2].lower()
