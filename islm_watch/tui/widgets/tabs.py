"""The tabs of one watch: the bar that switches them, and the pane that each one is."""

from dataclasses import dataclass

from msgspec.structs import replace
from textual import events
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from islm_watch.service.live import WatchRow
from islm_watch.tui.hub import Hub
from islm_watch.tui.text import fit, stacked
from islm_watch.tui.theme import ACCENT, FAINT, INFO, KEY, MUTED, STRONG
from islm_watch.tui.widgets.grid import Grid


class TabBar(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Picked(Message):
        name: str

    def __init__(self, names: list[str], active: str) -> None:
        super().__init__()
        self.active = self._drawn_active = active
        self._names = names
        self._note = Content()
        self._counts: dict[str, int] = {}

    def show(self, note: Content, counts: dict[str, int]) -> None:
        if (note, counts, self.active) != (self._note, self._counts, self._drawn_active):
            self._note, self._counts, self._drawn_active = note, counts, self.active
            self.refresh()

    def on_click(self, event: events.Click) -> None:
        end = 0
        for name, label in self._labels().items():
            end += label.cell_length
            if event.y and event.x < end:
                self.post_message(self.Picked(name))
                return

    def render(self) -> Content:
        labels, width = self._labels(), self.size.width
        rules = [
            ("━" * label.cell_length, INFO) if name == self.active else ("─" * len(label), FAINT)
            for name, label in labels.items()
        ]
        rule = Content.assemble(*rules, ("─" * width, FAINT))[:width]
        tabs = Content.assemble(*labels.values())
        return stacked([fit(self._note.pad_left(1), width), fit(tabs, width), rule])

    def _labels(self) -> dict[str, Content]:
        return {
            name: Content.assemble(
                (f" {number} ", KEY),
                (name.capitalize(), STRONG if name == self.active else MUTED),
                (f" ({count:,}) " if (count := self._counts.get(name)) else " ", ACCENT),
            )
            for number, name in enumerate(self._names, 1)
        }


class Pane(Vertical):
    def __init__(self, hub: Hub, *, id: str) -> None:
        super().__init__(id=id)
        self.hub = hub
        self.row: WatchRow | None = None

    def follow(self, row: WatchRow) -> None:
        row = replace(row, seq=0)  # which also moves when only the next check is planned
        if row != self.row:
            self.row = row
            self.load(row)

    def load(self, row: WatchRow) -> None:
        raise NotImplementedError

    def enter(self) -> None:
        self.screen.set_focus(self.query(Grid).first())
