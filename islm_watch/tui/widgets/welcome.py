"""The first-run screen."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Center, Vertical
from textual.content import Content
from textual.widgets import Button, Static

from islm_watch.tui.text import line, prose, stacked
from islm_watch.tui.theme import FAINT, GOOD, HEADING, MUTED

_CONTOUR = Content.assemble(
    ("▁▂▃▂▃▂▂▃", FAINT), ("▄▆█▆▄▆█▆▄▆█▆▄▆█▆▄▆█▆▄", GOOD), ("▃▂▂▃▂▃▂▁", FAINT)
)


class Welcome(Vertical):
    def __init__(self, config: Path) -> None:
        super().__init__()
        self._config = config

    def compose(self) -> ComposeResult:
        pitch = (
            "Paste the address of a page with a list on it: products, jobs, notices.\n"
            "islm-watch finds the records, tells you exactly what changes,\n"
            "and repairs itself when the site is redesigned."
        )
        title = line("Nothing is watched yet", HEADING)
        yield Static(stacked([_CONTOUR, Content(), title, Content(), prose(pitch)]))
        yield Center(
            Button("Add a watch  (a)", variant="primary", action="screen.add", compact=True)
        )
        notes = [
            f"Watches are saved in {self._config}",
            "For a tour, quit and run: islm-watch demo",
        ]
        yield Static(stacked(line(note, MUTED) for note in notes))
