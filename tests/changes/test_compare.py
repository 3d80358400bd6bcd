from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.designs import (
    PLAIN_RULES,
    Watched,
    books,
    kinds,
    listing,
    page,
    plain,
    plain_item,
)

BOOKS = books()
SOME_REPEATED = st.lists(st.integers(0, 11), min_size=3, max_size=14).filter(
    lambda n: len(set(n)) > 1
)


@pytest.fixture
def shop():
    return Watched(plain(BOOKS), **PLAIN_RULES)


@given(st.permutations(BOOKS))
def test_order_is_no_change(shuffled):
    assert Watched(plain(BOOKS), **PLAIN_RULES).sees(plain(shuffled)).changes == []


@given(st.lists(SOME_REPEATED, min_size=2, max_size=4))
def test_the_changes_add_up_to_the_list_whatever_repeats(histories):
    shop = Watched(plain([BOOKS[n] for n in histories[0]]), **PLAIN_RULES)
    present = set(shop.keys)
    for numbers in histories[1:]:
        outcome = shop.sees(plain([BOOKS[n] for n in numbers]))
        for change in outcome.changes:
            assert (change.key in present) == (change.kind in ("changed", "removed"))
            (present.discard if change.kind == "removed" else present.add)(change.key)
        assert present == set(shop.keys)
        assert len(present) == len(numbers)


def test_a_change_names_only_the_field_that_moved(shop):
    (change,) = shop.sees(plain([replace(BOOKS[0], press="Tern Editions Ltd"), *BOOKS[1:]])).changes
    assert (change.kind, change.old, change.values["press"]) == (
        "changed",
        {"press": BOOKS[0].press},
        "Tern Editions Ltd",
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("The Salt", "THE  SALT"),
        ("£", "GBP "),
        ('">The', '?utm_source=mail">The'),
        ('">The', '/">The'),
    ],
    ids=["case and space", "currency", "tracking", "last slash"],
)
def test_another_spelling_is_no_change(shop, before, after):
    outcome = shop.sees(plain(BOOKS).replace(before, after))
    assert (outcome.trusted, outcome.changes) == (True, [])


def test_a_token_that_changes_in_every_link_is_no_change():
    def visit(token):
        return plain(BOOKS).replace('">The', f'?v={token}">The')

    assert Watched(visit("a1"), **PLAIN_RULES).sees(visit("b2")).changes == []


@pytest.mark.parametrize("field_type", ["date", "text"])
def test_relative_times_are_no_change(field_type):
    def posted(days):
        return listing(
            BOOKS, lambda b: plain_item(b, f"<time>Posted {b.number + days} days ago</time>")
        )

    fields = {"title": "h2", "posted": {"css": "time", "type": field_type}}
    outcome = Watched(posted(2), records="li.book", fields=fields).sees(posted(3))
    assert (outcome.status, outcome.changes) == ("ok", [])


def test_a_record_that_comes_back_is_returned(shop):
    key = shop.keys[3]
    shop.sees(plain(BOOKS[:3] + BOOKS[4:]))
    (change,) = shop.sees(plain(BOOKS)).changes
    assert (change.kind, change.key) == ("returned", key)


def test_only_the_end_of_a_rolling_list_slides_off(shop):
    outcome = shop.sees(plain(books(2, 40) + BOOKS[:4] + BOOKS[5:11]))
    removed = {c.values["title"]: c.slid_off for c in outcome.changes if c.kind == "removed"}
    assert removed == {BOOKS[4].title: False, BOOKS[11].title: True}


def test_the_last_record_is_really_removed_when_nothing_pushed_it(shop):
    (change,) = shop.sees(plain(BOOKS[:-1])).changes
    assert not change.slid_off


def test_a_record_without_its_key_is_kept_and_followed():
    def unlinked(items):
        return plain(items).replace(f' href="/books/{BOOKS[2].slug}"', "")

    shop = Watched(unlinked(BOOKS), key="link", **PLAIN_RULES)
    outcome = shop.sees(unlinked([*BOOKS[:2], BOOKS[2].at(5), *BOOKS[3:]]))
    assert (len(outcome.records), kinds(outcome)) == (12, ["changed"])


def test_an_edited_paragraph_is_changed_and_a_new_one_added():
    clauses = [
        f"<p>Clause {word}: parcels are sent within three working days.</p>"
        for word in ("one", "two")
    ]
    terms = Watched(page("".join(clauses)), text=True, within="main")
    outcome = terms.sees(
        page(clauses[0].replace("three", "five") + clauses[1] + "<p>We also sell maps.</p>")
    )
    assert kinds(outcome) == ["changed", "added"]


def test_links_that_all_change_their_form_keep_their_records(shop):
    keys = shop.keys
    outcome = shop.sees(plain(BOOKS).replace('href="/books/', 'href="/item?name='))
    assert (outcome.trusted, outcome.changes, shop.keys) == (True, [], keys)


def test_links_that_all_lead_to_a_new_version_have_changed():
    def release(number):
        return plain(BOOKS).replace('">The', f'-{number}.epub">The')

    assert kinds(Watched(release(1), **PLAIN_RULES).sees(release(2))) == ["changed"] * 12
