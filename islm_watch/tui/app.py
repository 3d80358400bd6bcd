"""The dashboard. It only reads and writes the database, so closing it never stops the watching."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.command import Hit, Hits, Provider
from textual.screen import Screen

from islm_watch.tui.board import ORDERS
from islm_watch.tui.help import HelpScreen, commands_of
from islm_watch.tui.hub import Hub
from islm_watch.tui.overview.screen import OverviewScreen, open_tag, open_watch
from islm_watch.tui.preferences import remember_theme, remembered_theme
from islm_watch.tui.text import line
from islm_watch.tui.theme import DARK, LIGHT
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.work import background, failures_shown

MOST_HITS = 20
LOOK_SECONDS = 0.5
CONFIG_SECONDS = 1.0


class WatchFinder(Provider):
    async def search(self, query: str) -> Hits:
        if not isinstance(screen := self.screen, Frame):
            return
        name = query.casefold().removeprefix("open ")
        for row, _ in islice(screen.hub.board.listed(name, ORDERS["name"]), MOST_HITS):
            title = f"Open {row.name}"
            score = 1.0 if row.name.casefold().startswith(name) else 0.5
            yield Hit(score, line(title), partial(open_watch, screen, row), title)
        tags = [tag for tag in screen.hub.board.tags() if name.lstrip("#") in tag.casefold()]
        for tag in tags[:MOST_HITS]:
            title = f"Records of #{tag}"
            yield Hit(0.75, line(title), partial(open_tag, screen, tag), title)


def local_time() -> datetime:
    return datetime.now().astimezone()


class Dashboard(App[None]):
    TITLE = "islm-watch"
    CSS_PATH: ClassVar = sorted((Path(__file__).parent / "styles").glob("*.tcss"))
    COMMANDS: ClassVar = App.COMMANDS | {WatchFinder}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help", tooltip="Show the keys and the signs"),
        Binding("t", "switch_theme", "Theme", show=False, tooltip="Switch between light and dark"),
        Binding("q", "quit", "Quit", tooltip="Quit; the daemon keeps watching"),
    ]

    def __init__(self, config: Path, db: Path, now: Callable[[], datetime] = local_time) -> None:
        super().__init__()
        self.hub = Hub(self, config, db, now)
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        remembered = remembered_theme()
        self.theme = remembered if remembered in self.available_themes else DARK.name

    def narrate(self, text: str) -> None:
        """Show a line above the footer. Any thread may call it, at any time."""
        self.hub.narration = text

    async def on_mount(self) -> None:
        await self.hub.look()
        await self.push_screen(OverviewScreen(self.hub))
        self.theme_changed_signal.subscribe(self, lambda theme: remember_theme(theme.name))
        self.set_interval(LOOK_SECONDS, self.hub.look)
        # The first screen comes from the database: a long config takes seconds to parse.
        self.call_after_refresh(self._follow_config)

    def on_unmount(self) -> None:
        self.hub.close()

    async def run_action(self, *args: Any, **kwargs: Any) -> bool:
        """Every key and button passes through here, so none of them can end the app by failing."""
        with failures_shown(self):
            return await super().run_action(*args, **kwargs)
        return True

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield from commands_of(screen)
        yield SystemCommand("Themes", "Choose among all the themes", self.action_change_theme)

    def action_help(self) -> None:
        self.push_screen(HelpScreen(self.screen))

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.current_theme.dark else DARK.name

    @background()
    async def _follow_config(self) -> None:
        while True:
            await self.hub.follow_config()
            await asyncio.sleep(CONFIG_SECONDS)
