import json

import pytest

from islm_watch.errors import RuleError
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.rules.extract import extract
from islm_watch.rules.from_keys import rules_from_keys

POTS = [
    {"id": 7, "title": "Amber", "unitPrice": 9.5, "brand": {"name": "Acme"}, "tags": ["tea"]},
    {"id": 9, "title": "Birch", "unitPrice": 12, "brand": None, "tags": []},
]


def read(data, records=None):
    text = data if isinstance(data, str) else json.dumps(data)
    page = parse(Document("http://x/", text.encode()))
    rules = rules_from_keys(page, records)
    return rules, extract([page], rules).rows


@pytest.mark.parametrize(
    "data",
    [
        POTS,
        {"meta": {"sorts": ["a", "b"]}, "pots": POTS},
        {"data": {"edges": [{"node": pot} for pot in POTS]}},
    ],
)
def test_the_main_array_is_the_list_and_its_keys_name_the_fields(data):
    rules, rows = read(data)
    first = {"id": "7", "title": "Amber", "unitPrice": "9.5", "brand_name": "Acme", "tags": ["tea"]}
    assert (rows[0], len(rows), rules.key) == (first, 2, ("id",))
    assert rules.types["unitPrice"] == "number"


def test_a_list_of_one_is_still_a_list():
    assert read({"count": 1, "results": POTS[:1]})[0].records == "results/item"


def test_an_object_is_one_record():
    rules, [row] = read({"data": POTS[0] | {"tags": ["tea", "clay"]}})
    assert rules.is_single
    assert (row["title"], row["tags"]) == ("Amber", ["tea", "clay"])


@pytest.mark.parametrize(
    ("data", "first"),
    [
        (["1.0", "1.1"], {"value": "1.0"}),
        ([["tea", 5], ["milk", 2]], {"column_1": "tea", "column_2": "5"}),
        ({"17": {"n": 1}, "23": {"n": 2}}, {"id": "17", "n": "1"}),
        ({"a b": {"n": 1}, "c": {"n": 2}, "d": {"n": 3}}, {"name": "a b", "n": "1"}),
        ({"rates": {f"C{n}": n for n in range(50)}}, {"name": "C0", "value": "0"}),
        ([{"Name": "a", "name": "b"}], {"Name": "a", "name_2": "b"}),
    ],
)
def test_other_shapes_of_list(data, first):
    assert read(data)[1][0] == first


def test_a_feeds_entries_are_its_records():
    rules, rows = read("""<feed><title>News</title><link href="/"/><link rel="self" href="/feed"/>
        <entry><title>Tea</title><link rel="edit" href="/e"/><link href="/tea"/><id>tag:1</id>
        <category term="a"/><category term="b"/></entry></feed>""")
    assert rows == [{"title": "Tea", "link": "http://x/tea", "id": "tag:1", "category": ["a", "b"]}]
    assert rules.key == ("id",)


def test_a_selector_picks_another_list():
    assert read({"pots": POTS, "shops": [{"town": "Ely"}]}, "shops/item")[1] == [{"town": "Ely"}]


@pytest.mark.parametrize(
    "data", [[], {"count": 0, "results": []}, "<rss><channel><title>News</title></channel></rss>"]
)
def test_nothing_is_learned_from_an_empty_list(data):
    with pytest.raises(RuleError, match="empty"):
        read(data)
