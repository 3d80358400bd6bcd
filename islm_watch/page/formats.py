"""The registry of formats: how each is recognised, and what builds its tree.

Servers often mislabel, so content that can only be one thing counts before the label.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from islm_watch.page.decode import to_utf8
from islm_watch.page.document import Document
from islm_watch.page.feed_tree import build_feed_tree, feed_start
from islm_watch.page.html_tree import build_html_tree, build_text_tree
from islm_watch.page.json_tree import JSON_PREAMBLE, build_json_tree
from islm_watch.page.pdf_tree import build_pdf_tree
from islm_watch.page.table_tree import build_csv_tree
from islm_watch.page.tree import Element, FormatName, Kind

_JSON_START = re.compile(
    JSON_PREAMBLE.pattern + rb'(?:\{\s*+["}]|\[\s*+(?:[\[\]{"]|-?\d[\d.eE+-]*\s*,))'
)
_PROLOGUE = rb"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+"
_ROOT = re.compile(_PROLOGUE + rb"<(?:[\w.-]+:)?([\w.-]+)", re.S | re.I)
_FEED_ROOTS = (b"rss", b"feed", b"RDF", b"urlset", b"sitemapindex")
_HTML_ROOTS = (b"html", b"head", b"body", b"div", b"table", b"ul", b"p", b"meta", b"title")
_PDF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_CSV_LABELS = ("csv", "comma-separated-values", "tab-separated-values", "tsv")
_CSV_SUFFIXES, _TEXT_SUFFIXES = (".csv", ".tsv"), (".txt", ".md", ".markdown")
_HTML_SUFFIXES = (".html", ".htm")


class Signs(NamedTuple):
    """What a format is recognised by."""

    content: bytes  # UTF-8
    label: str  # the media type, in lower case
    path: str  # of the address, in lower case

    def is_named(self, suffixes: tuple[str, ...]) -> bool:
        """Where a server says HTML and sends markup, it is a page about the file, or an error."""
        is_page = "html" in self.label and _ROOT.match(self.content) is not None
        return self.path.endswith(suffixes) and not is_page


class Format(NamedTuple):
    name: FormatName
    kind: Kind  # the shape of its tree
    claims: Callable[[Signs], bool]
    build: Callable[[bytes], Element]


def _is_json(signs: Signs) -> bool:
    content = signs.content
    if signs.is_named(_TEXT_SUFFIXES + _CSV_SUFFIXES) and content.rstrip()[-1:] not in b"]}":
        return False  # "[[Home]]" starts many a note
    is_labelled = signs.label.endswith("json") and not content.lstrip().startswith(b"<")
    return is_labelled or _JSON_START.match(content) is not None


def _is_feed(signs: Signs) -> bool:
    root = _ROOT.match(signs.content)
    if root and root[1] in _FEED_ROOTS:
        return True
    if signs.label == "text/plain" and not (root and b"<?xml" in root[0]):
        return False  # a manual may quote a feed
    if root is None or feed_start(signs.content):
        return feed_start(signs.content) > 0
    says_xml = b"<?xml" in root[0] or (signs.label.endswith("xml") and "html" not in signs.label)
    return says_xml and not (root[1].lower() in _HTML_ROOTS or b"<!doctype html" in root[0].lower())


def _is_csv(signs: Signs) -> bool:
    root = _ROOT.match(signs.content)
    if root and root[1].lower() in _HTML_ROOTS:  # an error page under the label of the export
        return False
    return signs.label.endswith(_CSV_LABELS) or signs.is_named(_CSV_SUFFIXES)


def _is_text(signs: Signs) -> bool:
    is_labelled = signs.label in ("text/plain", "text/markdown", "text/x-markdown")
    return (is_labelled and not signs.path.endswith(_HTML_SUFFIXES)) or signs.is_named(
        _TEXT_SUFFIXES
    )


PDF = Format("pdf", "table", lambda signs: bool(_PDF_START.match(signs.content)), build_pdf_tree)
HTML = Format("html", "html", lambda _: True, build_html_tree)
# The first that claims a document reads it.
FORMATS = (
    PDF,
    Format("json", "json", _is_json, build_json_tree),
    Format("feed", "feed", _is_feed, build_feed_tree),
    Format("csv", "table", _is_csv, build_csv_tree),
    Format("text", "html", _is_text, build_text_tree),
    HTML,
)


@lru_cache(maxsize=1)  # a check asks several times, and decoding takes a pass over the page
def format_of(document: Document) -> tuple[Format, bytes]:
    """The format, and the content to build it from: a PDF as it came, all else as UTF-8."""
    content = document.body if _PDF_START.match(document.body) else to_utf8(document)
    label = (document.content_type or "").partition(";")[0].strip().lower()
    signs = Signs(content, label, urlsplit(document.url).path.lower())
    return next(one for one in FORMATS if one.claims(signs)), content
