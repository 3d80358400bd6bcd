"""Rules that no longer match."""

from decimal import Decimal

import pytest

from tests.support.designs import (
    PLAIN_RULES,
    Watched,
    books,
    card,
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


def grouped(items):
    groups = (items[:5], items[5:6], items[6:])
    return page(
        "".join(
            f'<h2>Shelf {n}</h2><div class="shelf">{"".join(map(card, g))}</div>'
            for n, g in enumerate(groups)
        )
    )


def with_sidebar(items):
    side = "".join(
        f'<li><a href="/p/{b.slug}.html">{b.title}</a></li>' for b in [*BOOKS, *books(20, 80)]
    )
    return listing(items, card, "<div>{}</div>", side=f"<ul>{side}</ul>")


DESIGNS = {
    "cards": cards,
    "groups under headings": grouped,
    "a sidebar with the known titles": with_sidebar,
    "a table": lambda items: table(
        items,
        {
            "Price": lambda b: b.cost,
            "Book": lambda b: f'<a href="/b/{b.slug}">{b.title}</a>',
            "From": lambda b: b.press,
        },
    ),
    "sibling pairs": lambda items: listing(
        items,
        lambda b: (
            f'<dt><a href="/b/{b.slug}">{b.title}</a></dt><dd><i>{b.press}</i> <b>{b.cost}</b></dd>'
        ),
        "<dl>{}</dl>",
    ),
    "a shared text node": lambda items: listing(
        items,
        lambda b: (
            f'<p class="row"><a href="/b/{b.slug}">{b.title}</a> '
            f"<small>{b.press} · {b.cost}</small></p>"
        ),
        "<div>{}</div>",
    ),
    "hashed classes": lambda items: (
        plain(items)
        .replace('"book"', '"css-1x9f2k"')
        .replace('"press"', '"css-8hq1z"')
        .replace('"price"', '"css-0p2m7"')
    ),
}


@pytest.fixture
def shop():
    return Watched(plain(BOOKS), **PLAIN_RULES)


def shown(outcome):
    return [(r.raw["title"], r.raw["press"], r.raw["price"]) for r in outcome.records]


@pytest.mark.parametrize("items", [BOOKS, books(12, start=50)], ids=["known", "all new"])
@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_a_redesign_is_repaired_and_the_repair_holds(shop, design, items):
    outcome = shop.sees(design(items))
    assert (outcome.status, outcome.rule_version) == ("repaired", 2)
    assert shown(outcome) == [(b.title, b.press, b.cost) for b in items]
    later = books(9, start=100)
    outcome = shop.sees(design(later))
    assert (outcome.status, shown(outcome)) == ("ok", [(b.title, b.press, b.cost) for b in later])


def test_identity_survives_new_links_and_real_changes_are_told(shop):
    keys = shop.keys
    outcome = shop.sees(cards([BOOKS[0].at(9.5), *BOOKS[1:], *books(1, 30)]))
    assert shop.keys[:12] == keys
    assert kinds(outcome) == ["changed", "added"]
    assert outcome.changes[0].old == {"price": Decimal(f"{BOOKS[0].price:.2f}")}
    assert shop.sees(cards([BOOKS[0].at(9.5), *BOOKS[1:], *books(1, 30)])).changes == []


def test_the_evidence_names_values_before_and_after(shop):
    repair = shop.sees(cards(BOOKS)).repair
    price = next(field for field in repair.fields if field.field == "price")
    assert price.before == price.after == [book.cost for book in BOOKS[:3]]
    assert "known records show their last values here" in price.reasons
    assert repair.summary == "the list moved from a list to cards (12 records)"
    assert all(block.known for block in repair.blocks)


def test_a_site_that_flips_settles_on_two_versions(shop):
    outcomes = [shop.sees(design(BOOKS)) for design in (cards, plain, cards, plain, cards)]
    assert [outcome.rule_version for outcome in outcomes] == [2, 1, 2, 1, 2]
    assert not any(outcome.changes for outcome in outcomes)


def test_a_lost_field_degrades_the_watch_until_it_returns(shop):
    without = listing(
        BOOKS, lambda b: plain_item(b).replace(f'<span class="price">{b.cost}</span>', "")
    )
    for _ in range(2):
        outcome = shop.sees(without)
        assert (outcome.status, outcome.lost_fields, outcome.changes) == ("degraded", ["price"], [])
        assert column(outcome, "price") == [None] * 12
    back = shop.sees(cards(BOOKS))
    assert (back.status, back.changes) == ("repaired", [])
    assert column(back, "price") == [book.cost for book in BOOKS]


def test_a_lost_field_is_not_filled_from_its_neighbour(shop):
    outcome = shop.sees(
        listing(
            BOOKS, lambda b: card(b).replace(f'<p class="maker">{b.press}</p>', ""), "<div>{}</div>"
        )
    )
    assert (outcome.status, outcome.lost_fields) == ("degraded", ["press"])


def test_another_list_is_not_adopted(shop):
    events = "".join(
        f"<li><b>Reading group {n}</b><p>{'An evening of talk about a novel. ' * 6}</p></li>"
        for n in range(9)
    )
    outcome = shop.sees(page(f"<ul>{events}</ul>"))
    assert (outcome.status, outcome.records) == ("broken", [])


def test_numbers_in_another_locale():
    def prices(write):
        return listing(
            BOOKS, lambda b: plain_item(b).replace(b.cost, write(f"{b.price + 1000:,.2f}"))
        )

    shop = Watched(prices(lambda digits: f"€{digits}"), **PLAIN_RULES)
    outcome = shop.sees(prices(lambda digits: digits.translate(str.maketrans(",.", ".,")) + " €"))
    assert (outcome.status, outcome.changes) == ("repaired", [])
    assert outcome.records[0].values["price"] == Decimal(f"{BOOKS[0].price + 1000:.2f}")


@pytest.mark.parametrize(
    "form", ["{:02}/03/2026", "03/{:02}/2026", "2026年3月{}日", "March {}, 2026"]
)
def test_dates_in_another_format(form):
    def dated(form):
        return listing(BOOKS, lambda b: plain_item(b, f"<time>{form.format(b.day)}</time>"))

    shop = Watched(dated("{}.03.2026"), records="li.book", fields={"title": "h2", "date": "time"})
    outcome = shop.sees(dated(form))
    assert outcome.trusted
    assert outcome.changes == []
    assert [r.values["date"] for r in outcome.records] == [f"2026-03-{b.day:02}" for b in BOOKS]


def test_ask_waits_for_approval(shop):
    outcome = shop.sees(cards(BOOKS), mode="ask")
    assert (outcome.status, outcome.repair.state, outcome.records) == ("broken", "pending", [])
    approved = shop.sees(cards(BOOKS), approve=outcome.repair)
    assert (len(approved.records), approved.changes, approved.rule_version) == (12, [], 2)


def test_off_never_repairs(shop):
    outcome = shop.sees(cards(BOOKS), mode="off")
    assert (outcome.status, outcome.repair) == ("broken", None)


def test_a_region_that_is_gone_is_given_up():
    shop = Watched(plain(BOOKS), within="ul.books", **PLAIN_RULES)
    assert len(shop.sees(cards(BOOKS)).records) == 12


def test_prose_that_moves_to_another_region():
    prose = "".join(f"<p>Clause {word} explains our terms at some length.</p>" for word in "abcdef")
    terms = Watched(page(f'<div id="terms">{prose}</div>'), text=True, within="#terms")
    outcome = terms.sees(page(f'<article class="legal">{prose}</article>'))
    assert (outcome.status, len(outcome.records), outcome.changes) == ("repaired", 6, [])


def test_a_lead_card_of_another_look_is_one_of_the_records(shop):
    items = books(12, start=50)
    lead = (
        cards(items)
        .replace('"tile"', '"tile lead"', 1)
        .replace("</h3>", "</h3><em>Our pick</em>", 1)
    )
    assert len(shop.sees(lead).records) == 12


def test_a_heading_belongs_to_the_record_after_it(shop):
    def item(book):
        heading = f'<h3><a href="/b/{book.slug}">{book.title}</a></h3>'
        return f"{heading}<div><i>{book.press}</i> <b>{book.cost}</b></div>"

    assert shown(shop.sees(listing(BOOKS, item, "<div>{}</div>"))) == [
        (b.title, b.press, b.cost) for b in BOOKS
    ]


def test_a_date_is_not_cut_off_from_its_year():
    old = listing(BOOKS, lambda b: plain_item(b, f"<time>{b.day} Mar 2026</time>"))
    new = listing(
        BOOKS,
        lambda b: f"<article><h3>{b.title}</h3>March {b.day}, 2026 - {b.press}</article>",
        "<div>{}</div>",
    )
    outcome = Watched(old, records="li.book", fields={"title": "h2", "date": "time"}).sees(new)
    assert [r.values["date"] for r in outcome.records] == [f"2026-03-{b.day:02}" for b in BOOKS]


def test_a_record_that_lacks_one_of_two_fields_is_kept():
    shop = Watched(plain(BOOKS), records="li.book", fields={"title": "h2", "price": ".price"})
    columns = {"Book": lambda b: b.title, "Price": lambda b: b.cost * (b.number < 10)}
    assert len(shop.sees(table(BOOKS, columns)).records) == 12


def test_a_menu_is_not_adopted(shop):
    outcome = shop.sees(page("<p>" + "We are rebuilding this part of the shop. " * 40 + "</p>"))
    assert (outcome.status, outcome.repair) == ("broken", None)


def test_a_field_that_stands_elsewhere_in_a_few_records(shop):
    def item(book):
        press = f"<p>{book.press}</p>" if book.number % 4 else f"<div><i>{book.press}</i></div>"
        return card(book).replace(f'<p class="maker">{book.press}</p>', press)

    outcome = shop.sees(listing(BOOKS, item, "<div>{}</div>"))
    assert (outcome.status, shown(outcome)) == (
        "repaired",
        [(b.title, b.press, b.cost) for b in BOOKS],
    )


def test_a_watch_from_the_url_alone_is_repaired_without_its_unnamed_columns():
    def item(book):
        return plain_item(
            book, f"<span>{book.town}</span><span>shelf {book.town[0]}{book.day}</span>"
        )

    shop = Watched(listing(BOOKS, item))
    outcome = shop.sees(cards(BOOKS))
    assert (outcome.status, outcome.changes) == ("repaired", [])
    assert set(outcome.records[0].raw) == {"title", "link", "press", "price"}
