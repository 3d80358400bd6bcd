import gzip
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.errors import PageError
from islm_watch.page.decode import decode
from islm_watch.page.document import Document


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("<p>朱镕基", "gbk", "gb2312"),
        ("<p>①髙橋", "cp932", "Shift_JIS"),
        ("<p>“€5”", "cp1252", "ISO-8859-1"),
        ("<p>café", "utf-8-sig", "latin1"),
        ("<p>café", "utf-16", "utf-8"),
        ("<p>café", "utf-32", None),
        ("<p>café", "utf-16-le", None),
        ("<p>café", "utf-16-be", None),
        ("<p>café", "utf-8", None),
        ('<meta charset="utf-16"><p>café', "utf-8", None),
        ('<?xml version="1.0" encoding="koi8-r"?><rss>чай', "koi8-r", None),
    ],
)
def test_text_is_read_as_a_browser_reads_it(text, codec, label):
    assert decode(Document("", text.encode(codec), label and f"text/html; charset={label}")) == text


@pytest.mark.parametrize("codec", ["cp1251", "cp855", "utf-16"])
def test_the_override_beats_the_label(codec):
    assert decode(Document("", "<p>чай".encode(codec), "a/b; charset=utf-8", codec)) == "<p>чай"


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_override_is_named(name):
    with pytest.raises(PageError, match=name):
        decode(Document("", b"<p>", encoding=name))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b"\x89PNG\r\n\x1a\n", "an image"),
        (gzip.compress(b"<p>"), "gzip"),
        (random.Random(1).randbytes(4000), "binary data"),
    ],
    ids=["pdf", "png", "gzip", "noise"],
)
def test_what_is_not_text_is_refused_whatever_its_label(body, cause):
    with pytest.raises(PageError, match=cause):
        decode(Document("", body, "text/html"))


@given(st.binary())
def test_damaged_bytes_lose_nothing_after_them(damage):
    body = b"<p>" + damage + b"    <p>end"
    assert decode(Document("", body, "text/html; charset=utf-8")).endswith("<p>end")


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_a_meta_tag_inside_json_is_only_text(codec):
    data = [{"html": "<meta charset='koi8-r'>", "name": "Café Müller, très élégant"}]
    body = json.dumps(data, ensure_ascii=False).encode(codec)
    assert json.loads(decode(Document("", body, "application/json"))) == data
