"""Watches that were learned while their documents were read less well."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from islm_watch.page import struck
from islm_watch.page.text import visible_text
from islm_watch.rules.spec import FieldSpec
from islm_watch.rules.tree import FieldRule
from tests.support.checking import Watch, column, kinds

WOODS = ["Oak", "Ash", "Elm", "Fir", "Yew", "Box", "Teak", "Pine"]


def learned_as_html(label, body, **spec):
    watch = Watch(label, **spec)
    assert len(watch.check(body, "text/html").records) == 1
    return watch


def log(newest):
    return "".join(f"1.{n}: mended by {WOODS[n]} <w{n}@example.org>\n" for n in range(newest))


@pytest.mark.parametrize("spec", [{}, {"text": True}])
def test_text_moves_to_lines_without_a_word(spec):
    watch = learned_as_html("text/plain", log(6), **spec)
    moved = watch.check(log(6))
    assert (moved.status, len(moved.records), moved.changes) == ("ok", 6, [])
    assert "as plain text" in moved.reason
    assert kinds(watch.check(log(7))) == ["added"]


def test_a_change_during_the_move_is_reported_once():
    watch = learned_as_html("text/plain", log(6))
    (change,) = watch.check(log(7)).changes
    assert "Teak" in change.values["text"]
    assert not watch.check(log(7)).changes


def test_csv_moves_to_rows():
    table = "wood,price\n" + "".join(f"{wood},{n + 20}.50\n" for n, wood in enumerate(WOODS))
    watch = learned_as_html("text/csv", table)
    moved = watch.check(table)
    assert (column(moved, "wood"), moved.changes) == (WOODS, [])
    assert kinds(watch.check(table.replace("23.50", "23.90"))) == ["changed"]


def feed(count):
    entry = "<item><title>{0}</title><description>Cheap <b>{0}</b> today</description></item>"
    return f"<rss><channel>{''.join(map(entry.format, WOODS[:count]))}</channel></rss>"


def test_a_feed_gains_the_text_around_its_markup():
    watch = Watch("application/rss+xml")
    watch.check(feed(5))
    active = watch.memory.active
    fields = (FieldRule("title", "title", "text"), FieldRule("bold", "description/b", "text"))
    rules = replace(active.version.rules, fields=fields, format=None, key=("title",))
    watch.check(feed(5), adopt=rules)
    active = watch.memory.active
    unnamed = replace(active, version=replace(active.version, rules=rules))
    watch.memory = replace(watch.memory, active=unnamed, earlier=[])
    moved = watch.check(feed(6))
    assert (kinds(moved), column(moved, "description")[0]) == (["added"], "Cheap Oak today")
    assert not watch.check(feed(6)).changes


def shop(first=20):
    prices = (first, *range(31, 38))
    rows = (f"<li><b>{w}</b> <i>${p}<sup>95</sup></i>" for w, p in zip(WOODS, prices, strict=True))
    return f"<title>Timber</title><ul>{''.join(rows)}</ul>"


def test_prices_that_gain_their_cents_have_not_dropped(monkeypatch):
    watch = Watch(
        records="//li", fields=(FieldSpec("name", "b"), FieldSpec("price", "i", None, "price"))
    )
    with monkeypatch.context() as earlier:
        earlier.setattr(struck, "price_text", visible_text)
        earlier.setattr("islm_watch.check.fingerprint.__version__", "0.1.0")
        assert column(watch.check(shop()), "price")[0] == 2095
    outcome = watch.check(shop(19))
    assert column(outcome, "price")[:2] == [Decimal("19.95"), Decimal("31.95")]
    assert [change.values["name"] for change in outcome.changes] == ["Oak"]


def test_selectors_read_html_that_is_served_as_text():
    fields = (FieldSpec("name", "b"),)
    watch = Watch("text/plain", records="//li", fields=fields)
    page = "<ul><li><b>Oak</b></li><li><b>Ash</b></li><li><b>{}</b></li></ul>".format
    assert column(watch.check(page("Elm")), "name") == ["Oak", "Ash", "Elm"]
    assert column(watch.check(page("Fir")), "name") == ["Oak", "Ash", "Fir"]
