import csv
import json
import webbrowser

from islm_watch.rules.tree import FieldRule
from islm_watch.store.database import open_database
from islm_watch.store.watches import get_watch
from islm_watch.tui.records.model import useful_first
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


async def test_hidden_columns_are_remembered(on_scene):
    async with on_scene() as user:
        await user.press("down", "enter", "h", "end", "space", "enter")
        assert "cedar-lamp" not in user.screen and "1 column hidden" in user.screen
    async with on_scene() as user:
        await user.press("down", "enter")
        assert "cedar-lamp" not in user.screen
        await user.press("h", "a", "enter")
        assert "cedar-lamp" in user.screen


async def test_stepping_back_in_time(on_scene, folder):
    async with on_scene() as user:
        await user.press("down", "enter", "left_square_bracket")
        assert "As it was at 28 Feb 12:00" in user.screen
        assert "▼ $59.00" in user.row_with("Cedar Lamp")
        assert "Beech Bread Bin" not in titles(user)
        await user.press(*["left_square_bracket"] * 4)
        assert "$89.00" in user.row_with("Cedar Lamp") and "Tin Mug" in titles(user)
        assert "earliest" in user.messages
        await user.press("at")
        await user.fill("soon", "enter")
        assert "is no time" in user.screen
        await user.fill("2026-02-25", "enter", "e", "enter")
        assert "74.00" in (folder / "shop-records.csv").read_text("utf-8-sig")
        await user.press("right_square_bracket")
        assert "$79.00" in user.row_with("Cedar Lamp")
        await user.press("escape")
        assert titles(user) == list(scene.GOODS)


def test_the_useful_columns_come_first():
    types = {"picture": "image", "blurb": "text", "shop": "text", "title": "text", "size": "text"}
    fields = [FieldRule(name, ".", kind) for name, kind in (types | {"cost": "price"}).items()]
    rows = [
        {name: f"{name} {number}" for name in [*types, "cost"]}
        | {"shop": "Ours", "blurb": f"{number} words " * 20}
        for number in range(5)
    ]
    order = [rule.name for rule in useful_first(fields, rows)]
    assert order == ["title", "cost", "size", "blurb", "picture", "shop"]
