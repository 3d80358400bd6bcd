import pytest

from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.parse import parse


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
