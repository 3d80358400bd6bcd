import csv
import json
import webbrowser

from islm_watch.store.database import open_database
from islm_watch.store.watches import get_watch
from tests.tui import scene


def titles(user):
    return [item.record.raw["title"] for item in user.app.screen.query_one("#records").items]


async def test_search_sort_and_removed_records(on_scene):
    async with on_scene() as user:
        await user.press("down", "enter", "s", "s")
        assert (titles(user)[0], titles(user)[-1]) == ("Linen Apron", "Merino Throw")
        await user.click("price ↑")
        assert titles(user)[0] == "Merino Throw"
        await user.press("slash")
        await user.type("KETTLE")
        await user.press("enter")
        assert titles(user) == ["Enamel Kettle"]
        assert "1 of 6 records" in user.screen
        await user.press("escape", "x")
        assert titles(user) == ["Tin Mug"]


async def test_a_link_opens_in_the_browser_or_goes_to_the_clipboard(on_scene, monkeypatch):
    opened = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(webbrowser, "open", lambda url: opened.append(url) or len(opened) == 1)
    async with on_scene() as user:
        await user.press("down", "enter", "o", "down", "enter", "o")
        assert opened == ["http://127.0.0.1:9/cedar-lamp", "http://127.0.0.1:9/enamel-kettle"]
        assert user.app.clipboard == opened[1]


async def test_export_writes_a_file_and_asks_before_replacing_one(on_scene, folder):
    async with on_scene() as user:
        await user.press("down", "enter", "e", "enter")
        with (folder / "shop-records.csv").open(encoding="utf-8-sig") as file:
            assert [row["title"] for row in csv.DictReader(file)] == list(scene.GOODS)

        kept = folder / "shop-changes.json"
        kept.write_text("mine")
        await user.press("e", "right", "tab", "right", "enter", "n")
        assert kept.read_text() == "mine"
        await user.press("enter", "y")
        assert len(json.loads(kept.read_text())) == 6


async def test_a_long_list_is_reached_to_its_end(on_scene, folder):
    with open_database(folder / "watches.db") as db, db.transaction():
        jobs = get_watch(db, "jobs").id
        for number in range(2, 3001):
            scene.add_record(db, jobs, number, {"title": f"Job number {number}"})
    async with on_scene() as user:
        await user.press("enter", "end")
        assert "▌" in user.row_with("Job number 3000")
        await user.press("pageup", "pageup", "down")
        assert "Job number 3000" not in user.screen
        assert "Job number 29" in user.row_with("▌")
