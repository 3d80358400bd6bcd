"""Remake the screenshots from the demo's story: python docs/images/remake.py

It needs Pillow, and the fonts DejaVu Sans Mono and Noto Sans CJK.
"""

import asyncio
import os
import tempfile
from pathlib import Path

from picture import save_picture
from textual.events import Paste

from islm_watch.demo.sites import SampleSites
from islm_watch.demo.story import SCENES
from islm_watch.tui.app import Dashboard
from islm_watch.tui.operations import Operations
from islm_watch.tui.theme import DARK, LIGHT

SCENE_SECONDS = 2.5
SETTLE_SECONDS = 0.4


def shots(sites):
    """Name, size, theme, and the steps from the first screen: keys, and text to paste."""
    shop = ["slash", Paste("shop"), "enter"]
    lamp = ["enter", "slash", Paste("cedar"), "enter", "enter"]
    instalment = ["f", "down", "enter", "o", Paste("$9.83"), "enter"]
    return [
        ("overview", (136, 27), DARK, ["end"]),
        ("record", (100, 26), DARK, [*shop, *lamp]),
        ("waves", (124, 34), DARK, [*shop, "w"]),
        ("verification", (124, 30), LIGHT, [*shop, "enter", "5", "v"]),
        ("repair", (124, 40), DARK, [*shop, "enter", "5"]),
        ("question", (80, 24), DARK, [*shop, "enter", "5", *instalment]),
        ("inbox", (124, 20), DARK, ["i", "m", "m"]),
        ("settings", (100, 18), LIGHT, [*shop, "e"]),
        ("add", (80, 24), LIGHT, ["a", Paste(sites.notices.url), "enter"]),
    ]


async def shoot(operations, name, size, theme, steps):
    app = Dashboard(operations.config_path, operations.db_path)
    async with app.run_test(size=size) as pilot:
        app.theme = theme.name
        for step in steps:
            await settle(pilot)
            if isinstance(step, Paste):
                app.post_message(Paste(step.text))
            else:
                await pilot.press(step)
        await settle(pilot)
        save_picture(app, Path(__file__).with_name(f"{name}.png"))


async def settle(pilot):
    await pilot.pause(SETTLE_SECONDS)
    while pilot.app.hub.activities:
        await pilot.pause(SETTLE_SECONDS)


async def main(folder):
    operations = Operations(folder / "watches.yaml", folder / "watches.db")
    with SampleSites() as sites:
        operations.config_path.write_text(sites.watches_yaml(), encoding="utf-8")
        operations.start_daemon()
        try:
            for scene in SCENES:
                await asyncio.sleep(SCENE_SECONDS)
                scene.play(sites)
                await asyncio.to_thread(operations.check, [scene.watch], print)
            for shot in shots(sites):
                await shoot(operations, *shot)
        finally:
            operations.stop_daemon()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch  # the user's own theme stays as it is
        os.environ.pop("NO_COLOR", None)
        asyncio.run(main(Path(scratch)))
