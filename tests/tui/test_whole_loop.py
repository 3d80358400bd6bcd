"""The dashboard over the real runner, a real server and a real daemon."""

import threading

import pytest

from islm_watch.config.load import load_config
from islm_watch.daemon.control import stop_daemon
from islm_watch.store.daemon_state import running_daemon
from islm_watch.store.database import open_database
from islm_watch.store.records import current_records
from islm_watch.store.watches import get_watch
from islm_watch.tui.operations import Operations
from tests.tui import scene
from tests.tui.driver import dashboard

CONFIG = """\
# my watches
defaults: {{delay: 0s}}
watches:
  shop:
    url: {url}
    repair: {repair}
    records: tbody tr
    fields:
      title: td a
      price: td + td
"""


def stored(folder, name="shop"):
    with open_database(folder / "watches.db") as db:
        row = get_watch(db, name)
        return row, [record.raw for record in current_records(db, row.id)]


@pytest.fixture
def redesigned(folder, site):
    """A watch that has seen its table turn into cards, and asks what to do."""

    url = site.serve("/shop", scene.table_page())
    (folder / "watches.yaml").write_text(CONFIG.format(url=url, repair="ask"))
    operations = Operations(folder / "watches.yaml", folder / "watches.db")
    operations.check(["shop"], print)
    site.serve("/shop", scene.cards_page())
    operations.check(["shop"], print)


async def test_a_newcomer_adds_a_watch_and_sees_it_change(folder, site):
    url = site.serve("/shop", scene.cards_page())
    (folder / "watches.yaml").write_text("# my watches\ndefaults: {delay: 0s}\n")
    async with dashboard(folder) as user:
        await user.press("enter")
        await user.type(f"{site.origin}/missing")
        await user.press("enter")
        assert "404" in user.screen
        await user.press("ctrl+u")
        await user.type(url)
        await user.press("enter", "enter", "r")
        await user.type("two words")
        await user.press("enter")
        assert "✗" in user.screen
        await user.press("ctrl+u")
        await user.type("item")
        await user.press("enter", "down", "space", "enter")
        await user.type("shop")
        await user.press("down", "right", "down", "right", "down")
        await user.type(site.serve("/hook?token=hush"))
        assert user.screen.count("hush") == 1
        await user.press("enter")
        await user.sees("✓ ok")

        watch = load_config(folder / "watches.yaml").watch("shop")
        assert (watch.schedule.every, watch.alerts[0].when) == (6 * 3600, ("added",))
        assert (folder / "watches.yaml").read_text().startswith("# my watches\n")
        records = stored(folder)[1]
        assert [record["item"] for record in records] == list(scene.GOODS)
        assert "link" not in records[0]

        site.serve("/shop", scene.cards_page(scene.GOODS | {"Tin Mug": "29.00"}))
        await user.press("c")
        await user.sees("New: Tin Mug")
        await user.until(lambda: site.requests_to("/hook?token=hush"))
        assert b"Tin Mug" in site.requests_to("/hook?token=hush")[0].body


async def test_a_repair_is_approved_and_undone(folder, redesigned):
    async with dashboard(folder) as user:
        assert "? review" in user.screen
        await user.press("r", "a", "n")
        assert stored(folder)[0].rule_version == 1
        await user.press("a", "y")
        assert "✓ approved" in user.screen
        assert stored(folder)[0].rule_version == 2
        await user.press("u", "y")
        assert "↩ rolled back" in user.screen
        assert stored(folder)[0].rule_version == 1


async def test_a_repair_is_rejected(folder, redesigned):
    async with dashboard(folder) as user:
        await user.press("r", "x", "y")
        assert "✗ rejected" in user.screen
        assert "Approve" not in user.screen
    assert stored(folder)[0].pending_repair is None


async def test_a_field_is_pointed_at_another_column(folder, redesigned):
    async with dashboard(folder) as user:
        await user.press("r", "f", "end", "enter")
        firsts = [column.samples[0] for column in user.app.focused.items]
        await user.press(*["down"] * firsts.index("$3.25"), "enter")
        assert stored(folder)[1][0] == {"title": "Cedar Lamp", "price": "$3.25"}

        await user.press("home", "f", "end", "tab", "tab")
        await user.type("$39.00")
        await user.press("enter")
        assert stored(folder)[1][0] == {"title": "Cedar Lamp", "price": "$39.00"}


async def test_flagged_data_is_accepted(folder, site):
    url = site.serve("/shop", scene.table_page())
    (folder / "watches.yaml").write_text(CONFIG.format(url=url, repair="'off'"))
    async with dashboard(folder) as user:
        await user.press("c")
        site.serve("/shop", scene.table_page().replace("$", "Aisle ").replace(".", " shelf "))
        await user.press("c", "v")
        assert "✗ failed" in user.row_with("▌price")
        await user.press("a", "y")
        await user.sees("Accepted")
    assert stored(folder)[1][0]["price"] == "Aisle 39 shelf 00"


async def test_the_daemon_is_started_and_outlives_the_dashboard(folder, site):
    url = site.serve("/shop", scene.table_page())
    (folder / "watches.yaml").write_text(CONFIG.format(url=url, repair="auto"))
    database = folder.resolve() / "watches.db"
    try:
        async with dashboard(folder.resolve()) as user:
            await user.press("d")
            await user.sees("● daemon running")
            await user.until(lambda: "✓ ok" in user.screen and " in " in user.row_with("✓ ok"))
        assert running_daemon(database)
        async with dashboard(folder.resolve()) as user:
            await user.press("d", "y")
            await user.sees("○ daemon stopped")
    finally:
        stop_daemon(database)


async def test_a_slow_site_holds_up_neither_keys_nor_quitting(folder, site):
    released = threading.Event()
    url = site.handle("/slow", lambda handler: released.wait(60))
    try:
        async with dashboard(folder) as user:
            await user.press("a")
            await user.type(url)
            await user.pilot.press("enter")
            await user.sees("Reading the page")
            await user.until(lambda: site.requests_to("/slow"))
            await user.press("escape")
            assert "Nothing is watched yet" in user.screen
            await user.pilot.press("q")
        assert user.app.return_code == 0
    finally:
        released.set()
