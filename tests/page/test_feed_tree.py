import pytest

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from tests.support.checking import Watch


def tree(text):
    return parse(Document("http://x/feed", text.encode())).root


def test_rss_has_plain_names_links_and_prose():
    item = tree("""<rss xmlns:dc="urn:dc"><channel><item>
        <title>Tea &amp; <![CDATA[<cake> &]]></title>
        <link> http://x/1?a=1&b=2 </link><dc:creator>R&D&nbsp;&eacute;</dc:creator><m:id>1</m:id>
        <description>&lt;p>One&lt;/p>&lt;p>two&lt;/p></description></item></channel></rss>
        cached in 0.2 s""").find("channel/item")
    assert {field.tag: field.text for field in item} == {
        "title": "Tea & <cake> &",
        "link": "http://x/1?a=1&b=2",
        "dc_creator": "R&D\xa0é",
        "m_id": "1",
        "description": "One two",
    }


def test_an_atom_entrys_own_link_comes_first():
    root = tree("""<?xml version="1.0" encoding="utf-8"?>
        <a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="http://x/posts/"><a:entry>
        <a:link rel="edit" href="edit"/><a:link href="one"/></a:entry></a:feed>""")
    assert root.xpath("entry/link/@href") == ["http://x/posts/one", "http://x/posts/edit"]


def test_entities_are_never_expanded(tmp_path):
    (file := tmp_path / "private").write_text("private")
    root = tree(f"""<!DOCTYPE rss [<!ENTITY file SYSTEM "{file.as_uri()}"><!ENTITY a "<b>ha</b>">
        <!ENTITY lots "&a;&a;&a;">]><rss><title id="&lots;">&file; &lots;</title></rss>""")
    assert (root.findtext("title"), root[0].get("id")) == ("&file; &lots;", "&lots;")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<rss><item>1</item>\n<item>", "cut off, at line 2"),
        ("<rss><item><br></item></rss>", "damaged"),
        ("<rss>" + "<a>" * 9000, "nests"),
    ],
    ids=["cut", "damaged", "deep"],
)
def test_a_faulty_feed_is_refused_whole(text, cause):
    with pytest.raises(PageError, match=cause):
        tree(text)


def first_entry(inside, root='rss version="2.0"', tag="item", before=""):
    entries = "".join(f"<{tag}><id>{n}</id>{inside}</{tag}>" for n in range(3))
    text = f"{before}<{root}>{entries}</{root.split()[0]}>"
    outcome = Watch("text/html").check(text)
    assert len(outcome.records) == 3, outcome.reason
    return outcome.records[0].values


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("Only <b>two</b> left", "Only two left"),
        ("<p>One</p><p>two</p>", "One two"),
        ("One<br>two &amp; <i>three", "One two & three"),
        ("1 < 2", "1 < 2"),
        ("One&#11;two&#x0;three\x08", "One two three"),
        ("It\x92s here", "It’s here"),
    ],
)
def test_a_description_keeps_its_text(written, text):
    assert first_entry(f"<description>{written}</description>")["description"] == text


def test_a_warning_before_the_feed_is_passed_over():
    warning = '<br />\n<b>Notice</b>: it\'s deprecated<br />\n<?xml version="1.0"?>'
    assert first_entry("<title>Tides</title>", before=warning)["title"] == "Tides"


@pytest.mark.parametrize("title", ["Tides, 5 March 2024", "$5", "2024"])
def test_a_title_stays_text(title):
    assert first_entry(f"<title>{title}</title>")["title"] == title


def test_enclosures_and_packed_text_are_read():
    assert first_entry('<enclosure url="http://x/1.mp3"/>')["enclosure"] == "http://x/1.mp3"
    links = '<link rel="enclosure" href="/1.mp3"/><link href="/1"/>'
    entry = first_entry(f'{links}<summary mode="base64">VGlkZXM=</summary>', "feed", "entry")
    assert (entry["link"], entry["enclosure"], entry["summary"]) == (
        "https://shop.test/1",
        "https://shop.test/1.mp3",
        "Tides",
    )


def test_a_feed_that_is_cut_off_after_loose_markup_is_still_refused():
    with pytest.raises(PageError, match="cut off"):
        tree("<rss><item><description>a<br>b</description></item><item><description>c<br>")
