"""Moving a rule needs evidence that the page moved."""

import pytest

from islm_watch.page.css import translate
from islm_watch.rules.filters import without_filters
from tests.support.designs import (
    PLAIN_RULES,
    Watched,
    books,
    cards,
    column,
    kinds,
    listing,
    page,
    plain,
    plain_item,
    table,
)

BOOKS = books()
OPEN = '<li class="book new" data-state="open">{}<em class="left">In stock</em></li>'
SHUT = '<li class="book gone" data-state="shut">{}<small>All sold</small></li>'
FILTERS = {
    "not": {"records": "li.book:not(.gone)"},
    "a second class": {"records": "li.book.new"},
    "an attribute": {"records": "li[data-state=open]"},
    "a part": {"records": "li.book:has(.left)"},
    "a text": {"records": {"xpath": "//li[@data-state][contains(., 'In stock')]"}},
    "required": {"fields": PLAIN_RULES["fields"] | {"stock": {"css": ".left", "required": True}}},
}


def stocked(sold):
    def item(book):
        inner = plain_item(book).removeprefix('<li class="book">').removesuffix("</li>")
        return (SHUT if book.number < sold else OPEN).format(inner)

    return listing(BOOKS, item)


@pytest.mark.parametrize("settings", FILTERS.values(), ids=FILTERS)
@pytest.mark.parametrize("steps", [(1, 9, 0), (11, 12, 10)], ids=["some", "down to none"])
def test_what_a_filter_leaves_out_is_removed(settings, steps):
    shop, before = Watched(stocked(0), **PLAIN_RULES | settings), 0
    for sold in steps:
        outcome = shop.sees(stocked(sold))
        told = ["removed"] * (sold - before) + ["returned"] * (before - sold)
        assert (outcome.status, outcome.rule_version, kinds(outcome)) == ("ok", 1, told)
        before = sold


@pytest.mark.parametrize("name", ["a second class", "a part", "required"])
def test_a_filter_whose_class_is_renamed_removes_nothing(name):
    shop = Watched(stocked(0), **PLAIN_RULES | FILTERS[name])
    renamed = stocked(0).replace("book new", "book fresh").replace('"left"', '"have"')
    assert shop.sees(renamed).changes == []


@pytest.mark.parametrize(
    ("path", "plain_path"),
    [
        ("//li[@class='a'][position() < 6]", "//li[@class='a']"),
        ("(//table)[2]/tbody/tr[td[3] = 'x ] and y']", "(//table)[2]/tbody/tr"),
        ("//ul[@id='a' and not(@hidden)]/li[@lang or @dir]", "//ul[@id='a']/li"),
    ],
)
def test_a_path_without_its_filters(path, plain_path):
    assert without_filters(path) == plain_path


def test_one_class_is_no_filter():
    assert "' book '" in without_filters(translate("li.book:not(.gone)"))


def test_a_record_that_moves_to_a_list_that_was_always_left_out_is_removed():
    def sections(count):
        wanted, past = ("".join(map(plain_item, part)) for part in (BOOKS[:count], BOOKS[count:]))
        return page(f'<ul class="coming">{wanted}</ul><h2>Past</h2><ul class="past">{past}</ul>')

    outcome = Watched(sections(9), **PLAIN_RULES | {"records": ".coming li"}).sees(sections(6))
    assert (outcome.status, kinds(outcome)) == ("ok", ["removed"] * 3)


def test_figures_that_dip_and_meet_stay_in_their_cells():
    def tally(*figures):
        return page("<table>" + "".join(f"<tr><td>{n}</td></tr>" for n in figures) + "</table>")

    fields = {name: {"xpath": f"//tr[{n}]/td"} for n, name in enumerate(["loans", "visits"], 1)}
    library = Watched(tally(640, 710, 655), fields=fields)
    for day in [(12, 9, 640), (590, 12, 9), (710, 590, 12), (3, 71000, 710)]:
        outcome = library.sees(tally(*day))
        assert (outcome.status, list(outcome.records[0].values.values())) == ("ok", list(day[:2]))


def test_a_figure_may_move_on_to_the_next_labelled_column():
    def sales(now, before):
        return table(BOOKS, {"Title": lambda b: b.title, "This week": now, "Last week": before})

    weeks = [lambda b, week=week: 100 + b.number * 37 % 50 + 60 * week for week in range(3)]
    fields = {"title": "td", "sold": "td:nth-child(2)"}
    chart = Watched(sales(weeks[1], weeks[0]), records="tbody tr", fields=fields)
    outcome = chart.sees(sales(weeks[2], weeks[1]))
    assert (outcome.status, kinds(outcome)) == ("ok", ["changed"] * 12)


def test_unlabelled_columns_that_swap_are_never_read_crosswise():
    def rows(*names):
        def row(book):
            return "<tr>" + "".join(f"<td>{getattr(book, name)}</td>" for name in names) + "</tr>"

        return listing(BOOKS, row, "<table>{}</table>")

    fields = {name: f"td:nth-child({n})" for n, name in enumerate(["title", "press", "town"], 1)}
    outcome = Watched(rows(*fields), records="tr", fields=fields).sees(
        rows("title", "town", "press")
    )
    assert (outcome.status, column(outcome, "town")) == ("repaired", [book.town for book in BOOKS])


def test_flips_between_known_designs_are_repairs_only_once_each_way():
    shop = Watched(plain(BOOKS), **PLAIN_RULES)
    outcomes = [shop.sees(design(BOOKS)) for design in (cards, plain) * 3]
    assert [o.status for o in outcomes] == ["repaired", "repaired", "ok", "ok", "ok", "ok"]
    assert [(o.rule_version, o.changes) for o in outcomes] == [(2, []), (1, [])] * 3
    (change,) = shop.sees(cards([BOOKS[0].at(9), *BOOKS[1:]])).changes
    assert change.values["price"] == 9


@pytest.mark.parametrize(
    ("extra", "is_there_at_first"),
    [
        ('<section><h3>Goes well with</h3><b class="price">£6.00</b></section>', True),
        ('<aside><h3>Try instead</h3><b class="price">£36.00</b></aside>', False),
    ],
)
def test_another_items_price_does_not_stand_in_for_one_that_is_gone(extra, is_there_at_first):
    def kettle(offer, beside):
        return page(f'<div class="item"><h2>Kettle</h2>{offer}</div>{beside}')

    on_sale = kettle('<b class="price">£40.00</b>', extra * is_there_at_first)
    watch = Watched(on_sale, fields={"name": "h2", "price": ".price"})
    for note in ("Sold out", "Back in June"):
        outcome = watch.sees(kettle(f"<p>{note}</p>", extra))
        assert (outcome.status, column(outcome, "price")) == ("ok", [None])
    assert watch.sees(on_sale).changes[0].values["price"] == 40
