"""One-record pages, where there is no column to learn from."""

import json

import pytest

from tests.support.designs import Watched, books, card, kinds, page

FIELDS = {
    "name": "h2.name",
    "price": "#price",
    "stock": ".stock",
    "maker": {"xpath": "//th[.='Maker']/../td"},
}
RELATED = f"<h2>Others also bought</h2><div>{''.join(map(card, books(6)))}</div>"
OLD = page(
    '<h2 class="name">Copper kettle</h2><p id="price">£42.00</p><p class="stock">In stock</p>'
    "<table><tr><th>Maker</th><td>Hearth Works</td></tr>"
    "<tr><th>Colour</th><td>Rose gold</td></tr></table>" + RELATED,
    title="Copper kettle · Corner Shop",
)


def redesigned(name, price, maker, offer=""):
    return page(
        f'<section><h2 class="a1x9">{name}</h2>'
        f'<div class="b7k2">{offer}<strong>{price}</strong></div>'
        '<div class="c3p0">In stock</div><p>Delivery £3.50</p>'
        f"<dl><dt>Colour</dt><dd>Rose gold</dd><dt>Maker</dt><dd>{maker}</dd></dl>"
        f"</section>{RELATED}",
        title=f"{name} · Corner Shop",
    )


@pytest.mark.parametrize(
    ("name", "price", "maker", "offer"),
    [
        ("Copper kettle", "£42.00", "Hearth Works", ""),
        ("Copper kettle", "£35.00", "Hearth Works", "<s>£42.00</s>"),
        ("Steel teapot", "£27.50", "Forge & Co", ""),
    ],
    ids=["same values", "on sale", "no old value"],
)
def test_every_field_moves(name, price, maker, offer):
    kettle = Watched(OLD, fields=FIELDS)
    keys = kettle.keys
    outcome = kettle.sees(redesigned(name, price, maker, offer))
    assert outcome.status == "repaired"
    assert outcome.records[0].raw == {
        "name": name,
        "price": price,
        "stock": "In stock",
        "maker": maker,
    }
    assert kettle.keys == keys
    later = kettle.sees(redesigned(name, "£30.00", maker, offer))
    assert (later.status, kinds(later)) == ("ok", ["changed"])


def test_a_price_that_is_gone_is_not_taken_from_related_items():
    outcome = Watched(OLD, fields=FIELDS).sees(OLD.replace('<p id="price">£42.00</p>', ""))
    assert (outcome.status, outcome.lost_fields) == ("degraded", ["price"])


def test_two_unmarked_prices_are_not_guessed_between():
    outcome = Watched(OLD, fields=FIELDS).sees(
        redesigned("Copper kettle", "£44.00", "Hearth Works", "<strong>£40.00</strong>")
    )
    assert outcome.status in ("broken", "degraded")


def test_structured_data_settles_it():
    stated = {
        "@type": "Product",
        "name": "Copper kettle",
        "offers": {"price": "44.00", "priceCurrency": "GBP"},
    }
    html = redesigned("Copper kettle", "£44.00", "Hearth Works", "<strong>£40.00</strong>")
    script = f'<script type="application/ld+json">{json.dumps(stated)}</script></head>'
    outcome = Watched(OLD, fields=FIELDS).sees(html.replace("</head>", script))
    assert (outcome.status, outcome.records[0].raw["price"]) == ("repaired", "£44.00")
