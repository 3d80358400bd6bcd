"""A PDF's largest table. Where no cells are drawn, a header sets the columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple, TypeAlias

from islm_watch.page.pdf_layout import (
    LEVEL,
    LONGEST_TITLE,
    NEXT_IN_CELL,
    Band,
    Line,
    Word,
    bands_of,
    overlap,
    phrase,
    runs,
    unwrapped,
)
from islm_watch.page.pdf_rows import Row, Section, columns_under, rows_of
from islm_watch.page.table_tree import is_header

Table: TypeAlias = list[list[str]]

_LEAST_COLUMNS = 3  # of a table without lines; two are as often prose, or labels and values
_FOOTER_LINES = 2


class Sheet(NamedTuple):
    lines: list[Line]
    ruled: list[Table]  # the tables whose cells are drawn


class _Stretch(NamedTuple):
    """Of one sheet, the bands from a header or the top to the next header or the foot."""

    titles: Line
    above: list[Band]
    header: Band | None
    below: list[Band]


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
    """Tables without lines. A header's columns hold on the following sheets."""
    for table in runs(_stretches(sheets), lambda a, b: _texts(a.titles) != _texts(b.titles)):
        rows = rows_of(list(_sections(table)))
        yield [[unwrapped("\n".join(_texts(cell))) for cell in row] for row in rows]


def _sections(table: Sequence[_Stretch]) -> Iterator[Section]:
    is_open = False
    for place, stretch in enumerate(table):
        if _holds_rows(stretch):
            section = _section(stretch, goes_on=any(map(_holds_rows, table[place + 1 :][:1])))
        else:
            section = _rest(stretch) if is_open else Section(stretch.titles, [], None)
        is_open = bool(section.parts) and _ends_sheet(stretch, section)
        yield section


def _stretches(sheets: Sequence[Sheet]) -> Iterator[_Stretch]:
    titles: Line = []
    for sheet in sheets:
        bands, stretch = bands_of(sheet.lines), _Stretch(titles, [], None, [])
        for place, band in enumerate(bands):
            if not _heads(band, titles, bands[place + 1 : place + 2]):
                stretch.below.append(band)
                continue
            if titles and (_holds_rows(stretch) or _texts(_cells(band)) != _texts(titles)):
                yield stretch
            titles = _cells(band)
            stretch = _Stretch(titles, stretch.below, band, [])
        if titles:
            yield stretch


def _holds_rows(stretch: _Stretch) -> bool:
    return bool(stretch.header) or any(_is_full(band, stretch.titles) for band in stretch.below)


def _heads(band: Band, titles: Line, following: Sequence[Band]) -> bool:
    """Whether it repeats the header or starts another table. One odd row does not."""
    texts = _texts(_cells(band))
    if len(texts) < _LEAST_COLUMNS or max(map(len, texts)) > LONGEST_TITLE or not is_header(texts):
        return False
    if not titles or texts == _texts(titles):
        return True
    goes_on = bool(following) and _is_full(following[0], titles)
    return not _fits(band, titles) and not goes_on


def _cells(band: Band) -> Line:
    """The phrases that stand above one another are one cell."""
    cells: list[Line] = []
    for word in sorted((word for line in band for word in line), key=lambda word: word.left):
        if not cells or overlap(phrase(cells[-1]), word) <= 0:
            cells.append([])
        cells[-1].append(word)
    return [phrase(sorted(cell, key=lambda word: word.top)) for cell in cells]


def _section(stretch: _Stretch, goes_on: bool) -> Section:
    """All from the header or first full row to the last full row, and what hangs on those."""
    titles, above, header, bands = stretch
    columns = _columns(titles, bands)
    bands = [*above, header, *bands] if header else bands
    full = [place for place, band in enumerate(bands) if _is_full(band, columns)]
    start = len(above) if header else min(full, default=0)
    end = max([start, *full])
    reach = _reach(bands[start : end + 1])
    before = _hanging(bands[start::-1], columns, reach, is_inside=not header)
    after = _hanging(bands[end:], columns, reach, is_inside=goes_on)
    parts = [_row(band, columns) for band in bands[start - before : end + after + 1]]
    return Section(columns, parts, before if header else None)


def _ends_sheet(stretch: _Stretch, section: Section) -> bool:
    """Whether no more than a footer follows it."""
    foot = max(word.bottom for cell in section.parts[-1] for word in cell)
    return sum(band[0][0].top > foot for band in stretch.below) <= _FOOTER_LINES


def _rest(stretch: _Stretch) -> Section:
    """The end of a row from the sheet before, under a running head or not."""
    titles, _, _, bands = stretch
    for start, band in enumerate(bands[:2]):
        if _fits(band, titles):
            end = start + _hanging(bands[start:], titles, _reach([band]), is_inside=False)
            return Section(titles, [_row(one, titles) for one in bands[start : end + 1]], None)
    return Section(titles, [], None)


def _reach(rows: Sequence[Band]) -> float:
    """How far a line may be from the table and still belong to it."""
    usual = median([_distance(*pair) for pair in pairwise(rows)] or [0])
    return max(usual + LEVEL, NEXT_IN_CELL * rows[0][0][0].height)


def _hanging(bands: Sequence[Band], columns: Line, reach: float, is_inside: bool) -> int:
    """How many go with the first. Past the table's end, a line across its columns is prose."""
    for count, (neighbour, band) in enumerate(pairwise(bands)):
        is_near, has_cells = _distance(neighbour, band) <= reach, len(_cells(band)) > 1
        fits = _fits(band, columns)
        if not ((has_cells and fits) or (is_near and (fits or has_cells or is_inside))):
            return count
        if has_cells and band is bands[-1] and _is_running(band, bands[0]):
            return count
    return len(bands) - 1


def _is_running(band: Band, row: Band) -> bool:
    """Whether it is a head or foot of the sheet: in smaller type, and out in the margin."""
    word, start = band[0][0], _cells(row)[0]
    return len(band) == 1 and word.height < start.height - LEVEL and word.left < start.left - LEVEL


def _distance(one: Band, other: Band) -> float:
    return max(other[0][0].top - one[-1][0].bottom, one[0][0].top - other[-1][0].bottom)


def _columns(titles: Line, bands: Sequence[Band]) -> Line:
    """Each title, made as wide as the cells under it, which it may be far from."""
    rows = [cells for cells in map(_cells, bands) if len(cells) == len(titles)]
    columns = []
    for place, title in enumerate(titles):
        others = titles[:place] + titles[place + 1 :]
        own = [row[place] for row in rows if all(overlap(row[place], o) <= 0 for o in others)]
        columns.append(phrase([title, *own])._replace(text=title.text))
    return columns


def _is_full(band: Band, columns: Line) -> bool:
    count = len(_cells(band))
    return (count >= _LEAST_COLUMNS or count > len(columns) / 2) and _fits(band, columns)


def _fits(band: Band, columns: Line) -> bool:
    """Whether each cell has a column of its own. A lone one must not reach into a second."""
    cells = _cells(band)
    if len(cells) == 1:
        return len(columns_under(cells[0], columns)) <= 1
    return len({_column_of(cell, columns) for cell in cells}) == len(cells)


def _row(band: Band, columns: Line) -> Row:
    """A heading or remark across several columns is put in the first of them."""
    row: Row = [[] for _ in columns]
    for line in band:
        for word in line:
            spanned = columns_under(word, columns)
            is_across = len(band) == len(line) == 1 < len(spanned)
            row[spanned[0] if is_across else _column_of(word, columns)].append(word)
    return row


def _column_of(word: Word, columns: Line) -> int:
    return max(range(len(columns)), key=lambda place: overlap(word, columns[place]))


def _texts(words: Iterable[Word]) -> list[str]:
    return [word.text for word in words]
