"""A product that is watched by its URL alone, from one check to the next."""

import html
import json
from decimal import Decimal

import pytest
from msgspec.structs import replace

from islm_watch.config.conditions import condition, fields_for_alerts
from islm_watch.rules.tree import PRODUCT_FIELDS, FieldRule, RuleTree
from tests.support.checking import Watch

BUY = '<p class="stock">In stock</p><button>Add to basket</button>'
CARDS = "".join(
    f'<li><img src="/{n}.png"><a href="/p/{n}">{name}</a>'
    f' <span class="price">${n + 3}.50</span></li>'
    for n, name in enumerate(["Tin Mug", "Oak Tray", "Linen Cloth", "Tea Caddy", "Brass Hook"])
)


def offer(price=None, stock="InStock", **more):
    stated = {"price": price, "priceCurrency": "USD"} if price else {}
    return {"@type": "Offer", "availability": f"https://schema.org/{stock}"} | stated | more


def json_ld(offers, **more):
    return json.dumps({"@type": "Product", "name": "Enamel Kettle", "offers": offers} | more)


def page(body, stated="", lang="en", name="Enamel Kettle"):
    script = stated and f'<script type="application/ld+json">{stated}</script>'
    return (
        f'<html lang="{lang}"><title>{name} - Tern</title>{script}<nav><a href="/">Home</a></nav>'
        f'<main><div class="product"><h1>{name}</h1>{body}<p>Holds two litres.</p></div>'
        f"<h2>You may like</h2><ul>{CARDS}</ul></main><footer>Tern</footer></html>"
    )


def priced(shown, stated="", stock=BUY):
    return page(f'<p class="price">{shown}</p>{stock}', stated)


def read(markup, url="https://shop.test/kettle"):
    (record,) = Watch(url=url).check(markup).records
    return record.values.get("price"), record.values.get("availability")


def news(outcome):
    assert outcome.status == "ok", outcome.reason
    return {name: change.values[name] for change in outcome.changes for name in change.old}


def part(price, **more):
    return {"@type": "UnitPriceSpecification", "price": price, "priceCurrency": "USD"} | more


PER_LITRE = {"referenceQuantity": {"value": 1, "unitCode": "LTR"}}


@pytest.mark.parametrize(
    "offers",
    [
        offer(
            priceSpecification=[part("80", priceType="https://schema.org/ListPrice"), part("48")]
        ),
        offer(priceSpecification=[part("80"), part("48", priceType="SalePrice")]),
        offer("48", priceSpecification=part("80", priceType="schema:StrikethroughPrice")),
        offer(priceSpecification=[part("24", **PER_LITRE), part("48")]),
        offer(priceSpecification=[part("40", validForMemberTier={"name": "Gold"}), part("48")]),
        [offer("30", itemCondition="https://schema.org/UsedCondition"), offer("48")],
        {"@type": "AggregateOffer", "lowPrice": "30", "offers": [offer(48)]},
        [offer("48", "OutOfStock", sku="small"), offer("48", sku="large")],
        offer("48,00"),
        offer("$48.00"),
    ],
)
def test_offers_are_read_as_schema_org_defines_them(offers):
    assert read(page("", json_ld(offers))) == (48, "in_stock")


@pytest.mark.parametrize(
    ("stated", "price"), [("12.500", "12.5"), ("1,249.00", "1249"), ("1.249,00", "1249")]
)
def test_the_point_is_the_decimal_mark_in_any_language(stated, price):
    assert read(page("", json_ld(offer(stated)), "de"))[0] == Decimal(price)


@pytest.mark.parametrize(
    "spoil",
    [
        html.escape,
        "//<![CDATA[\n{}\n//]]>".format,
        '{{"@type": "WebSite", "name": "Tern"}}\n{};'.format,
        lambda text: text[:-1] + ",}",
        lambda text: text[:-1] + ', "description": "The "quiet" one, 8" wide"}',
    ],
)
def test_sloppy_json_ld_is_read_as_far_as_it_is_clear(spoil):
    assert read(page("", spoil(json_ld(offer("48.00"))))) == (48, "in_stock")


def test_json_ld_that_is_cut_off_states_no_price():
    stated = json_ld({"price": "48.00"}).partition("8.00")[0]
    assert read(priced("$48.00", stated))[0] == 48


@pytest.mark.parametrize("address", ["?size=l", "?utm=1&size=l", "?item=K-2", "#K-2"])
def test_the_variant_that_the_url_names_is_watched(address):
    small = offer("48", url="/kettle?size=s", sku="K-1")
    large = offer("62", "SoldOut", url="/kettle?size=l", sku="K-2")
    variants = [{"@type": "Product", "offers": one} for one in (small, large)]
    for stated in (json_ld([small, large]), json_ld(None, hasVariant=variants)):
        assert read(page("", stated), f"https://shop.test/kettle{address}") == (62, "out_of_stock")


def test_a_scripts_state_is_a_witness():
    def shell(cents, is_there):
        variants = [{"id": 107, "price": 3000, "available": True}]
        variants += [{"id": 108, "price": cents, "available": is_there}]
        state = {"title": "Enamel Kettle", "handle": "kettle", "variants": variants}
        return page(f"<script>window.shop = {json.dumps({'product': state})};</script>")

    watch = Watch(url="https://shop.test/kettle?variant=108")
    assert watch.check(shell(4850, False)).records[0].values["price"] == Decimal("48.50")
    assert news(watch.check(shell(4500, True))) == {"price": 45, "availability": "in_stock"}


@pytest.mark.parametrize(
    "sizes",
    [
        '<ul class="sizes"><li>1 l</li><li>2 l <span>Sold out</span></li></ul>',
        "<select><option>1 l</option><option disabled>2 l - out of stock</option></select>",
    ],
)
def test_one_size_gone_is_not_sold_out(sizes):
    assert read(priced("$48.00", stock=f"{sizes}<button>Add to basket</button>"))[1] == "in_stock"


def test_a_shown_price_gets_its_cents_and_the_stated_currency():
    stated = json_ld({"priceCurrency": "CAD", "availability": "InStock"})
    values = Watch().check(priced("$48<sup>50</sup>", stated)).records[0].values
    assert (values["price"], values["price_currency"]) == (Decimal("48.50"), "CAD")


@pytest.mark.parametrize(
    "sale", ["<del>$48.00</del> <ins>$36.00</ins>", '<s>$48.00</s> <b class="now">$36.00</b>']
)
def test_a_sale_that_the_metadata_miss_is_reported_and_so_is_its_end(sale):
    watch, stated = Watch(), json_ld(offer("48.00"))
    watch.check(priced("$48.00", stated))
    assert news(watch.check(priced(sale, stated))) == {"price": 36}
    assert news(watch.check(priced(sale, stated))) == {}
    assert news(watch.check(priced("$48.00", stated))) == {"price": 48}


def test_where_rules_may_not_move_the_user_is_told():
    watch, stated = Watch(), json_ld(offer("48.00"))
    watch.check(priced("$48.00", stated))
    outcome = watch.check(priced("<del>$48.00</del> <ins>$36.00</ins>", stated), repair="ask")
    assert outcome.status == "degraded"
    assert "read as 48.00, but the page also says 36.00" in outcome.reason


def test_a_new_price_that_the_metadata_miss_is_never_passed_over():
    watch, stated = Watch(), json_ld(offer("48.00"))
    watch.check(priced("$48.00", stated))
    outcome = watch.check(priced("$41.00", stated))
    assert outcome.status == "degraded" or news(outcome) == {"price": 41}


@pytest.mark.parametrize("stated", ["", json_ld(offer("48.00"))], ids=["shown", "stale"])
@pytest.mark.parametrize(
    "gone",
    [
        '<p class="stock">Sold out</p>',
        "<button disabled>Out of stock</button>",
        '<p class="stock">Currently unavailable</p><button disabled>Add to basket</button>',
    ],
)
def test_selling_out_and_coming_back(stated, gone):
    watch = Watch()
    watch.check(priced("$48.00", stated))
    assert news(watch.check(priced("$48.00", stated, gone))) == {"availability": "out_of_stock"}
    assert news(watch.check(priced("$48.00", stated, "<button>Coming soon</button>"))) == {}
    assert news(watch.check(priced("$48.00", stated))) == {"availability": "in_stock"}


def test_a_price_that_goes_with_the_stock_is_not_taken_from_another_item():
    watch = Watch()
    watch.check(page(f'<span class="price">$48.00</span>{BUY}'))
    gone = watch.check(page('<p class="stock">Sold out</p>'))
    assert (gone.records[0].values["price"], gone.changes[0].values["availability"]) == (
        None,
        "out_of_stock",
    )
    back = watch.check(page(f'<span class="price">$44.00</span>{BUY}'))
    assert (news(back)["price"], news(back)["availability"]) == (44, "in_stock")


def test_a_watch_that_begins_while_it_is_sold_out_gains_the_price():
    watch = Watch()
    assert watch.check(page('<p class="stock">Sold out</p>')).status == "ok"
    back = watch.check(priced("$48.00"))
    assert (back.records[0].values["price"], news(back)["availability"]) == (48, "in_stock")


def test_a_field_that_an_older_watch_lacked_comes_without_a_change():
    watch = Watch()
    rules = watch.check(priced("$48.00")).new_version.rules
    watch.memory = type(watch.memory)()
    watch.check(priced("$48.00"), adopt=replace(rules, fields=rules.fields[:2]))
    outcome = watch.check(priced("$48.00"))
    assert (outcome.records[0].values["availability"], outcome.changes) == ("in_stock", [])


def test_a_notice_in_the_products_place_is_no_change():
    watch = Watch()
    watch.check(priced("$48.00"))
    outcome = watch.check(page("<p>Currently unavailable</p>", name="Down for maintenance"))
    assert not outcome.trusted


@pytest.mark.parametrize("stated", ["", json_ld(offer("48.00"))], ids=["shown", "stated"])
def test_a_badge_that_only_a_style_sheet_shows_is_not_believed(stated):
    def themed(button):
        return priced("$48.00", stated, f'<span class="badge is-sold-out">Sold out</span>{button}')

    watch = Watch()
    assert (
        watch.check(themed("<button>Add to basket</button>")).records[0].values["availability"]
        == "in_stock"
    )
    assert news(watch.check(themed("<button disabled>Sold out</button>"))) == {
        "availability": "out_of_stock"
    }


def test_a_button_that_is_disabled_and_then_works_again():
    watch, disabled = Watch(), priced("$48.00", stock="<button disabled>Add to basket</button>")
    assert watch.check(disabled).records[0].values["availability"] == "out_of_stock"
    working = priced("$48.00", stock="<button>Add to basket</button>")
    assert news(watch.check(working)) == {"availability": "in_stock"}
    assert news(watch.check(disabled)) == {"availability": "out_of_stock"}


@pytest.mark.parametrize(
    ("stated", "state"), [("PreOrder", "preorder"), ("SoldOut", "out_of_stock")]
)
def test_a_buy_button_alone_does_not_overrule_the_metadata(stated, state):
    markup = priced("$48.00", json_ld(offer("48.00", stated)), "<button>Add to basket</button>")
    assert read(markup)[1] == state


def test_a_condition_may_name_the_price_that_a_sold_out_product_does_not_show():
    rules = Watch().check(page('<p class="stock">Sold out</p>')).new_version.rules
    assert not condition("price < 50", fields_for_alerts(rules)).matches({"name": "Kettle"})


def kettle(price="40.00", stock="In stock", delivery="Delivery in 6 weeks", stated_price=None):
    state = "InStock" if stock == "In stock" else "OutOfStock"
    return page(
        f'<p id="price">${price}</p><p id="stock">{stock}</p><p id="delivery">{delivery}</p>',
        json_ld(offer(stated_price or price, state)),
    )


def region(name):
    return Watch(within=f"//*[@id='{name}']")


@pytest.mark.parametrize(
    "words",
    ["Delivery in {}", "Free delivery over $50, in {}", "In stock, and delivered to you in {}"],
)
def test_a_region_that_is_not_the_product_is_watched_as_text(words):
    watch = region("delivery")
    watch.check(kettle(delivery=words.format("six weeks")))
    assert not watch.check(kettle("35.00", "Sold out", words.format("six weeks"))).changes
    [change] = watch.check(kettle(delivery=words.format("two days"))).changes
    assert change.values == {"text": words.format("two days")}


def test_a_watch_on_the_price_hears_of_nothing_else():
    watch = region("price")
    watch.check(kettle())
    assert news(watch.check(kettle(stock="Sold out"))) == {}
    assert news(watch.check(kettle(stated_price="30.00"))) == {}
    assert news(watch.check(kettle("35.00"))) == {"price": 35}


def test_a_watch_on_the_stock_hears_of_nothing_else():
    watch = region("stock")
    watch.check(kettle())
    assert news(watch.check(kettle("35.00"))) == {}
    assert news(watch.check(kettle(stock="Sold out"))) == {"availability": "out_of_stock"}
    assert news(watch.check(kettle())) == {"availability": "in_stock"}


def test_a_region_around_the_product_is_the_product():
    watch = Watch(within="//div[@class='product']")
    watch.check(kettle())
    told = news(watch.check(kettle("35.00", "Sold out")))
    assert told == {"price": 35, "availability": "out_of_stock"}


def test_what_is_excluded_is_not_read_from_the_metadata():
    watch = Watch(exclude=("//*[@id='stock']",))
    watch.check(kettle())
    assert news(watch.check(kettle("35.00", "Sold out"))) == {"price": 35}


def test_a_condition_may_ask_for_a_field_outside_the_region():
    watch, asked = region("price"), {"conditions": "availability = 'in_stock'"}
    watch.check(kettle(stock="Sold out"), **asked)
    assert news(watch.check(kettle(), **asked)) == {"availability": "in_stock"}


def test_a_new_watch_has_the_field_that_its_condition_names_whatever_its_region():
    watch, asked = region("delivery"), {"conditions": "price < 38"}
    watch.check(kettle(), **asked)
    assert news(watch.check(kettle(), **asked)) == {}
    assert news(watch.check(kettle("35.00"), **asked)) == {"price": 35}


def reading_metadata(name):
    """As an earlier release left a watch with `within`."""
    watch = region(name)
    fields = (FieldRule(n, f"stated('{n}','json-ld')", kind) for n, kind in PRODUCT_FIELDS.items())
    watch.check(kettle(), adopt=RuleTree(None, tuple(fields), within=watch.spec.within))
    return watch


def test_a_stored_watch_that_read_past_its_region_returns_to_it():
    watch = reading_metadata("delivery")
    assert news(watch.check(kettle())) == {}
    assert watch.check(kettle(delivery="Delivery tomorrow")).changes
    outcome = reading_metadata("delivery").check(kettle("35.00"))
    assert [change.kind for change in outcome.changes] == ["added"]
    watch = reading_metadata("price")
    assert news(watch.check(kettle("35.00", "Sold out"))) == {"price": 35}
    assert news(watch.check(kettle("35.00"))) == {}


@pytest.mark.parametrize("name", ["delivery", "stock", "price"])
def test_a_stored_watch_keeps_the_field_that_its_condition_names(name):
    watch, asked = reading_metadata(name), {"conditions": "price < 38"}
    assert news(watch.check(kettle(), **asked)) == {}
    assert news(watch.check(kettle("35.00"), **asked)) == {"price": 35}


def shelf(count, offers=()):
    usual = '<span class="price">£{}.50</span><p class="instock">In stock</p>'.format
    cards = "".join(
        f'<div class="book"><h3><a href="/books/{n}">Book {chr(65 + n) * 4}</a></h3>'
        f"{dict(offers).get(n) or usual(12 + n)}<button>Add to basket</button></div>"
        for n in range(count)
    )
    return f"<html lang=en><title>Books</title><h1>Books</h1><div>{cards}</div></html>"


SALE = (
    '<span class="old">£15.50</span> <span class="sale">£{}</span><p class="instock">In stock</p>'
)


@pytest.mark.parametrize("count", [5, 24])
def test_a_shelf_whose_items_have_stock_and_buttons_is_a_list(count):
    assert len(Watch().check(shelf(count)).records) == count


def test_an_item_that_goes_on_sale_in_markup_of_its_own_keeps_its_price():
    watch = Watch()
    watch.check(shelf(24))
    for price in ("9.50", "5.50"):
        outcome = watch.check(shelf(24, {3: SALE.format(price)}))
        assert (outcome.status, news(outcome)) == ("ok", {"price": Decimal(price)})


def test_an_item_that_sells_out_in_markup_of_its_own_says_so():
    watch, gone = Watch(), '<span class="price">£19.50</span><p class="no">Sold out</p>'
    watch.check(shelf(24))
    outcome = watch.check(shelf(24, {3: SALE.format("9.50"), 7: gone}))
    assert (outcome.status, outcome.records[7].values["availability"]) == (
        "repaired",
        "out_of_stock",
    )
    assert outcome.records[3].values["price"] != Decimal("15.50")


def test_a_mined_price_is_never_a_sales_former_one():
    records = Watch().check(shelf(24, {3: SALE.format("9.50")})).records
    assert records[3].values["price"] != Decimal("15.50")


def test_a_price_that_is_read_from_another_source_has_not_changed():
    watch = Watch()
    watch.check(priced("Now $18.99"))
    outcome = watch.check(page(f"<b>$18.99</b>{BUY}", json_ld(offer("18.99"))))
    assert outcome.new_version and not outcome.changes
