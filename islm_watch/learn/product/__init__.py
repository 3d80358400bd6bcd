"""A product page from its URL alone: its name, price and stock, read from all witnesses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Generic

from islm_watch.candidates.hints import UTILITY, hints_of
from islm_watch.candidates.paths import element_path
from islm_watch.learn.product.evidence import Evidence, Option, Value
from islm_watch.learn.product.witnesses import ShownPrice, ShownStock, Witnesses
from islm_watch.page.selectors import select
from islm_watch.page.stated import Item
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.scoring.model import Model, models, probabilities
from islm_watch.values.availability import read_availability
from islm_watch.values.model import Availability, FieldType, ValueFormat

PRICE, STOCK, PRODUCT = "product price", "product stock", "product page"  # the decisions
LIKELY = 0.5  # a value must be likelier than all else together, or the field is left out

_PRICES_QUOTED = 3
_DISABLED = (
    "ancestor-or-self::*[position()<4]"
    "[@disabled or @aria-disabled='true' or contains(@class,'disabled')]"
)
_NAMES_STOCK = "contains(@class,'stock') or contains(@class,'availab') or contains(@class,'sold')"


class Judged(Generic[Value]):
    """A value is as probable as all its witnesses together."""

    def __init__(self, options: Sequence[Option[Value]], model: Model) -> None:
        shares = probabilities([model.score(option.features) for option in options])
        ranked = sorted(zip(shares, options, strict=True), key=lambda pair: -pair[0])
        self.options = [option for _, option in ranked]
        self.probability: dict[Value, float] = defaultdict(float)
        for share, option in ranked:
            self.probability[option.value] += share

    @property
    def best(self) -> Option[Value] | None:
        return max(self.options, key=lambda option: self.probability[option.value], default=None)

    @property
    def confidence(self) -> float:
        return max(self.probability.values(), default=0.0)

    @property
    def value(self) -> Value | None:
        return self.best.value if self.best and self.confidence >= LIKELY else None

    @property
    def witnesses(self) -> list[ShownPrice | ShownStock | Item]:
        """Of the value, the most credible first."""
        return [option.witness for option in self.options if option.value == self.value]


@dataclass
class Product:
    """The page, read as if it sold one thing."""

    page: Page
    models: Mapping[str, Model] = field(default_factory=models)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(Witnesses(self.page))

    @cached_property
    def price(self) -> Judged[Decimal]:
        return Judged(self.evidence.prices, self.models[PRICE])

    @cached_property
    def availability(self) -> Judged[Availability]:
        return Judged(self.evidence.stock, self.models[STOCK])

    @cached_property
    def probability(self) -> float:
        """That it does."""
        if not self.evidence.prices and not self.evidence.stock:
            return 0.0
        features = self.evidence.of_page(self.price.best, self.price.confidence)
        return probabilities([self.models[PRODUCT].score(features)])[0]

    @cached_property
    def fields(self) -> dict[str, FieldRule]:
        """Rules that read these values. Metadata come first, as shops keep them in a redesign."""
        rules = (self._name_rule(), self._price_rule(), self._stock_rule())
        return {rule.name: rule for rule in rules if rule}

    def _name_rule(self) -> FieldRule | None:
        seen = self.evidence.seen
        named = next((item for item in seen.items if item.name), None)
        if named and named.name and not seen.shows(named.name):
            return _stated_rule("name", "text", named)
        path = "head/title" if seen.heading is None else element_path(self.page, seen.heading)
        return FieldRule("name", path, "text")

    def _price_rule(self) -> FieldRule | None:
        witnesses = self.price.witnesses
        stating = [item for item in self.evidence.seen.items if item in witnesses]
        currency = next(filter(None, (item.currency for item in self.evidence.seen.items)), None)
        shown = next((one for one in witnesses if isinstance(one, ShownPrice)), None)
        for item in stating:
            if item.price and (item.currency or not shown):
                return _stated_rule("price", "price", item)
        if shown is None:
            return None
        path = element_path(self.page, shown.element)
        return FieldRule("price", path, "price", format=ValueFormat(currency=currency))

    def _stock_rule(self) -> FieldRule | None:
        witnesses = self.availability.witnesses
        for item in self.evidence.seen.items:
            if item in witnesses:
                return _stated_rule("availability", "availability", item)
        shown = [one for one in witnesses if isinstance(one, ShownStock)]
        if not shown:
            return None
        best = min(shown[:3], key=lambda one: one.is_buy)
        element, path = best.element, _lasting_path(self.page, best.element)
        if best.is_buy and self.availability.value == "out_of_stock":
            path = f"substring('OutOfStock',1,10*boolean(({path})[1][{_DISABLED}]))"
            return FieldRule("availability", path, "availability")
        return FieldRule(
            "availability", path + "/@value" * (element.tag == "input"), "availability"
        )


def product_rules(page: Page) -> RuleTree | None:
    """None unless the page sells one thing, and tells its price or its stock."""
    product = Product(page)
    if page.format != "html" or product.probability < LIKELY or len(product.fields) < 2:
        return None
    return RuleTree(None, tuple(product.fields.values()))


def price_left_out(page: Page, rules: RuleTree) -> str | None:
    """Words for the user, where the rules for a product lack its price for fear of a wrong one."""
    if not rules.is_single or page.format != "html" or "price" in rules.types:
        return None
    price = Product(page).price
    shown = [one for option in price.options if isinstance(one := option.witness, ShownPrice)]
    texts = {one.value: one.text for one in sorted(shown[: _PRICES_QUOTED * 2])}
    if len(texts) < 2:
        return None
    some = ", ".join([*texts.values()][:_PRICES_QUOTED])
    return f"no price is watched, as the page shows several ({some}); give yours as an example"


def _stated_rule(name: str, field_type: FieldType, item: Item) -> FieldRule:
    return FieldRule(name, f"stated('{name}','{item.source}')", field_type)


def _lasting_path(page: Page, element: Element) -> str:
    """A path that needs no class such as `in-stock`, which goes when the stock does."""
    for hint in hints_of(element):
        path = f"//{tag_of(element)}[{hint.predicate}]"
        is_lasting = hint.cost < UTILITY and not read_availability(hint.name)
        if is_lasting and select(path, page.root)[:1] == [element]:
            return path
    path, parent = element_path(page, element), element.getparent()
    states = (read_availability(hint.name) for hint in hints_of(element))
    if parent is None or element.tag in ("input", "button") or not any(states):
        return path
    return f"{path} | ({element_path(page, parent)})[1]/*[{_NAMES_STOCK}]"
