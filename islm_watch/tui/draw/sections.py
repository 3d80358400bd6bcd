"""A titled part of a report."""

from textual.content import Content

from islm_watch.tui.text import line
from islm_watch.tui.theme import FAINT, HEADING


def section(title: str, body: list[Content], width: int) -> list[Content]:
    """Nothing where the body is empty."""
    if not body:
        return []
    heading = line(title, HEADING)
    rule = Content.styled(" " + "─" * (width - heading.cell_length - 1), FAINT)
    return [heading + rule, *body, Content()]
