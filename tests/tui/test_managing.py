"""Changing, renaming, tagging and removing watches, in a real config."""

import json
import sys

import pytest

from islm_watch.config.load import load_config
from islm_watch.tui.settings import entries
from islm_watch.tui.settings.entries import EntryError, FieldEntry
from tests.tui import scene
from tests.tui.driver import dashboard

COMMENTS = ("# my watches", "# the one on the corner", "# not the heading")


async def change(user, label):
    await user.point_at(label)
    await user.press("enter")


async def test_schedule_alert_and_other_settings_are_saved_and_comments_stay(folder, shop):
    shop.check(scene.table_page())
    async with dashboard(folder) as user:
        await user.press("e")
        await change(user, "schedule")
        await user.fill("sometimes", "enter")
        assert "✗" in user.screen
        await user.fill("0 8 * * mon-fri", "enter")
        await change(user, "alerts")
        await user.fill("price < 50")
        assert "True now for 3 of 6 records" in user.screen
        await user.press("down", "right", "right", "enter", "a", "end", "enter")
        await user.fill("timeout", "down")
        await user.fill("5s", "enter")
        watch = shop.watch()
        assert (watch.schedule.every, watch.request.timeout) == (None, 5)
        assert (watch.alerts[0].when, watch.alerts[0].where) == (("changed",), "price < 50")

        await user.point_at("alert 1")
        await user.press("x", "y")
        await user.sees("any change")
        await user.point_at("schedule")
        await user.press("x", "y")
        await user.sees("1h, the default")
    assert shop.watch().alerts == ()
    assert all(comment in shop.config.read_text() for comment in COMMENTS)


async def test_a_destination_is_added_and_tested_and_its_secret_stays_unseen(folder, shop, site):
    hook = site.serve("/hook?token=hush")
    shop.configure(more=f"    notify: {{webhook: {site.origin}/gone}}\n    auth: me:hush\n")
    async with dashboard(folder) as user:
        await user.press("e", "a", "down", "down", "enter")
        await user.fill(hook, "enter", "T")
        assert "404" in user.row_with("✗") and "took it" in user.screen
        await user.press("enter")
        for label in ("send to 2", "auth"):
            assert "hush" not in user.screen
            await change(user, label)
            assert "hush" not in user.screen
            await user.press("escape")
    assert json.loads(site.requests_to("/hook?token=hush")[0].body)["health"] == "test"


async def test_a_field_is_changed_after_a_repair_without_undoing_it(folder, shop):
    shop.check(scene.table_page(), scene.cards_page())
    keys = [record.key for record in shop.records()]
    async with dashboard(folder) as user:
        await user.press("e", "a", "enter")
        await user.fill("monthly", "down", "down")
        await user.fill("$99.99", "enter")
        assert "✗" in user.screen
        await user.fill("$3.25", "enter")
        await user.until(lambda: "monthly" in shop.records()[0].raw)
        await change(user, "field monthly")
        await user.click("are ignored")
        await user.press("enter")
    assert shop.records()[0].raw == {"title": "Cedar Lamp", "price": "$39.00", "monthly": "$3.25"}
    assert [record.key for record in shop.records()] == keys
    assert (shop.row().status, shop.watch().ignore) == ("ok", ("monthly",))


async def test_several_watches_are_checked_paused_tagged_and_removed(folder, shop):
    shop.configure(more=f"  tiles: {shop.url}\n  zines: {shop.url}\n")
    names = ("shop", "tiles", "zines")
    async with dashboard(folder) as user:
        await user.press("s", "down", "space", "space", "c", "p", "number_sign")
        await user.fill("home, deals", "enter")
        rows = [shop.row(name) for name in names]
        assert [(row.checks, row.paused) for row in rows] == [(0, 0), (1, 1), (1, 1)]
        assert [row.tags for row in rows] == [[], ["home", "deals"], ["home", "deals"]]
        await user.press("l", "enter")
        assert "12 records of 2 watches" in user.screen
        await user.press("escape", "x")
        assert "Remove tiles, zines?" in user.screen
        await user.press("y")
        await user.sees("1 watch,")
    assert list(load_config(shop.config).watches) == ["shop"]
    assert len(shop.records("tiles")) == len(scene.GOODS)


async def test_a_renamed_watch_keeps_its_records(folder, shop):
    shop.check(scene.table_page())
    async with dashboard(folder) as user:
        await user.press("e", "enter")
        await user.fill("two words", "enter")
        assert "✗" in user.screen
        await user.fill("cor")
        await user.hurry(*"ner", "enter")
        await user.sees("islm-watch › corner")
        await user.until(lambda: "corner" in user.screen.partition("name")[2])
    assert len(shop.records("corner")) == len(scene.GOODS)
    assert "corner:  # the one on the corner" in shop.config.read_text()


async def test_a_watch_that_is_only_an_address_takes_settings_and_shows_no_password(folder, shop):
    url = shop.url.replace("//", "//me:sesame@")
    shop.config.write_text(f"defaults: {{delay: 0s}}\nwatches:\n  shop: {url}  # short\n")
    shop.check(scene.table_page())
    async with dashboard(folder) as user:
        await user.press("e", "down", "enter")
        assert "sesame" not in user.screen
        await user.press("escape")
        await change(user, "field price")
        await user.fill("cost", "enter")
        await user.until(lambda: "cost" in shop.records()[0].raw)
    assert shop.records()[0].raw["cost"] == "$39.00"
    assert url in shop.config.read_text() and "# short" in shop.config.read_text()


async def test_the_editor_opens_at_the_watch_and_a_mistake_is_told(folder, shop, monkeypatch):
    script = folder / "editor.py"
    script.write_text("import sys; open(sys.argv[2], 'a').write(f'    evry: {sys.argv[1]}')")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "no-such-editor")
    async with dashboard(folder) as user:
        await user.press("E")
        assert "cannot run the editor no-such-editor" in user.messages
        monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")
        await user.press("E")
        assert "watches.yaml:12" in user.messages
    assert shop.config.read_text().endswith("evry: +5")


def test_a_renamed_field_keeps_its_place_and_what_names_it():
    settings = {"fields": {"a": "h2", "b": {"css": "i", "required": True}}, "key": "a"}
    renamed = entries.with_field(settings, "a", FieldEntry("title", ignored=True))
    assert renamed == {
        "fields": {"title": "h2", "b": {"css": "i", "required": True}},
        "key": ["title"],
        "ignore": ["title"],
    }
    assert [*renamed["fields"]] == ["title", "b"]
    assert entries.without_field(renamed, "title") == {"fields": {"b": settings["fields"]["b"]}}
    with pytest.raises(EntryError, match="another field"):
        entries.with_field(settings, "a", FieldEntry("B"))


def test_a_bar_in_a_value_separates_nothing():
    typed = "title=Lamps | Shades | price = $3"
    assert entries.pairs(typed, "=", "") == {"title": "Lamps | Shades", "price": "$3"}
