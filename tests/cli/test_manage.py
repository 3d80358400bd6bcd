import stat

import pytest
from click.testing import CliRunner

from islm_watch.cli.main import cli
from islm_watch.errors import IslmWatchError
from islm_watch.service.checks import chosen_watches
from islm_watch.service.inbox import mark_changes, mark_read
from islm_watch.service.watches import sync
from islm_watch.store.database import open_database
from islm_watch.store.queries import unread_changes
from islm_watch.store.watches import all_watches, get_watch
from tests.support.lamp_shop import LAMPS, LampShop, new_design, old_design


@pytest.fixture
def shop(site, tmp_path):
    shop = LampShop(site, tmp_path)
    shop.check_here()
    shop.show(old_design(LAMPS | {"Cedar Lamp": "29.90"}))
    shop.check_here()
    return shop


@pytest.fixture
def db(shop):
    with open_database(shop.db_file) as db:
        yield db


@pytest.fixture
def run(shop):
    def run(*arguments):
        arguments = ["--config", str(shop.config_file), *map(str, arguments)]
        return CliRunner().invoke(cli, arguments, catch_exceptions=False).output

    return run


def history(db):
    query = "SELECT name, (SELECT count(*) FROM changes WHERE watch_id = w.id) FROM watches w"
    return dict(map(tuple, db.rows(query)))


def test_a_paused_watch_is_checked_only_by_name(shop, db, run):
    with shop.config_file.open("a") as file:
        file.write("  unchecked: {url: page.html}\n")
    run("pause", "lamps", "unchecked")
    assert chosen_watches(shop.workspace) == []
    assert [watch.name for watch in chosen_watches(shop.workspace, ["Lamps"])] == ["lamps"]
    run("resume", "lamps")
    assert [watch.name for watch in chosen_watches(shop.workspace)] == ["lamps"]
    with pytest.raises(IslmWatchError, match="lamps"):
        run("pause", "lamp")


def test_rename_moves_the_yaml_the_history_and_the_view(shop, db, run):
    run("rename", "lamps", "lights")
    assert (list(shop.config.watches), history(db)) == (["lights"], {"lights": 1})
    assert db.value("SELECT count(*) FROM watch_lights") == 6
    assert shop.check_here("lights").changes == []


def test_rename_after_the_yaml_was_edited_by_hand(shop, db, run):
    shop.config_file.write_text(shop.config_file.read_text().replace("  lamps:", "  lights:"))
    shop.check_here("lights")
    assert history(db) == {"lamps": 1, "lights": 0}
    run("rename", "lamps", "lights")
    assert history(db) == {"lights": 1}


def test_a_refused_rename_changes_nothing(shop, db, run):
    with shop.config_file.open("a") as file:
        file.write("  other: {url: page.html}\n")
    sync(db, shop.config)
    with pytest.raises(IslmWatchError, match="already"):
        run("rename", "lamps", "other")
    with pytest.raises(IslmWatchError, match="already"):
        run("rename", "other", "lamps")
    assert history(db) == {"lamps": 1, "other": 0}


def test_data_outlives_the_yaml_until_it_is_forgotten(shop, db, run):
    shop.config_file.write_text("watches: {}\n")
    sync(db, shop.config)
    assert history(db) == {"lamps": 1}
    assert "6 records, 1 change" in run("forget", "lamps")
    own = ("clock", "sqlite_sequence", "_sqlite_migrations")
    tables = [row[0] for row in db.rows("SELECT name FROM sqlite_master WHERE type != 'index'")]
    tables = [name for name in tables if name not in own and not name.startswith("on_")]
    assert [name for name in tables if db.value(f"SELECT count(*) FROM {name}")] == []


def test_a_forgotten_watch_that_is_still_configured_starts_afresh(shop, db, run):
    run("forget", "lamps")
    assert get_watch(db, "lamps").status == "new"
    assert shop.check_here().baseline


def test_backup_holds_what_was_committed_while_a_writer_is_busy(shop, db, run, tmp_path):
    copy = tmp_path / "copies" / "monday.db"
    committed = list(all_watches(db))
    with db.transaction():
        db.execute("DELETE FROM changes")
        run("backup", copy)
    assert [file.name for file in copy.parent.iterdir()] == ["monday.db"]
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with open_database(copy) as restored:
        assert history(restored) == {"lamps": 1}
        assert list(all_watches(restored)) == committed
    with pytest.raises(IslmWatchError, match="exists already"):
        run("backup", copy)
    with pytest.raises(IslmWatchError, match="the database itself"):
        run("backup", shop.db_file, "--force")


def test_a_removed_watch_leaves_the_config_and_keeps_its_data(shop, run):
    assert "Removed lamps" in run("remove", "lamps")
    assert "lamps:" not in shop.config_file.read_text()
    assert "Cedar Lamp" in run("records", "lamps")


def test_a_change_is_unread_until_it_is_marked(shop, db, run):
    assert "Cedar Lamp" in run("changes", "--unread")
    assert "1 unread" in run("status")
    assert run("read", "lamps") == "Marked 1 change as read.\n"
    assert run("changes", "--unread") == "No unread changes.\n"
    shop.show(old_design(LAMPS | {"Cedar Lamp": "29.90", "Linen Shade": "20.00"}))
    shop.check_here()
    unread = run("changes", "lamps", "--unread")
    assert ("Linen Shade" in unread, "Cedar Lamp" in unread) == (True, False)
    assert run("read") == "Marked 1 change as read.\n"
    assert get_watch(db, "lamps").unread == 0


def test_marking_stops_at_the_last_change_shown_and_a_rollback_withdraws_the_rest(shop, db, run):
    shop.show(new_design(LAMPS | {"Cedar Lamp": "25.00"}))
    shop.check_here()
    assert (mark_read(shop.workspace, up_to=1), get_watch(db, "lamps").unread) == (1, 1)
    run("rollback", "lamps")
    assert get_watch(db, "lamps").unread == 0
    mark_changes(shop.workspace, [1], read=False)
    assert [logged.id for logged in unread_changes(db)] == [1]
