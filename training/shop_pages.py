"""Made-up product pages, and real ones edited, for what saved pages seldom show.

Few saved pages are sold out, or in a sale that their metadata missed, yet a watch exists for those
days. These pages are fitted on and never judged.
"""

import json
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from decimal import Decimal
from random import Random

from lxml import etree

from islm_watch.learn.product.witnesses import Witnesses
from islm_watch.page.parse import parse_html
from islm_watch.page.tree import Element, Page

_NAMES = ["Wool Blanket", "Cast Iron Pan 28 cm", "Trail Shoe", "Desk Fan with Timer", "Rain Cape"]
_PRICES = [
    '<p class="price">{}</p>',
    '<span class="product-price">{}</span>',
    '<div class="amount"><b>{}</b></div>',
    "<p>Price: <strong>{}</strong></p>",
    '<div class="x7Qe">{}</div>',
]
_SALES = [
    "<del>{old}</del> <ins>{new}</ins>",
    "<span>{new}</span> <s>{old}</s>",
    '<span class="old-price">{old}</span> <span>{new}</span>',
    '<span class="price">{old}</span> <span class="price sale">{new}</span>',
    '<span class="price">{old}</span> <span class="price current">{new}</span>',
    '<span class="regular-price">{old}</span> <span class="special-price">{new}</span>',
    "<span>Was {old}</span> <span>Now {new}</span>",
]
_OTHER_SUMS = [
    "<p>Free delivery over {}</p>",
    '<p class="price-monthly">or {} a month</p>',
    '<p>Shipping: <span class="price">{}</span></p>',
    '<a href="/used">Used from {}</a>',
    '<small class="unit-price">{} / kg</small>',
    '<p>You save <b class="price">{}</b></p>',
    '<label><input type="checkbox"> Add a warranty <span class="price">{}</span></label>',
    '<p><span class="price">{}</span> excl. VAT</p>',
    "<p>Join the club today and get a voucher of {} with your first parcel.</p>",
]
_IN_STOCK = ['<p class="stock">In stock</p>', "<p>Only 3 left</p>", ""]
_BUTTONS = [
    "<button>Add to cart</button>",
    "<select><option>Size</option><option>S</option></select><button disabled>Add to cart</button>",
    "",
]
_GONE = ["Sold out", "Out of stock", "Currently unavailable", "Coming soon"]
_GONE_MARKUP = [
    '<p class="stock">{}</p>',
    '<p class="availability">{}</p><button disabled>Add to cart</button>',
    '<p class="stock">{}</p><button>Add to cart</button>',
    "<button disabled>{}</button>",
    '<button class="buy">{}</button>',
    "<button>{}</button>",
    "<button disabled>Add to cart</button>",
    '<span class="badge sold-out">Sold out</span><button disabled>{}</button>',
    "<p>{}</p>",
]
_TILES = [
    '<div class="item"><h3><a href="/p/{0}">Thing {0}</a></h3>{1}</div>',
    '<div><a href="/p/{0}"><img src="/{0}.png">Thing {0}</a>{1}</div>',
    '<article><a href="/p/{0}"><h2>Thing {0}</h2></a>{1}</article>',
    '<a class="tile" href="/p/{0}"><b>Thing {0}</b>{1}</a>',
    '<section><p><a href="/p/{0}">Thing {0}</a></p><div class="offer">{1}</div></section>',
]
_NOT_ITS_STOCK = [
    '<ul class="sizes"><li>S</li><li>M <span>{}</span></li><li>L</li></ul>',
    "<select><option>S</option><option>M - {}</option></select>",
    '<p class="stock" style="display:none">{}</p>',
    "<p>{} in the Leeds store</p>",
    '<div class="size-list"><button>S</button><button disabled>M: {}</button></div>',
    '<div class="hidden"><button>{}</button></div>',
    '<span class="badge sold-out">{}</span>',
    '<div class="labels"><span class="label label-soldout">{}</span></div>',
]


@dataclass
class Labelled:
    page: Page
    site: int
    is_product: bool | None  # None where either answer would do
    prices: list[Decimal] | None = None  # any of which is right; None where it is not labelled
    is_gone: bool | None = None
    weight: float = 1.0
    generated: bool = False


def made_up(count: int) -> Iterator[Labelled]:
    for number in range(count):
        dice = Random(number)
        yield _listing(dice, number) if number % 6 == 5 else _product(dice, number)


def _money(value: Decimal) -> str:
    return f"${value:,.2f}"


def _sum(dice: Random, most: int = 400) -> Decimal:
    return Decimal(dice.randrange(300, 100 * most)) / 100


def _cards(dice: Random) -> str:
    card = (
        '<li class="card"><img src="/{0}.png"><h3><a href="/p/{0}">Thing {0}</a></h3>'
        '<span class="price">{1}</span>{2}</li>'
    ).format
    endings = dice.choice([[""], ["<button>Add to cart</button>"] * 3 + ["<p>Sold out</p>"]])
    cards = (card(n, _money(_sum(dice)), dice.choice(endings)) for n in range(dice.randint(3, 12)))
    return f"<ul>{''.join(cards)}</ul>"


def _shelf(dice: Random) -> str:
    """A category's items, each with all that a product's own page has."""
    tile, markup = dice.choice(_TILES), dice.choice(_PRICES)
    ending = dice.choice(_IN_STOCK) + dice.choice(_BUTTONS)

    def offer() -> str:
        price = _sum(dice)
        sale = dice.choice(_SALES).format(old=_money(price + _sum(dice, 60)), new=_money(price))
        return (sale if dice.random() < 0.1 else markup.format(_money(price))) + ending

    return f"<div>{''.join(tile.format(n, offer()) for n in range(dice.randint(3, 24)))}</div>"


def _page(dice: Random, name: str, body: str, stated: object) -> Page:
    head = f'<script type="application/ld+json">{json.dumps(stated)}</script>' if stated else ""
    title = dice.choice([f"{name} - Shop", "Shop"])
    banner = dice.choice(["", _OTHER_SUMS[0].format(_money(_sum(dice)))])
    frame = f'<title>{title}</title>{head}<nav><a href="/">Home</a></nav>{banner}'
    return parse_html(f"{frame}<main>{body}</main><footer>Shop</footer>", "https://shop.test/a")


def _listing(dice: Random, site: int) -> Labelled:
    offer = {"@type": "AggregateOffer", "lowPrice": "3.00", "highPrice": "400"}
    several = [{"@type": "Product", "name": f"Thing {n}", "offers": {"price": n}} for n in (4, 5)]
    stated = dice.choice(
        [None, None, several, {"@type": "Product", "name": "Home", "offers": offer}]
    )
    prose = f"<p>A season ticket will cost {_money(_sum(dice))} from May, the council said.</p>"
    body = dice.choice([_cards, _shelf, _shelf])(dice) if stated or dice.random() < 0.7 else prose
    name = dice.choice(["Home", "Garden tools and furniture"])
    return Labelled(
        _page(dice, name, f"<h1>{name}</h1>{body}", stated), site, False, generated=True
    )


def _product(dice: Random, site: int) -> Labelled:
    name, price, is_gone = dice.choice(_NAMES), _sum(dice), dice.random() < 0.4
    other, markup = price + _sum(dice, 60), dice.choice(_PRICES)
    kind = dice.choices(["plain", "sale", "formats", "unshown", "struck"], [5, 4, 2.5, 1.5, 0.7])[0]
    formats = [price] * dice.choice([1, 1, 2, 4]) + [other]
    shown = {
        "plain": markup.format(_money(price)),
        "sale": markup.format(dice.choice(_SALES).format(old=_money(other), new=_money(price))),
        "formats": "".join(
            markup.format(_money(one)) for one in dice.sample(formats, len(formats))
        ),
        "unshown": "",
        "struck": markup.format(dice.choice(["<del>{}</del>", "RRP {}"]).format(_money(other))),
    }[kind]
    extras = "".join(
        e.format(_money(_sum(dice))) for e in dice.sample(_OTHER_SUMS, dice.randint(0, 2))
    )
    if is_gone:
        stock = dice.choice(_GONE_MARKUP).format(dice.choice(_GONE))
    else:
        stock = dice.choice([*_NOT_ITS_STOCK, "", "", ""]).format(dice.choice(_GONE[:2]))
        stock += dice.choice(_IN_STOCK) + dice.choices(_BUTTONS, [8, 1, 1])[0]
    is_stated = dice.random() < 0.6
    is_stale, is_bare = dice.random() < 0.4, is_stated and kind == "unshown" and dice.random() < 0.6
    if is_gone and is_stated and not is_stale and dice.random() < 0.3:
        stock = _BUTTONS[0]  # a script would disable it
    is_stated_gone = (is_bare or not is_stale) if is_gone else "In stock" in stock and is_stale
    offer = {
        "price": str(
            other if is_stale and kind in dice.choice([["sale"], ["sale", "plain"]]) else price
        ),
        "priceCurrency": "USD",
        "availability": "OutOfStock" if is_stated_gone and (is_gone or not is_bare) else "InStock",
    }
    parts = [shown, extras] if dice.random() < 0.8 else [extras, shown]
    box = f"<h1>{name}</h1>{'' if is_bare else ''.join(parts) + stock}<p>Made to last.</p>"
    related = dice.choice(["", f"<section><h2>See also</h2>{_cards(dice)}</section>"])
    body = f'<div class="{dice.choice(["product", "box"])}">{box}</div>{related}'
    stated = {"@type": "Product", "name": name, "offers": offer} if is_stated else None
    has_price = kind in ("plain", "sale") or is_stated
    page = _page(dice, name, body, stated)
    is_product = True if has_price or is_gone or kind == "formats" else None
    return Labelled(page, site, is_product, [price] * has_price, is_gone, generated=True)


def edited(real: Labelled) -> Iterator[Labelled]:
    """The page in a sale, sold out, or only seeming so, while its metadata stay as they were."""
    dice = Random(real.page.url)
    if real.prices and (sale := _in_a_sale(real, real.prices[0], dice)):
        yield sale
    if real.is_gone is False and (gone := _sold_out(real, dice)):
        yield gone
    if real.is_gone is False:
        yield from (_with_something_else_gone(real, dice) for _ in range(2))


def _copy(real: Labelled) -> tuple[Labelled, Witnesses]:
    page = replace(real.page, root=deepcopy(real.page.root))
    return replace(real, page=page, generated=True), Witnesses(page)


def _in_a_sale(real: Labelled, old: Decimal, dice: Random) -> Labelled | None:
    copy, seen = _copy(real)
    places = [price for price in seen.prices if price.value == old and price.amount.sign]
    new = Decimal(int(old * 8 / 10) or 1)
    for price in places:
        sign = price.amount.sign
        reduced = f"{sign}{new}" if price.amount.sign_leads else f"{new} {sign}"
        _fill(price.element, dice.choice(_SALES[:3]).format(old=price.text, new=reduced))
    return replace(copy, prices=[new], is_gone=None) if places and new < old else None


def _sold_out(real: Labelled, dice: Random) -> Labelled | None:
    copy, seen = _copy(real)
    places = [one for one in seen.stock if one.state != "out_of_stock" and one.place > seen.start]
    words = dice.choice(_GONE)
    for stock in places:
        stock.element.set("value", words)
        _fill(stock.element, words)
    is_near = places and places[0].place - seen.start < 120
    return replace(copy, prices=None, is_gone=True) if is_near else None


def _with_something_else_gone(real: Labelled, dice: Random) -> Labelled:
    """Another seller's offer, an accessory, or a notice that a style sheet hides."""
    copy, seen = _copy(real)
    texts = seen.short_texts
    further = [text for text in texts if 30 < text.place - seen.start < 150] or texts[-1:]
    _fill(dice.choice(further).holder, dice.choice(_GONE))
    return replace(copy, prices=None)


def _fill(element: Element, markup: str) -> None:
    inner = etree.fromstring(f"<div>{markup}</div>", etree.HTMLParser()).find("body/div")
    assert inner is not None
    element[:], element.text = list(inner), inner.text
