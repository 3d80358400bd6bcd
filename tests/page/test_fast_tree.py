import pytest
from lxml import etree

from islm_watch.page.document import Document
from islm_watch.page.fast_tree import parse_fast
from islm_watch.page.parse import parse

TIDY = """<html><head><meta charset="gb2312"><base href="/shop/"><style>p {}</style></head><body
><p>朱镕<!-- note -->基<script>run()</script>!<noscript><b>off</b></noscript></p><svg><title>icon
</title></svg><script type="application/ld+json">{"a": 1}</script></body></html>"""


def test_a_tidy_page_gives_the_same_tree_both_ways():
    document = Document("http://x/", TIDY.encode("gbk"))
    fast, full = parse_fast(document), parse(document)
    assert etree.tostring(fast.root) == etree.tostring(full.root)
    assert fast.base_url == "http://x/shop/"


@pytest.mark.parametrize(
    "body",
    [b"", b"<!-- -->", b"%PDF-1", b"[]", b"<rss/>", b"<p>\0", b"<p>a</html><p>b", b"<div>" * 3000],
    ids=lambda body: repr(body[:12]),
)
def test_what_it_might_misread_is_left_to_the_full_parser(body):
    assert parse_fast(Document("", body)) is None
