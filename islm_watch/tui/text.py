"""Styled text that is never read as markup and holds no control character.

Whatever comes from a page, the config or an error reaches a widget through this module.
"""

import re
from collections.abc import Iterable

from rich.cells import chop_cells
from textual.content import Content

from islm_watch.harmless import harmless, harmless_line
from islm_watch.tui.theme import FAINT, GOOD, KEY, MUTED
from islm_watch.values.model import Value

NOTHING = Content.styled("–", FAINT)
LONGEST_CELL = 400  # characters; wider than any column, and a page may hold a novel in one value

_ORIGIN = re.compile(r"^https?://[^/\s]+(?=/\S+$)")


def line(text: object, style: str = "") -> Content:
    """Text on one line, its white space collapsed."""
    return _styled(harmless_line(str(text)), style)


def prose(text: object, style: str = "") -> Content:
    """Text that keeps its spaces and line breaks."""
    return _styled(harmless(str(text).expandtabs(4)), style)


def value_text(value: Value) -> str:
    if value is None:
        return ""
    return ", ".join(map(value_text, value)) if isinstance(value, list) else str(value)


def cell(value: Value, style: str = "") -> Content:
    text = value_text(value)[:LONGEST_CELL]
    return line(text, style) if text else NOTHING


def without_origin(value: Value) -> Value:
    """A link from its path on: in a narrow column, the host would be all that fits."""
    return _ORIGIN.sub("…", value) if isinstance(value, str) else value


def fit(content: Content, width: int, *, right: bool = False) -> Content:
    """Exactly `width` terminal cells: padded, or cut with an ellipsis."""
    if width <= 0:
        return Content()
    if content.cell_length > width:
        kept = chop_cells(content.plain[: width * 4], width - 1)[0] if width > 2 else ""
        content = Content.assemble(content[: len(kept)] if kept else "", ("…", MUTED))
    spare = max(0, width - content.cell_length)
    return content.pad_left(spare) if right else content.pad_right(spare)


def tick(ticked: bool) -> Content:
    return Content.styled("[✓]", GOOD) if ticked else Content.styled("[ ]", MUTED)


def joined(parts: Iterable[Content], separator: str = " · ") -> Content:
    return Content.styled(separator, FAINT).join(part for part in parts if part.plain)


def stacked(lines: Iterable[Content]) -> Content:
    return Content("\n").join(lines)


def hints(*pairs: tuple[str, str]) -> Content:
    """Keys with what they do, as the footer shows them."""
    return joined(
        (Content.assemble((key, KEY), " ", (meaning, MUTED)) for key, meaning in pairs), "  "
    )


def _styled(text: str, style: str) -> Content:
    return Content.styled(text, style) if style and text else Content(text)
