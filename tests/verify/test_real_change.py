"""Ordinary change passes verification, after a single run."""

import re
from decimal import Decimal

import pytest

from tests.support.designs import (
    PLAIN_RULES,
    Watched,
    books,
    column,
    kinds,
    listing,
    page,
    plain,
    plain_item,
    table,
)

BOOKS = books()


@pytest.fixture
def shop():
    return Watched(plain(BOOKS), **PLAIN_RULES)


@pytest.mark.parametrize(
    "items",
    [books(12, start=40), books(24), BOOKS[:3], BOOKS[:1], BOOKS[::-1]],
    ids=["all new", "doubled", "three left", "one left", "reversed"],
)
def test_other_content(shop, items):
    outcome = shop.sees(plain(items))
    assert outcome.status == "ok"
    assert column(outcome, "title") == [book.title for book in items]


@pytest.mark.parametrize("factor", [0.9, 0.5, 0.25, 1.3])
def test_every_price_moves(shop, factor):
    outcome = shop.sees(plain([book.at(book.price * factor) for book in BOOKS]))
    assert outcome.status == "ok"
    assert kinds(outcome) == ["changed"] * 12


@pytest.mark.parametrize(
    "former",
    [
        "<del>{}</del>",
        '<span class="was">{}</span>',
        "<span>Was {}</span>",
        '<span style="text-decoration: line-through">{}</span>',
    ],
)
def test_a_sale_that_shows_the_former_price(shop, former):
    def item(book):
        return plain_item(book.at(book.price * 0.7), former.format(book.cost))

    outcome = shop.sees(listing(BOOKS, item))
    assert outcome.status == "ok"
    assert outcome.records[0].values["price"] == Decimal(f"{BOOKS[0].price * 0.7:.2f}")


def test_a_sale_whose_former_price_takes_the_selector(shop):
    def item(book):
        now = f'<span class="price">{book.at(book.price * 0.7).cost}</span>'
        return plain_item(book, now).replace('class="price"', 'class="price old"', 1)

    outcome = shop.sees(listing(BOOKS, item))
    assert outcome.status == "repaired"
    assert column(outcome, "price") == [book.at(book.price * 0.7).cost for book in BOOKS]


def test_an_optional_field_may_be_empty_for_a_while():
    def on_offer(book):
        return plain_item(book, f"<del>{book.at(book.price + 5).cost}</del>" * (book.number < 3))

    fields = PLAIN_RULES["fields"] | {"was": "del"}
    shop = Watched(listing(BOOKS, on_offer), records="li.book", fields=fields)
    outcome = shop.sees(plain(BOOKS))
    assert (outcome.status, column(outcome, "was")) == ("ok", [None] * 12)


def test_some_items_lose_their_price(shop):
    def item(book):
        html = plain_item(book)
        return (
            html.replace(f'<span class="price">{book.cost}</span>', "<em>Sold out</em>")
            if book.number < 4
            else html
        )

    outcome = shop.sees(listing(BOOKS, item))
    assert (outcome.status, column(outcome, "price").count(None)) == ("ok", 4)


def test_adverts_among_the_records_are_not_adopted(shop):
    advert = (
        '<li class="sponsored"><h2><a href="https://ads.example/{0}">Fine teas, box {0}</a></h2>'
        '<span class="press">Advert</span><span class="price">£9.99</span></li>'
    )
    outcome = shop.sees(
        listing(BOOKS, lambda b: plain_item(b) + advert.format(b.number) * (b.number % 5 == 0))
    )
    assert (outcome.status, outcome.changes) == ("ok", [])


def test_a_new_frame_around_the_same_list(shop):
    html = (
        plain(BOOKS)
        .replace("<main>", '<div id="app"><div class="shell">')
        .replace("</main>", "</div></div>")
    )
    assert shop.sees(html.replace("Corner Shop", "The Corner")).status == "ok"


@pytest.mark.parametrize(
    "content",
    [
        '<ul class="books"></ul>',
        "<p>No books found.</p>",
        '<ul class="books"></ul><p>Tällä hetkellä tyhjä.</p>',
    ],
)
def test_a_list_that_is_really_empty(shop, content):
    outcome = shop.sees(page(content))
    assert (outcome.status, outcome.records, kinds(outcome)) == ("ok", [], ["removed"] * 12)
    assert shop.sees(page(content)).status == "ok"
    assert kinds(shop.sees(plain(BOOKS))) == ["returned"] * 12


def test_a_watch_may_start_on_an_empty_list():
    shop = Watched(page("<p>No books found.</p>"), **PLAIN_RULES)
    outcome = shop.sees(plain(BOOKS[:2]))
    assert kinds(outcome) == ["added"] * 2
    assert outcome.records[0].values["price_currency"] == "GBP"


def test_one_record_whose_values_all_change():
    def product(name, price, stock):
        return page(
            f'<h2 id="name">{name}</h2><p class="price">{price}</p><p class="stock">{stock}</p>',
            title=name,
        )

    fields = {"name": "#name", "price": ".price", "stock": ".stock"}
    kettle = Watched(product("Copper kettle", "£40.00", "In stock"), fields=fields)
    outcome = kettle.sees(product("Copper kettle, 1.5 litres", "£12.00", "Sold out"))
    assert (outcome.status, kinds(outcome)) == ("ok", ["changed"])


def test_a_few_prices_are_struck_out_inside_their_element(shop):
    html = plain(BOOKS).replace(BOOKS[0].cost, f"<del>{BOOKS[0].cost}</del> <ins>£9.00</ins>")
    outcome = shop.sees(html)
    assert (outcome.status, outcome.changes[0].values["price"]) == ("ok", 9)


def test_a_table_that_says_it_is_empty_in_a_row():
    html = table(BOOKS, {"Title": lambda book: book.title, "Price": lambda book: book.cost})
    shop = Watched(html, records="tbody tr", fields={"title": "td", "price": "td:nth-child(2)"})
    outcome = shop.sees(
        re.sub("<tbody>.*</tbody>", '<tr><td colspan="2">No books found</td></tr>', html)
    )
    assert (outcome.status, outcome.records) == ("ok", [])
