"""A difference is a change unless it is shown to be the same thing."""

from datetime import UTC, datetime, timedelta

import pytest

from islm_watch.check.model import Job, Memory, remember
from islm_watch.check.run import run_check
from islm_watch.config.load import watch_from
from islm_watch.page.document import Document
from tests.support.designs import URL, Watched, books, kinds, listing, page, plain_item

BOOKS = books(6)
NOON = datetime(2026, 3, 10, 12, tzinfo=UTC)


def noted(notes, design="book", language="en"):
    """The books, each with its note. A text stands for the same note on all."""
    notes = [notes] * len(BOOKS) if isinstance(notes, str) else notes

    def item(book):
        note = notes[book.number]
        shown = (
            f'<a class="note" href="{note}">Get</a>'
            if "/" in note[:8]
            else f'<p class="note">{note}</p>'
        )
        return plain_item(book, shown * bool(note)).replace('"book"', f'"{design}"')

    return listing(BOOKS, item).replace('lang="en"', f'lang="{language}"')


def rules(kind):
    note = {"css": ".note", "type": kind} | ({"attr": "href"} if kind in ("url", "image") else {})
    return {"records": "li.book", "fields": {"title": "h2", "note": note}}


def changed(kind, before, after, *, design="book", later=timedelta(), language="en"):
    """The numbers of the books whose note is told as changed.

    With another `design`, the site tries that one, and the new notes come as it rolls back.
    """
    spec, memory = watch_from("w", {"url": URL, **rules(kind)}).spec, Memory()
    pages = [(noted(before, mark, language), NOON) for mark in dict.fromkeys(["book", design])]
    for html, now in (*pages, (noted(after, "book", language), NOON + later)):
        outcome = run_check(
            Job([Document(URL, html.encode(), "text/html; charset=utf-8")], now, spec, memory)
        )
        memory = remember(memory, outcome)
    assert outcome.status == ("ok" if design == "book" else "repaired"), outcome.reason
    assert set(kinds(outcome)) <= {"changed"}
    titles = [book.title for book in BOOKS]
    return [titles.index(change.values["title"]) for change in outcome.changes]


def first_of(old, new):
    return [new] + [old] * (len(BOOKS) - 1)


@pytest.mark.parametrize("design", ["book", "tile"], ids=["steady", "with a repair"])
@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("text", "Signed", "Not signed"),
        ("text", "Signed by the author", "Signed"),
        ("text", "Due in 3 days", "Due in 5 weeks"),
        ("text", "Due in 5 weeks", "Due in 3 days"),
        ("text", "Due in 3 days", "Due in 4 days"),
        ("text", "Restocked 9 days ago", "Restocked 2 hours ago"),
        ("text", "Listed 2 days ago", "Withdrawn 2 days ago"),
        ("date", "4 May 2027", "4 May 2028"),
        ("date", "4 May 2027", "Tomorrow"),
        ("date", "4 May 2027, confirmed", "4 May 2027, cancelled"),
        ("date", "4 May 2027 10:00", "4 May 2027 15:30"),
        ("date", "Today", "Tomorrow"),
        ("date", "Today", "4 May 2027"),
        ("price", "£8 a year", "£8 a week"),
        ("price", "£8.00", "From £8.00"),
        ("price", "£8.00", "€8.00"),
        ("number", "320 pages", "320 plates"),
        ("number", "100", "100+"),
        ("availability", "In stock", "In stock at the Leeds shop only"),
    ],
)
def test_one_record_really_changes(kind, old, new, design):
    assert changed(kind, old, first_of(old, new), design=design) == [0]


def test_a_first_value_is_a_change():
    assert changed("price", first_of("£8.00", ""), "£8.00") == [0]


@pytest.mark.parametrize(
    ("kind", "old", "new", "days"),
    [
        ("price", "£8.00", "GBP 8", 0),
        ("number", "1,200 pages", "1200 Pages", 0),
        ("availability", "In stock", "Only 3 left", 0),
        ("date", "Monday, 4 May 2026", "2026-05-04", 0),
        ("date", "4 March", "4 March 2026", 300),
        ("date", "Today", "Yesterday", 1),
        ("date", "Today", "10 March 2026", 2),
        ("date", "14:05", "Yesterday", 1),
        ("date", "Tomorrow", "Today", 1),
        ("date", "20 March 2026", "Tomorrow", 9),
        ("date", "4 March 2026 (6 days ago)", "4 March 2026 (1 week ago)", 1),
        ("text", "Posted 23 hours ago", "Posted yesterday", 0.2),
        ("text", "Posted 13 days ago", "Posted 2 weeks ago", 1),
        ("text", "Posted today at 09:30", "Posted on 10 March at 09:30", 3),
        ("text", "Due in 5 weeks", "Due in 3 days", 32),
        (
            "text",
            "Asked 2 hours ago, answered 1 hour ago",
            "Asked 5 hours ago, answered 4 hours ago",
            0.125,
        ),
    ],
)
def test_the_same_thing_in_another_form(kind, old, new, days):
    assert changed(kind, old, first_of(old, new), later=timedelta(days)) == []


def test_a_text_ages_in_the_pages_language():
    assert changed("text", "vor 2 Stunden", "vor 3 Tagen", later=timedelta(3), language="de") == []


def test_an_age_that_the_clock_does_not_explain_is_a_change():
    old, new = "Updated 2 hours ago", "Updated 5 hours ago"
    assert changed("text", old, first_of(old, new), later=timedelta(7)) == [0]


TOWNS = ["Leeds", "Bath", "York", "Hull", "Derby", "Ely"]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("text", "{}", "Printed in {}"),
        ("text", "Town: {}", "{}"),
        ("text", "Sent from {}", "Posted from {}"),
        ("text", "{}, a town with a long story", "{}, a town with…"),
        ("text", "4 May 2027", "2027-05-04"),
        ("price", "£8.00", "£8.00 incl. VAT"),
        ("date", "4 May 2027", "Published 4 May 2027, 10:00"),
    ],
)
def test_one_rewriting_explains_a_repaired_column(kind, old, new):
    before, after = ([form.format(town) for town in TOWNS] for form in (old, new))
    assert changed(kind, before, after, design="tile") == []


@pytest.mark.parametrize(
    ("old", "new"), [("Open", "Closed"), ("Edition of 2026", "Edition of 2027")]
)
def test_a_new_value_for_all_is_no_rewriting(old, new):
    assert len(changed("text", old, new, design="tile")) == len(BOOKS)


def test_a_rewriting_without_a_repair_is_told():
    assert len(changed("text", "Signed", "Not signed")) == len(BOOKS)


def links(form):
    return [form.format(town.lower()) for town in TOWNS]


@pytest.mark.parametrize("design", ["book", "tile"], ids=["steady", "with a repair"])
@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("/get/map-2.0-{}.pdf", "/get/map-2.0.1-{}.pdf", 6),
        ("/get/map-draft-{}.pdf", "/get/map-final-{}.pdf", 6),
        ("/get/2.0/{}", "/get/2.1-rc/{}", 6),
        ("/get/{}?version=2.0", "/get/{}?version=2.1", 6),
        ("/get?ref={}", "/get?ref={}2", 6),
        ("/picks/{}-in-spring", "/picks/{}-by-night", 6),
        ("/get/{}?sig=a81f3c", "/get/{}?sig=77be02", 0),
        ("/get/{}?ref=home", "/get/{}?ref=list&utm_source=x", 0),
        ("/get/{}.html", "/maps/{}/", 0),
    ],
)
def test_links_that_all_change(old, new, told, design):
    assert len(changed("url", links(old), links(new), design=design)) == told


def test_what_a_lost_field_did_meanwhile_is_told_on_its_return():
    shop = Watched(noted("4 May 2027"), **rules("date"))
    assert shop.sees(noted("")).lost_fields == ["note"]
    shop.sees(noted("").replace(BOOKS[1].title, "Another Title"))
    changes = shop.sees(noted(first_of("4 May 2027", "9 June 2027"))).changes
    told = {change.values["title"]: change.old_raw.get("note") for change in changes}
    assert {title: old for title, old in told.items() if old} == {BOOKS[0].title: "4 May 2027"}


def test_a_single_value_keeps_its_news_through_a_repair():
    def notice(mark, state):
        return page(f'<h2>Bridge works</h2><dl><dt>State</dt><dd class="{mark}">{state}</dd></dl>')

    works = Watched(notice("state", "Agreed"), fields={"name": "h2", "state": ".state"})
    outcome = works.sees(notice("status", "Not agreed"))
    assert (outcome.status, kinds(outcome)) == ("repaired", ["changed"])
