"""Lay out rows in columns that line up in a terminal, also with Chinese text."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice

from islm_watch.harmless import harmless_line
from islm_watch.tables import cell_text
from islm_watch.values.model import Value

SAMPLE_ROWS = 1000  # the widths come from these, so that a long table streams
NARROWEST = 12  # cells; a column cut shorter says nothing, so those on the right are left out
TIME_WIDTH = 16  # a first column no wider, as a date with its time, is the last to be cut
WIDEST_PADDING = 80  # without a terminal nothing is cut, but one long value must not pad the rest
GAP = "  "


def table_lines(
    header: Sequence[str], rows: Iterable[Sequence[Value]], width: int | None, wrap: bool = False
) -> Iterator[str]:
    """Nothing without rows. With `wrap`, the last column runs on to more lines and is never cut."""
    rows = iter(rows)
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        return
    columns = list(zip(*sample, strict=True))
    numeric = [all(isinstance(v, int | Decimal | None) for v in column) for column in columns]
    widths = [
        max(text_width(_text(value)) for value in (name, *column))
        for name, column in zip(header, columns, strict=True)
    ]
    widths = _fit(widths, width, wrap) if width else [min(w, WIDEST_PADDING) for w in widths]
    for row in chain([header], sample, rows):
        texts = [_text(value) for value in row]
        more: list[str] = []
        if width and wrap:
            texts[-1], *more = wrapped(texts[-1], widths[-1])
        if width:
            # A number that outgrows the sample pushes its row along; cut, it would be wrong.
            texts = [
                t if n and row is not header else cut(t, w)
                for t, w, n in zip(texts, widths, numeric, strict=False)
            ]
        yield GAP.join(map(_padded, texts, widths, numeric)).rstrip()
        indent = " " * (sum(widths[:-1]) + len(GAP) * (len(widths) - 1))
        yield from (indent + line for line in more)
    if left_out := header[len(widths) :]:
        names = harmless_line(", ".join(left_out))
        yield from wrapped(f"No room for {names}; --format csv has everything.", width or 0)


def text_width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # here, because its tables take a while to load

    return max(wcswidth(text), 0)


def cut(text: str, width: int) -> str:
    return text if text_width(text) <= width else _start(text, width - 1).rstrip() + "…"


def wrapped(text: str, width: int) -> list[str]:
    lines = []
    while text_width(text) > width:
        line = _start(text, width) or text[0]
        if text[len(line) : len(line) + 1] != " " and " " in line[len(line) // 2 :]:
            line = line.rsplit(" ", 1)[0]
        lines.append(line)
        text = text[len(line) :].lstrip()
    return [*lines, text]


def _start(text: str, width: int) -> str:
    text = text[:width]
    while text_width(text) > width:
        text = text[:-1]
    return text


def _text(value: Value) -> str:
    return harmless_line(cell_text(value))


def _padded(text: str, width: int, to_the_right: bool) -> str:
    padding = " " * (width - text_width(text))
    return padding + text if to_the_right else text + padding


def _fit(widths: list[int], room: int, wrap: bool) -> list[int]:
    """Cut the widest columns first, all to the same width."""

    def capped(cap: int) -> list[int]:
        first = TIME_WIDTH if cap >= NARROWEST and widths[0] <= TIME_WIDTH else cap
        return [min(width, cap if at else first) for at, width in enumerate(widths)]

    def total(cap: int) -> int:
        return sum(capped(cap)) + len(GAP) * (len(widths) - 1)

    while not wrap and len(widths) > 1 and total(NARROWEST) > room:
        widths = widths[:-1]
    cap = next((cap for cap in range(room, 2, -1) if total(cap) <= room), 2)
    return capped(cap)
