"""One watch: its records, changes, waves, verification, repairs and settings."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import ContentSwitcher

from islm_watch.service.live import WatchRow
from islm_watch.tui import manage
from islm_watch.tui.changes import ChangesPane
from islm_watch.tui.hub import Hub
from islm_watch.tui.overview.table import health
from islm_watch.tui.records.view import RecordsPane
from islm_watch.tui.repairs.history import RepairsPane
from islm_watch.tui.settings.pane import SettingsPane
from islm_watch.tui.verification import VerificationPane
from islm_watch.tui.waves.pane import WavesPane
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.tabs import Pane, TabBar

PANES: dict[str, type[Pane]] = {
    "records": RecordsPane,
    "changes": ChangesPane,
    "waves": WavesPane,
    "verification": VerificationPane,
    "repairs": RepairsPane,
    "settings": SettingsPane,
}


class WatchScreen(Frame):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back"),
        Binding("c", "check", "Check", show=False, tooltip="Check the watch now"),
        Binding("p", "pause", "Pause", show=False, tooltip="Pause the watch, or resume it"),
        Binding("m", "mark_read", show=False, tooltip="Mark the watch's changes read"),
        Binding("E", "editor", show=False, tooltip="Open the watch in your editor"),
        *(
            Binding(str(number), f"tab('{name}')", show=False, tooltip=f"Show the watch's {name}")
            for number, name in enumerate(PANES, 1)
        ),
    ]

    def __init__(self, hub: Hub, row: WatchRow, tab: str) -> None:
        super().__init__(hub, row.name)
        self._row = row
        self._tabs = TabBar(list(PANES), tab)
        self._panes = {name: pane(hub, id=f"{name}-pane") for name, pane in PANES.items()}
        self._switcher = ContentSwitcher(*self._panes.values(), initial=f"{tab}-pane")

    def body(self) -> Iterable[Widget]:
        yield self._tabs
        yield self._switcher

    def on_mount(self) -> None:
        self.action_tab(self._tabs.active)

    def catch_up(self) -> None:
        if watch := self.hub.board.watches.get(self._row.id):
            self._row = watch.row
        self.locate(self._row.name)
        badges = {"changes": self._row.unread, "repairs": int(bool(self._row.pending_repair))}
        self._tabs.show(health(self._row), badges)
        self._panes[self._tabs.active].follow(self._row)

    def action_tab(self, name: str) -> None:
        self._tabs.active = name
        self._switcher.current = f"{name}-pane"
        self._panes[name].enter()
        self.catch_up()

    def action_check(self) -> None:
        self.hub.check([self._row.name])

    def action_pause(self) -> None:
        self.hub.perform("Saving", partial(self.hub.operations.pause, [self._row]))

    def action_mark_read(self) -> None:
        newest = self.hub.board.position.change_id
        self.hub.perform("Saving", partial(self.hub.operations.mark_read, [self._row.name], newest))

    def action_editor(self) -> None:
        manage.open_editor(self, self.hub, self._row)

    @on(TabBar.Picked)
    def _pick(self, event: TabBar.Picked) -> None:
        self.action_tab(event.name)
