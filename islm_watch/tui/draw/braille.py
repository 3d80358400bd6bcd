"""A canvas of braille dots: two across and four down in each terminal cell."""

from itertools import groupby

from textual.content import Content

ACROSS, DOWN = 2, 4
_BLANK = 0x2800
_BITS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))

Glyph = tuple[str, str]  # a character and its style


class Canvas:
    """Dots are counted from the bottom left, rows from the top."""

    def __init__(self, columns: int, rows: int) -> None:
        self.width, self.height = columns * ACROSS, rows * DOWN
        self._cells = [[0] * columns for _ in range(rows)]

    def stroke(self, x: int, start: int, end: int) -> None:
        """A vertical line, both ends included."""
        for y in range(min(start, end), max(start, end) + 1):
            row, dot = divmod(self.height - 1 - y, DOWN)
            self._cells[row][x // ACROSS] |= _BITS[x % ACROSS][dot]

    def row_of(self, y: int) -> int:
        return (self.height - 1 - y) // DOWN

    def rows(self) -> list[str]:
        return ["".join(chr(_BLANK + bits) if bits else " " for bits in row) for row in self._cells]


def painted(glyphs: list[Glyph]) -> Content:
    runs = groupby(glyphs, key=lambda glyph: glyph[1])
    return Content.assemble(*(("".join(char for char, _ in run), style) for style, run in runs))
