"""The named features of a product page's three decisions, and those that a witness has alone."""

from itertools import islice
from math import log1p

from islm_watch.candidates.labels import label_before
from islm_watch.candidates.markup import stands_struck
from islm_watch.learn.product.witnesses import ShownPrice, ShownStock, names_of
from islm_watch.lexicon import shop, wording
from islm_watch.page.cells import Cell
from islm_watch.page.struck import is_struck
from islm_watch.page.text import HEADINGS
from islm_watch.page.tree import Element
from islm_watch.scoring.model import Feature, Features
from islm_watch.values.availability import is_stock_phrase

_SHORT_LABEL = 30

_WHERE = {
    "far": Feature(-1, "many texts stand between it and the product's name"),
    "before name": Feature(-1, "it stands before the product's name"),
    "other branch": Feature(-1, "it stands in another part of the page than the name"),
    "other item": Feature(-1, "it stands among other items, or in a link"),
    "aside": Feature(-1, "it stands in a menu, a sidebar or a footer"),
    "hidden": Feature(-1, "it is hidden, or in a pop-up"),
    "variant": Feature(-1, "it belongs to one size or colour, which is not the chosen one"),
}
PRICE_FEATURES = _WHERE | {
    "stated only": Feature(0, "the metadata state it"),
    "stated": Feature(+1, "the metadata state the same price"),
    "stated twice": Feature(+1, "several kinds of metadata state it"),
    "stated otherwise": Feature(-1, "the metadata state another price"),
    "stated lowest": Feature(-1, "it is only stated as the lowest of several offers"),
    "stated among others": Feature(-1, "it is one of several prices that are stated"),
    "not shown": Feature(-1, "the page shows other prices by the name, and not this one"),
    "former": Feature(-1, "it is struck out, or called a former price"),
    "former elsewhere": Feature(-1, "the same sum is shown or stated as a former price"),
    "reduced": Feature(+1, "a higher former price stands beside it"),
    "undercut": Feature(-1, "a lower price, marked as the one to pay, stands beside it"),
    "called usual": Feature(0, "the markup calls it the regular price"),
    "called price": Feature(+1, "the markup calls it a price"),
    "called paid": Feature(+1, "it is marked as the current price"),
    "labelled price": Feature(+1, "its label says that it is the price"),
    "other sum": Feature(-1, "it is called a saving, postage, instalment, or price per unit"),
    "named other sum": Feature(-1, "the markup calls it a saving, postage or the like"),
    "without tax": Feature(-1, "it is the price without tax"),
    "from": Feature(-1, "it is where the prices start"),
    "no currency": Feature(-1, "it has no currency"),
    "in a sentence": Feature(-1, "it stands among words"),
    "first": Feature(+1, "it is the first price after the name"),
    "later": Feature(-1, "other prices come before it"),
    "repeated": Feature(+1, "the page shows it in several ways"),
    "in summary": Feature(+1, "the page's title or description quotes it"),
    "by button": Feature(+1, "it stands near the buy button"),
    "in product box": Feature(+1, "the markup around it is named after the product"),
    "emphasised": Feature(+1, "it is bold, or a heading"),
    "twin": Feature(-1, "a price beside it is marked up just the same, and neither is stated"),
    "sold out": Feature(-1, "the page says by the name that the product is sold out"),
}
STOCK_FEATURES = _WHERE | {
    "gone": Feature(0, "it says that there is none"),
    "badge": Feature(0, "it is a badge"),
    "idle badge": Feature(-1, "it is a badge beside a working buy button, so likely not shown"),
    "gone far off": Feature(-1, "it says so many texts away from the name"),
    "gone elsewhere": Feature(-1, "it says so away from the name, or out of sight"),
    "stated only": Feature(0, "the metadata state it"),
    "stated": Feature(+1, "the metadata state the same"),
    "stated otherwise": Feature(-1, "the metadata state the opposite"),
    "called stock": Feature(+1, "the markup calls it the availability"),
    "whole phrase": Feature(+1, "it is a stock phrase and no more"),
    "buy button": Feature(+1, "it is the buy button"),
    "in the button's place": Feature(+1, "a button says it where there is none to buy with"),
    "disabled": Feature(0, "it is a buy button that is disabled"),
    "awaits a choice": Feature(-1, "the button may only be waiting for a size to be chosen"),
    "button alone": Feature(-1, "it is only the button, and the metadata state the opposite"),
    "of something else": Feature(-1, "it speaks of a branch, a size or a picture"),
    "can be bought": Feature(-1, "the page has a working buy button, or says that it is in stock"),
    "cannot be bought": Feature(+1, "the page has no working buy button"),
    "shown as gone": Feature(-1, "the page says by the name that the product is sold out"),
}
PRODUCT_FEATURES = {
    "states a product": Feature(+1, "the metadata describe one product"),
    "states its price": Feature(+1, "the metadata state one price"),
    "states a range": Feature(-1, "the metadata state only a lowest price"),
    "states several": Feature(-1, "the metadata describe several products"),
    "states another kind": Feature(-1, "the metadata describe an article or the like"),
    "name in heading": Feature(+1, "the heading is the stated name"),
    "title in heading": Feature(+1, "the heading repeats the page's title"),
    "long name": Feature(+1, "the heading has several words"),
    "price": Feature(+1, "a price stands out as the product's own"),
    "own price": Feature(+1, "a figure that is called a price stands by the name, in no list"),
    "stock": Feature(+1, "a stock phrase stands by the name"),
    "buy button": Feature(+1, "a buy button stands by the name, in no list"),
    "many buttons": Feature(-1, "there are many buy buttons"),
    "quantity": Feature(+1, "the page asks for a quantity"),
    "item number": Feature(+1, "the page gives an item number"),
    "address": Feature(+1, "the address is like a product's"),
    "priced list": Feature(-1, "the first prices after the name belong to a list"),
    "many prices": Feature(-1, "many prices are marked up like the likeliest one"),
    "list of prices": Feature(-1, "many prices on the page are marked up alike"),
    "list first": Feature(-1, "the first price after the name is one of a long list"),
    "each its own": Feature(
        -1, "the first price is in one of several like items, each with a price"
    ),
    "cards first": Feature(-1, "what follows the heading is a list of linked items"),
    "no price": Feature(-1, "no price is stated, or shown by the name"),
    "listing controls": Feature(-1, "the page can be sorted or paged"),
}


def of_price(price: ShownPrice) -> Features:
    inner, element, amount = price.inner, price.element, price.amount
    names, wider = names_of(inner, element), names_of(inner, element, 2)
    before, after = price.text[: amount.start], price.text[amount.end :]
    label = before.strip() or label_before(Cell(price.text, element)) or ""
    label = "" if len(label) > _SHORT_LABEL or any(map(str.isdigit, label)) else label
    after = after.strip() or (element.tail or "").strip()[:_SHORT_LABEL]
    after = "" if any(map(str.isdigit, after[4:])) else after
    said = f"{label} {'' if shop.SAYS_INCLUDED.search(after) else after}"
    is_periodic = wording.PER_PERIOD.search(f"{label} {price.text} {after}")
    is_per_unit = shop.PER_UNIT.match(after.lstrip("( "))
    line = [inner, *islice(inner.iterancestors(), 2)]
    is_cut = stands_struck(inner) or is_struck(element)
    parent = element.getparent()
    around = "" if parent is None else " ".join([parent.text or "", element.tail or ""])
    return {
        "former": is_cut or bool(shop.FORMER.search(names) or shop.SAYS_FORMER.search(label)),
        "called usual": bool(shop.USUAL.search(names)),
        "called price": bool(shop.PRICE.search(wider)),
        "called paid": bool(shop.PAID.search(names) or shop.SAYS_NOW.search(label))
        or inner.tag == "ins",
        "labelled price": bool(shop.SAYS_PRICE.search(label)),
        "other sum": bool(shop.SAYS_OTHER_SUM.search(said) or is_periodic or is_per_unit),
        "named other sum": bool(shop.OTHER_SUM.search(names_of(inner, element, 1))),
        "without tax": bool(shop.SAYS_WITHOUT_TAX.search(f"{label} {after}")),
        "from": bool(shop.SAYS_FROM.search(label)),
        "no currency": not amount.sign,
        "in a sentence": log1p(max(0, len(f"{before}{after}{around}".split()) - 3)),
        "in product box": bool(shop.PRODUCT_BOX.search(names_of(inner, element, 3))),
        "emphasised": any(e.tag in HEADINGS or e.tag in ("b", "strong", "big") for e in line),
    }


def of_stock(stock: ShownStock) -> Features:
    controls = control_line(stock.element)
    is_button = any(e.tag in ("button", "input") or "btn" in e.get("class", "") for e in controls)
    return {
        "called stock": bool(shop.STOCK.search(names_of(stock.element, None, 1))),
        "badge": bool(shop.BADGE.search(names_of(stock.element, None, 1))),
        "whole phrase": is_stock_phrase(stock.text),
        "buy button": stock.is_buy,
        "in the button's place": is_button and not stock.is_buy,
        "disabled": stock.is_buy and any(map(is_disabled, controls)),
        "of something else": not is_stock_phrase(stock.text)
        and bool(shop.SAYS_OTHER_THING.search(stock.text)),
    }


def control_line(element: Element) -> list[Element]:
    return [element, *islice(element.iterancestors(), 2)]


def is_disabled(element: Element) -> bool:
    is_marked = "disabled" in element.attrib or element.get("aria-disabled") == "true"
    return is_marked or "disabled" in element.get("class", "").split()
