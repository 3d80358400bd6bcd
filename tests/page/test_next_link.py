import pytest

from islm_watch.page.document import Document
from islm_watch.page.next_link import next_link

SITE = "http://shop.test"


def found(markup, here="/list", selector=None):
    link = next_link(Document(SITE + here, markup.encode()), selector)
    return link and link.removeprefix(SITE)


@pytest.mark.parametrize(
    "markup",
    [
        '<link rel="next" href="/on">',
        '<a href="/back">Previous</a> <a href="/on">Next &raquo;</a>',
        '<a href="/back">上一页</a> <a href="/on">下一页</a>',
        '<a href="/on">Nächste Seite</a>',
        '<a href="/on" aria-label="Página siguiente"><svg></svg></a>',
        '<a href="/on"><img alt="次へ"></a>',
        '<div class="previous"><a href="/on">← Older posts</a></div>',
        '<p class="pager"><a href="/end">»</a> <a href="/on">›</a></p>',
        '<ul class="pagination"><li><a href="/a">1</a><li><b>2</b><li><a href="/on">3</a></ul>',
        '<base href="/"><div class="paging">[1] <a href="on">2</a> <a href="far">3</a></div>',
        '{"items": [{"next": "/other"}], "paging": {"nextUrl": "/on"}}',
        '{"_links": {"next": {"href": "/on"}}}',
        '<feed><link rel="self" href="/list"/><link rel="next" href="/on"/></feed>',
    ],
)
def test_the_next_link_is_found(markup):
    assert found(markup) == "/on"


def test_the_address_alone_tells_it_in_an_unknown_language():
    pager = "".join(f'<a href="?q=tea&page={n}">{word}</a>' for n, word in [(1, "ᐊ"), (3, "ᐅ")])
    assert found(pager, "/list?page=2&q=tea") == "/list?q=tea&page=3"
    assert found(pager, "/list?page=3&q=tea") is None


@pytest.mark.parametrize(
    "markup",
    [
        "plain text",
        '<a href="/story">Next year in tea</a> <a href="/more">More</a>',
        '<li class="disabled"><a href="/on">Next</a></li>',
        '<div class="carousel"><a href="/on">Next</a></div>',
        '<a href="#">Next</a> <a href="javascript:go(2)">Next</a> <a href="http://[">Next</a>',
        '<a rel="next" href="http://other.test/2">2</a> <a href="file:///list">Next</a>',
        '{"next": null, "nextCursor": "abc"}',
        '{"next": "http://["}',
    ],
)
def test_a_look_alike_is_not_followed(markup):
    assert found(markup) is None


@pytest.mark.parametrize("selector", ["//tbody//td", "//table/tr/td", "//a", "//a/@href"])
def test_a_selector_may_give_the_link_its_holder_or_its_address(selector):
    assert found('<table><tr><td><a href="on">go</a></table>', selector=selector) == "/on"
    assert found('<table><tr><td><a href="#">go</a></table>', selector=selector) is None


def test_a_selector_may_build_the_address_from_a_cursor():
    selector = "concat('?after=', cursor)"
    assert found('{"cursor": "abc"}', selector=selector) == "/list?after=abc"


@pytest.mark.parametrize(
    ("encoding", "word", "sent"),
    [
        ("windows-1251", "чай", "%F7%E0%E9"),
        ("shift_jis", "茶", "%92%83"),
        ("iso-8859-1", "thé&#1078;", "th%E9%26%231078%3B"),
        ("utf-8", "чай", "чай"),
    ],
)
def test_a_query_is_sent_in_the_pages_encoding(encoding, word, sent):
    page = f'<meta charset="{encoding}"><a rel="next" href="/s?q={word}&amp;page=2">next</a>'
    link = next_link(Document("http://x/s", page.encode(encoding), "text/html"))
    assert link == f"http://x/s?q={sent}&page=2"
