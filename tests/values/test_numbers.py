from datetime import UTC, datetime
from decimal import Decimal

import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.values.infer import learn_format
from islm_watch.values.model import ValueFormat
from islm_watch.values.read import read_value

NOW = datetime(2026, 3, 1, 8, tzinfo=UTC)
LOCALES = (
    "en_US en_GB en_IN de_DE de_CH fr_FR es_ES it_IT nl_NL pt_BR pl_PL ru_RU sv_SE ja_JP zh_CN"
)


def column(kind, *texts, language=None, locale=None):
    form = learn_format(kind, texts, language, locale)
    values = [read_value(text, kind, form, NOW).value for text in texts]
    return [value if value is None else str(value) for value in values]


@pytest.mark.parametrize(
    ("text", "value", "currency"),
    [
        ("£51.77", "51.77", "GBP"),
        ("$19.90", "19.90", "USD"),
        ("1.299,00 €", "1299.00", "EUR"),
        ("€1,299.00", "1299.00", "EUR"),
        ("1 770 Kč", "1770", "CZK"),
        ("1\u202f770,50\u00a0zł", "1770.50", "PLN"),
        ("¥1,980", "1980", "JPY"),
        ("￥１，９８０", "1980", "JPY"),
        ("1,980円（税込）", "1980", "JPY"),
        ("3.5万円", "35000", "JPY"),
        ("CHF 1’299.50", "1299.50", "CHF"),
        ("₹1,08,799", "108799", "INR"),
        ("R$ 84,90", "84.90", "BRL"),
        ("Rp 15.000", "15000", "IDR"),
        ("US $5.25", "5.25", "USD"),
        ("$5.25 CAD", "5.25", "CAD"),
        ("19,- €", "19", "EUR"),
        ("-$5.00", "-5.00", "USD"),
        ("$-5.00", "-5.00", "USD"),
        ("$.99", "0.99", "USD"),
        ("$0.125", "0.125", "USD"),
        ("$1.2M", "1200000", "USD"),
        ("1,5 Mio. €", "1500000", "EUR"),
        ("from $12", "12", "USD"),
        ("Pack of 6 - $12.50", "12.50", "USD"),
        ("$14.28 (3 offers)", "14.28", "USD"),
        ("£3.00 (£1.50/kg)", "3.00", "GBP"),
        ("$40 -20%", "40", "USD"),
        ("$12.99$12.99", "12.99", "USD"),
        ("Price: 12", "12", None),
        ("Was $20 now $15", "15", "USD"),
        ("214, 90 TL", "214.90", "TRY"),
        ("2.450, 75 €", "2450.75", "EUR"),
        ("$ 7. 45", "7.45", "USD"),
        ("$5, 10 left", "5", "USD"),
        ("48. 20", "48.20", None),
        ("12€99", "12.99", "EUR"),
        ("2.499,-", "2499", None),
        ("R450.00", "450.00", "ZAR"),
        ("R 12,999", "12999", "ZAR"),
        ("12.750 KD", "12.750", "KWD"),
        ("3 450 Р", "3450", "RUB"),
        ("NZD $64.50", "64.50", "NZD"),
        ("25,000 تومان", "25000", None),
        ("64.900 €", "64900", "EUR"),
        ("Free", "0", None),
        ("無料", "0", None),
    ],
)
def test_a_price_is_exact_and_has_its_currency(text, value, currency):
    reading = read_value(text, "price", learn_format("price", [text]), NOW)
    assert (str(reading.value), reading.currency) == (value, currency)


@pytest.mark.parametrize(
    "text",
    [
        *("$20 $15", "£3.15 to £49.95", "$10-20", "10 - 20 €", "$12 99", "$12⁹⁹", "16.00 ft"),
        *("Sizes 36, 38 €", "$.75,333", "Canon R50"),
        *("Free shipping", "SKU 12345", "Ships in 3 days", "Call us", "20% off", "$1,23,4", ""),
    ],
)
def test_what_is_no_single_price_is_not_read(text):
    assert column("price", text) == [None]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 770", "1770"),
        ("-5.7%", "-5.7"),
        ("−5,7 %", "-5.7"),
        ("+0.30", "0.30"),
        ("1.2k", "1200"),
        ("2.5 million", "2500000"),
        ("1.2万", "12000"),
        ("128 points", "128"),
        ("512 MB", "512"),
        ("75 m²", "75"),
        ("٤٢", "42"),
        ("12,345,678.123456789012345678901234567", "12345678.123456789012345678901234567"),
        ("1.2m views", None),
        ("1.2.3", None),
        ("4.5 out of 5", None),
        ("10-20", None),
        ("1½", None),
        ("A4", None),
    ],
)
def test_numbers(text, value):
    assert column("number", text) == [value]


def test_the_column_settles_a_value_that_reads_both_ways():
    assert column("number", "1.299", "4,5") == ["1299", "4.5"]
    assert column("number", "1.299", "4.5") == ["1.299", "4.5"]
    assert column("price", "379.000 €", "940 €", language="en") == ["379000", "940"]


def test_nothing_is_guessed_and_the_locale_settles_it():
    assert column("number", "1.299", "2.450") == [None, None]
    assert column("number", "1.299", locale="de_DE") == ["1299"]
    assert column("number", "1.299", language="de", locale="en") == ["1.299"]
    assert column("number", "1.299", "4.5", locale="de") == ["1.299", "4.5"]


def test_a_value_against_the_learned_mark_is_not_read():
    assert read_value("12,99 €", "price", ValueFormat(decimal="."), NOW).value is None


@pytest.mark.parametrize(
    ("text", "language", "currency"),
    [
        ("$5", "en-CA", "CAD"),
        ("$5", "en-GB", "USD"),
        ("$5", "es", None),
        ("¥5", "zh-Hans", "CNY"),
        ("5 kr", "da", "DKK"),
        ("5 kr", None, None),
    ],
)
def test_a_shared_sign_goes_by_the_page(text, language, currency):
    form = learn_format("price", [text], language)
    assert read_value(text, "price", form, NOW) == (5, currency, False)


amounts = st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=5)


@given(amounts, st.sampled_from(LOCALES.split()), st.sampled_from(["EUR", "GBP", "CHF", "USD"]))
def test_prices_of_any_locale_are_read_back(values, locale, currency):
    texts = [format_currency(abs(value), currency, locale=locale) for value in values]
    assert column("price", *texts) == [str(abs(value)) for value in values]


@given(
    st.lists(st.decimals(-(10**7), 10**7, places=3), min_size=1), st.sampled_from(LOCALES.split())
)
def test_numbers_are_read_back_given_their_locale(values, locale):
    texts = [format_decimal(value, locale=locale) for value in values]
    assert list(map(Decimal, column("number", *texts, locale=locale))) == values
