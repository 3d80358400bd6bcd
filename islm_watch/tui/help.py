"""The keys of a screen, for the help and the command palette, and what signs and words mean."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import ActiveBinding, Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from islm_watch.tui.layout import hanging, section
from islm_watch.tui.overview.table import RUNS
from islm_watch.tui.text import fit, joined, line
from islm_watch.tui.theme import KEY, STRONG
from islm_watch.tui.widgets.dialog import Dialog
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.words import CHANGES, STATES, Look, state_badge

_TEXTUALS_OWN = ("ctrl+p", "ctrl+q")
MARGIN = 17
EVERYWHERE = {
    "↑ ↓ or j k": "Move in a table; also PgUp, PgDn, Home and End",
    "← →": "Scroll a wide table",
    "tab": "Go to the next panel",
    "ctrl+p": "Find any command or watch by name",
    "mouse": "Click to select, and again to open; click a column's title to sort",
}
TERMS = {
    "rule tree": "Where a watch's records are on the page, and its fields in each record.",
    "repair": "New rules, found after a redesign. Each keeps its evidence, and can be undone.",
    "confidence": "The probability that a repair, or one of its candidates, is right.",
    "contour": "The left edge of the page's HTML, were it printed with standard indentation.",
    "wave": "A stretch of the contour that repeats: a list. Each repetition is a segment.",
    "self-similarity": "How alike a wave's neighbouring segments are, from 0 to 1. Under the "
    "threshold T, the stretch is no wave.",
    "semantic block": "The smallest part of a page that holds one whole record.",
    "H, A, I": "A field's data features: whether it is a hyperlink, the label that annotates it, "
    "and its type.",
}


def explained_keys(screen: Screen[Any]) -> list[ActiveBinding]:
    """Ours are those with a tooltip; a binding of several keys counts once."""
    found: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.binding.tooltip and active.binding.key not in _TEXTUALS_OWN:
            found.setdefault(active.binding.action, active)
    return list(found.values())


def commands_of(screen: Screen[Any]) -> Iterator[SystemCommand]:
    for node, binding, *_ in explained_keys(screen):
        run = partial(screen.app.run_action, binding.action, node)
        yield SystemCommand(binding.tooltip, f"Key: {screen.app.get_key_display(binding)}", run)


class HelpScreen(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "close", show=False)]

    def __init__(self, about: Screen[Any]) -> None:
        super().__init__("Help")
        self._keys = [
            (about.app.get_key_display(active.binding), active.binding.tooltip)
            for active in explained_keys(about)
        ]

    def body(self) -> Iterable[Widget]:
        yield VerticalScroll(Fitted())

    def on_mount(self) -> None:
        self.query_one(Fitted).show(self._lines)

    def _lines(self, width: int) -> list[Content]:
        def glossary(entries: Iterable[tuple[Content, str]]) -> list[Content]:
            pairs = (hanging(fit(term, MARGIN), line(text), width) for term, text in entries)
            return [text for lines in pairs for text in lines]

        parts = {
            "Keys here": glossary((line(key, KEY), text) for key, text in self._keys),
            "Keys everywhere": glossary((line(key, KEY), text) for key, text in EVERYWHERE.items()),
            "States": glossary((state_badge(name), look.meaning) for name, look in STATES.items()),
            "Recent runs, newest on the right": [_legend(RUNS.values())],
            "Changes": [_legend(CHANGES.values()), line("▲ ▼ mark a number that rose or fell.")],
            "Words": glossary((line(term, STRONG), text) for term, text in TERMS.items()),
        }
        return [text for title, body in parts.items() for text in section(title, body, width)]


def _legend(looks: Iterable[Look]) -> Content:
    entries = (Content.assemble((look.sign, look.style), f" {look.meaning}") for look in looks)
    return joined(entries, "  ")
