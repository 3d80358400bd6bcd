"""From words placed on a sheet to lines, paragraphs and bands.

A band is the lines that are known to be one row of a table. Most programs draw a table cell by
cell, so the order of drawing shows which lines those are, even where the spacing does not.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias, TypeVar

_Item = TypeVar("_Item")

# In heights of the text:
_COLUMN_GAP = 0.9
_SPACE = 0.35  # at most, in a proportional font
NEXT_LINE = 0.6  # between two lines of one paragraph, at most
NEXT_IN_CELL = 1.6  # and of one cell, which some programs space widely

LEVEL = 1.0  # points by which two edges may differ and still be in line
LONGEST_TITLE = 40  # of a column
_FULL_LINE = 0.85  # of the widest line's width: a shorter one ends its paragraph
_CUT_WORD = re.compile(r"(?<=\w)-\n")
_PAGE_NUMBER = re.compile(
    r"\W*(?:(?:page|seite|p[áa]gina|strona|стр\w*)\W*)?\d+"
    r"(?: ?(?:/|of|von|sur|de|di|van|из) ?\d+)?\W*",
    re.IGNORECASE,
)


class Word(NamedTuple):
    """Or a phrase: several, with no more than a space between them."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    font: str
    first: int  # its first and last character, counted in the order of drawing
    last: int

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left


Line: TypeAlias = list[Word]
Band: TypeAlias = list[Line]


def lines_of(words: Iterable[Word]) -> list[Line]:
    """Without a page number at the top or the foot, which moves whenever the document grows."""
    rows: list[Line] = []
    for word in sorted(words, key=lambda word: word.bottom):
        if rows and word.bottom - rows[-1][0].bottom < word.height / 2:
            rows[-1].append(word)
        else:
            rows.append([word])
    lines = [sorted(row, key=lambda word: word.left) for row in rows]
    if len(lines) < 2:
        return lines
    start = _is_page_number(lines[0], lines[1])
    return lines[start : len(lines) - _is_page_number(lines[-1], lines[-2])]


def _is_page_number(line: Line, neighbour: Line) -> bool:
    """A bare figure close to the text may be the end of a cell, as the year of a date is."""
    text, word = _text_of(line), line[0]
    gap = max(word.top - neighbour[0].bottom, neighbour[0].top - word.bottom)
    is_close = gap < word.height + LEVEL
    return bool(_PAGE_NUMBER.fullmatch(text)) and not (text.isdigit() and is_close)


def runs(items: Iterable[_Item], is_cut: Callable[[_Item, _Item], bool]) -> list[list[_Item]]:
    found: list[list[_Item]] = []
    for item in items:
        if not found or is_cut(found[-1][-1], item):
            found.append([])
        found[-1].append(item)
    return found


def phrase(words: Sequence[Word]) -> Word:
    left, right = min(word.left for word in words), max(word.right for word in words)
    return words[0]._replace(text=_text_of(words), left=left, right=right, last=words[-1].last)


def overlap(one: Word, other: Word) -> float:
    """From left to right; negative where there is a gap between them."""
    return min(one.right, other.right) - max(one.left, other.left)


def unwrapped(text: str) -> str:
    """A cell's lines as one. A line that ends in a hyphen has cut a word, and no space follows."""
    return " ".join(_CUT_WORD.sub("-", text).split())


def _text_of(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def _is_wide(before: Word, word: Word) -> bool:
    return word.left - before.right >= _COLUMN_GAP * word.height


def _is_spaced(before: Word, word: Word) -> bool:
    """Whether one character, a space, is drawn between them."""
    return word.first - before.last == 2


def paragraphs_of(lines: Sequence[Line]) -> list[str]:
    """Wrapped lines are joined, so that one new word changes one paragraph and not every line."""
    if not lines:
        return []
    lines = [[phrase(run) for run in runs(line, _is_wide)] for line in lines]
    left = min(line[0].left for line in lines)
    full = left + _FULL_LINE * (max(line[-1].right for line in lines) - left)
    paragraphs = [_text_of(lines[0])]
    for above, line in pairwise(lines):
        is_prose = len(above) == len(line) == 1 and len(above[0].text) > LONGEST_TITLE
        is_next = line[0].top - above[0].bottom < NEXT_LINE * line[0].height
        starts_anew = above[0].text.endswith((".", ":")) or line[0].text[0].isdigit()
        if is_prose and is_next and above[0].right >= full and not starts_anew:
            paragraphs[-1] += f" {line[0].text}"
        else:
            paragraphs.append(_text_of(line))
    return paragraphs


def bands_of(lines: Sequence[Line]) -> list[Band]:
    """Their lines are cut into phrases, at every gap that may be one between columns."""
    lines = _phrases(lines)
    places = {word: place for place, line in enumerate(lines) for word in line}
    tied = {
        place
        for upper, lower in _wrapped(sorted(places, key=lambda word: word.first))
        for place in range(places[upper], places[lower])
    }
    groups = runs(range(len(lines)), lambda above, _: above not in tied)
    bands = [[lines[place] for place in group] for group in groups]
    return [[line] for line in lines] if _is_drawn_by_column(bands) else bands


def _phrases(lines: Sequence[Line]) -> list[Line]:
    """A narrow gap is cut where no space is drawn in it, or where other lines start a column."""
    pairs = [pair for line in lines for pair in pairwise(line)]
    spaced = [_is_spaced(*pair) for pair in pairs if not _is_wide(*pair)]
    draws_spaces = 3 * sum(spaced) > len(spaced)  # some programs only leave room
    starts = Counter(round(word.left) for before, word in pairs if _is_wide(before, word))
    justified = set(_justified(lines))

    def is_cut(before: Word, word: Word) -> bool:
        at_start = starts[round(word.left)] > 1 and word.left - before.right > _SPACE * word.height
        lacks_space = draws_spaces and not _is_spaced(before, word)
        return word not in justified and (_is_wide(before, word) or at_start or lacks_space)

    return [[phrase(run) for run in runs(line, is_cut)] for line in lines]


def _justified(lines: Sequence[Line]) -> Iterator[Word]:
    """The words after a space that may be stretched, since their text goes on right below."""
    drawn = {word.first: word for line in lines for word in line}
    for line in lines:
        for run in runs(line, lambda before, word: not _is_spaced(before, word)):
            following = drawn.get(run[-1].last + 1)
            if following and abs(following.left - run[0].left) < LEVEL:
                yield from run[1:]


def _wrapped(drawn: Sequence[Word]) -> Iterator[tuple[Word, Word]]:
    """Pairs of lines that must be of one cell, since a cell beside them is drawn out of turn."""
    cells = runs(drawn, lambda upper, lower: not _is_under(upper, lower))
    for before, after in pairwise(cells):
        if before[-1].right > after[0].left or before[0].top > after[-1].bottom:
            continue
        offset = before[0].top + before[-1].bottom - after[0].top - after[-1].bottom
        is_centred = abs(offset) < LEVEL and phrase(before).right < phrase(after).left
        for upper, lower in pairwise(before):
            if is_centred or (_is_lower(after[0], lower) and upper.bottom > after[0].top):
                yield upper, lower
        for upper, lower in pairwise(after):
            if is_centred or (_is_lower(upper, before[-1]) and lower.top < before[-1].bottom):
                yield upper, lower


def _is_lower(upper: Word, lower: Word) -> bool:
    return lower.bottom - upper.bottom > _SPACE * lower.height


def _is_under(upper: Word, lower: Word) -> bool:
    is_near = lower.top - upper.bottom < NEXT_IN_CELL * lower.height
    return is_near and _is_lower(upper, lower) and overlap(upper, lower) > 0


def _is_drawn_by_column(bands: Sequence[Band]) -> bool:
    """Then a whole table looks like one row, in which every cell wraps."""
    widths = [len(line) for line in max(bands, key=len, default=[])]
    is_alone = sum(max(map(len, band)) > 2 for band in bands) <= 2  # but for a header
    return is_alone and widths.count(max(widths, default=0)) > 2 and max(widths) > 2
