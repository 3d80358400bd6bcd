"""What every full screen has: the top bar, a banner for faults, the narration and the keys."""

from collections.abc import Iterable

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from islm_watch.tui.hub import Hub
from islm_watch.tui.text import fit, joined, line, prose
from islm_watch.tui.theme import BAD, GOOD, HEADING, INFO, KEY, STRONG, WARN
from islm_watch.tui.widgets.labels import Caption

ALWAYS = ("escape", "question_mark", "q")  # where room is short, the others give way
KEY_GAP = 2
SPINNER = "◐◓◑◒"
SPIN_SECONDS = 0.15
WIDE, TALL = 120, 32


class KeyBar(Widget):
    """Textual's Footer lets its last keys run off a narrow screen, and is slow to rebuild."""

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
        width = sum(self._label(binding).cell_length for binding in shown) - KEY_GAP
        for binding in reversed([each for each in shown if each.key not in ALWAYS]):
            if width > self.size.width:
                shown.remove(binding)
                width -= self._label(binding).cell_length
        return shown

    def _label(self, binding: Binding) -> Content:
        key = self.app.get_key_display(binding)
        return Content.assemble((key, KEY), " ", binding.description, " " * KEY_GAP)


class TopBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, hub: Hub, place: tuple[str, ...]) -> None:
        super().__init__()
        self._hub = hub
        self.place = place
        self._status = Content()
        self._turns = 0

    def on_mount(self) -> None:
        self.set_interval(SPIN_SECONDS, self._spin)

    def catch_up(self) -> None:
        status = joined([self._activity(), self._daemon()], "   ")
        if status != self._status:
            self._status = status
            self.refresh()

    def render(self) -> Content:
        room = max(self.size.width // 3, self.size.width - self._status.cell_length)
        parts = [line("islm-watch", HEADING), *(line(part, STRONG) for part in self.place)]
        return fit(joined(parts, " › "), room) + fit(
            self._status, self.size.width - room, right=True
        )

    def _spin(self) -> None:
        if self._hub.activities:
            self._turns += 1
            self.catch_up()

    def _activity(self) -> Content:
        if not self._hub.activities:
            return Content()
        return line(f"{SPINNER[self._turns % len(SPINNER)]} {self._hub.activities[-1].label}", INFO)

    def _daemon(self) -> Content:
        daemon = self._hub.daemon
        if daemon is None:
            return line("○ daemon stopped", WARN)
        if daemon.problem:
            return line("✗ daemon in trouble", BAD)
        return line("● daemon running", GOOD) if daemon.ready else line("◐ daemon starting", INFO)


class Frame(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall")]  # noqa: RUF012

    def __init__(self, hub: Hub, *place: str) -> None:
        super().__init__()
        self.hub = hub
        self._top_bar = TopBar(hub, place)
        self._problem = Caption(id="problem")
        self._narration = Caption(id="narration")

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def catch_up(self) -> None:
        """Show what is new. Called often, while the screen is in front."""

    def locate(self, *place: str) -> None:
        if place != self._top_bar.place:
            self._top_bar.place = place
            self._top_bar.refresh()

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self._problem
        yield from self.body()
        yield self._narration
        yield KeyBar()

    def on_mount(self) -> None:
        self.hub.ticked.subscribe(self, lambda _: self._tick())
        self._tick()

    def on_screen_resume(self) -> None:
        self._tick()

    def _tick(self) -> None:
        if not self.is_current:
            return
        problem, narration = self.hub.problem, self.hub.narration
        self._top_bar.catch_up()
        self._problem.say(prose(f"✗ {problem}" if problem else ""))
        self._narration.say(line(f"▶ {narration}" if narration else ""))
        self.catch_up()
