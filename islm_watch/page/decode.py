"""Bytes to text, as a browser decodes them; and bytes that are no text at all."""

import re

from w3lib.encoding import html_encoding, html_to_unicode, resolve_encoding, to_unicode

from islm_watch.errors import PageError
from islm_watch.page.document import Document

_SNIFFED_BYTES = 1024
_BINARY_SHARE = 0.05  # compressed data is about a tenth control bytes; a page has a stray few
_CONTROL_BYTES = bytes({*range(32)} - {*b"\t\n\f\r\x1b"})
_FORMATS = {
    "a PDF": rb"\s*%PDF-",
    "an image": rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|RIFF.{4}WEBP",
    "a ZIP archive or an office document": rb"PK\x03\x04",
    "an office document": rb"\xd0\xcf\x11\xe0",
    "a gzip archive": rb"\x1f\x8b",
}
_SIGNATURES = re.compile(b"|".join(b"(%s)" % start for start in _FORMATS.values()), re.S)
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_JSON_START = re.compile(rb"\s*+(?:\{\s*+\"|\[\s*+[\[{\"])")


def decode(document: Document) -> str:
    return to_utf8(document).decode()


def to_utf8(document: Document) -> bytes:
    """The text as valid UTF-8 without a BOM."""
    if signature := _SIGNATURES.match(document.body):
        raise _not_text(list(_FORMATS)[(signature.lastindex or 1) - 1])
    body = _text_of(document).removeprefix("\ufeff").encode(errors="replace")
    start = body[:_SNIFFED_BYTES]
    controls = len(start) - len(start.translate(None, _CONTROL_BYTES))
    if controls > _BINARY_SHARE * len(start) and not start.lstrip(b"\0 \t\r\n").startswith(b"<"):
        raise _not_text("binary data")
    return body


def encoding_of(document: Document) -> str:
    """The codec that a page is read with."""
    label = document.encoding and f"text/html; charset={document.encoding}"
    return html_encoding(label or document.content_type, document.body, url=document.url)


def _text_of(document: Document) -> str:
    body, label = document.body, document.content_type
    if name := document.encoding or _wide_encoding(body):
        if resolve_encoding(name) is None:  # Python knows more than the web does
            try:
                return to_unicode(body, name)
            except (LookupError, ValueError) as error:
                raise PageError(f"unknown encoding {name!r}") from error
        label = f"text/html; charset={name}"
    if _JSON_START.match(body):
        body = body.replace(b"<", rb"\u003c")  # the same JSON, without a <meta> to be obeyed
    return html_to_unicode(label, body, url=document.url)[1]


def _wide_encoding(body: bytes) -> str | None:
    """Saved files also come in UTF-32 and in UTF-16 without a BOM, which no browser reads."""
    if b"\0" not in body[:4]:
        return None
    import chardet

    found = chardet.detect(body, include_encodings=(*_WIDE, "utf-8", "cp1252"))["encoding"] or ""
    return found if found.lower() in _WIDE else None


def _not_text(what: str) -> PageError:
    return PageError(f"the address gives {what}, not a page, JSON or a feed")
