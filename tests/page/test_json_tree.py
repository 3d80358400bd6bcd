import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.limits import MAX_ELEMENTS
from islm_watch.page.parse import parse


def tree(text):
    return parse(Document("", text.encode())).root


def test_keys_are_elements_and_values_are_kept_as_written():
    root = tree(
        '{"shop": [{"unitPrice": 19.90, "id": 12345678901234567890, "new": true, "x": null}]}'
    )
    assert [(field.tag, field.text) for field in root.find("shop/item")] == [
        ("unitPrice", "19.90"),
        ("id", "12345678901234567890"),
        ("new", "true"),
        ("x", None),
    ]


def test_an_exponent_is_written_out_unless_it_is_absurd():
    numbers = [item.text for item in tree("[1.50e-3, 2E3, 1e999999999]")]
    assert numbers == ["0.00150", "2000", "1e999999999"]


def test_a_key_that_is_no_name_stays_in_an_attribute():
    root = tree('{"@id": 1, "first name": 2, "3d": 3}')
    names = [(field.tag, field.get("key")) for field in root]
    assert names == [("_id", "@id"), ("first_name", "first name"), ("_3d", "3d")]


def test_records_by_id_and_json_lines_are_lists():
    assert tree('{"17": {"n": 1}, "23": {"n": 2}}').xpath("item/@key") == ["17", "23"]
    assert tree('{"n": 1}\r\n{"n": 2}\r\n').xpath("item/n/text()") == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"a": 1},\n{"a"', "cut off, at line 2"),
        ('{"a": 1} Warning', "damaged"),
        ("[" * 300 + "]" * 300, "nests"),
        ("[" * 100_000, "nests"),
        ("[" + "1," * MAX_ELEMENTS + "1]", "elements"),
    ],
    ids=lambda value: value[:12],
)
def test_faulty_json_is_refused_with_its_cause(text, cause):
    with pytest.raises(PageError, match=cause):
        tree(text)


def test_commas_in_text_do_not_count_as_elements():
    assert len(tree('["' + "," * (MAX_ELEMENTS + 1) + '"]')) == 1


@given(st.dictionaries(st.text(), st.lists(st.integers(), min_size=1), min_size=1))
def test_no_key_loses_its_values(data):
    assert [[int(item.text) for item in field] for field in tree(json.dumps(data))] == [
        *data.values()
    ]
