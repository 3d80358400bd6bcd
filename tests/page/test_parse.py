from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.limits import MAX_ELEMENTS
from islm_watch.page.parse import asks_for_unshown, parse, parse_html
from islm_watch.page.selectors import css_to_xpath
from islm_watch.page.text import visible_text

UNSHOWN = b"""<p>shown<script>price = 5</script><noscript><img src="a.png"></noscript>
<template><tr><td>row</td></tr></template><svg><title>icon</title></svg>"""
PIECES = """<a <b> </b> <table> <td> <svg> <template> <title> <!-- --> > " ' = { } [ ] : , 1 x é \0
\x1b &#1; &#xffff; &x; <rss> </rss> <?xml <x:y <![CDATA[ ]]> {} a{b} <entry> <link> \\ud800"""


def test_the_tree_is_a_browsers():
    page = parse_html(
        "<base href=/b/><table><td>1</table><ul><li><b>a<li>b</ul></html>c", "http://x"
    )
    assert page.root.xpath("count(//table/tbody/tr/td) + count(//ul/li)") == 3
    assert (visible_text(page.body), page.base_url) == ("1 a b c", "http://x/b/")


def test_odd_characters_and_names_lose_no_text():
    page = parse_html('<p @a="\x1b1" {b}=2>a\x1b\0b\fc&#1;\ud800<o:p>d</o:p><x"y>e')
    assert visible_text(page.body) == "ab cde"


def test_unshown_content_is_kept_only_on_request():
    assert "".join(parse(Document("", UNSHOWN)).root.itertext()).strip() == "shown"
    kept = parse(Document("", UNSHOWN), keep_unshown=True).root
    paths = ("//script", "//noscript/img/@src", "//template//td", "//svg/title")
    assert [kept.xpath(f"string({path})") for path in paths] == [
        "price = 5",
        "a.png",
        "row",
        "icon",
    ]


@pytest.mark.parametrize(
    ("css", "asks"),
    [("script#data", True), ("noscript img", True), (".script[style]", False), ("my-style", False)],
)
def test_a_selector_asks_for_unshown_content_by_its_element(css, asks):
    assert asks_for_unshown(css_to_xpath(css)) == asks


def test_a_shadow_root_is_shown_and_a_stray_title_is_not():
    page = parse_html('<div><template shadowrootmode="open"><b>£5</b></template></div><title>Shop')
    assert (visible_text(page.body), page.title) == ("£5", "Shop")


@pytest.mark.parametrize(
    ("markup", "cause"),
    [
        (" \r\n", "empty"),
        ("<div>" * 2100, "nests"),
        ("<div>" * 400_000, "nests"),
        ("<div><!--</div>--><br><br>" * 90_000, "nests"),
        ("<template>" + "<div>" * 400_000, "nests"),
        ("<table>" + "<div>" * 400_000, "nests"),
        ("<br>" * (MAX_ELEMENTS + 1), "elements"),
        ("<p>" + "".join(f"<b id={n}>" for n in range(900)) + "<p>x" * 90_000, "elements"),
        ("<p " + " ".join(f"a{n}" for n in range(1001)) + ">", "attributes"),
        ("<p " + " ".join(f"a{n}" for n in range(400_000)) + ">", "attributes"),
    ],
    ids=lambda value: value[:12],
)
def test_markup_past_a_limit_is_refused_before_it_stalls_the_parser(markup, cause):
    with pytest.raises(PageError, match=cause):
        parse_html(markup)


def test_long_and_untidy_pages_are_within_the_limits():
    rows = "<li><div><font color=red>row" * 5000
    page = parse_html(f"<script>{'<div>' * 9000}</script><ul>{rows}</ul>")
    assert len(page.root.findall(".//li")) == 5000


@pytest.mark.parametrize(
    ("body", "label", "kind"),
    [
        ('\ufeff {"a": 1}', "text/html", "json"),
        ("[]", None, "json"),
        ("// saved\n)]}',\n[{}]", None, "json"),
        ("42", "application/json", "json"),
        ("<p>Down for maintenance", "application/json", "html"),
        ("[1] A footnote", "text/plain", "html"),
        ("\n<?xml version='1.0'?><!-- a --><rss/>", "text/html", "feed"),
        ("<stock><part/></stock>", "text/xml", "feed"),
        ("<?xml version='1.0'?><!DOCTYPE html><html><p>a", "text/xml", "html"),
    ],
)
def test_the_content_tells_the_kind(body, label, kind):
    assert parse(Document("", body.encode(), label)).kind == kind


@given(
    st.sampled_from(["", "<rss>", '{"']),
    st.lists(st.sampled_from([*PIECES.split(), " "])),
    st.booleans(),
)
def test_anything_is_a_tree_of_elements_or_a_page_error(start, pieces, keep):
    with suppress(PageError):
        page = parse(Document("", (start + "".join(pieces)).encode()), keep_unshown=keep)
        assert all(isinstance(element.tag, str) for element in page.root.iter())
