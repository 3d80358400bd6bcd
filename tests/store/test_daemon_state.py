import os
from datetime import UTC, datetime

import pytest

from islm_watch.store.daemon_state import DaemonError, DaemonState, claim, running_daemon

STATE = DaemonState(4242, datetime(2026, 3, 1, tzinfo=UTC), "watches.yaml")


def test_asking_creates_no_file(tmp_path):
    assert running_daemon(tmp_path / "nowhere" / "watches.db") is None
    assert running_daemon(tmp_path / "watches.db") is None
    assert not list(tmp_path.iterdir())


def test_the_state_lasts_as_long_as_the_claim(tmp_path):
    db = tmp_path / "watches.db"
    with claim(db, STATE) as held:
        assert running_daemon(db) == STATE
        held.update(config_error="line 3: " + "long " * 2000)
        assert "line 3" in running_daemon(db).problem
        held.update(config_error=None)
        assert running_daemon(db).problem is None
    assert running_daemon(db) is None


def test_a_link_to_the_database_shares_its_daemon(tmp_path):
    db, link = tmp_path / "watches.db", tmp_path / "link.db"
    link.symlink_to(db)
    with claim(db, STATE), pytest.raises(DaemonError, match="pid 4242"), claim(link, STATE):
        pass


def test_a_long_silence_is_a_problem(tmp_path):
    db = tmp_path / "watches.db"
    with claim(db, STATE) as held:
        os.utime(tmp_path / "watches.db.daemon.json", (0, 0))
        assert running_daemon(db).problem == "it has stopped responding"
        held.beat()
        assert running_daemon(db).problem is None
