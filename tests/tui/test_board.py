import pytest

from islm_watch.store.database import open_database
from islm_watch.store.queries import read_news
from islm_watch.store.watches import get_watch, set_paused
from islm_watch.tui.board import Board
from tests.tui import scene


@pytest.fixture
def db(folder):
    scene.write_scene(folder / "watches.db")
    with open_database(folder / "watches.db") as db:
        yield db


@pytest.fixture
def board(db):
    board = Board()
    refresh(board, db)
    return board


def refresh(board, db):
    news = read_news(db, board.position, board.held)
    if news:
        board.take(news)
    return news


def test_a_refresh_reads_only_what_changed(board, db):
    assert refresh(board, db) is None
    scene.add_change(db, get_watch(db, "zines").id, scene.ago(), "added", {"title": "New"})
    news = refresh(board, db)
    assert [watch.row.name for watch in news.watches] == ["zines"]
    assert [logged.change.key for logged in news.changes] == ["New"]
    assert (len(board.watches), len(board.changes)) == (5, 9)


def test_the_tally_follows_the_watches(board, db):
    set_paused(db, "notices", True)
    db.execute("UPDATE watches SET configured = 0 WHERE name = 'zines'")
    refresh(board, db)
    assert +board.counts == {"review": 1, "repaired": 1, "paused": 2}


def test_a_forgotten_watch_leaves_with_its_changes(board, db):
    db.execute("DELETE FROM watches WHERE name = 'shop'")
    refresh(board, db)
    assert board.find("shop") is None
    assert {logged.watch for logged in board.changes} == {"jobs", "notices"}


def test_changes_that_a_rollback_withdrew_leave_the_stream(board, db):
    db.execute("DELETE FROM changes WHERE at = ?", [scene.ago(hours=3)])
    db.execute("UPDATE watches SET rule_version = 1 WHERE name = 'shop'")
    refresh(board, db)
    assert len(board.changes) == 6
