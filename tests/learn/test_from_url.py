import json
from datetime import UTC, datetime

import pytest

from islm_watch.errors import PageError, RuleError
from islm_watch.learn.from_spec import learn_rules
from islm_watch.learn.product import price_left_out
from islm_watch.page.parse import parse_html
from islm_watch.page.stated import main_item
from islm_watch.rules.extract import extract
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.typed import typed_values

NOW = datetime(2026, 3, 1, tzinfo=UTC)
FRAME = """<html lang="en"><title>{title} - Tern</title>{head}<body><nav><a href="/">Home</a>
<a href="/shop">Shop</a> <a href="/help">Help</a></nav>{body}<footer>Tern, since 1999</footer>"""
NAMES = ["Tin Mug", "Oak Tray", "Linen Cloth", "Tea Caddy", "Stone Bowl", "Brass Hook"]
CARDS = "".join(
    f'<li class="card"><img src="/{n}.png"><h3><a href="/p/{n}">{name}</a></h3>'
    f'<span class="price">${n + 3}.50</span><button>Add to cart</button></li>'
    for n, name in enumerate(NAMES)
)
RELATED = f"<section><h2>You may like</h2><ul>{CARDS}</ul></section>"
PARAGRAPHS = [
    "Orders are packed on the day that they are paid for, and leave the workshop next morning.",
    "A parcel that has not come within a fortnight is sent again, at no cost to the buyer at all.",
    "Anything may be sent back within thirty days, provided that it has not been used on a stove.",
]


def page_of(body, head="", title="Enamel Kettle"):
    return parse_html(FRAME.format(title=title, head=head, body=body), "https://example.org/k")


def values(rules, page):
    rows = extract([page], rules).rows
    return [typed_values(row, rules, NOW) for row in rows]


def script(data, **options):
    return f'<script type="application/ld+json">{json.dumps(data, **options)}</script>'


def product_data(price, stock):
    offer = {"priceCurrency": "USD", "price": price, "availability": f"https://schema.org/{stock}"}
    return {"@type": "Product", "brand": {"name": "Tern"}, "name": "Enamel Kettle", "offers": offer}


def in_json_ld(price, stock):
    return page_of(f"<h1>Enamel Kettle</h1>{RELATED}", script(product_data(price, stock), indent=1))


def in_a_graph(price, stock):
    graph = {"@graph": [{"@type": "WebSite", "name": "Tern"}, product_data(float(price), stock)]}
    head = script(graph).replace("org/", r"org\/")
    return page_of('<div id="app"></div>', head)


def in_microdata(price, stock):
    return page_of(
        f"""<div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Enamel Kettle
        </h1><p itemprop="offers" itemscope><meta itemprop="priceCurrency" content="USD">
        <b itemprop="price" content="{price}">Ask</b>
        <link itemprop="availability" href="https://schema.org/{stock}"></p></div>{RELATED}"""
    )


def in_open_graph(price, stock):
    stated = {"og:title": "Enamel Kettle", "product:price:amount": price}
    stated |= {"product:price:currency": "USD", "product:availability": stock.lower()}
    head = "".join(f'<meta property="{name}" content="{text}">' for name, text in stated.items())
    return page_of("<h1>Enamel Kettle</h1>", head)


def in_visible_text(price, stock):
    words = "In stock" if stock == "InStock" else "Out of stock"
    return page_of(
        f"""<p>Free delivery over $40.00</p><main><h1>Enamel Kettle</h1>
        <p><del>$2,064.00</del> <b class="price">${float(price):,.2f}</b> or $5.00 a month</p>
        <p class="{words.lower().replace(" ", "-")}">{words}</p><button>Add to basket</button>
        </main>{RELATED}"""
    )


@pytest.mark.parametrize(
    "design", [in_json_ld, in_a_graph, in_microdata, in_open_graph, in_visible_text]
)
def test_a_product_page_gives_name_price_and_availability(design):
    rules = learn_rules([design("54.5", "InStock")], RuleSpec())
    kettle = {"name": "Enamel Kettle", "price_currency": "USD"}
    assert values(rules, design("54.5", "InStock")) == [
        kettle | {"price": 54.5, "availability": "in_stock"}
    ]
    assert values(rules, design("1299.25", "OutOfStock")) == [
        kettle | {"price": 1299.25, "availability": "out_of_stock"}
    ]


def offered(prices):
    return page_of(
        f"""<main><h1>Enamel Kettle</h1>{prices}<p class="stock">In stock</p>
        <button>Add to basket</button></main>"""
    )


@pytest.mark.parametrize(
    "prices",
    [
        '<p>Small <b class="price">$16.00</b></p><p>Large <b class="price">$28.00</b></p>',
        '<b class="price">$16.00</b> ' * 4 + '<b class="price">$28.00</b>',
    ],
)
def test_of_several_prices_with_an_equal_claim_none_is_taken(prices):
    page = offered(prices)
    rules = learn_rules([page], RuleSpec())
    assert values(rules, page) == [{"name": "Enamel Kettle", "availability": "in_stock"}]
    assert "several ($16.00, $28.00)" in price_left_out(page, rules)


@pytest.mark.parametrize("mark", ["sale", "current", "new"])
def test_a_price_that_is_marked_as_the_one_to_pay_has_no_rival(mark):
    page = offered(f'<b class="price">$16.00</b> <b class="price {mark}">$28.00</b>')
    rules = learn_rules([page], RuleSpec())
    assert (values(rules, page)[0]["price"], price_left_out(page, rules)) == (28, None)


def test_the_page_is_believed_over_a_stated_availability_that_it_contradicts():
    body = '<h1>Enamel Kettle</h1><p class="availability">Sold out</p>'
    page = page_of(body, script(product_data("54.50", "InStock")))
    assert values(learn_rules([page], RuleSpec()), page)[0]["availability"] == "out_of_stock"


@pytest.mark.parametrize(
    "stated",
    [
        [],
        [{"@type": "Product", "name": name, "offers": {"price": "3.50"}} for name in NAMES],
        {"@type": "Product", "name": "Kitchen", "offers": {"lowPrice": "3.50"}},
    ],
)
def test_a_page_of_many_products_is_a_list(stated):
    page = page_of(f"<h1>Kitchen</h1><ul>{CARDS}</ul>", script(stated), title="Kitchen")
    assert [row["title"] for row in values(learn_rules([page], RuleSpec()), page)] == NAMES


@pytest.mark.parametrize("region", ["<main>{}</main>", '<div><div class="text">{}</div></div>'])
def test_prose_is_watched_as_the_text_of_its_main_region(region):
    body = "<h1>Delivery</h1>" + "".join(f"<p>{text}</p>" for text in PARAGRAPHS)
    page = page_of(region.format(body), title="Delivery")
    rules = learn_rules([page], RuleSpec())
    assert rules.text
    assert [row["text"] for row in values(rules, page)] == ["Delivery", *PARAGRAPHS]


def test_within_may_point_at_a_list_in_a_sidebar():
    links = "".join(f'<li><a href="/p/{n}">{name}</a></li>' for n, name in enumerate(NAMES))
    page = page_of(f"<p>{PARAGRAPHS[0]}</p><aside><h2>New</h2><ul>{links}</ul></aside>")
    rules = learn_rules([page], RuleSpec(within="//aside"))
    assert [row["title"] for row in values(rules, page)] == NAMES


def test_records_without_fields_has_its_fields_mined_over_siblings_too():
    terms = (f'<dt><a href="/{n}">{t}</a></dt><dd>${n}.50</dd>' for n, t in enumerate(NAMES))
    page = page_of(f"<dl>{''.join(terms)}</dl>")
    rows = values(learn_rules([page], RuleSpec(records="//dt")), page)
    assert [(row["title"], row["price"]) for row in rows][1] == ("Oak Tray", 1.5)
    with pytest.raises(RuleError, match="matches nothing"):
        learn_rules([page], RuleSpec(records="//table"))


@pytest.mark.parametrize("body", ['<div id="root"></div>', "<p>Please enable JavaScript.</p>", ""])
def test_an_empty_shell_is_refused_with_advice(body):
    with pytest.raises(PageError, match="render: true"):
        learn_rules([page_of(body, '<script src="/app.js"></script>')], RuleSpec())


def test_a_short_notice_with_a_script_is_no_shell():
    page = page_of("<p>Applications are closed.</p>", '<script src="/count.js"></script>')
    assert values(learn_rules([page], RuleSpec()), page) == [{"text": "Applications are closed."}]


def test_the_main_item_keeps_exact_digits_and_nested_names():
    item = main_item(page_of("", script(product_data(0, "InStock")).replace(": 0", ": 54.50")))
    assert (item.name, str(item.price), item.currency) == ("Enamel Kettle", "54.50", "USD")
    assert item.statements["brand.name"] == "Tern"


def test_variants_at_several_prices_state_no_one_price():
    data = {"@type": "Product", "name": "Mug", "offers": [{"price": "3"}, {"price": "4"}]}
    assert main_item(page_of("", script(data))).price is None


@pytest.mark.parametrize("text", ["", "{", "[1, null]", '{"@type": {}}', "[" * 5000])
def test_broken_json_ld_states_nothing(text):
    assert main_item(page_of("", f'<script type="application/ld+json">{text}</script>')) is None


def test_a_note_above_the_list_leads_no_field_into_the_record_before():
    cards = "".join(
        f'<li class="flat"><a href="/flat/{n}">{name}</a>'
        f'<p class="price"><b>€ {900 + 70 * n}</b> per month</p></li>'
        for n, name in enumerate(NAMES)
    )
    page = page_of(f"<h1>Flats</h1><p>6 results</p><ol>{cards}</ol>")
    second = values(learn_rules([page], RuleSpec()), page)[1]
    assert 970 in second.values()
    assert not any("900" in str(value) for value in second.values())
