"""Tell HTML, JSON and XML apart by their content: servers often mislabel them."""

import re
from typing import Literal

# A comment, or one of the prefixes that keep other sites from running an API's answer.
JSON_PREAMBLE = re.compile(rb"(?:\s++|//[^\n]*+|\)\]\}',?|while\(1\);|for ?\(;;\);)*+")
_JSON_START = re.compile(
    JSON_PREAMBLE.pattern + rb'(?:\{\s*+["}]|\[\s*+(?:[\[\]{"]|-?\d[\d.eE+-]*\s*,))'
)
_PROLOGUE = rb"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+"
_ROOT = re.compile(_PROLOGUE + rb"<(?:[\w.-]+:)?([\w.-]+)", re.S)
_FEED_ROOTS = (b"rss", b"feed", b"RDF", b"urlset", b"sitemapindex")
_HTML_ROOTS = (b"html", b"head", b"body", b"div", b"table", b"ul", b"p", b"meta", b"title")


def format_of(text: bytes, content_type: str | None) -> Literal["html", "json", "feed"]:
    label = (content_type or "").partition(";")[0].strip().lower()
    if _JSON_START.match(text):
        return "json"
    root = _ROOT.match(text)
    if root is None:
        return "json" if label.endswith("json") and not text.lstrip().startswith(b"<") else "html"
    if root[1] in _FEED_ROOTS:
        return "feed"
    says_xml = b"<?xml" in root[0] or (label.endswith("xml") and "html" not in label)
    is_html = root[1].lower() in _HTML_ROOTS or b"<!doctype html" in root[0].lower()
    return "feed" if says_xml and not is_html else "html"
