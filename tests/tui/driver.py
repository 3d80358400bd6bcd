"""Drive the real app by keys and mouse, and read its screen as text."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual.events import Key, Paste
from textual.keys import key_to_character

from islm_watch.tui.app import Dashboard

SMALL, WIDE = (80, 24), (140, 40)
QUIET_ROUNDS = 2  # a key passes through several message queues before it shows
PATIENCE = 60  # seconds; only a failing test waits this long


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def messages(self):
        return "\n".join(notification.message for notification in self.app._notifications)

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(_key_event(key))
            await self.settle()

    async def type(self, text):
        """As a paste: a key press a letter would be slow."""
        self.app.post_message(Paste(text))
        await self.settle()

    async def hurry(self, *keys):
        """All at once, as over a slow connection."""
        for key in keys:
            self.app.post_message(_key_event(key))
        await self.settle()

    async def fill(self, text, *keys):
        """Replace the text of the field that has the focus, then press the keys."""
        self.app.focused.value = ""
        await self.type(text)
        await self.press(*keys)

    async def point_at(self, text):
        """Put a table's cursor on the row with this text."""
        await self.sees(text)
        if "▌" not in self.row_with(text):
            await self.click(text)

    async def click(self, text):
        y, row = next((y, row) for y, row in enumerate(self.lines) if text in row)
        await self.pilot.click(offset=(row.index(text), y))
        await self.settle()

    async def sees(self, text):
        await self.until(lambda: text in self.screen or text in self.messages)

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"{self.screen}\n{self.messages}"
            await asyncio.sleep(0.007)

    async def settle(self):
        """Until the work that a key began is done, and the screen has stopped changing."""
        quiet, before = 0, None
        while self.app.is_running and quiet < QUIET_ROUNDS:
            await self.until(lambda: not self._is_busy())
            await self.pilot.pause(0.005)
            now = None if self._is_busy() else self.screen
            quiet, before = quiet + 1 if now is not None and now == before else 0, now

    def row_with(self, text):
        assert text in self.screen, self.screen
        return next(row for row in self.lines if text in row)

    def _is_busy(self):
        workers = (w for w in self.app.workers if w.group != "_follow_config")
        nodes = [self.app, *self.app.screen.walk_children(with_self=True)]
        is_waiting = any(node.message_queue_size for node in nodes)
        return is_waiting or any(not worker.is_finished for worker in workers)


def _key_event(key):
    """The pilot's own presses wait for an idle processor, which takes long on a busy machine."""
    return Key(key, key_to_character(key))


@asynccontextmanager
async def dashboard(folder, size=SMALL, notifications=False, **options):
    app = Dashboard(folder / "watches.yaml", folder / "watches.db", **options)
    async with app.run_test(size=size, notifications=notifications) as pilot:
        user = User(pilot)
        await user.until(lambda: app.hub.config_known)
        await user.settle()
        yield user
