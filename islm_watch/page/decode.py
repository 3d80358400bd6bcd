"""Bytes to text, as a browser decodes them; and bytes that are no text at all."""

import codecs
import re

from w3lib.encoding import html_encoding, read_bom, resolve_encoding, to_unicode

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
_WIDE_BOMS = {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be"}
_UNMARKED_UTF16 = re.compile(rb"((?:[\t-~]\x00){2})|(?:\x00[\t-~]){2}")


def decode(document: Document) -> str:
    return to_utf8(document).decode()


def to_utf8(document: Document) -> bytes:
    """The text as valid UTF-8 without a BOM; most often the very bytes that came."""
    body = document.body
    if signature := _SIGNATURES.match(body):
        raise _not_text(list(_FORMATS)[(signature.lastindex or 1) - 1])
    codec = _codec_of(document)
    if codec != "utf-8" or not _is_utf8(body):
        body = to_unicode(body, codec).encode(errors="replace")
    body = body.removeprefix(codecs.BOM_UTF8)
    start = body[:_SNIFFED_BYTES]
    controls = len(start) - len(start.translate(None, _CONTROL_BYTES))
    if controls > _BINARY_SHARE * len(start) and not start.lstrip(b"\0 \t\r\n").startswith(b"<"):
        raise _not_text("binary data")
    return body


def _codec_of(document: Document) -> str:
    body = document.body
    if document.encoding is not None:
        return _named_codec(document.encoding, body)
    if codec := _WIDE_BOMS.get(body[:4]) or read_bom(body)[0]:
        return codec
    if unmarked := _UNMARKED_UTF16.match(body):
        return "utf-16-le" if unmarked[1] else "utf-16-be"
    return html_encoding(document.content_type, body, url=document.url)


def _named_codec(name: str, body: bytes) -> str:
    """By the web's labels, else by Python's."""
    codec = resolve_encoding(name)
    if codec is None:
        try:
            b"page".decode(name, "replace")
        except (LookupError, ValueError) as error:
            raise PageError(f"unknown encoding {name!r}") from error
        return name
    is_big_endian = codec == "utf-16-le" and body.startswith(codecs.BOM_UTF16_BE)
    return "utf-16-be" if is_big_endian else codec


def _is_utf8(body: bytes) -> bool:
    try:
        return body.isascii() or bool(body.decode())
    except UnicodeDecodeError:
        return False


def _not_text(what: str) -> PageError:
    return PageError(f"the address gives {what}, not a page, JSON or a feed")
