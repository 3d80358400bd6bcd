"""The keys that work now, on the bottom line.

Textual's Footer lets the last keys, help among them, run off a narrow screen, and it builds a
widget for each key whenever the focus moves.
"""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from islm_watch.tui.theme import KEY

ALWAYS = ("escape", "question_mark", "q")  # where room is short, the others give way
GAP = 2


class KeyBar(Widget):
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def on_click(self, event: events.Click) -> None:
        end = 0
        for binding in self._fitting():
            end += self._label(binding).cell_length
            if event.x <= end:
                self.app.simulate_key(binding.key)
                return

    def render(self) -> Content:
        return Content.assemble(*map(self._label, self._fitting()))

    def _fitting(self) -> list[Binding]:
        by_action: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show or active.binding.key == self.app.COMMAND_PALETTE_BINDING:
                by_action.setdefault(active.binding.action, active.binding)
        shown = sorted(by_action.values(), key=lambda binding: binding.key in ALWAYS)
        width = sum(self._label(binding).cell_length for binding in shown) - GAP
        for binding in reversed([each for each in shown if each.key not in ALWAYS]):
            if width > self.size.width:
                shown.remove(binding)
                width -= self._label(binding).cell_length
        return shown

    def _label(self, binding: Binding) -> Content:
        key = self.app.get_key_display(binding)
        return Content.assemble((key, KEY), " ", binding.description, " " * GAP)
