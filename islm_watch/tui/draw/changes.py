"""A change in one line."""

from textual.content import Content

from islm_watch.alerts.describe import describe_change
from islm_watch.store.queries import LoggedChange
from islm_watch.tui.text import LONGEST_CELL, line
from islm_watch.tui.theme import STRONG
from islm_watch.tui.words import CHANGES, look_of


def change_line(logged: LoggedChange) -> Content:
    look = look_of(CHANGES, logged.change.kind)
    words = describe_change(logged.change, logged.rules)[:LONGEST_CELL]
    if logged.rules.text:
        words = words[2:]  # it brings a sign of its own
    text = line(words).highlight_regex(r"→ [^;]*", style=f"{STRONG} {look.style}")
    return Content.styled(f"{look.sign} ", f"{STRONG} {look.style}") + text
