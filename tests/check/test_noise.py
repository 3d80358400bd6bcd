"""What nobody asked for never alarms."""

import json

import pytest

from tests.support.designs import PLAIN_RULES, Watched, books, kinds, listing, plain_item, table
from tests.support.watched_shop import WatchedShop, news

BOOKS = books()


def with_extra(extra, items=BOOKS):
    return listing(items, lambda book: plain_item(book, extra(book)))


def told(watch, *pages):
    """How many changes each page brings, none of which may trouble the watch."""
    outcomes = [watch.sees(html) for html in pages]
    assert [(o.status, o.rule_version) for o in outcomes] == [("ok", 1)] * len(pages)
    return [len(outcome.changes) for outcome in outcomes]


def blurb(book):
    return f'<p class="blurb">A tale of {book.town}, number {book.number}</p>'


@pytest.mark.parametrize("blank", ["", '<p class="blurb">-</p>'], ids=["gone", "a dash"])
def test_a_column_that_empties_and_fills(blank):
    emptied = with_extra(lambda book: blank)
    assert told(Watched(with_extra(blurb)), emptied, with_extra(blurb)) == [0, 0]


def test_a_column_that_alternates_falls_silent_and_a_price_is_still_told():
    def slogan(turn, items=BOOKS):
        slogans = ["Readers love it", "A fine gift", "Staff pick"]
        return with_extra(lambda b: f'<p class="pitch">{slogans[(b.number + turn) % 3]}</p>', items)

    shop = Watched(slogan(0))
    assert told(shop, *map(slogan, [1, 0, 1, 2, 0])) == [12, 12, 0, 0, 0]
    (change,) = shop.sees(slogan(1, [BOOKS[0].at(9), *BOOKS[1:]])).changes
    assert list(change.old) == ["price"]


def counted(day):
    return with_extra(
        lambda book: f'<span class="n">{(book.number * 7 % 12 + 20) * (day + 9)}</span>'
    )


def test_a_counter_falls_silent():
    assert told(Watched(counted(0)), *map(counted, range(1, 6))) == [12, 12, 0, 0, 0]


def test_a_counter_that_was_asked_for_does_not():
    shop = Watched(counted(0), records="li.book", fields=PLAIN_RULES["fields"] | {"n": ".n"})
    assert told(shop, *map(counted, range(1, 6))) == [12] * 5


def test_nor_one_that_an_alert_names(site, tmp_path):
    shop = WatchedShop(site, tmp_path)
    shop.configure({})
    shop.check(page=counted(0))
    name = next(name for name, text in shop.report["records"][0]["raw"].items() if text == "180")
    shop.configure({}, alerts=[{"when": "changed", "where": f"{name} > 0"}])
    assert [len(news(shop.check(page=counted(day)))) for day in range(1, 5)] == [12] * 4


def test_nor_a_figure_under_a_header():
    def totals(day):
        columns = {"Title": lambda b: b.title, "Town": lambda b: b.town, "Press": lambda b: b.press}
        return table(BOOKS, columns | {"Copies": lambda b: (b.number * 7 % 12 + 20) * (day + 9)})

    assert told(Watched(totals(0)), *map(totals, range(1, 6))) == [12] * 5


def test_a_date_that_turns_out_to_be_the_last_bump():
    def dated(first):
        return with_extra(lambda b: f"<time>{f'{b.day} May 2024' if b.number else first}</time>")

    assert (
        told(Watched(dated("1 May 2024")), *map(dated, ["Today", "9 June 2024", "2 July 2024"]))
        == [0] * 3
    )


def test_a_date_that_is_put_off_is_told():
    def dated(first):
        return with_extra(lambda b: f"<time>{f'{b.day} May 2094' if b.number else first}</time>")

    assert told(Watched(dated("1 May 2094")), dated("9 June 2094")) == [1]


def test_a_record_that_lacks_its_link_is_still_a_record():
    shop = Watched(listing(BOOKS, plain_item))
    new = books(1, 40)[0]
    unlinked = plain_item(new).replace(f'<a href="/books/{new.slug}">', "").replace("</a>", "")
    outcome = shop.sees(listing(BOOKS, plain_item).replace('"books">', f'"books">{unlinked}'))
    assert [(c.kind, c.values["title"]) for c in outcome.changes] == [("added", new.title)]


def test_so_is_one_whose_name_stands_in_another_element_than_the_link():
    def event(book, is_linked=True):
        tag = f'a href="/e/{book.slug}"' if is_linked else "span"
        name = f'<{tag} class="name">{book.title}</{tag.split()[0]}>'
        return (
            f"<li>{name} <time>{book.day} May 2094</time> <span class='at'>{book.town}</span></li>"
        )

    events = Watched(listing(BOOKS, event))
    outcome = events.sees(listing(books(13), lambda book: event(book, book.number < 12)))
    told = [(change.kind, change.values["title"]) for change in outcome.changes]
    assert (outcome.status, told) == ("ok", [("added", books(13)[12].title)])
    assert books(13)[12].town in outcome.changes[0].values.values()


FEED = '<?xml version="1.0"?><rss version="2.0"><channel><title>News</title>{}</channel></rss>'


@pytest.mark.parametrize(
    ("empty", "first", "settings"),
    [
        ('{"results": []}', json.dumps({"results": [{"id": 7, "title": "Loft"}]}), {}),
        ("[]", json.dumps([{"id": 7, "title": "Loft"}]), {}),
        (FEED.format(""), FEED.format("<item><title>Loft</title><guid>7</guid></item>"), {}),
        (
            '{"results": []}',
            json.dumps({"results": [{"id": 7, "title": "Loft"}]}),
            {"records": "results > *", "fields": {"title": "title"}},
        ),
    ],
    ids=["named", "bare", "feed", "by selectors"],
)
def test_a_list_that_starts_empty_announces_its_first_record(empty, first, settings):
    flats = Watched(empty, **settings)
    assert flats.sees(empty + " ").status == "ok"
    outcome = flats.sees(first)
    assert (kinds(outcome), outcome.changes[0].values["title"]) == (["added"], "Loft")
