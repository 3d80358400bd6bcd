import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islm_watch.page.parse import parse_html
from islm_watch.page.selectors import evaluate
from islm_watch.page.stated import main_item

KEYS = """@type @id @graph @value name offers hasVariant price lowPrice highPrice
priceCurrency url sku priceSpecification priceType referenceQuantity availability
itemCondition variants title handle"""
WORDS = ["Product", "Mug", "3.50", "1,2,3", "InStock", "//[", "?a=1", "#", "9" * 40, "٣", "\ud800"]
DATA = st.recursive(
    st.sampled_from(WORDS) | st.integers() | st.floats() | st.booleans() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)


def page_with(text, kind="application/ld+json"):
    return parse_html(f'<h1>Mug</h1><script type="{kind}">{text}</script>', "http://x/mug?a=1")


@settings(max_examples=150, derandomize=True)
@given(st.dictionaries(st.sampled_from(KEYS.split()), DATA, max_size=4), DATA)
def test_metadata_of_any_shape_give_a_positive_price_or_none(more, offers):
    text = json.dumps({"@type": "Product", "name": "Mug", "offers": offers} | more)
    for kind, source in (("application/ld+json", "json-ld"), ("application/json", "state")):
        page = page_with(text, kind)
        item = main_item(page)
        assert item is None or all(price > 0 for price in item.prices)
        for name in ("name", "price", "availability"):
            assert len(evaluate(f"stated('{name}','{source}')", page.root)) == 1


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ("stated('price')", "12.3450 KWD"),
        ("stated('brand.name', 'json-ld')", "Tern"),
        ("stated('price', 'microdata')", ""),
        ("stated('colour', 'nowhere')", ""),
    ],
)
def test_a_selector_can_read_the_metadata(call, text):
    offer = {"@id": "#offer", "@type": "Offer", "price": 12.345, "priceCurrency": "KWD"}
    mug = {
        "@type": "Product",
        "name": "Mug",
        "brand": {"name": "Tern"},
        "offers": {"@id": "#offer"},
    }
    assert evaluate(call, page_with(json.dumps({"@graph": [mug, offer]})).root) == [text]


def test_open_graphs_sale_price_is_the_one_to_pay():
    stated = {"price:amount": "30", "sale_price:amount": "24", "availability": "oos"}
    tags = "".join(f'<meta property="product:{name}" content="{t}">' for name, t in stated.items())
    item = main_item(parse_html(tags))
    assert (item.price, item.availability) == (24, "OutOfStock")
