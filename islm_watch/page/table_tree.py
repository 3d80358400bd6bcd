"""A table as a tree: a `row` for each record, and in it an element named after each column."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from lxml import etree

from islm_watch.errors import PageError
from islm_watch.page.limits import MAX_ELEMENTS, too_many_elements
from islm_watch.page.tree import Element, safe_text

ROW = "row"
COLUMNS = "columns"  # the root's attribute that names them, even while the table has no row

_DELIMITERS = ",\t;|"
_SAMPLE = 60  # rows that settle the delimiter and the width
_STATED_DELIMITER = re.compile(r"sep=(.)\r?\n")  # Excel's first line
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_YEAR = re.compile(r"(?:19|20)\d\d")

Rows = Sequence[Sequence[str]]


def build_csv_tree(content: bytes) -> Element:
    text, stated = content.decode(), None
    if first_line := _STATED_DELIMITER.match(text):
        text, stated = text[first_line.end() :], first_line[1]
    delimiter = stated or max(_DELIMITERS, key=lambda delimiter: _evenness(text, delimiter))
    rows = _rows(text, delimiter)
    width = _usual_width(rows[:_SAMPLE])
    if len(rows) <= 1 and width <= 1:
        raise PageError(f"the CSV file holds no table, only {text.strip()[:80]!r}")
    if len(rows[-1]) < min(width, len(rows[-2:][0])) and not text.endswith(("\n", "\r")):
        raise PageError(f"the CSV file is cut off in row {len(rows)}, which lacks cells")
    root = etree.HTMLParser().makeelement("csv", delimiter=delimiter)
    fill_table(root, rows[_titles(rows, width) :])
    return root


def fill_table(root: Element, rows: Rows) -> None:
    """The first row names the columns, unless it holds values."""
    has_header = is_header(rows[0])
    filled = (place for cells in rows for place, text in enumerate(cells, 1) if text.strip())
    width = max(filled)  # a delimiter at the end of each line makes no column
    names = _names([*(rows[0] if has_header else ()), *[""] * width][:width])
    root.set(COLUMNS, " ".join(names))
    for cells in rows[has_header:]:
        row = etree.SubElement(root, ROW)
        for name, text in zip(names, cells, strict=False):
            cell = etree.SubElement(row, name)
            cell.text, cell.tail = safe_text(text), " "


def is_header(cells: Sequence[str]) -> bool:
    """A year may head a column; other figures do so only beside like ones, as dates or sizes do."""
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell)]
    is_series = len(figures) > 2 and figures == sorted(set(figures)) and cells[0] not in figures
    return not figures or (is_series and len({len(figure) for figure in figures}) == 1)


def _reader(text: str, delimiter: str) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)


def _rows(text: str, delimiter: str) -> list[list[str]]:
    # A quote that is never closed would take in this last line too, and the loss would show.
    reader, rows, cells = _reader(text + "\n\0", delimiter), [], 0
    try:
        for row in reader:
            if any(map(str.strip, row)):
                rows.append(row)
            if (cells := cells + len(row) + 1) > MAX_ELEMENTS:
                raise too_many_elements()
    except csv.Error as error:
        raise PageError(f"the CSV file is damaged at line {reader.line_num}: {error}") from error
    if rows.pop() != ["\0"]:
        raise PageError(f"the CSV file is cut off: a quote in row {len(rows) + 1} is open")
    return rows


def _evenness(text: str, delimiter: str) -> tuple[bool, float, bool, int]:
    """How well the delimiter cuts the first rows into one number of cells."""
    try:
        rows = list(islice(filter(None, _reader(text[:200_000], delimiter)), _SAMPLE))
    except csv.Error:
        rows = []
    width = _usual_width(rows)
    share = sum(len(row) == width for row in rows) / max(1, len(rows))
    return width > 1, share, delimiter != ",", width  # "1,5;2,5" has as many commas in each row


def _usual_width(rows: Rows) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _titles(rows: Rows, width: int) -> int:
    """How many lines above the header hold a title or a remark, which spreadsheets pad out."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:_SAMPLE]]
    least = min(2, width) if max(filled) > 2 else 1
    fitting = (
        place
        for place, count in enumerate(filled)
        if count >= least and len(rows[place]) >= width - 1 + (len(rows[place]) == 1 < width)
    )
    return next(fitting, 0)


def _names(header: Sequence[str]) -> list[str]:
    """Names that CSS, XPath and conditions can all write as they stand."""
    names: dict[str, str] = {}
    for place, title in enumerate(header, 1):
        name = re.sub(r"\W+", "_", title).strip("_") or f"column_{place}"
        name = name if _is_name(name) else f"_{name}" if _is_name(f"_{name}") else f"column_{place}"
        while name.lower() in names:
            name = f"{name}_{place}"
        names[name.lower()] = name
    return list(names.values())


def _is_name(name: str) -> bool:
    try:
        etree.XPath(name)
    except etree.XPathError:
        return False
    return name.isidentifier()
