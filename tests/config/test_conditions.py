from decimal import Decimal
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.config.conditions import ConditionError, check_where, condition

FIELDS = {
    "title": "text",
    "price": "price",
    "id": "number",
    "posted": "date",
    "tags": None,
    "order": "number",
    "unit price": "price",
    "单位": "text",
}
RECORD = {
    "title": "ÉCOLE Straße ＰＹＴＨＯＮ 100%",
    "price": Decimal("0.99"),
    "price_currency": "GBP",
    "id": Decimal("9007199254740993"),
    "posted": "2026-03-01",
    "tags": ["rust", "远程"],
    "order": Decimal(3),
    "unit price": None,
    "单位": "市政工程局",
}
BEFORE = RECORD | {"price": Decimal("1.10")}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("price < 20", True),
        ("PRICE = 0.990 AND price_currency = 'GBP'", True),
        ("price < '20'", True),
        ("price < old.price * 0.9", False),
        ("price <= old.price * 0.9", True),
        ("old.price - price = 0.11", True),
        ("(old.price - price) / old.price >= 10 / 100", True),
        ("-price * -2 - 1 - 0.5 = 0.48", True),
        ("price / 0 is null", True),
        ("id = 9007199254740992", False),
        ("id like '%993'", True),
        ("title like '%école%'", True),
        ("title like '%e\u0301cole%'", True),
        ("title like '%strasse%python%'", True),
        ('title like "%python%"', True),
        ("title like '%0!%' escape '!'", True),
        ("title not like '_cole%'", False),
        ("lower(title) glob 'école*'", True),
        (r"title regexp '\d{3}%$'", True),
        ("title regexp '^école'", False),
        ("title regexp '(?i)^école'", True),
        ("单位 like '%工程%'", True),
        ("tags like '%远程%'", True),
        ("'rust' in (select value from json_each(tags))", True),
        ("posted between '2026-01-01' and date('2026-02-28', '+1 day')", True),
        ("order % 2 = 1 -- odd", True),
        ('"unit price" < 5', False),
        ("[unit price] is null", True),
        ("case when price > 1 then 0 else order * 2 end = 6", True),
    ],
)
def test_evaluates(where, expected):
    check_where(where, None)
    assert condition(where, FIELDS).matches(RECORD, BEFORE) is expected


def test_an_added_record_has_no_old_values():
    assert condition("old.price is null", FIELDS).matches(RECORD)
    assert not condition("price < old.price", FIELDS).matches(RECORD)


def test_knows_the_fields_that_it_reads():
    test = condition("old.price_currency = 'title' and id > 1", FIELDS)
    assert test.names == ("price", "id")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("prise < 3", "no field prise (did you mean price?); the fields are title, price"),
        ('"prise" < 3', "no field prise"),
        ("old.prise < 3", "no field prise"),
        ("title = python", "text goes in 'quotes'"),
        ("title < 20", "title is text, not a number"),
        ("posted > 2026-01-01", "write a date in quotes"),
    ],
)
def test_mistakes_about_fields_wait_until_the_fields_are_known(where, message):
    check_where(where, None)
    with pytest.raises(ConditionError) as caught:
        check_where(where, FIELDS)
    assert message in str(caught.value)


@pytest.mark.parametrize("fields", [FIELDS, None])
@pytest.mark.parametrize(
    ("where", "message"),
    [
        (" ", "empty"),
        ("price <", "incomplete"),
        ("price 20", "20"),
        ("price < £20", "without its £"),
        ("title like ‘a’", "typographic"),
        ("title like 'a", "not closed"),
        ("(price < 1", "not closed"),
        ("1) or (1", "has no ("),
        ("1; drop table records", "';'"),
        ("price < ?", "'?'"),
        ("new.price < 1", "only `old.`"),
        ("title regexp '('", "no regular expression"),
        ("cheap(price)", "no such function"),
        ("load_extension('x')", "only read"),
        (
            "(with recursive c(x) as (select 1 union all select x from c) select max(x) from c)",
            "only",
        ),
        ("length(zeroblob(900000000)) > 0", "too big"),
        ("(" * 50 + "1" + ")" * 50, "nest"),
        ("1 or " * 1000 + "1", "longer than"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refuses(where, message, fields):
    with pytest.raises(ConditionError) as caught:
        check_where(where, fields)
    assert message in str(caught.value)


def test_runaway_work_is_stopped():
    joins = "(select count(*) from json_each(tags), json_each(tags), json_each(tags)) > 0"
    with pytest.raises(ConditionError, match="too long"):
        condition(joins, FIELDS).matches({"tags": ["a"] * 1000})
    with pytest.raises(ConditionError, match="too long"):
        condition("title regexp '^(a|aa)+$'", FIELDS).matches({"title": "a" * 80 + "!"})
    assert not condition(f"title like '{'%a' * 40}%b'", FIELDS).matches({"title": "a" * 5000})


money = st.decimals(0, 1_000_000, places=2)


@given(money, money, st.decimals(0, 2, places=2))
def test_money_is_exact(old, step, factor):
    before = {"price": old}
    assert condition(f"price = old.price + {step}", FIELDS).matches({"price": old + step}, before)
    assert condition(f"price - old.price = {step}", FIELDS).matches({"price": old + step}, before)
    scaled = condition(f"price = old.price * {factor}", FIELDS)
    assert scaled.matches({"price": old * factor}, before)


@given(st.text("ab%_", max_size=6), st.text("ab", max_size=6))
def test_like_agrees_with_wildcards(pattern, text):
    expected = fnmatchcase(text, pattern.replace("%", "*").replace("_", "?"))
    assert condition(f"title like '{pattern}'", FIELDS).matches({"title": text}) is expected


PIECES = [
    "price",
    "old",
    ".",
    "title",
    "(",
    ")",
    ",",
    "*",
    "-",
    "/",
    "<",
    "=",
    "not",
    "like",
    "'a'",
    '"b"',
    "1.5",
    "1e999",
    "order",
    "case",
    "end",
    "in",
    "\x00",
    "[",
]


@given(st.lists(st.sampled_from(PIECES), max_size=7), st.sampled_from([FIELDS, None]))
def test_any_text_is_taken_or_explained(pieces, fields):
    try:
        check_where(" ".join(pieces), fields)
    except ConditionError as error:
        assert str(error).startswith("where `")
