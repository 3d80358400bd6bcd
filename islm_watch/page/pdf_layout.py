"""From words placed on sheets to lines, paragraphs and tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from islm_watch.page.table_tree import is_header

Table: TypeAlias = list[list[str]]

# In heights of the text:
_COLUMN_GAP = 0.9  # a space is about 0.3
_NEXT_LINE = 0.6  # between two lines of one paragraph, at most

_FULL_LINE = 0.85  # of the widest line's width: a shorter one ends its paragraph
_LEAST_COLUMNS = 3  # of a table without lines; two are as often prose, or labels and values
_LONGEST_TITLE = 40  # of a column
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:page|seite|p[áa]gina|strona|стр\w*)\W*)?\d+"
    r"(?: ?(?:/|of|von|sur|de|di|van|из) ?\d+)?\W*",
    re.IGNORECASE,
)


class Word(NamedTuple):
    """Or several, with no more than a space between them."""

    text: str
    left: float
    right: float
    top: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top


Line: TypeAlias = list[Word]  # cut at its wide gaps


class Sheet(NamedTuple):
    lines: list[Line]
    ruled: list[Table]  # the tables whose cells are drawn


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Without a page number at the top or the foot, which moves whenever the document grows."""
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.bottom):
        if rows and word.bottom - rows[-1][0].bottom < word.height / 2:
            rows[-1].append(word)
        else:
            rows.append([word])
    lines = [_cells(sorted(row, key=lambda word: word.left)) for row in rows]
    edges = (0, len(lines) - 1) if len(lines) > 1 else ()
    return [
        line
        for place, line in enumerate(lines)
        if place not in edges or not _PAGE_NUMBER.fullmatch(_text_of(line))
    ]


def _cells(words: Sequence[Word]) -> Line:
    cells = [words[0]]
    for word in words[1:]:
        last = cells[-1]
        if word.left - last.right < _COLUMN_GAP * word.height:
            cells[-1] = last._replace(text=f"{last.text} {word.text}", right=word.right)
        else:
            cells.append(word)
    return cells


def _text_of(line: Line) -> str:
    return " ".join(cell.text for cell in line)


def paragraphs_of(lines: Sequence[Line]) -> list[str]:
    """Wrapped lines are joined, so that one new word changes one paragraph and not every line."""
    if not lines:
        return []
    left = min(line[0].left for line in lines)
    full = left + _FULL_LINE * (max(line[-1].right for line in lines) - left)
    paragraphs = [_text_of(lines[0])]
    for above, line in pairwise(lines):
        is_prose = len(above) == len(line) == 1 and len(above[0].text) > _LONGEST_TITLE
        is_next = line[0].top - above[0].bottom < _NEXT_LINE * line[0].height
        starts_anew = above[0].text.endswith((".", ":")) or line[0].text[0].isdigit()
        if is_prose and is_next and above[0].right >= full and not starts_anew:
            paragraphs[-1] += f" {line[0].text}"
        else:
            paragraphs.append(_text_of(line))
    return paragraphs


def largest_table(sheets: Sequence[Sheet]) -> Table:
    """With its header first. Parts of one width are one table, on whichever sheets they stand."""
    parts = [_tidy(table) for sheet in sheets for table in sheet.ruled]
    parts = [part for part in parts if part and len(part[0]) > 1]
    ruled = max(_joined(parts), key=_size, default=[])
    aligned = max(_joined(_aligned_tables(sheets)), key=_size, default=[])
    # Where only the header or the outline is drawn, the drawn cells miss most of the rows.
    return aligned if len(ruled) <= 2 and len(aligned) > 2 * len(ruled) else ruled


def _size(table: Table) -> int:
    return sum(len(cell) for row in table for cell in row)


def _tidy(table: Table) -> Table:
    """Without blank rows, and without the title that spans the table above its header."""
    rows = [row for row in table if any(row)]
    while len(rows) > 1 and sum(map(bool, rows[0])) == 1 < sum(map(bool, rows[1])) - 1:
        rows.pop(0)
    return rows


def _joined(parts: Iterable[Table]) -> list[Table]:
    by_width: dict[int, Table] = defaultdict(list)
    for part in parts:
        table = by_width[len(part[0])]
        table += [row for row in part if row != table[0]] if table else part
    return list(by_width.values())


def _aligned_tables(sheets: Sequence[Sheet]) -> Iterator[Table]:
    """Tables without lines. A header sets the columns, and they hold on the following sheets."""
    header: Line = []
    for sheet in sheets:
        run: list[Line] = []
        for line in sheet.lines:
            if header and _fits(line, header, run):
                run.append(line)
                continue
            if run:
                yield [[cell.text for cell in header], *_rows(run, header)]
                run = []
            if _may_head(line):
                header = line
        if header and (run or header in sheet.lines):
            yield [[cell.text for cell in header], *_rows(run, header)]


def _may_head(line: Line) -> bool:
    titles = [cell.text for cell in line]
    is_short = all(len(title) <= _LONGEST_TITLE for title in titles)
    return len(line) >= _LEAST_COLUMNS and is_short and is_header(titles)


def _fits(line: Line, header: Line, run: Sequence[Line]) -> bool:
    """Whether each cell stands under one title of its own. A lone cell must hang on a row."""
    columns = [_column_of(cell, header) for cell in line]
    if _text_of(line) == _text_of(header) or len(set(columns)) < len(columns):
        return False
    if len(line) > 1:
        return True
    spanned = sum(_overlap(line[0], title) > 0 for title in header)
    return bool(run) and spanned <= 1 and _gap(run[-1], line) < _NEXT_LINE * line[0].height


def _rows(run: Sequence[Line], header: Line) -> Table:
    """A line that fills few columns, close under another, is the rest of that one's cells."""
    rows: Table = []
    for place, line in enumerate(run):
        columns = [_column_of(cell, header) for cell in line]
        is_close = place > 0 and _gap(run[place - 1], line) < _NEXT_LINE * line[0].height
        is_sparse = len(line) == 1 or (0 not in columns and len(line) <= len(header) / 2)
        if not (is_close and is_sparse):
            rows.append([""] * len(header))
        for column, cell in zip(columns, line, strict=True):
            rows[-1][column] = f"{rows[-1][column]} {cell.text}".strip()
    return rows


def _column_of(cell: Word, header: Line) -> int:
    return max(range(len(header)), key=lambda column: _overlap(cell, header[column]))


def _overlap(cell: Word, title: Word) -> float:
    """Negative where there is a gap between them."""
    return min(cell.right, title.right) - max(cell.left, title.left)


def _gap(above: Line, line: Line) -> float:
    return line[0].top - above[0].bottom
