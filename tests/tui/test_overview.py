import sqlite3
import subprocess
import sys

import pytest

from islm_watch.daemon.control import stop_daemon
from islm_watch.store.daemon_state import running_daemon
from islm_watch.store.database import open_database
from islm_watch.store.watches import get_watch
from islm_watch.tui.overview.table import WatchTable
from islm_watch.tui.theme import DARK, LIGHT
from tests.tui import scene
from tests.tui.driver import WIDE, dashboard


def listed(user):
    return [watch.row.name for watch in user.app.screen.query_one("#watches").items]


async def test_trouble_comes_first_and_the_list_is_sorted_and_filtered(on_scene):
    async with on_scene() as user:
        assert listed(user) == ["jobs", "shop", "zines", "notices", "tides"]
        await user.press("s")
        assert listed(user) == ["jobs", "notices", "shop", "tides", "zines"]
        await user.click("Records")
        assert listed(user)[:3] == ["shop", "notices", "jobs"]
        await user.press("slash")
        await user.type("HOME")
        assert listed(user) == ["shop"]
        await user.press("q")
        assert "No watch matches" in user.screen
        await user.press("escape")
        assert len(listed(user)) == 5


async def test_what_another_process_writes_appears_and_the_cursor_stays(on_scene, folder):
    async with on_scene() as user:
        await user.press("down")
        with open_database(folder / "watches.db") as db, db.transaction():
            zines = get_watch(db, "zines").id
            db.execute("UPDATE watches SET status = 'broken' WHERE id = ?", [zines])
            scene.add_change(db, zines, scene.ago(), "added", {"title": "Issue nine"})
        await user.sees("Issue nine")
        assert listed(user)[0] == "zines"
        assert "▌" in user.row_with("↻ repaired  shop")


async def test_pause_and_resume_are_stored(on_scene, folder):
    async with on_scene() as user:
        await user.press("down", "p")
        with open_database(folder / "watches.db") as db:
            assert get_watch(db, "shop").paused
            assert "shop" in user.row_with("‖ paused")
            await user.press("p")
            assert not get_watch(db, "shop").paused


async def test_the_mouse_selects_and_opens(on_scene):
    async with on_scene(WIDE) as user:
        await user.click("shop")
        assert "Enamel Kettle" in user.screen
        await user.click("shop")
        await user.click("Verification")
        assert "Price → Monthly" in user.screen
        await user.click("Back")
        await user.click("Gone: Tin Mug")
        await user.click("Gone: Tin Mug")
        assert "shop › record" in user.screen


async def test_the_palette_finds_watches_and_commands(on_scene):
    async with on_scene() as user:
        await user.press("ctrl+p")
        await user.type("notices")
        await user.sees("Open notices")
        await user.press("enter")
        await user.sees("新书通报")
        await user.press("ctrl+p")
        await user.type("watch's changes")
        await user.sees("Key: 2")
        await user.press("enter")
        await user.sees("New: 关于本周六")


async def test_the_theme_changes_no_text_and_is_remembered(on_scene):
    async with on_scene() as user:
        before = user.screen
        assert user.app.theme == DARK.name
        await user.press("t")
        assert (user.app.theme, user.screen) == (LIGHT.name, before)
    async with on_scene() as user:
        assert user.app.theme == LIGHT.name


@pytest.mark.parametrize(
    "keys", ["", "question_mark", "enter enter", "enter e", "r", "r x", "i", "down w"]
)
async def test_q_quits_from_every_kind_of_screen(on_scene, keys):
    async with on_scene() as user:
        await user.press(*keys.split())
        await user.pilot.press("q")
        await user.until(lambda: user.app.return_code == 0)


async def test_page_text_is_only_text_also_in_a_message(on_scene):
    async with on_scene(WIDE, notifications=True) as user:
        for keys in ([], ["enter"], ["enter"], ["escape", "5"], ["a"], ["escape", "escape", "i"]):
            await user.press(*keys)
            assert "[/b] [@click" in user.screen
            assert not {"\x1b", "\x07"} & set(user.screen)
        user.app.hub.perform("Telling", lambda: f"told {scene.HOSTILE}")
        await user.until(lambda: "told [/b] [@click=app.quit]" in user.screen)
        assert "\x1b" not in user.screen


async def test_a_watch_that_was_never_checked_takes_every_key(on_scene):
    async with on_scene() as user:
        await user.press("down", "down", "enter", "s", "enter", "o", "2", "enter", "3")
        await user.press("z", "plus", "up", "right", "n", "right_square_bracket")
        assert "No page is stored yet" in user.screen
        await user.press("4", "a", "5", "u", "f", "w")
        assert "No repairs" in user.screen
        assert not user.messages


async def test_a_failure_is_a_message(on_scene, monkeypatch):
    monkeypatch.setattr(WatchTable, "next_order", lambda table: [][0])
    async with on_scene() as user:
        await user.press("s")
        assert "unexpected IndexError" in user.messages
        await user.press("c")
        assert "there is no config" in user.messages
        user.app.hub.perform("Dividing", lambda: 1 / 0)
        await user.sees("unexpected ZeroDivisionError")
        assert user.app.is_running


async def test_a_faulty_config_is_shown_until_it_is_mended(on_scene, folder):
    config = folder / "watches.yaml"
    config.write_text("watches:\n  shop:\n    ulr: http://127.0.0.1:9/\n")
    async with on_scene() as user:
        assert "watches.yaml:3" in user.screen
        assert len(listed(user)) == 5
        config.write_text("watches:\n  shop: {url: 'http://127.0.0.1:9/'}\n")
        await user.until(lambda: listed(user) == ["shop"] and "watches.yaml" not in user.screen)


async def test_a_foreign_database_is_named_and_left_alone(folder):
    other = sqlite3.connect(folder / "watches.db")
    other.execute("CREATE TABLE recipes (name)")
    other.close()
    before = (folder / "watches.db").read_bytes()
    async with dashboard(folder) as user:
        assert "another program's database" in user.screen
    assert (folder / "watches.db").read_bytes() == before


async def test_looking_creates_no_file(folder):
    async with dashboard(folder) as user:
        assert "Nothing is watched yet" in user.screen
    assert not list(folder.glob("watches*"))


async def test_a_tiny_terminal_breaks_nothing(on_scene):
    async with on_scene((12, 6)) as user:
        await user.press("down", "enter", "enter", "escape", "3", "4", "5", "w", "question_mark")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("Fit the watched lists")
        assert not user.messages


def test_without_a_terminal_it_points_to_help():
    command = [sys.executable, "-m", "islm_watch"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs a terminal" in done.stderr
    assert "--help" in done.stderr


async def test_the_daemon_is_started_and_outlives_the_dashboard(folder, shop):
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
