"""What is doubtful waits as a question, and what the user left out stays out."""

from types import SimpleNamespace

from islm_watch.repair.evidence import summary
from islm_watch.repair.model import FieldEvidence
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.verify.model import Profile
from tests.support.designs import (
    PLAIN_RULES,
    Watched,
    books,
    card,
    cards,
    column,
    kinds,
    listing,
    plain,
    plain_item,
    table,
)

BOOKS = books()


def two_prices(items):
    def item(book):
        return plain_item(book.at(book.price / 1.2), f'<span class="x">{book.cost}</span>')

    return listing(items, item)


def test_new_items_are_told_while_a_field_is_in_question():
    shop = Watched(plain(BOOKS), **PLAIN_RULES)
    shop.sees(two_prices(BOOKS))
    outcome = shop.sees(two_prices(books(13)))
    assert (outcome.status, outcome.lost_fields, kinds(outcome)) == (
        "degraded",
        ["price"],
        ["added"],
    )


def test_approving_a_question_takes_the_field_up():
    shop = Watched(plain(BOOKS), **PLAIN_RULES)
    question = shop.sees(two_prices(BOOKS)).question
    outcome = shop.sees(two_prices(BOOKS), approve=question)
    assert (outcome.status, outcome.lost_fields) == ("ok", [])
    assert all(column(outcome, "price"))


def test_several_doubtful_fields_take_a_plural():
    names = ["price", "price_2"]
    rules = RuleTree("//li", tuple(FieldRule(name, ".", "price") for name in names))
    case = SimpleNamespace(rules=rules, profile=Profile())
    fields = [FieldEvidence(name, "unsure", [], [], 0.5, 0.0, []) for name in names]
    assert summary(case, Extraction(rules.without(names), []), fields).endswith(" now stand")


def test_a_later_page_settles_the_question():
    shop = Watched(plain(BOOKS), **PLAIN_RULES)
    assert shop.sees(two_prices(BOOKS)).question
    outcome = shop.sees(cards(BOOKS))
    assert (outcome.status, outcome.question) == ("repaired", None)
    assert column(outcome, "price") == [book.cost for book in BOOKS]


def test_ask_stops_the_watch_for_a_doubtful_field():
    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(two_prices(BOOKS), mode="ask")
    assert (outcome.status, outcome.repair.state, outcome.question) == ("broken", "pending", None)


def test_the_evidence_names_what_supplied_the_list():
    known, new = (
        Watched(plain(BOOKS), **PLAIN_RULES).sees(cards(b)) for b in (BOOKS, books(12, 50))
    )
    assert (known.repair.source, new.repair.source) == ("semantic blocks", "wave")


def with_sold(write, name, sold_name):
    def item(book):
        return write(book).replace(f'"{name}"', f'"{name} {sold_name * (book.number % 4 == 3)}"')

    return listing(BOOKS, item, "<div>{}</div>")


def unsold_books():
    rules = PLAIN_RULES | {"records": "li.book:not(.sold)"}
    return Watched(with_sold(plain_item, "book", "sold"), **rules)


def test_a_filter_is_kept_through_a_redesign():
    outcome = unsold_books().sees(with_sold(card, "tile", "sold"))
    assert (outcome.status, len(outcome.records), outcome.changes) == ("repaired", 9, [])


def test_a_filter_that_no_longer_fits_is_not_dropped_in_silence():
    outcome = unsold_books().sees(with_sold(card, "tile", "gone"))
    assert (outcome.changes, len(outcome.records)) in (([], 0), ([], 9))


def test_a_mined_table_does_not_take_in_a_second_one():
    first = table(BOOKS, {"Book": lambda b: b.title, "Price": lambda b: b.cost})
    second = "<table><tr><th>Shop<th>Opens<tr><td>Leeds<td>9<tr><td>York<td>10</table></main>"
    outcome = Watched(first).sees(first.replace("</main>", second))
    assert (outcome.status, len(outcome.records), outcome.changes) == ("ok", 12, [])


def test_a_full_list_beside_a_hidden_error_template_is_no_outage():
    template = '<main><div class="d-none"><h1>Error 500</h1><p>Internal server error</p></div>'
    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(
        cards(books(12, 50)).replace("<main>", template)
    )
    assert (outcome.status, len(outcome.records)) == ("repaired", 12)


def test_a_reworded_value_is_not_cut_down_to_the_old_one():
    def shop(name, note):
        html = listing(BOOKS, lambda b: plain_item(b, f'<p class="note">{note(b)}</p>'))
        return html.replace('"book"', name)

    rules = PLAIN_RULES | {"fields": PLAIN_RULES["fields"] | {"note": ".note"}}
    watch = Watched(shop('"book"', lambda _: "Signed"), **rules)
    outcome = watch.sees(shop('"tile"', lambda b: f"Copy {'not ' * (b.number == 2)}signed"))
    assert column(outcome, "note")[2] == "Copy not signed"
    assert "changed" in kinds(outcome)


def test_long_lists_in_question_differ_by_just_the_records_that_one_lacks():
    own, more = books(150, 50), books(40, 300)
    beside = f'<div class="also">{"".join(map(card, more))}</div></main>'
    repair = (
        Watched(plain(books(150)), **PLAIN_RULES).sees(cards(own).replace("</main>", beside)).repair
    )
    lists = {one.record_count: one for one in repair.lists}
    differing = {name for count in (150, 190) for name in (*lists[count].more, *lists[count].fewer)}
    assert differing
    assert differing <= {book.title for book in more}
