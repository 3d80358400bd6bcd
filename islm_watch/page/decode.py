"""Bytes to text, as a browser decodes them."""

from w3lib.encoding import html_to_unicode, resolve_encoding

from islm_watch.errors import PageError
from islm_watch.page.document import Document


def decode(document: Document) -> str:
    if document.encoding is None:
        return html_to_unicode(document.content_type, document.body, url=document.url)[1]
    codec = resolve_encoding(document.encoding)
    if codec is None:
        raise PageError(f"unknown encoding {document.encoding!r}")
    return document.body.decode(codec, "replace").removeprefix("\ufeff")
