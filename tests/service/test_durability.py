"""A check is stored whole, with its alerts, or not at all."""

import json
import resource
import signal
import subprocess
import sys

import pytest

from tests.support.lamp_shop import LAMPS, old_design

# Stores a check, and is killed as SQLite begins the nth statement of its transaction.
KILLED_AT = """
import asyncio, os, sys
from pathlib import Path
from islm_watch.config.load import load_config
from islm_watch.fetch.client import Fetcher
from islm_watch.service.commit import commit
from islm_watch.service.executor import perform
from islm_watch.service.commit import prepare
from islm_watch.store.database import open_database

async def fetch(task):
    async with Fetcher() as fetcher:
        return await perform(task, fetcher)

watch, path = load_config(sys.argv[1]).watch("lamps"), Path(sys.argv[2])
with open_database(path) as db:
    task = prepare(db, watch, with_memory=True)
    before = list(db.conn.iterdump())
performed = asyncio.run(fetch(task))
for nth in range(1, 1000):
    if not (child := os.fork()):
        db, left = open_database(path), iter(range(nth - 1, -1, -1))
        db.conn.set_trace_callback(lambda _: next(left) or os.kill(os.getpid(), 9))
        commit(db, watch, task, performed)
        os._exit(0)
    if not os.waitpid(child, 0)[1]:
        break
    with open_database(path) as db:
        assert list(db.conn.iterdump()) == before, nth
print(nth - 1)
"""


@pytest.fixture
def price_drop(shop):
    shop.configure(f"notify: [{{webhook: '{shop.site.serve('/hook')}'}}]")
    shop.check_here()
    shop.show(old_design(LAMPS | {"Cedar Lamp": "29.90"}))


def assert_delivered_once(shop, db):
    assert shop.run("check").returncode == 0
    [alert] = [json.loads(request.body) for request in shop.site.requests_to("/hook")]
    assert [change["old"] for change in alert["changes"]] == [{"price": 35.5}]
    assert db.value("SELECT count(*) FROM changes") == 1
    assert db.value("PRAGMA integrity_check") == "ok"


def test_a_kill_at_any_statement_loses_nothing(shop, db, price_drop):
    command = [sys.executable, "-c", KILLED_AT, shop.config_file, shop.db_file]
    kills = int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert kills > 10
    assert_delivered_once(shop, db)


def test_a_disk_that_takes_no_more_loses_nothing(shop, db, price_drop):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    size = shop.db_file.with_name("watches.db-wal").stat().st_size + 10_000
    refused = shop.run("check", preexec_fn=limit_files)
    assert (refused.returncode, refused.stdout, shop.site.requests_to("/hook")) == (2, "", [])
    assert "disk" in refused.stderr and "Traceback" not in refused.stderr
    assert_delivered_once(shop, db)
