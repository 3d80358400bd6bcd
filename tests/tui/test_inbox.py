from islm_watch.store.database import open_database
from islm_watch.store.watches import get_watch
from tests.tui import scene


def unread(folder):
    with open_database(folder / "watches.db") as db:
        return [get_watch(db, name).unread for name in ("jobs", "notices", "shop")]


async def test_changes_are_marked_read_one_by_one_and_unread_again(on_scene, folder):
    async with on_scene() as user:
        assert "8 unread" in user.screen
        await user.press("i", "m", "m")
        assert unread(folder) == [0, 0, 6]
        assert "http://127.0.0.1:9/cedar-lamp" in user.screen
        await user.press("up", "m")
        assert unread(folder) == [0, 1, 6]
        await user.press("slash")
        await user.fill("cedar", "enter", "M")
        assert unread(folder) == [0, 1, 2]
        await user.press("escape", "escape", "down", "m")
        assert unread(folder) == [0, 1, 0]
        assert "1 unread" in user.screen


async def test_marking_all_spares_a_change_that_was_not_shown(on_scene, folder, monkeypatch):
    async with on_scene() as user:
        await user.press("i")
        monkeypatch.setattr(user.app.screen, "catch_up", lambda: None)
        with open_database(folder / "watches.db") as db, db.transaction():
            scene.add_change(db, get_watch(db, "jobs").id, scene.ago(), "added", {"title": "Late"})
        await user.press("M")
    assert unread(folder) == [1, 0, 0]
