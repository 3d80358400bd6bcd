from decimal import Decimal

import pytest

from islm_watch import api
from tests.support.designs import PLAIN_RULES, URL, Watched, books, page, plain

BOOKS = books(4)
ROWS = "<table id=t><tr><td>Ash</td><td>3</td></tr><tr><td>Elm</td><td>5</td></tr></table>"


def read(html, **settings):
    return api.extract(html, api.learn(html, url=URL, **settings))


@pytest.mark.parametrize(
    "records",
    [
        "#t > tr",
        "#t > tbody > tr",
        {"xpath": "//table/tr"},
        {"xpath": "(//*[@id='t'])[1]/tr[td!='tr']"},
    ],
)
def test_selectors_work_with_or_without_tbody(records):
    assert read(page(ROWS), records=records, fields={"tree": "td"}) == [
        {"tree": "Ash"},
        {"tree": "Elm"},
    ]


def test_types_are_inferred_and_links_made_absolute():
    first = read(
        plain(BOOKS).replace("<title>", '<base href="//cdn.example/"><title>'), **PLAIN_RULES
    )[0]
    assert first["link"] == f"https://cdn.example/books/{BOOKS[0].slug}"
    assert (first["price"], first["price_currency"]) == (Decimal(f"{BOOKS[0].price:.2f}"), "GBP")


def test_any_xpath_expression_is_a_field():
    fields = {"tail": {"xpath": "substring-after(td[1], 'A')"}, "cells": {"xpath": "count(td)"}}
    assert read(page(ROWS), records="tr", fields=fields) == [
        {"tail": "sh", "cells": 2},
        {"tail": None, "cells": 2},
    ]


def test_regex_many_and_required():
    html = page(
        "<div class=r><b>Lot 7</b><i>oak</i><i>elm</i></div><div class=r><i>advert</i></div>"
    )
    fields = {
        "lot": {"css": "b", "regex": r"Lot (\d+)", "required": True},
        "woods": {"css": "i", "many": True},
    }
    assert read(html, records=".r", fields=fields) == [{"lot": 7, "woods": ["oak", "elm"]}]


def test_within_and_exclude():
    html = page("<p>In <span class=clock>10:41</span>side</p>", side="<p>Outside</p>")
    assert read(html, records="p", fields={"text": "p"}, within="main", exclude=[".clock"]) == [
        {"text": "In side"}
    ]


def test_text_is_cut_into_paragraphs():
    html = page(f"<div>One <b>line</b><br>Another</div>{ROWS}<pre>a\nb</pre>")
    texts = [record["text"] for record in read(html, text=True, within="main")]
    assert texts == ["Our books", "One line", "Another", "Ash 3", "Elm 5", "a", "b"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (PLAIN_RULES | {"records": ".none"}, "`records` selector finds nothing"),
        (PLAIN_RULES | {"within": "#none"}, "`within` selector matches nothing"),
        ({"records": "li.book", "fields": {"a": ".none"}}, "find nothing"),
        ({"key": "titel"}, "did you mean 'title'"),
    ],
)
def test_rules_that_do_not_fit_say_why(settings, words):
    with pytest.raises(api.RuleError, match=words):
        api.learn(plain(BOOKS), **settings)


def test_a_field_that_is_missing_at_first_is_learned_when_it_appears():
    kettle = Watched(page("<h2>Kettle</h2>"), fields={"name": "h2", "price": ".price"})
    assert kettle.sees(page("<h2>Kettle</h2>")).lost_fields == ["price"]
    outcome = kettle.sees(page('<h2>Kettle</h2><p class="price">£40.00</p>'))
    assert (outcome.status, outcome.changes[0].values["price"]) == ("ok", 40)
