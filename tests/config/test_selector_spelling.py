import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from islm_watch.config.load import watch_from
from islm_watch.config.settings.selectors import field_setting, region_setting
from islm_watch.page.selectors import evaluate, has_class

ITEM, PRICE = has_class("item"), has_class("price")
TESTS = [
    ITEM,
    PRICE,
    f"not({PRICE})",
    "@id='x'",
    "@title='a, b'",
    "@title",
    "1",
    "2",
    "last()",
    "b",
]
STEPS = st.builds(
    lambda axis, tag, tests: axis + tag + "".join(f"[{test}]" for test in tests),
    st.sampled_from(["/", "//"]),
    st.sampled_from(["div", "b", "*"]),
    st.lists(st.sampled_from(TESTS), max_size=2),
)
PATHS = st.lists(STEPS, min_size=1, max_size=2).map("".join)


def nested(depth):
    inner = nested(depth - 1) if depth else ""
    attributes = ['class="item" id="x"', 'class="price item" title="a, b"']
    return "".join(f"<{tag} {each}>{inner}</{tag}>" for each in attributes for tag in ("div", "b"))


ROOT = etree.fromstring(f"<html>{nested(2)}</html>")


@pytest.mark.parametrize(
    ("path", "setting"),
    [
        (f".//span[{PRICE}]", {"css": "span.price"}),
        (f".//li[{PRICE}]", {"css": ":scope li.price"}),
        (
            f"./p[{PRICE}]/a[2]/@href",
            {"css": ":scope > p.price > a:nth-of-type(2)", "attr": "href"},
        ),
        (".//a[@itemprop='name']", {"css": "a[itemprop=name]"}),
        *((path, {"xpath": path}) for path in ("./td[2]", f".//p[{PRICE}][2]", "./@href")),
    ],
)
def test_a_field_is_spelled_plainly(path, setting):
    assert field_setting(path, f"//li[{ITEM}]") == setting


@settings(max_examples=300)
@given(PATHS, PATHS, st.sampled_from(["", "/@title"]))
def test_the_spelling_selects_exactly_what_the_path_does(records, field, end):
    records, field = "//" + records.lstrip("/"), f".{field}{end}"
    written = {"records": region_setting(records), "fields": {"f": field_setting(field, records)}}
    spec = watch_from("w", {"url": "page.html", **written}).spec
    assert evaluate(spec.records, ROOT) == evaluate(records, ROOT)
    for record in evaluate(records, ROOT):
        assert evaluate(spec.fields[0].path, record) == evaluate(field, record)
