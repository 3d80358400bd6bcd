"""The options of each decision, with the features that come of comparing the witnesses."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from math import log1p
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import urlsplit

from islm_watch.candidates.markup import is_aside, stands_in_card, steps_up
from islm_watch.learn.product.features import control_line, is_disabled, of_price, of_stock
from islm_watch.learn.product.witnesses import (
    ShownPrice,
    ShownStock,
    Witnesses,
    are_alike,
    names_of,
)
from islm_watch.lexicon import shop
from islm_watch.page.stated import Item
from islm_watch.page.text import is_hidden, visible_text
from islm_watch.page.tree import Element
from islm_watch.scoring.model import Features, present
from islm_watch.values.availability import read_availability
from islm_watch.values.model import Availability

_SEVERAL = 3  # items
_MOST_OPTIONS, _MOST_COPIES = 50, 3  # elements nearest to the name; and of them, with one value
_BESIDE, _NEAR = 6, 120  # texts between two values
_LONG_LIST = 6
_FOLLOWING = 20  # texts after the heading that are sampled
_AROUND = 8  # levels of markup that say where an element stands

Value = TypeVar("Value")


class Option(NamedTuple, Generic[Value]):
    value: Value
    witness: ShownPrice | ShownStock | Item
    features: Features


@dataclass
class Evidence:
    seen: Witnesses

    @cached_property
    def prices(self) -> list[Option[Decimal]]:
        own = self._own_prices
        copies: Counter[Decimal] = Counter()
        options: list[Option[Decimal]] = []
        for price, features in own.items():
            copies[price.value] += 1
            if copies[price.value] <= _MOST_COPIES:
                features = features | self._among_prices(price) | self._as_stated(price.value)
                features["former elsewhere"] *= not features["former"]
                options.append(Option(price.value, price, present(features)))
        shown = {price.value for price in self._plain_prices}
        for item in self.seen.items:
            for value in item.prices[:_MOST_COPIES]:
                is_unshown = bool(shown) and all(price.value != value for price in own)
                features = {"stated only": 1.0, "not shown": is_unshown} | self._as_stated(value)
                options.append(Option(value, item, present(features)))
        return options

    @cached_property
    def stock(self) -> list[Option[Availability]]:
        stated = [(i, s) for i in self.seen.items if (s := read_availability(i.availability or ""))]
        gone = {state == "out_of_stock" for _, state in stated}
        options: list[Option[Availability]] = []
        buyable: Availability = next((s for _, s in stated if s != "out_of_stock"), "in_stock")
        for shown, own in self._own_stock.items():
            # A button says whether the thing can be ordered, not when it will come.
            state = "out_of_stock" if own["disabled"] else buyable if shown.is_buy else shown.state
            is_gone = state == "out_of_stock"
            features = own | self._among_stock(state)
            features |= {
                "stated": is_gone in gone,
                "stated otherwise": gone == {not is_gone},
                "button alone": shown.is_buy and gone == {not is_gone},
                "awaits a choice": own["disabled"] and self._offers_variants,
                "idle badge": is_gone and own["badge"] and bool(self._buttons),
                "gone far off": is_gone * own["far"],
                "gone elsewhere": is_gone and shown not in self._plain_stock,
            }
            options.append(Option(state, shown, present(features)))
        for item, state in stated:
            features = {"stated only": 1.0, "stated otherwise": len(gone) > 1}
            options.append(Option(state, item, present(features | self._among_stock(state))))
        return options

    def of_page(self, price: Option[Decimal] | None, probability: float) -> Features:
        """For whether the page sells one thing, given its likeliest price."""
        seen, page = self.seen, self.seen.page
        heading = "" if seen.heading is None else visible_text(seen.heading)
        offers = [offer for item in seen.items for offer in item.offers if offer.price]
        first = [own for one, own in self._own_prices.items() if one.place > seen.start][:4]
        looks = Counter(_look(one) for one in seen.prices)
        best = price.witness if price and isinstance(price.witness, ShownPrice) else None
        signed = (one for one in seen.prices if one.amount.sign and one.place > seen.start)
        leading = next((one for one in signed if not is_aside(one.element, seen.heading)), None)
        after = seen.texts[seen.start : seen.start + 3 * _FOLLOWING : 3]
        names = " ".join(page.body.xpath(".//input/@name | .//select/@name | .//select/@id"))
        classes = " ".join(page.body.xpath(".//*[self::ul or self::nav or self::div]/@class"))
        return present(
            {
                "states a product": any(item.is_product for item in seen.items),
                "states its price": any(not offer.is_lowest for offer in offers),
                "states a range": bool(offers) and all(offer.is_lowest for offer in offers),
                "states several": seen.stated.products > 1 and not seen.items,
                "states another kind": bool(seen.stated.items) and not seen.items,
                "name in heading": bool(seen.stated_name and seen.shows(seen.stated_name)),
                "title in heading": bool(heading)
                and are_alike(heading.lower(), page.title.lower()),
                "long name": log1p(min(len(heading.encode()), 80) / 10),
                "price": 0 if best and self._is_one_of_several(best.element) else probability,
                "own price": any(
                    self._own_prices[one]["called price"] for one in self._plain_prices
                ),
                "stock": any(
                    self._is_named_stock(one) and not self._is_one_of_several(one.element)
                    for one in self._plain_stock
                ),
                "no price": not offers and not self._plain_prices,
                "list of prices": log1p(max(looks.values(), default=0) / _LONG_LIST),
                "list first": leading is not None and looks[_look(leading)] >= _LONG_LIST,
                "each its own": leading is not None and self._is_one_of_several(leading.element),
                "cards first": sum(stands_in_card(text.holder) for text in after) / _FOLLOWING,
                "buy button": bool(self._buttons) or self._has_unworded_button,
                "many buttons": log1p(max(0, sum(one.is_buy for one in seen.stock) - 2)),
                "quantity": bool(shop.QUANTITY.search(names)),
                "item number": any(shop.ITEM_NUMBER.search(t.text) for t in seen.short_texts),
                "address": bool(shop.PRODUCT_ADDRESS.search("?".join(urlsplit(page.url)[2:4]))),
                "priced list": bool(first) and all(own["other item"] for own in first),
                "many prices": log1p(looks[_look(best)] - 1) if best else 0,
                "listing controls": bool(shop.LISTING_CONTROL.search(f"{names} {classes}")),
            }
        )

    def _is_one_of_several(self, element: Element) -> bool:
        return not self._listed.isdisjoint(self._own_line(element))

    @cached_property
    def _listed(self) -> set[Element]:
        """Blocks among like ones, each with a price and a link of its own."""
        siblings: dict[object, set[Element]] = defaultdict(set)
        for holder in {e for one in self.seen.prices for e in self._own_line(one.element)}:
            siblings[holder.getparent(), holder.tag].add(holder)
        listed: set[Element] = set()
        for blocks in siblings.values():
            links = {link.get("href") for block in blocks for link in islice(block.iter("a"), 1)}
            listed |= blocks if len(links - {None}) >= _SEVERAL else set()
        return listed

    def _where(self, element: Element, place: int) -> Features:
        heading, start = self.seen.heading, self.seen.start
        line = list(self._own_line(element))
        regions = " ".join(map(names_of, line))
        nearest = " ".join(map(names_of, line[:5]))
        is_option = any(holder.tag in ("option", "label") for holder in line[:3])
        is_variant = is_option or bool(shop.VARIANT.search(nearest))
        is_chosen = shop.CHOSEN.search(nearest) or any("selected" in e.attrib for e in line[:2])
        is_linked = any(holder.get("href", "#")[:1] != "#" for holder in line)
        is_listed = bool(shop.OTHER_ITEMS.search(regions)) or stands_in_card(element)
        return {
            "far": log1p(abs(place - start) / 10),
            "before name": place < start,
            "other branch": 0 if heading is None else log1p(steps_up(heading, element)),
            "other item": is_listed or is_linked,
            "aside": is_aside(element, heading),
            "hidden": any(map(is_hidden, line)) or bool(shop.UNSEEN.search(regions)),
            "variant": is_variant and not is_chosen,
        }

    def _own_line(self, element: Element) -> Iterator[Element]:
        """The element and those around it, short of any that holds the name too."""
        for holder in (element, *islice(element.iterancestors(), _AROUND)):
            if holder in self._around_name or holder.tag == "body":
                return
            yield holder

    @cached_property
    def _around_name(self) -> frozenset[Element]:
        return frozenset(() if self.seen.heading is None else self.seen.heading.iterancestors())

    def _nearest(self, shown: Sequence[Value]) -> list[Value]:
        def distance(one: Value) -> int:
            gap: int = one.place - self.seen.start  # type: ignore[attr-defined]
            return gap if gap >= 0 else -3 * gap

        return sorted(shown, key=distance)[:_MOST_OPTIONS]

    def _is_plain(self, place: int, own: Features) -> bool:
        """By the name, and in plain sight."""
        is_apart = own["other item"] or own["aside"] or own["hidden"] or own["variant"]
        return -_BESIDE <= place - self.seen.start <= _NEAR and not is_apart

    @cached_property
    def _own_prices(self) -> dict[ShownPrice, Features]:
        nearest = self._nearest(self.seen.prices)
        return {one: self._where(one.element, one.place) | of_price(one) for one in nearest}

    @cached_property
    def _plain_prices(self) -> list[ShownPrice]:
        return [
            price
            for price, own in self._own_prices.items()
            if self._is_plain(price.place, own) and price.amount.sign
            if not (own["former"] or own["other sum"] or own["named other sum"])
        ]

    def _among_prices(self, price: ShownPrice) -> Features:
        own, start = self._own_prices, self.seen.start
        beside = [
            o for o in own if abs(o.place - price.place) <= _BESIDE and o.value != price.value
        ]
        plain = self._plain_prices
        earlier = {o.value for o in plain if start <= o.place < price.place} - {price.value}
        copies = len({_look(o) for o in own if o.value == price.value and not own[o]["other item"]})
        gap = min((abs(button.place - price.place) for button in self._buttons), default=None)
        is_former = own[price]["former"]
        is_stated = any(item.price == price.value for item in self.seen.items)
        rivals = [o for o in plain if o.value != price.value and abs(o.place - price.place) < 25]
        return {
            "reduced": not is_former
            and any(own[o]["former"] and o.value > price.value for o in beside),
            "undercut": any(
                o in plain
                and o.value < price.value
                and own[o]["called paid"] > own[price]["called paid"]
                for o in beside
            ),
            "first": price in plain and price.place >= start and not earlier,
            "later": log1p(len(earlier)),
            "repeated": log1p(min(max(0, copies - 1), 3)),
            "in summary": len(price.amount.digits) > 2 and price.amount.digits in self._summary,
            "by button": 0 if gap is None else 1 / (1 + gap / 15),
            "twin": not is_stated and any(_look(other) == _look(price) for other in rivals),
            "sold out": self._is_shown_as_gone and not self._buttons and price not in plain[:1],
        }

    def _as_stated(self, value: Decimal) -> Features:
        items = [item for item in self.seen.items if item.prices]
        agreeing = [item for item in items if value in item.prices]
        offers = [offer for item in agreeing for offer in item.offers if offer.price == value]
        is_lowest = bool(offers) and all(offer.is_lowest for offer in offers)
        is_overtaken = all(self._is_former(price) for item in items for price in item.prices)
        return {
            "stated": bool(agreeing),
            "stated twice": len(agreeing) > 1,
            "stated otherwise": not agreeing and not is_overtaken,
            "stated lowest": is_lowest,
            "stated among others": bool(agreeing) and all(len(i.prices) > 1 for i in agreeing),
            "former elsewhere": self._is_former(value),
        }

    def _is_former(self, value: Decimal) -> bool:
        """Struck out by the name, with a lower price beside it; or stated as a list price."""
        own = self._own_prices
        struck = [
            o
            for o in own
            if o.value == value and own[o]["former"] and self._is_plain(o.place, own[o])
        ]
        lower = [other.place for other in self._plain_prices if other.value < value]
        offers = (offer for item in self.seen.items for offer in item.offers)
        is_listed = any(value in offer.former and value != offer.price for offer in offers)
        return is_listed or any(abs(o.place - place) <= _BESIDE for o in struck for place in lower)

    @cached_property
    def _summary(self) -> str:
        described = "head/meta[contains(concat(@name,@property),'description')]/@content"
        return " ".join([self.seen.page.title, *self.seen.page.root.xpath(described)])

    @cached_property
    def _own_stock(self) -> dict[ShownStock, Features]:
        nearest = self._nearest(self.seen.stock)[: _MOST_OPTIONS // 2]
        return {one: self._where(one.element, one.place) | of_stock(one) for one in nearest}

    @cached_property
    def _plain_stock(self) -> list[ShownStock]:
        own = self._own_stock
        plain = (one for one in own if self._is_plain(one.place, own[one]))
        return [one for one in plain if not own[one]["of something else"]]

    @cached_property
    def _buttons(self) -> list[ShownStock]:
        own = self._own_stock
        working = (one for one in own if own[one]["buy button"] and not own[one]["disabled"])
        return [one for one in working if not (stands_in_card(one.element) or own[one]["hidden"])]

    @cached_property
    def _has_unworded_button(self) -> bool:
        """One that only its markup gives away, as in a language that the lexicon lacks."""
        controls = self.seen.page.body.iter("button", "input", "a")
        named = [e for e in controls if shop.BUY.search(names_of(e)) and not is_disabled(e)]
        worded = {holder for one in self.seen.stock for holder in control_line(one.element)}
        return any(e not in worded and not stands_in_card(e) for e in named[:_MOST_OPTIONS])

    @cached_property
    def _is_shown_as_gone(self) -> bool:
        gone = (one for one in self._plain_stock if one.state == "out_of_stock")
        owns = (self._own_stock[one] for one in gone)
        return any(own["whole phrase"] and not (own["badge"] and self._buttons) for own in owns)

    @cached_property
    def _offers_variants(self) -> bool:
        after = self.seen.texts[self.seen.start : self.seen.start + _NEAR]
        return any(self._where(text.holder, text.place)["variant"] for text in after)

    def _is_named_stock(self, stock: ShownStock) -> bool:
        own = self._own_stock[stock]
        return not stock.is_buy and bool(
            own["called stock"] or (own["whole phrase"] and own["far"] < 1.5)
        )

    def _among_stock(self, state: Availability) -> Features:
        if state != "out_of_stock":
            return {"shown as gone": self._is_shown_as_gone}
        is_said = any(one.state != state and not one.is_buy for one in self._plain_stock)
        has_button = bool(self._buttons) or self._has_unworded_button
        return {
            "gone": 1,
            "can be bought": has_button + is_said,
            "cannot be bought": not has_button,
        }


def _look(price: ShownPrice) -> tuple[object, ...]:
    return price.inner.tag, price.inner.get("class")
