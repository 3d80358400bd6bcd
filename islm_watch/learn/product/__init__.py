"""A product page from its URL alone: its name, price and stock, read from all witnesses."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Generic

from islm_watch.candidates.hints import UTILITY, hints_of
from islm_watch.candidates.paths import element_path
from islm_watch.learn.product.evidence import Evidence, Option, Value
from islm_watch.learn.product.witnesses import ShownPrice, ShownStock, Witnesses
from islm_watch.page.selectors import select
from islm_watch.page.stated import Item
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.scope import narrow
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.scoring.model import Model, models, probabilities
from islm_watch.values.availability import is_stock_phrase, read_availability
from islm_watch.values.model import Availability, FieldType, ValueFormat

PRICE, STOCK, PRODUCT = "product price", "product stock", "product page"  # the decisions
LIKELY = 0.5  # a value must be likelier than all else together, or the field is left out

_PRICES_QUOTED = 3
_LONGEST_LABEL = 16  # letters beside a price or a stock phrase, as in "Our price, incl. VAT"
_DISABLED = (
    "ancestor-or-self::*[position()<4]"
    "[@disabled or @aria-disabled='true' or contains(@class,'disabled')]"
)
_NAMES_STOCK = "contains(@class,'stock') or contains(@class,'availab') or contains(@class,'sold')"


class Judged(Generic[Value]):
    """A value is as probable as all its witnesses together."""

    def __init__(self, options: Sequence[Option[Value]], model: Model, shown_only: bool) -> None:
        """With `shown_only`, metadata may bear a value out, but not supply one."""
        shares = probabilities([model.score(option.features) for option in options])
        ranked = sorted(zip(shares, options, strict=True), key=lambda pair: -pair[0])
        self.options = [o for _, o in ranked if not (shown_only and isinstance(o.witness, Item))]
        values = {option.value for option in self.options}
        self.probability: dict[Value, float] = defaultdict(float)
        for share, option in ranked:
            if option.value in values:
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
    shown_only: Collection[str] = ()  # the fields that may not be taken from metadata

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence(Witnesses(self.page))

    @cached_property
    def price(self) -> Judged[Decimal]:
        return Judged(self.evidence.prices, self.models[PRICE], "price" in self.shown_only)

    @cached_property
    def availability(self) -> Judged[Availability]:
        return Judged(self.evidence.stock, self.models[STOCK], "availability" in self.shown_only)

    @property
    def judged(self) -> dict[str, Judged[Any]]:
        return {"price": self.price, "availability": self.availability}

    @property
    def fills_page(self) -> bool:
        """Whether the page has its name or buy button, or else says little but price and stock."""
        seen = self.evidence.seen
        if seen.heading is not None or any(one.is_buy for one in seen.stock):
            return True
        phrases = "".join(one.text for one in seen.stock if is_stock_phrase(one.text))
        return _letters(visible_text(self.page.body)) - _letters(phrases) <= _LONGEST_LABEL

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


def scoped_fields(page: Page, within: str | None, exclude: Sequence[str]) -> list[str]:
    """Those whose metadata would get round the user's scope. `page` is the whole one."""
    if within:
        return ["price", "availability"]
    left_out = {e for path in exclude for part in select(path, page.root) for e in part.iter()}
    judged = Product(page).judged if left_out and page.format == "html" else {}
    return [
        name
        for name, one in judged.items()
        if any(not isinstance(w, Item) and w.element in left_out for w in one.witnesses)
    ]


def product_rules(
    page: Page, shown_only: Collection[str] = (), *, is_region: bool = False
) -> RuleTree | None:
    """None unless the page sells one thing, and tells its price or its stock."""
    product = Product(page, shown_only=shown_only)
    if page.format != "html" or product.probability < LIKELY or len(product.fields) < 2:
        return None
    if is_region and not product.fills_page:
        return None
    return RuleTree(None, tuple(product.fields.values()))


def price_left_out(page: Page, rules: RuleTree) -> str | None:
    """Words for the user, where the rules for a product lack its price for fear of a wrong one."""
    if not rules.is_single or page.format != "html" or "price" in rules.types:
        return None
    price = Product(narrow(page, rules.within, rules.exclude)).price
    shown = [one for option in price.options if isinstance(one := option.witness, ShownPrice)]
    texts = {one.value: one.text for one in sorted(shown[: _PRICES_QUOTED * 2])}
    if len(texts) < 2:
        return None
    some = ", ".join([*texts.values()][:_PRICES_QUOTED])
    return f"no price is watched, as the page shows several ({some}); give yours as an example"


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def is_stated(rule: FieldRule) -> bool:
    return rule.path.startswith("stated(")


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
