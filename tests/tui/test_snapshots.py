"""Every screen, reached by keys, as text. `UPDATE_SNAPSHOTS=1 pytest tests/tui` rewrites them."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from islm_watch.candidates.contour import contour_of
from islm_watch.candidates.waves import find_waves
from islm_watch.scoring.model import Reason
from islm_watch.tui.waves import diagnosis
from tests.tui import scene
from tests.tui.driver import SMALL, WIDE, dashboard

SNAPSHOTS = Path(__file__).parent / "snapshots"
MENU = [Reason("", "it lies in a menu", -2.4)]
TOUR = {
    "overview": [],
    "inbox": ["i", "m"],
    "question": ["escape", "r"],
    "repairs-of-all": ["escape"],
    "confirm": ["x"],
    "records-in-chinese": ["n", "escape", "down", "down", "down", "enter"],
    "records": ["escape", "up", "up", "enter"],
    "record": ["enter"],
    "export": ["escape", "e"],
    "columns": ["escape", "h"],
    "earlier": ["escape", "left_square_bracket"],
    "changes": ["2"],
    "waves": ["3"],
    "ranking": ["e"],
    "verification": ["escape", "4"],
    "repair": ["5"],
    "contours": ["w"],
    "help": ["escape", "question_mark"],
}

sizes = pytest.mark.parametrize("size", [SMALL, WIDE], ids=["small", "wide"])


@pytest.fixture
def untuned_miner(monkeypatch):
    """The paper's waves by their length, and no fields: neither moves when mining is tuned."""

    def by_length(page, threshold):
        waves = find_waves(contour_of(page.body), threshold)
        return [
            SimpleNamespace(
                waves=[wave],
                probability=0.9**rank / rank**2,
                reasons=[
                    Reason("", "it has many records", len(wave.segments) / 2),
                    *MENU[: rank - 1],
                ],
            )
            for rank, wave in enumerate(sorted(waves, key=lambda wave: -len(wave.segments)), 1)
        ]

    monkeypatch.setattr(diagnosis, "ranked_lists", by_length)
    monkeypatch.setattr(diagnosis, "choose_fields", lambda page, blocks: [])


def assert_snapshot(user, name):
    width, height = user.app.size
    assert all(cell_len(row) <= width for row in user.lines)
    path = SNAPSHOTS / f"{name}-{width}x{height}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(user.screen + "\n", encoding="utf-8")
    assert user.screen + "\n" == path.read_text(encoding="utf-8"), name


@sizes
async def test_tour_of_the_screens(on_scene, size, untuned_miner):
    async with on_scene(size) as user:
        for name, keys in TOUR.items():
            await user.press(*keys)
            assert_snapshot(user, name)


@sizes
async def test_adding_and_editing_with_the_real_miner(folder, site, size):
    """The site is the proxy, so that no screen shows its port."""
    site.serve("http://shop.example/goods", scene.cards_page())
    async with dashboard(folder, size, now=lambda: scene.NOW) as user:
        assert_snapshot(user, "first-run")
        (folder / "watches.yaml").write_text(
            f"defaults: {{delay: 0s, robots: false, proxy: {site.origin}}}\n"
        )
        await user.press("a")
        await user.type("http://shop.example/goods")
        assert_snapshot(user, "add-page")
        for name in ("add-list", "add-fields", "add-save"):
            await user.press("enter")
            assert_snapshot(user, name)
        await user.press("down", "down", "left", "down")
        await user.type("price < 50")
        assert_snapshot(user, "add-condition")
        await user.press("enter")
        await user.sees("✓ ok")
        await user.press("w")
        assert_snapshot(user, "mined-waves")
        await user.press("6")
        assert_snapshot(user, "settings")
        await user.press("end", "up", "enter")
        assert_snapshot(user, "field")
