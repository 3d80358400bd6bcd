"""A PDF as a tree: the rows of its largest table, and all its text in `body`.

Both are always there, so that a list which shrinks to one row is still read as a table.
"""

import io
import logging
import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lxml import etree

from islm_watch.errors import PageError
from islm_watch.page.limits import MAX_PDF_CONTENT, MAX_PDF_PAGES
from islm_watch.page.pdf_layout import Word, lines_of, paragraphs_of, unwrapped
from islm_watch.page.pdf_table import Sheet, largest_table
from islm_watch.page.table_tree import fill_table
from islm_watch.page.tree import Element, safe_text

if TYPE_CHECKING:
    from pdfplumber.page import Page as PdfPage

_STREAM = re.compile(rb"stream\r?\n(.*?)(?:endstream|\Z)", re.S)
_PACKED = re.compile(rb"/Filter\s*\[?\s*/FlateDecode")
_PICTURE = re.compile(rb"/Subtype\s*/Image")  # these stay packed
_DICTIONARY = 400  # bytes before a stream that say what it is
_TRAILER = 4096  # bytes at the end in which a whole file says that it ends
_NO_LETTER = re.compile(r"\(cid:\d+\)")  # what pdfminer gives for a glyph that names no character
_MOST_RULES = 3000  # lines and boxes on a page; more are a map or a drawing, and slow to search


def build_pdf_tree(content: bytes) -> Element:
    if b"%%EOF" not in content.rstrip(b"\0")[-_TRAILER:]:
        raise PageError("the PDF is cut off: it lacks its ending")
    _check_streams(content)
    sheets = _sheets(content)
    paragraphs = [text for sheet in sheets for text in paragraphs_of(sheet.lines)]
    _require_text(" ".join(paragraphs))
    root = etree.HTMLParser().makeelement("pdf")
    if table := largest_table(sheets):
        fill_table(root, table)
    body = etree.SubElement(root, "body")
    for text in paragraphs:
        etree.SubElement(body, "p").text = safe_text(text)
    return root


def _check_streams(content: bytes) -> None:
    """pdfminer unpacks a stream whatever its size, and keeps quiet about one that is damaged."""
    room, is_encrypted = MAX_PDF_CONTENT, b"/Encrypt" in content
    for stream in _STREAM.finditer(content):
        head = content[max(0, stream.start() - _DICTIONARY) : stream.start()].rpartition(b"obj")[2]
        if is_encrypted or not _PACKED.search(head) or _PICTURE.search(head):
            continue
        try:
            room -= len(zlib.decompressobj().decompress(stream[1], room + 1))
        except zlib.error as error:
            if b"/Length1" not in head:  # a font only draws the text
                raise PageError(f"the PDF is damaged at byte {stream.start():,}") from error
        if room < 0:
            raise PageError(f"the PDF unpacks to more than {MAX_PDF_CONTENT >> 20} MB")


def _sheets(content: bytes) -> list[Sheet]:
    try:
        import pdfplumber
        from pdfminer.pdfdocument import PDFEncryptionError
    except ImportError as error:
        raise PageError(
            "the address gives a PDF; to read it, run pip install '.[pdf]' in your clone"
        ) from error
    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)  # it remarks on every odd font
    try:
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            if (count := len(pdf.pages)) > MAX_PDF_PAGES:
                raise PageError(f"the PDF has {count:,} pages; the limit is {MAX_PDF_PAGES}")
            return list(map(_sheet, pdf.pages))
    except PageError:
        raise
    except Exception as error:  # pdfminer meets damage with errors of any type
        cause = error.args[0] if error.args and isinstance(error.args[0], Exception) else error
        if isinstance(cause, PDFEncryptionError):
            raise PageError("the PDF is encrypted, and opens only with a password") from error
        raise PageError(
            f"the PDF is damaged: {str(cause)[:120] or type(cause).__name__}"
        ) from error


def _sheet(page: "PdfPage") -> Sheet:
    sheet = Sheet(lines_of(_words(page)), list(_ruled_tables(page)))
    page.close()  # or every page's characters stay in memory
    return sheet


def _words(page: "PdfPage") -> Iterator[Word]:
    turns = {id(char): turn for turn, char in enumerate(page.chars)}
    for word in page.extract_words(x_tolerance_ratio=0.15, return_chars=True):
        first, last = word["chars"][0], word["chars"][-1]
        box = word["x0"], word["x1"], word["top"], word["bottom"]
        yield Word(word["text"], *box, first["fontname"], turns[id(first)], turns[id(last)])


def _ruled_tables(page: "PdfPage") -> Iterator[list[list[str]]]:
    if len(page.edges) <= _MOST_RULES:
        for table in page.find_tables():
            rows: list[list[Any]] = table.extract(x_tolerance_ratio=0.15)
            yield [[unwrapped(cell or "") for cell in row] for row in rows]


def _require_text(text: str) -> None:
    if not text:
        raise PageError("the PDF holds no text: it is a scan or a picture, which is not read")
    if 2 * len(_NO_LETTER.sub("", text)) < len(text):
        raise PageError("the PDF's fonts do not say which letters they show, so it cannot be read")
