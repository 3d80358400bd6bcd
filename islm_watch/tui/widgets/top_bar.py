"""Where the user is, what work is under way, and whether the daemon runs."""

from textual.content import Content
from textual.widget import Widget

from islm_watch.tui.hub import Hub
from islm_watch.tui.text import fit, joined, line
from islm_watch.tui.theme import BAD, GOOD, HEADING, INFO, STRONG, WARN

SPINNER = "◐◓◑◒"
SPIN_SECONDS = 0.15


class TopBar(Widget):
    ALLOW_SELECT = False

    def __init__(self, hub: Hub, place: tuple[str, ...]) -> None:
        super().__init__()
        self._hub = hub
        self._place = joined(
            [line("islm-watch", HEADING), *(line(p, STRONG) for p in place)], " › "
        )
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
        return fit(self._place, room) + fit(self._status, self.size.width - room, right=True)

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
