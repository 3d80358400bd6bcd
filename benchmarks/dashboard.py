"""The dashboard's first screen and its refresh, with 5,000 watches and with 10.

    python benchmarks/dashboard.py [--watches 5000] [--changes 1000000] [--rounds 5]

The first screen is timed in a new process, in CPU seconds, until its watches and changes are drawn.
A refresh is counted in SQLite's own instructions, after one watch has had one change.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from daemon_rig import verdict

from islm_watch.rules.tree import FieldRule, RuleTree, RuleVersion
from islm_watch.store.database import open_database, stamp
from islm_watch.store.queries import read_news
from islm_watch.store.versions import save_version
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import Listing, register
from islm_watch.tui.board import Board

TARGET = 2
FEW = 10
RECORDS = 20
RULES = RuleTree("//li", (FieldRule("title", "./a", "text"), FieldRule("price", "./b", "price")))

_NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :count)"
_CHANGES = f"""{_NUMBERS}
    INSERT INTO changes (watch_id, run, at, kind, key, data, raw, old, old_raw, rule_version)
    SELECT 1 + i % :watches, 2, :at, 'changed', i % {RECORDS},
        json_object('title', 'Item ' || i, 'price', 9.5),
        json_object('title', 'Item ' || i, 'price', '$9.50'),
        json_object('price', 12), json_object('price', '$12.00'), 1 FROM n"""
_RECORDS = f"""{_NUMBERS}
    INSERT INTO records (watch_id, key, position, data, raw, first_run, first_seen)
    SELECT id, i, i + 1, json_object('title', 'Item ' || i, 'price', 9.5),
        json_object('title', 'Item ' || i, 'price', '$9.50'), 1, :at FROM watches, n"""
_HEALTH = f"""UPDATE watches SET status = iif(id % 9, 'ok', 'unavailable'), rule_version = 1,
    record_count = {RECORDS}, checked_at = :at, trusted_at = :at, changed_at = :at,
    recent = 'oocooooocoooooooocoooooooooooc'"""

_FIRST_SCREEN = """
import os, sys, time
from pathlib import Path
from islm_watch.tui.app import Dashboard

async def watch(pilot):
    while True:
        text = "".join(strip.text for strip in pilot.app.screen._compositor.render_strips())
        if "Recent runs" in text and "$12.00" in text:
            os.write(1, f"{time.process_time()} {time.process_time() - imported}".encode())
            os._exit(0)
        await pilot.pause(0.01)

imported = time.process_time()
folder = Path(sys.argv[1])
app = Dashboard(folder / "watches.yaml", folder / "watches.db")
app.run(headless=True, size=(140, 40), auto_pilot=watch)
"""


def build(folder, watches, changes):
    folder.mkdir()
    listings = [Listing(f"w{n}", f"http://127.0.0.1:9/{n}") for n in range(watches)]
    entries = "".join(f"  {watch.name}:\n    url: {watch.url}\n" for watch in listings)
    (folder / "watches.yaml").write_text(f"watches:\n{entries}")
    at = stamp()
    with open_database(folder / "watches.db") as db, db.transaction():
        register(db, listings)
        db.execute(_HEALTH, {"at": at})
        db.execute(_RECORDS, {"count": RECORDS, "at": at})
        db.execute(_CHANGES, {"count": changes, "watches": watches, "at": at})
        for watch_id in range(1, watches + 1):
            save_version(db, watch_id, RuleVersion(1, RULES, "selectors", ""), at)
            refresh_view(db, watch_id)
    return folder


def first_screen(folder):
    """CPU seconds: in all, and less the imports."""
    command = [sys.executable, "-c", _FIRST_SCREEN, folder]
    environment = os.environ | {"XDG_STATE_HOME": str(folder)}
    done = subprocess.run(command, capture_output=True, check=True, env=environment, timeout=120)
    return tuple(map(float, done.stdout.split()))


def refresh(folder):
    """The rows that one refresh returns, and the instructions that SQLite runs for it."""
    board, steps = Board(), []
    with open_database(folder / "watches.db") as db:
        board.take(read_news(db, board.position, board.held))
        db.execute(_CHANGES, {"count": 1, "watches": 1, "at": stamp()})
        db.execute("UPDATE watches SET changed_at = ? WHERE id = 1", [stamp()])
        db.conn.set_progress_handler(lambda: steps.append(1), 1)
        news = read_news(db, board.position, board.held)
    return len(news.watches) + len(news.changes), len(steps)


def compare(name, few, many, unit):
    print(f"{name}: {few:{unit}} with {FEW} watches, {many:{unit}} with all")
    return verdict("  ratio", f"{many / few:.2f}", f"at most {TARGET}", many <= TARGET * few)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--watches", type=int, default=5000)
    parser.add_argument("--changes", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        few = build(Path(scratch, "few"), FEW, FEW * RECORDS)
        many = build(Path(scratch, "many"), options.watches, options.changes)
        rounds = [(*first_screen(few), *first_screen(many)) for _ in range(options.rounds)]
        times = [statistics.median(column) for column in zip(*rounds, strict=True)]
        counts = list(zip(refresh(few), refresh(many), strict=True))
    met = [
        compare("first screen, CPU seconds", times[0], times[2], ".3f"),
        compare("the same, less imports", times[1], times[3], ".3f"),
        compare("one refresh, rows read", *counts[0], "d"),
        compare("one refresh, SQLite instructions", *counts[1], "d"),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
