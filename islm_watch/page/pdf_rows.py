"""The rows of a table without lines: each takes in the loose lines of its wrapped cells.

A line that belongs to neither neighbour stays a row of its own, so that a change in it is seen.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, dropwhile, pairwise
from typing import NamedTuple, TypeAlias

from islm_watch.page.pdf_layout import LEVEL, NEXT_IN_CELL, NEXT_LINE, Line, Word, overlap, runs

Row: TypeAlias = list[list[Word]]  # for each column, the lines of its cell
Texts: TypeAlias = list[list[str]]

_MARGINS = 2  # of a cell, in heights of the text


class Section(NamedTuple):
    """What one sheet shows of a table, under one header."""

    columns: Line
    parts: list[Row]  # whole rows, and loose lines
    header: int | None  # its place among the parts, if the sheet shows it


def rows_of(sections: Sequence[Section]) -> list[Row]:
    """With the header first, and only there. A row may go on from one section in the next."""
    first = sections[0]
    groups = _Breaks(first.columns, [first.parts]).groups()
    header = next(group for group in groups if group[-1] >= (first.header or 0))
    titles = [_texts(first.parts[place]) for place in header]
    bodies = [first.parts[header[0] :], *(_body(section, titles) for section in sections[1:])]
    parts = list(chain(*bodies))
    groups = _Breaks(first.columns, bodies).groups()
    return [_merged([parts[place] for place in group]) for group in groups]


def columns_under(word: Word, columns: Line) -> list[int]:
    return [place for place, column in enumerate(columns) if overlap(word, column) > 0]


def _body(section: Section, titles: Sequence[Texts]) -> list[Row]:
    if section.header is None:
        return section.parts
    return list(dropwhile(lambda part: _texts(part) in titles, section.parts[section.header + 1 :]))


class _Breaks:
    """Where one row ends and the next begins. Place n is the gap under part n."""

    def __init__(self, columns: Line, sheets: Sequence[Sequence[Row]]) -> None:
        self._parts = parts = list(chain(*sheets))
        self._turns = {end - 1 for end in accumulate(map(len, sheets))}  # of the sheet
        self._wrapping = {n for part in parts for n, cell in enumerate(part) if _is_tall(cell)}
        rooms = _rooms(columns, parts, self._wrapping)
        self._wraps = [_wraps(*pair, rooms) for pair in pairwise(parts)]
        self._remarks = {place for place, part in enumerate(parts) if _is_remark(part, columns)}
        whole = [place for place, part in enumerate(parts) if not _is_loose(part)]
        self._spans = [range(*pair) for pair in pairwise(whole)]  # from one whole row to the next
        gaps = {n: _gap(*pair) for n, pair in enumerate(pairwise(parts)) if n not in self._turns}
        between = [gaps[span[0]] for span in self._spans if len(span) == 1 and span[0] in gaps]
        self._row_gap = min(between, default=max(gaps.values(), default=0))
        self._gaps = [gaps.get(place, self._row_gap) for place in range(len(parts) - 1)]
        self._is_padded = any(self._wraps[place] and self._is_tight(place) for place in gaps)

    def groups(self) -> list[list[int]]:
        breaks = {place for place in range(len(self._gaps)) if not self._may_join(place)}
        stops = [place in breaks or not wraps for place, wraps in enumerate(self._wraps)]
        hang_below = sum(stops[span[-1]] - stops[span[0]] for span in self._spans) >= 0
        for span in self._spans:
            if breaks.isdisjoint(span) and not (len(span) == 1 and span[0] in self._turns):
                breaks.add(self._likely_breaks(span)[-1 if hang_below else 0])
        return runs(range(len(self._parts)), lambda place, _: place in breaks)

    def _likely_breaks(self, span: range) -> list[int]:
        widest = max(self._gaps[place] for place in span)
        wide = [place for place in span if self._gaps[place] > widest - LEVEL]
        return [place for place in wide if not self._wraps[place]] or wide

    def _is_tight(self, place: int) -> bool:
        return self._gaps[place] < self._row_gap - LEVEL

    def _may_join(self, place: int) -> bool:
        upper, lower = self._parts[place : place + 2]
        above, below = _filled(upper), _filled(lower)
        if self._remarks & {place, place + 1}:
            return False
        if place in self._turns:
            return self._wraps[place] and self._is_cut_row(upper, lower)
        end, start, gap = upper[max(above)][-1], lower[min(below)][0], self._gaps[place]
        is_one_cell = max(above) == min(below)
        # A part of several lines shows that the table is drawn cell by cell.
        if gap > NEXT_IN_CELL * start.height or (self._wrapping and not is_one_cell):
            return False
        is_next = is_one_cell or gap < NEXT_LINE * start.height
        hangs = is_next and not lower[0]  # in the first column, it might be a heading
        if self._is_tight(place):
            return hangs or end.font == start.font
        return not self._is_padded and (hangs or (is_next and self._wraps[place]))

    def _is_cut_row(self, upper: Row, lower: Row) -> bool:
        above, below = _filled(upper), _filled(lower)
        if above != below and above & below <= self._wrapping:
            return True
        return min(len(above), len(below)) == 1 or (not self._wrapping and _is_loose(lower))


def _is_remark(part: Row, columns: Line) -> bool:
    words = list(chain(*part))
    return len(words) == 1 and len(columns_under(words[0], columns)) > 1


def _is_tall(cell: Sequence[Word]) -> bool:
    return bool(cell) and cell[-1].top > cell[0].top + LEVEL


def _is_loose(part: Row) -> bool:
    filled = _filled(part)
    return len(filled) == 1 or (len(filled) <= len(part) / 2 and not part[0])


def _wraps(upper: Row, lower: Row, rooms: Sequence[float]) -> bool:
    """Whether, in each column they share, the next word had no room on the line above."""
    shared = _filled(upper) & _filled(lower)
    return bool(shared) and all(_spills(upper[n][-1], lower[n][0], rooms[n]) for n in shared)


def _spills(line: Word, following: Word, room: float) -> bool:
    word = following.width * len(following.text.split(" ")[0]) / len(following.text)
    return line.font == following.font and line.width + line.height + word > room


def _rooms(columns: Line, parts: Sequence[Row], wrapping: set[int]) -> list[float]:
    """How wide each column is: up to the next one, unless its text is seen to wrap before."""
    rooms, rows = [], [part for part in parts if not _is_remark(part, columns)]
    for place, column in enumerate(columns):
        widths = [word.width for row in rows for word in row[place]]
        if place not in wrapping and place + 1 < len(columns):
            beside = columns[place + 1]
            pitch = min(beside.left - column.left, beside.right - column.right)
            widths.append(pitch - _MARGINS * column.height)
        rooms.append(max(widths, default=0))
    return rooms


def _texts(row: Row) -> Texts:
    return [[word.text for word in cell] for cell in row]


def _merged(parts: Sequence[Row]) -> Row:
    return [list(chain(*cells)) for cells in zip(*parts, strict=True)]


def _filled(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if cell}


def _gap(upper: Row, lower: Row) -> float:
    return min(word.top for word in chain(*lower)) - max(word.bottom for word in chain(*upper))
