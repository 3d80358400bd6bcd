"""Every screen, reached by keys, as text. `UPDATE_SNAPSHOTS=1 pytest tests/tui` rewrites them."""

import os
from pathlib import Path

import pytest
from rich.cells import cell_len

from islm_watch.candidates.contour import contour_of
from islm_watch.candidates.waves import find_waves
from islm_watch.service.preview import Preview
from islm_watch.tui.waves import diagnosis
from islm_watch.tui.wizard import page as page_step
from islm_watch.tui.wizard.draft import Offer
from tests.tui import scene
from tests.tui.driver import SMALL, WIDE, dashboard

SNAPSHOTS = Path(__file__).parent / "snapshots"
TOUR = {
    "overview": [],
    "repairs-of-all": ["r"],
    "confirm": ["a"],
    "records-in-chinese": ["n", "escape", "down", "down", "down", "enter"],
    "records": ["escape", "up", "up", "enter"],
    "record": ["enter"],
    "export": ["escape", "e"],
    "changes": ["escape", "2"],
    "waves": ["3"],
    "verification": ["4"],
    "repair": ["5"],
    "contours": ["w"],
    "point-field": ["escape", "f", "down"],
    "help": ["escape", "question_mark"],
}

sizes = pytest.mark.parametrize("size", [SMALL, WIDE], ids=["small", "wide"])


@pytest.fixture(autouse=True)
def untuned_miner(monkeypatch):
    """The paper's waves by their length, and no fields: neither moves when mining is tuned."""

    def by_length(page, threshold):
        waves = find_waves(contour_of(page.body), threshold)
        return [[wave] for wave in sorted(waves, key=lambda wave: -len(wave.segments))]

    def offers_at(url, config):
        rows = [scene.product(*goods)[0] for goods in scene.GOODS.items()]
        menu = [{"title": "Home"}, {"title": "Sale"}]
        return [
            Offer(url, Preview(rules, found))
            for rules, found in ((scene.CARD_RULES, rows), (scene.TITLE_RULES, menu))
        ]

    monkeypatch.setattr(diagnosis, "ranked_waves", by_length)
    monkeypatch.setattr(diagnosis, "choose_fields", lambda page, blocks: [])
    monkeypatch.setattr(page_step, "offers_at", offers_at)


def assert_snapshot(user, name):
    width, height = user.app.size
    assert all(cell_len(row) <= width for row in user.lines)
    path = SNAPSHOTS / f"{name}-{width}x{height}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(user.screen + "\n", encoding="utf-8")
    assert user.screen + "\n" == path.read_text(encoding="utf-8"), name


@sizes
async def test_tour_of_the_screens(on_scene, size):
    async with on_scene(size) as user:
        for name, keys in TOUR.items():
            await user.press(*keys)
            assert_snapshot(user, name)


@sizes
async def test_first_run_and_adding(folder, size):
    async with dashboard(folder, size) as user:
        assert_snapshot(user, "first-run")
        await user.press("a")
        await user.type("http://127.0.0.1:9/shop")
        for name in ("add-list", "add-fields", "add-save"):
            await user.press("enter")
            assert_snapshot(user, name)
