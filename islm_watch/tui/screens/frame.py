"""What every full screen has: the top bar, a banner for faults, the narration and the footer."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Footer

from islm_watch.tui.hub import Hub
from islm_watch.tui.text import line, prose
from islm_watch.tui.widgets.caption import Caption
from islm_watch.tui.widgets.top_bar import TopBar

WIDE, TALL = 120, 32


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

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self._problem
        yield from self.body()
        yield self._narration
        yield Footer(compact=True)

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
