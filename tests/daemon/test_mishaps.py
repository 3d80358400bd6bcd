"""Kills, locks, a full disk and damage."""

import json
import resource
import sqlite3
from contextlib import closing, contextmanager

import pytest

from islm_watch.store.daemon_state import running_daemon
from tests.daemon.running import PATIENCE, has_ended, shop, until, watch_of


@pytest.fixture
def daemon(home, site):
    notify = [{"webhook": site.serve("/hook")}]
    home.configure({"shop": watch_of(site.serve("/", shop()), notify=notify)})
    daemon = home.daemon()
    daemon.expect("check", status="ok")
    return daemon


def sent(site):
    return [json.loads(request.body) for request in site.requests_to("/hook")]


def test_kill_9_leaves_no_worker_and_an_unsent_alert_keeps_its_id(home, site, daemon):
    site.serve("/hook", status=503)
    site.serve("/", shop(19))
    until(lambda: sent(site))
    family = daemon.family()
    daemon.kill()
    daemon.wait()
    assert family
    until(lambda: all(map(has_ended, family)))
    assert running_daemon(home.db) is None

    site.serve("/hook")
    attempts = len(sent(site))
    home.daemon().expect("check", status="ok")
    until(lambda: len(sent(site)) > attempts)
    assert len({alert["id"] for alert in sent(site)}) == 1
    assert home.value("SELECT count(*) FROM changes") == 1


def test_a_dead_worker_is_replaced(site, daemon):
    family = daemon.family()
    for worker in family:
        worker.kill()
    until(lambda: all(map(has_ended, family)))
    site.serve("/", shop(19))
    daemon.expect("check", changes=1)
    assert not daemon.events("check", status="unavailable")


@contextmanager
def locked(home, _daemon):
    with closing(sqlite3.connect(home.db, timeout=PATIENCE)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full(_home, daemon):
    """The kernel refuses to let the daemon write past the first 4 KB of any file."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit another process")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    yield
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("mishap", [locked, full])
def test_checks_wait_for_the_database_and_lose_nothing(home, site, daemon, mishap):
    with mishap(home, daemon):
        site.serve("/", shop(19))
        daemon.expect("database_trouble")
        assert mishap.__name__ in until(lambda: running_daemon(home.db).problem)
    until(lambda: sent(site))
    until(lambda: running_daemon(home.db).problem is None)
    assert daemon.stop() == 0
    assert [len(alert["changes"]) for alert in sent(site)] == [1]
    assert home.value("PRAGMA integrity_check") == "ok"


def test_a_damaged_database_is_left_alone(home, site):
    home.configure({"shop": watch_of(site.serve("/", shop()))})
    home.db.write_bytes(b"no database at all" * 500)
    result = home.run("daemon")
    assert (result.returncode, "damaged" in result.stderr) == (2, True)
    assert "Traceback" not in result.stderr
    assert home.db.read_bytes() == b"no database at all" * 500


def test_a_backup_can_be_made_meanwhile_and_a_replaced_database_stops_the_daemon(home, daemon):
    assert home.run("backup", "copy.db").returncode == 0
    with closing(sqlite3.connect(home.folder / "copy.db")) as copy:
        assert copy.execute("SELECT count(*) FROM records").fetchone() == (6,)
    home.db.unlink()
    assert "removed or replaced" in daemon.expect("failed")["message"]
    assert daemon.wait(PATIENCE) == 2
