"""A product page from its URL alone: its name, price and availability."""

from islm_watch.candidates.hints import UTILITY, hints_of
from islm_watch.candidates.paths import element_path
from islm_watch.mining.lists import MinedList
from islm_watch.page.selectors import select
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.product_shown import ShownProduct, shown_product
from islm_watch.rules.product_stated import stated_rule
from islm_watch.rules.structured_data import Item, main_item
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.values.availability import read_availability

_PRICES_QUOTED = 3
_NAMES_STOCK = "contains(@class,'stock') or contains(@class,'availab') or contains(@class,'sold')"


def product_rules(page: Page, rival: MinedList | None) -> RuleTree | None:
    """None unless the page sells one thing. `rival` is a list that may be its subject instead."""
    item = main_item(page)
    if item is not None and not item.is_for_sale:
        item = None
    shown = shown_product(page, item.name if item else None)
    if not _sells_one_thing(item, shown, rival):
        return None
    fields = [_name(page, item, shown), _price(page, item, shown), _stock(page, item, shown)]
    found = tuple(field for field in fields if field is not None)
    return RuleTree(None, found) if len(found) > 1 else None


def price_left_out(page: Page, rules: RuleTree) -> str | None:
    """Words for the user, where the rules for a product lack its price for fear of a wrong one."""
    if rules.records is not None or "price" in rules.types:
        return None
    item = main_item(page)
    shown = shown_product(page, item.name if item and item.is_for_sale else None)
    if shown is None or len(shown.prices) < 2 or not shown.is_plainly_priced:
        return None
    some = ", ".join(map(visible_text, shown.prices[:_PRICES_QUOTED]))
    return f"no price is watched, as the page shows several ({some}); give yours as an example"


def _sells_one_thing(
    item: Item | None, shown: ShownProduct | None, rival: MinedList | None
) -> bool:
    tops = {top for block in rival.blocks for top in block} if rival else set()

    def stands_apart(element: Element | None) -> bool:
        return element is not None and tops.isdisjoint((element, *element.iterancestors()))

    if item is not None and "price" in item.statements:
        return stands_apart(item.statements["price"][0].element)
    if shown is None:
        return item is not None and rival is None
    signs = [shown.price, shown.availability, shown.buy_button]
    is_stated = item is not None and (rival is None or shown.is_plainly_priced)
    needed = 1 if is_stated else 2
    return sum(map(stands_apart, signs)) >= needed or (rival is None and shown.is_plainly_priced)


def _name(page: Page, item: Item | None, shown: ShownProduct | None) -> FieldRule | None:
    is_borne = shown and (item is None or item.name is None or shown.bears(item.name))
    if item and not is_borne and (stated := stated_rule(page, item, "name", "text")):
        return stated
    return FieldRule("name", element_path(page, shown.name), "text") if shown else None


def _price(page: Page, item: Item | None, shown: ShownProduct | None) -> FieldRule | None:
    if item and (stated := stated_rule(page, item, "price", "price")):
        return stated
    if shown and len(shown.prices) == 1:
        return FieldRule("price", element_path(page, shown.prices[0]), "price")
    return None


def _stock(page: Page, item: Item | None, shown: ShownProduct | None) -> FieldRule | None:
    """Some shops state `InStock` whatever the page says; then the page is believed."""
    seen = shown.named_stock if shown else None
    if item and seen and item.availability and seen != read_availability(item.availability):
        item = None
    if item and (stated := stated_rule(page, item, "availability", "availability")):
        return stated
    if shown and shown.availability is not None:
        return FieldRule("availability", _lasting_path(page, shown.availability), "availability")
    return None


def _lasting_path(page: Page, element: Element) -> str:
    """A path that needs no class such as `in-stock`, which goes when the stock does."""
    for hint in hints_of(element):
        path = f"//{tag_of(element)}[{hint.predicate}]"
        is_lasting = hint.cost < UTILITY and not read_availability(hint.name)
        if is_lasting and select(path, page.root)[:1] == [element]:
            return path
    path, parent = element_path(page, element), element.getparent()
    if parent is None or not any(read_availability(hint.name) for hint in hints_of(element)):
        return path
    return f"{path} | ({element_path(page, parent)})[1]/*[{_NAMES_STOCK}]"
