"""Redesigns in which a field does not stand at the same place in every record."""

import pytest

from tests.support.designs import PLAIN_RULES, Watched, books, column, listing, plain, plain_item

BOOKS = books()


def tile(book, details):
    return (
        f'<div class="tile"><h3><a href="/books/{book.slug}">{book.title}</a></h3>'
        f'<div class="details">{details}</div></div>'
    )


def redesign(items, details):
    shop = Watched(plain(items), **PLAIN_RULES)
    return shop, shop.sees(listing(items, lambda b: tile(b, details(b)), "<div>{}</div>"))


def between_badges(every):
    def details(book):
        before = '<span class="flag">Staff pick</span>' * (book.number % every == every - 1)
        after = '<span class="flag">Signed</span>' * (book.number % 2)
        return f"<b>{book.cost}</b><p>{before}<span>{book.press}</span>{after}</p>"

    return details


@pytest.mark.parametrize(
    ("count", "every"), [(12, 3), (12, 12), (100, 100)], ids=["some", "one", "one in a long list"]
)
def test_a_badge_stands_before_the_field(count, every):
    items = books(count)
    _, outcome = redesign(items, between_badges(every))
    assert (outcome.status, outcome.changes) == ("repaired", [])
    assert column(outcome, "press") == [book.press for book in items]


def test_the_traced_path_holds_for_new_records():
    shop, _ = redesign(BOOKS, between_badges(3))
    later = books(12, start=50)
    outcome = shop.sees(listing(later, lambda b: tile(b, between_badges(2)(b)), "<div>{}</div>"))
    assert (outcome.status, column(outcome, "press")) == ("ok", [book.press for book in later])


def test_a_known_price_that_is_struck_out_is_not_traced():
    def details(book):
        sale = f"<s>{book.cost}</s> <em>{book.at(book.price - 2).cost}</em>"
        return f"<i>{book.press}</i>" + (f"<b>{book.cost}</b>" if book.number % 4 else sale)

    _, outcome = redesign(BOOKS, details)
    former = {(book.title, book.cost) for book in BOOKS if not book.number % 4}
    assert outcome.status in ("repaired", "degraded")
    assert former.isdisjoint((r.raw["title"], r.raw["price"]) for r in outcome.records)


def test_a_text_that_really_changed_is_told():
    def details(book):
        press = "Quince & Daughters" if book.number == 4 else book.press
        return between_badges(3)(book).replace(book.press, press)

    _, outcome = redesign(BOOKS, details)
    assert (outcome.status, len(outcome.changes)) == ("repaired", 1)
    assert column(outcome, "press")[4] == "Quince & Daughters"


def test_a_field_that_stays_does_not_take_the_value_that_moved_in():
    def note(book):
        return "" if book.number == 5 else f"<p>Printed in {book.town}</p>"

    def after(book):
        moved = plain_item(book, f"{note(book)}<p>{book.press}</p>")
        return moved.replace(f'<span class="press">{book.press}</span>', "")

    rules = PLAIN_RULES | {"fields": PLAIN_RULES["fields"] | {"note": "p"}}
    shop = Watched(listing(BOOKS, lambda book: plain_item(book, note(book))), **rules)
    outcome = shop.sees(listing(BOOKS, after))
    assert (outcome.status, outcome.lost_fields, outcome.changes) == ("degraded", ["note"], [])
    assert outcome.question.doubts == ["the new rules miss note in 1 of 12 known records"]


def test_an_optional_field_gets_another_class_in_some_records():
    items = books(40)

    def shop_page(other_class):
        def item(book):
            kind = other_class if book.number % 8 == 0 else "note"
            note = f'<p><em class="{kind}">Printed in {book.town}</em></p>'
            return plain_item(book, "" if book.number % 2 else note)

        return listing(items, item)

    rules = PLAIN_RULES | {"fields": PLAIN_RULES["fields"] | {"note": ".note"}}
    outcome = Watched(shop_page("note"), **rules).sees(shop_page("remark"))
    assert (outcome.status, outcome.changes) == ("repaired", [])
    assert sum(map(bool, column(outcome, "note"))) == 20


def test_a_date_in_a_new_format_stands_elsewhere_in_a_few_records():
    def before(book):
        return plain_item(book, f'<span class="day">2024-03-{book.day:02}</span>')

    def after(book):
        day = f"{book.day} March 2024"
        shown = f'<p class="when">{day}</p>' if book.number % 6 else f"<div><i>{day}</i></div>"
        rest = f"<b>{book.cost}</b><span>{book.press}</span>"
        return tile(book, f"{rest}{shown}<small>Reprinted 3 May 2021</small>")

    rules = PLAIN_RULES | {"fields": PLAIN_RULES["fields"] | {"day": ".day"}}
    outcome = Watched(listing(BOOKS, before), **rules).sees(listing(BOOKS, after, "<div>{}</div>"))
    assert column(outcome, "day") == [f"{book.day} March 2024" for book in BOOKS]
    assert (outcome.status, outcome.changes) == ("repaired", [])


def test_two_known_records_show_where_a_field_stands():
    def details(book):
        press = f"<p>{book.press}</p>" if book.number % 4 else f"<div><i>{book.press}</i></div>"
        return f"<b>{book.cost}</b>{press}<small>{book.day * 17} pages</small>"

    items = [*BOOKS[:2], *books(10, start=50)]
    shop = Watched(plain(BOOKS), **PLAIN_RULES)
    outcome = shop.sees(listing(items, lambda b: tile(b, details(b)), "<div>{}</div>"))
    assert column(outcome, "press") == [book.press for book in items]


def watched_with(write):
    rules = PLAIN_RULES | {"fields": PLAIN_RULES["fields"] | {"more": ".more"}}
    return Watched(listing(BOOKS, lambda b: plain_item(b, write(b))), **rules)


def test_a_moved_field_keeps_its_spelling():
    shop = watched_with(lambda b: f'<i class="more">(shelf-{b.number}.example)</i>')
    moved = '<p><i>(<span class="more-name">shelf-{}.example</span>)</i></p>'
    outcome = shop.sees(listing(BOOKS, lambda b: plain_item(b, moved.format(b.number))))
    assert column(outcome, "more") == [f"(shelf-{b.number}.example)" for b in BOOKS]


def test_known_figures_outweigh_a_likelier_name():
    shop = watched_with(lambda b: f'<i class="more">{40 + 7 * b.number}</i>')
    moved = '<i class="more-rank">{}</i><p><u>{}</u></p>'
    page = listing(BOOKS, lambda b: plain_item(b, moved.format(b.number + 30, 40 + 7 * b.number)))
    outcome = shop.sees(page)
    assert (outcome.status, outcome.changes) == ("repaired", [])
