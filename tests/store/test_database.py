import copy
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest
import sqlite_utils

from islm_watch.store import database
from islm_watch.store.database import open_database
from islm_watch.store.errors import NotStoredError, StoreBusyError, StoreError
from islm_watch.store.locks import FileLocks
from islm_watch.store.schema import migrations
from islm_watch.store.watches import Listing, all_watches, get_watch, register, set_paused


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "données du ménage" / "watches.db"
    with open_database(path) as db:
        register(db, [Listing(f"watch-{n}", "http://127.0.0.1/" + "x" * 200) for n in range(200)])
    return path


def change(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql, parameters)


def assert_refused_untouched(path, words):
    before = path.read_bytes()
    with pytest.raises(StoreError, match=words), open_database(path) as db:
        list(all_watches(db))
    assert path.read_bytes() == before


def test_all_its_files_are_for_the_owner_only(path):
    with open_database(path) as db:
        set_paused(db, "watch-1", True)
        modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert "watches.db-wal" in modes
    assert set(modes.values()) == {0o600}


def with_a_later_step(step):
    later = copy.deepcopy(migrations)
    later(name="9000_later")(step)
    return later


def test_a_later_step_is_applied_and_the_data_stays(path, monkeypatch):
    later = with_a_later_step(lambda db: db.table("notes").create({"text": str}))
    monkeypatch.setattr(database, "migrations", later)
    with open_database(path) as db:
        assert db.value("SELECT count(*) FROM notes") == 0
        assert len(list(all_watches(db))) == 200


def test_a_step_that_fails_leaves_nothing_behind(path, monkeypatch):
    script = "CREATE TABLE notes (text TEXT); DELETE FROM watches; SELECT no_such_function();"
    later = with_a_later_step(lambda db: db.executescript(script))
    with monkeypatch.context() as patch, pytest.raises(sqlite3.OperationalError):
        patch.setattr(database, "migrations", later)
        open_database(path)
    with open_database(path) as db:
        assert "notes" not in db.table_names()
        assert len(list(all_watches(db))) == 200


def test_a_newer_database_is_refused(path):
    with sqlite_utils.Database(path) as newer:
        with_a_later_step(lambda db: None).apply(newer)
    assert_refused_untouched(path, "newer islm-watch")


def test_too_old_a_sqlite_is_named(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    assert_refused_untouched(path, r"has SQLite 3\.31\.1, and islm-watch needs 3\.34 or later")


def test_another_programs_database_is_refused(tmp_path):
    change(tmp_path / "other.db", "CREATE TABLE watches (brand TEXT)")
    assert_refused_untouched(tmp_path / "other.db", "another program")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"watches:\n  a: {}\n" * 20,
        lambda data: b"x",
        lambda data: data[: len(data) // 2],
        lambda data: data[:100] + b"\xff" * (len(data) - 100),
        lambda data: data[:-40_000] + b"\xff" * 40_000,
    ],
    ids=["text", "one byte", "cut short", "schema overwritten", "rows overwritten"],
)
def test_a_damaged_database_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    assert_refused_untouched(path, "damaged")


def test_a_folder_is_no_database(tmp_path):
    with pytest.raises(StoreError, match=str(tmp_path)):
        open_database(tmp_path)


def test_a_reader_creates_nothing(tmp_path):
    with open_database(tmp_path / "none.db", create=False) as db:
        assert list(all_watches(db)) == []
    assert list(tmp_path.iterdir()) == []


def test_a_locked_database_can_be_read_and_says_why_it_cannot_be_written(path):
    with open_database(path) as holder, holder.transaction():
        set_paused(holder, "watch-1", True)
        with open_database(path, patience=0.01) as db:
            assert not get_watch(db, "watch-1").paused
            with pytest.raises(StoreBusyError, match="locked"), db.transaction():
                pass


def test_a_full_disk_undoes_the_whole_transaction(path):
    with open_database(path) as db:
        db.execute(f"PRAGMA max_page_count = {db.value('PRAGMA page_count')}")
        with pytest.raises(StoreBusyError, match="full"), db.transaction():
            set_paused(db, "watch-1", True)
            with db.transaction():
                db.execute("UPDATE watches SET reason = zeroblob(100000)")
        assert not get_watch(db, "watch-1").paused
        assert db.value("PRAGMA integrity_check") == "ok"


def test_an_inner_transaction_fails_alone(path):
    with open_database(path) as db:
        with db.transaction():
            set_paused(db, "watch-1", True)
            with pytest.raises(NotStoredError, match="did you mean watch-2"), db.transaction():
                set_paused(db, "watch-2", True)
                set_paused(db, "wach-2", True)
        assert [watch.name for watch in all_watches(db) if watch.paused] == ["watch-1"]


def test_programs_that_start_together_share_one_new_database(tmp_path):
    program = (
        "import sys, pathlib; from islm_watch.store.database import open_database;"
        "open_database(pathlib.Path(sys.argv[1])).close()"
    )
    command = [sys.executable, "-c", program, tmp_path / "new.db"]
    started = [subprocess.Popen(command) for _ in range(3)]
    assert [process.wait(60) for process in started] == [0, 0, 0]


def test_only_rows_that_were_written_move_on_the_clock(path):
    with open_database(path) as db:
        listings = [Listing(watch.name, watch.url) for watch in all_watches(db)]
        seen = db.value("SELECT seq FROM clock")
        register(db, listings[1:])
        set_paused(db, "WATCH-7", True)
        moved = db.rows("SELECT name, configured FROM watches WHERE seq > ? ORDER BY seq", [seen])
        assert list(map(tuple, moved)) == [("watch-0", 0), ("watch-7", 1)]


def test_a_watchs_lock_is_exclusive_and_ends_with_its_process(path):
    program = (
        "import sys, pathlib; from islm_watch.store.locks import FileLocks;"
        "print(FileLocks(pathlib.Path(sys.argv[1])).acquire(7), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    locks = FileLocks(path)
    with subprocess.Popen([sys.executable, "-c", program, path], text=True, **pipes) as holder:
        assert holder.stdout.readline() == "True\n"
        assert not locks.acquire(7)
        assert locks.acquire(8)
        holder.kill()
    assert locks.acquire(7)
    assert not FileLocks(path).acquire(7)  # nor twice within one process
    locks.release(7)
    assert FileLocks(path).acquire(7)
