"""A mass event needs a witness: a damaged page is flagged, and leaves no trace."""

import codecs
import html
from dataclasses import replace

import pytest

from islm_watch import api
from tests.support.designs import PLAIN_RULES, Watched, books, column, kinds, page, plain
from tests.support.watched_shop import GOODS, WatchedShop, listing

BOOKS = [replace(book, press=f"Éditions {book.town} & Cie") for book in books()]
PAGE = plain(BOOKS)
EIGHTH = PAGE.index('<li class="book"><h2><a href="/books/' + BOOKS[7].slug)
EMPTY = '<ul class="books"></ul>'


def titled(rewrite):
    written = PAGE
    for book in BOOKS:
        written = written.replace(f">{book.title}<", f">{rewrite(book.title)}<")
    return written


DAMAGED = {
    "cut in a price": PAGE[: PAGE.index(BOOKS[7].cost) + 2],
    "cut in the last price": PAGE[: PAGE.index(BOOKS[-1].cost) + 4],
    "cut between records": PAGE[:EIGHTH],
    "cut before the list": PAGE[: PAGE.index("<li class")],
    "ended by an error": PAGE[:EIGHTH] + "<br><b>Fatal error</b>: out of time in list.php",
    "ended by an error, and closed": PAGE[:EIGHTH] + "</ul><p>Hiba történt.</p></body></html>",
    "an error in the frame": PAGE[:EIGHTH]
    + "<p>Uncaught Exception: gone away</p>"
    + PAGE[PAGE.index("</ul></main>") :],
    "a note in Hungarian": page(EMPTY + "<p>Az oldal átmenetileg szünetel.</p>"),
    "a note that begins like an empty list's": page(
        EMPTY + "<p>Keine Verbindung zur Datenbank.</p>"
    ),
    "prices in pence": plain([book.at(book.price * 100) for book in BOOKS]),
    "prices in hundreds": plain([book.at(book.price / 100) for book in BOOKS]),
    "other items, in pence": plain([book.at(book.price * 100) for book in books(12, 40)]),
    "another currency with the language": PAGE.replace('"en"', '"de"').replace("£", "€1"),
    "the wrong encoding": PAGE.replace("É", "É".encode().decode("cp1252")),
    "lost characters": PAGE.replace("É", "\ufffd"),
    "escaped twice": PAGE.replace(" & ", html.escape(" &amp; ")),
    "a script's blank": titled(lambda title: f"{title} undefined"),
    "enciphered": titled(lambda title: codecs.encode(title, "rot13")),
}


@pytest.mark.parametrize("damaged", DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_page_is_flagged_and_teaches_nothing(damaged):
    shop = Watched(PAGE, **PLAIN_RULES)
    before = shop.extractor
    for _ in range(2):
        outcome = shop.sees(damaged)
        assert (outcome.trusted, outcome.records, outcome.changes) == (False, [], [])
    assert shop.extractor == before
    assert (shop.sees(PAGE).status, shop.keys) == ("ok", [r.key for r in before.memory.records])


@pytest.mark.parametrize("settings", [{}, {"text": True}], ids=["mined", "text"])
def test_a_page_that_is_cut_off_is_unavailable(settings):
    outcome = Watched(PAGE, **settings).sees(PAGE[:EIGHTH])
    assert outcome.status == "unavailable"
    assert outcome.reason.startswith("the page was cut off before its usual ending")


@pytest.mark.parametrize("end", ["£4", "<h2>Kettle</h2>"], ids=["in the price", "before it"])
def test_a_single_item_that_is_cut_off(end):
    whole = page('<h2>Kettle</h2><p class="price">£40.00</p>')
    kettle = Watched(whole, fields={"name": "h2", "price": ".price"})
    assert kettle.sees(whole[: whole.index(end) + len(end)]).status == "unavailable"


SHORTER = plain(BOOKS[:7])
SOUND = {
    "cut in the footer": SHORTER[: SHORTER.index("<p>Returns")],
    "a fragment, with no frame": SHORTER[SHORTER.index("<main>") : SHORTER.index("<aside>")],
    "nothing after the list": SHORTER[: SHORTER.index("<aside>")] + "</body></html>",
    "minified": SHORTER.replace("</body></html>", ""),
    "a new footer": SHORTER[: SHORTER.index("<footer>")] + '<a href="/terms">Terms</a>',
    "the language's tag put right": SHORTER.replace('"en"', '"en-GB"'),
}


@pytest.mark.parametrize("shorter", SOUND.values(), ids=SOUND)
def test_a_list_that_is_whole_may_shrink(shorter):
    outcome = Watched(PAGE, **PLAIN_RULES).sees(shorter)
    assert (outcome.status, kinds(outcome)) == ("ok", ["removed"] * 5)


def test_one_garbled_name_is_a_change():
    outcome = Watched(PAGE, **PLAIN_RULES).sees(PAGE.replace("É", "\ufffd", 1))
    assert (outcome.status, kinds(outcome)) == ("ok", ["changed"])


def test_other_items_in_another_language_are_read_in_its_format():
    def priced(items, write):
        return plain([replace(book, press=write(book)) for book in items])

    fields = {"title": "h2", "price": {"css": ".press", "type": "price"}}
    shop = Watched(priced(BOOKS, lambda b: f"${b.price:.2f}"), records="li.book", fields=fields)
    others = priced(books(12, 40), lambda b: f"${b.number}.500").replace('"en"', '"es-CL"')
    outcome = shop.sees(others)
    assert column(outcome, "price")[0] == "$40.500"
    assert [outcome.records[0].values[name] for name in ("price", "price_currency")] == [
        40500,
        "CLP",
    ]


def test_an_accepted_note_means_empty_from_then_on(site, tmp_path):
    shop = WatchedShop(site, tmp_path)
    empty = listing({}).replace("</main>", "<p>Minden elfogyott.</p></main>")
    shop.check()
    shop.check(page=empty)
    assert shop.report["reason"] == "the list is empty, beside a new note: 'Minden elfogyott.'"
    assert shop.run("accept", "shop").exit_code == 0
    shop.check(GOODS)
    shop.check(page=empty)
    assert (shop.report["status"], len(shop.report["changes"])) == ("ok", len(GOODS))


@pytest.mark.parametrize(
    ("left", "pages", "status"),
    [(4, 2, "broken"), (3, 2, "ok"), (4, 1, "ok")],
    ids=["a full page", "a page that is not full", "the user asks for one page"],
)
def test_a_next_link_that_is_gone(site, tmp_path, left, pages, status):
    goods = list(GOODS.items())
    shop = WatchedShop(site, tmp_path)
    shop.configure(pages=2)
    site.serve("/rest", listing(dict(goods[4:])))
    shop.check(
        page=listing(dict(goods[:4])).replace(
            "</main>", '<a rel="next" href="/rest">Next</a></main>'
        )
    )
    shop.configure(pages=pages)
    shop.check(dict(goods[:left]))
    assert (shop.report["status"], bool(shop.report["changes"])) == (status, status == "ok")


@pytest.mark.parametrize(("kind", "line"), [("text/csv", "{},{}"), ("text/plain", "{} costs {}")])
def test_a_file_that_stops_in_the_middle_of_a_line(kind, line):
    rows = [("title", "price"), *((book.title, book.cost) for book in BOOKS)]
    text = "".join(line.format(*row) + "\n" for row in rows)

    def until(end):
        return api.Document(
            "https://shop.example/list", text[:end].encode(), f"{kind}; charset=utf-8"
        )

    shop, end = Watched(until(None)), text.index(BOOKS[7].cost) + len(BOOKS[7].cost)
    assert shop.sees(until(end - 2)).status == "unavailable"
    assert kinds(shop.sees(until(end))) == ["removed"] * 4
