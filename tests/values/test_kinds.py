import subprocess
import sys
from datetime import UTC, datetime
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islm_watch.values.infer import infer_type, learn_format
from islm_watch.values.kind import text_kind
from islm_watch.values.model import FieldType, ValueFormat
from islm_watch.values.read import read_value

NOW = datetime(2026, 3, 1, 8, tzinfo=UTC)
KINDS = {
    "text": "SKU 12345|Chapter 5|1.2.10|007|May|R 4.3|12 points|Free shipping|Theresa May 2"
    "|Stock photos",
    "number": "4.5|1,204|-5.7%|1.2k|(12)|2024",
    "price": "£12.99|1.299,00 €|USD 5|Free",
    "date": "3 days ago|May 8|2024年3月5日|Tuesday, 5 March 2024|7/30/14|23 апреля 2018|today",
    "availability": "In stock (22 available)|Sold out!|https://schema.org/InStock|在庫あり",
    "url": "https://example.org/a?b=1",
    "image": "https://example.org/a.JPG?w=80",
}


@pytest.mark.parametrize(
    ("text", "kind"), [(text, kind) for kind, texts in KINDS.items() for text in texts.split("|")]
)
def test_the_kind_of_a_whole_text(text, kind):
    assert text_kind(text) == kind


@pytest.mark.parametrize(
    ("texts", "kind"),
    [
        (["$5", "$7", "Free", "$9", "On request", None, "-"], "price"),
        (["from $5", "$7", "from $9"], "price"),
        (["Posted on 3 May 2024", "Posted on 9 May 2024"], "date"),
        (["Agenda for 3 May 2024", "Minutes of 9 May 2024", "Notice, 12 May 2024"], "text"),
        (["1984", "Dune", "Emma"], "text"),
        (["1.9", "1.10", "1.10.1", "2.0.3"], "text"),
        ([None, ""], "text"),
    ],
)
def test_the_type_of_a_column(texts, kind):
    assert infer_type(texts) == kind


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("In Stock.", "in_stock"),
        ("Only 4 left in stock (more on the way)", "in_stock"),
        ("http://schema.org/LimitedAvailability", "in_stock"),
        ("Sofort lieferbar", "in_stock"),
        ("OutOfStock", "out_of_stock"),
        ("Currently unavailable", "out_of_stock"),
        ("Not in stock", "out_of_stock"),
        ("0 in stock", "out_of_stock"),
        ("10 in stock", "in_stock"),
        ("Notify me when back in stock", "out_of_stock"),
        ("Nicht auf Lager", "out_of_stock"),
        ("没有货", "out_of_stock"),
        ("Available for pre-order", "preorder"),
        ("https://schema.org/BackOrder", "backorder"),
        ("Available from 3 June", None),
        ("In stock online, sold out in shops", None),
        ("Ask us", None),
        ("https://schema.org/Reserved", "out_of_stock"),
        ("All rights reserved", None),
        ("https://schema.org/MadeToOrder", "backorder"),
        ("Add to basket", "in_stock"),
        ("In den Warenkorb", "in_stock"),
    ],
)
def test_availability(text, state):
    assert read_value(text, "availability", ValueFormat(), NOW).value == state


PROMISES = """Coming soon|Back soon|Back in stock soon|Available again soon|Bald wieder verfügbar
|Bientôt disponible|Próximamente|Disponível em breve|Presto disponibile|Binnenkort leverbaar
|Wkrótce dostępny|Snart i lager|Скоро в наличии|近日入荷|即将到货"""


@pytest.mark.parametrize("promise", PROMISES.split("|"))
def test_a_promise_of_stock_is_no_stock(promise):
    assert read_value(promise, "availability", ValueFormat(), NOW).value == "out_of_stock"


pieces = st.sampled_from(
    [
        *"0123456789.,-/: '%$€¥年月日()kM+e^T٣²",
        "2024",
        "May",
        " ago",
        "days",
        "令和",
        "元",
        "pm",
        "in ",
    ]
)


@settings(max_examples=300)
@given(st.lists(pieces, max_size=14).map("".join) | st.text(), st.sampled_from([None, "ja", "x-?"]))
def test_no_text_raises_and_a_date_or_amount_needs_a_digit_or_word(text, language):
    assert text_kind(text, language) in get_args(FieldType)
    for kind in ("number", "price", "date", "availability"):
        value = read_value(text, kind, learn_format(kind, [text], language), NOW).value
        assert value is None or any(map(str.isalnum, text))


def test_english_pages_do_not_load_babel():
    script = (
        "import sys; from islm_watch.values.infer import infer_type, learn_format;"
        "[learn_format(infer_type(c, 'en'), c, 'en') for c in (['$1,299'], ['3 May 2024'], ['a'])];"
        "sys.exit('babel' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
