"""Rules that still match, and are wrong."""

from itertools import combinations

import pytest

from islm_watch import api
from tests.support.designs import (
    PLAIN_RULES,
    Watched,
    books,
    column,
    listing,
    page,
    plain,
    plain_item,
    table,
)

BOOKS = books()
COLUMNS = {
    "Title": lambda book: book.title,
    "Publisher": lambda book: book.press,
    "Town": lambda book: book.town,
    "Price": lambda book: book.cost,
}
BY_POSITION = {
    "records": "tbody tr",
    "fields": {
        name: {"xpath": f"td[{n}]"} for n, name in enumerate(["title", "press", "town", "price"], 1)
    },
}
SAME_OR_NEW = pytest.mark.parametrize(
    "items", [BOOKS, books(12, start=50)], ids=["known", "all new"]
)


@SAME_OR_NEW
@pytest.mark.parametrize(
    "order",
    [
        ["Title", "Publisher", "Town", "Postage", "Price"],
        ["Title", "Town", "Publisher", "Price"],
        ["Publisher", "Title", "Town", "Price"],
        ["No.", "Title", "Publisher", "Town", "Price"],
    ],
    ids=["look-alike inserted", "swapped", "key swapped", "all shifted"],
)
def test_columns_move(items, order):
    shop = Watched(table(BOOKS, COLUMNS), **BY_POSITION)
    cells = COLUMNS | {"Postage": lambda b: b.at(b.price * 0.8).cost, "No.": lambda b: b.number}
    outcome = shop.sees(table(items, {header: cells[header] for header in order}))
    assert outcome.status == "repaired"
    assert [tuple(r.raw.values()) for r in outcome.records] == [
        (b.title, b.press, b.town, b.cost) for b in items
    ]


def test_the_verdict_says_what_moved():
    shop = Watched(table(BOOKS, COLUMNS), **BY_POSITION)
    swapped = {header: COLUMNS[header] for header in ["Title", "Town", "Publisher", "Price"]}
    messages = [f.message for f in api.verify(table(BOOKS, swapped), shop.extractor).findings]
    assert "press: its label was 'Publisher' and is now 'Town'" in messages


def test_a_header_that_is_only_reworded():
    shop = Watched(table(BOOKS, COLUMNS), **BY_POSITION)
    outcome = shop.sees(table(BOOKS, COLUMNS).replace("Publisher", "Imprint"))
    assert (outcome.status, outcome.changes) == ("ok", [])


def test_a_column_that_is_replaced_by_another():
    shop = Watched(table(BOOKS, COLUMNS), **BY_POSITION)
    genres = ["Poetry", "Travel", "History", "Crime"]
    columns = {
        ("Genre" if h == "Town" else h): (lambda b: genres[b.number % 4]) if h == "Town" else c
        for h, c in COLUMNS.items()
    }
    outcome = shop.sees(table(BOOKS, columns))
    assert (outcome.status, outcome.lost_fields, outcome.changes) == ("degraded", ["town"], [])


@SAME_OR_NEW
@pytest.mark.parametrize("suffix", ["/month", ""], ids=["marked", "unmarked"])
def test_the_price_class_now_holds_an_instalment(items, suffix):
    def item(book):
        monthly = plain_item(book.at(book.price / 12), f'<span class="full">{book.cost}</span>')
        return monthly.replace('</span><span class="full">', f'{suffix}</span><span class="full">')

    shop = Watched(plain(BOOKS), **PLAIN_RULES)
    outcome = shop.sees(listing(items, item))
    if not suffix and items != BOOKS:  # only the size of the figures speaks, so the user decides
        assert (outcome.status, outcome.lost_fields) == ("degraded", ["price"])
        offered = next(f for f in outcome.question.fields if f.field == "price")
        assert [book.cost for book in items[:3]] in [one.samples for one in offered.alternatives]
        return
    assert column(outcome, "price") == [book.cost for book in items]


def test_an_instalment_alone_is_no_price():
    def item(book):
        return plain_item(book.at(book.price / 12), " per month")

    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(listing(BOOKS, item))
    assert (outcome.status, outcome.lost_fields, outcome.changes) == ("degraded", ["price"], [])


def test_a_second_price_without_a_mark_goes_to_the_user():
    def item(book):
        return plain_item(book.at(book.price / 1.2), f'<span class="x">{book.cost}</span>')

    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(listing(BOOKS, item))
    assert (outcome.status, outcome.lost_fields, outcome.changes) == ("degraded", ["price"], [])
    assert outcome.question.state == "pending"


@SAME_OR_NEW
def test_some_records_get_another_class(items):
    def item(book):
        return plain_item(book).replace(
            '"book"', '"book-featured"' if book.number % 3 else '"book"'
        )

    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(listing(items, item))
    assert (outcome.status, len(outcome.records)) == ("repaired", 12)


def test_the_list_is_split_in_two():
    shop = Watched(plain(BOOKS), **PLAIN_RULES | {"records": "ul.books > li"})
    first, rest = ("".join(map(plain_item, part)) for part in (BOOKS[:4], BOOKS[4:]))
    outcome = shop.sees(
        page(f'<ul class="books">{first}</ul><h2>More</h2><ul class="more">{rest}</ul>')
    )
    assert (outcome.status, len(outcome.records), outcome.changes) == ("repaired", 12, [])


def test_one_record_whose_table_gains_a_column():
    def figures(**cells):
        head, row = (
            "".join(f"<{tag}>{text}</{tag}>" for text in part)
            for tag, part in (("th", cells), ("td", cells.values()))
        )
        return page(f"<table><tr>{head}</tr><tr>{row}</tr></table>")

    totals = Watched(figures(Region="North", Loans="4,120"), fields={"loans": {"xpath": "//td[2]"}})
    outcome = totals.sees(figures(Region="North", Returns="4,005", Loans="4,310"))
    assert (outcome.status, column(outcome, "loans")) == ("repaired", ["4,310"])


@pytest.mark.parametrize(
    ("field", "junk"), [("price", "£0.00"), ("price", "undefined"), ("press", "{{ press }}")]
)
def test_junk_in_place_of_a_field(field, junk):
    def item(book):
        return plain_item(book).replace(book.cost if field == "price" else book.press, junk)

    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(listing(BOOKS, item))
    assert (outcome.status, outcome.lost_fields, outcome.changes) == ("degraded", [field], [])


def test_titles_that_turn_into_numbers():
    html = listing(
        BOOKS, lambda book: plain_item(book).replace(book.title, str(1000 + book.number))
    )
    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(html)
    assert (outcome.lost_fields, outcome.changes) == (["title"], [])


def test_one_known_record_gets_another_class():
    outcome = Watched(plain(books(20)), **PLAIN_RULES).sees(
        plain(books(20)).replace('"book"', '"promo"', 1)
    )
    assert (outcome.status, len(outcome.records), outcome.changes) == ("repaired", 20, [])


def test_the_price_class_now_holds_the_postage():
    def item(book):
        postage = '<span class="price">+ £4.99 shipping</span><span class="full">'
        return plain_item(book).replace('<span class="price">', postage)

    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(listing(BOOKS, item))
    assert (outcome.status, column(outcome, "price")) == ("repaired", [book.cost for book in BOOKS])


@pytest.mark.parametrize("place", range(0, len(BOOKS), 3))
def test_one_price_that_names_its_former_one_does_not_speak_for_the_rest(place):
    def item(book):
        return plain_item(book).replace(book.cost, book.cost + " Was: £99" * (book is BOOKS[place]))

    outcome = Watched(listing(BOOKS, item), **PLAIN_RULES).sees(plain(books(13)))
    assert (outcome.status, outcome.verdict.findings) == ("ok", [])


def test_columns_that_swap_as_their_figures_move_on_are_followed_by_their_headers():
    def week(number, order):
        cells = {
            "Title": lambda book: book.title,
            "Level": lambda book: f"{book.price - number:.1f}%",
            "Last week": lambda book: f"{book.price - number + 1:.1f}%",
        }
        return table(BOOKS, {header: cells[header] for header in order})

    levels = Watched(week(0, ["Title", "Level", "Last week"]))
    outcome = levels.sees(week(1, ["Title", "Last week", "Level"]))
    assert (outcome.status, len(outcome.changes)) == ("repaired", len(BOOKS))
    assert [(r.raw["level"], r.raw["last_week"]) for r in outcome.records] == [
        (f"{book.price - 1:.1f}%", f"{book.price:.1f}%") for book in BOOKS
    ]


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_one_price_in_other_words_is_a_change_however_short_the_list(count):
    def shown(period):
        def item(book):
            words = period if book is BOOKS[0] else "a year"
            return plain_item(book).replace(book.cost, f"{book.cost} {words}")

        return listing(BOOKS[:count], item)

    outcome = Watched(shown("a year"), **PLAIN_RULES).sees(shown("a week"))
    assert (outcome.status, [list(change.old) for change in outcome.changes]) == ("ok", [["price"]])


def test_a_value_that_most_records_share_is_no_label_of_its_neighbour():
    def sitting(judge, items):
        return listing(items, lambda book: f"<li><i>{judge}</i> <b>{book.title}</b></li>")

    court = Watched(
        sitting("DJ Moore", BOOKS), records="main li", fields={"judge": "i", "case": "b"}
    )
    outcome = court.sees(sitting("DJ Patel", books(12, start=50)))
    assert (outcome.status, outcome.verdict.findings) == ("ok", [])


def test_two_prices_by_the_month_do_not_speak_for_the_rest_wherever_they_stand():
    for first, second in combinations(BOOKS[::2], 2):

        def item(book, monthly=(first, second)):
            return plain_item(book).replace(book.cost, book.cost + " a month" * (book in monthly))

        shop = Watched(listing(BOOKS, plain_item), **PLAIN_RULES)
        assert shop.sees(listing(BOOKS, item)).status == "ok"
