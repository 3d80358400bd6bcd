"""What the SQL views, the alert hook and a long export cost, as ratios within one run.

python benchmarks/export.py [--watches 10000] [--changes 200000]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from islm_watch.check.model import Outcome
from islm_watch.config.model import Alert, Destination, Watch
from islm_watch.config.request import Request
from islm_watch.identity import Change, Record
from islm_watch.rules.tree import FieldRule, RuleTree, RuleVersion
from islm_watch.service.alerting import queue_alerts
from islm_watch.store.database import Database, open_database, stamp
from islm_watch.store.records import RunStamp, write_list
from islm_watch.store.versions import save_version
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import Listing, register

RECORDS = 50
RULES = RuleTree(
    "//li",
    (
        FieldRule("title", "h2", "text"),
        FieldRule("link", "a", "url"),
        FieldRule("price", "b", "price"),
    ),
)
# A child's peak memory starts at its parent's, so the command runs under a small parent.
PEAK_MEMORY = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)"""


def shop(price: int) -> list[Record]:
    names = [{"title": f"Lamp {n}", "link": f"https://shop.test/{n}"} for n in range(RECORDS)]
    typed = {"price": Decimal(price), "price_currency": "USD"}
    return [Record(n["link"], n | {"price": f"${price}"}, n | typed) for n in names]


def add_watches(db: Database, count: int, *, every_view: bool = False) -> None:
    register(db, [Listing(f"w{n:05}", "https://shop.test/") for n in range(count)])
    with db.transaction():
        db.execute("UPDATE watches SET rule_version = 1, status = 'ok', trusted_at = ?", [stamp()])
        for watch_id in range(1, count + 1):
            save_version(db, watch_id, RuleVersion(1, RULES, "selectors", ""), stamp())
            refresh_view(db, watch_id, requested=every_view)


def least_cpu(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(5):
        began = time.process_time()
        for _ in range(repeats):
            work()
        times.append((time.process_time() - began) / repeats)
    return min(times)


def opening(folder: Path, watches: int) -> None:
    costs = []
    for every_view in (False, True):
        path = folder / f"views-{every_view}.db"
        with open_database(path) as db:
            add_watches(db, watches, every_view=every_view)
        costs.append(least_cpu(lambda path=path: open_database(path).close(), 1) * 1000)
    print(
        f"opening {watches:,} watches: {costs[0]:.1f} ms; {costs[1]:.1f} ms "
        f"({costs[1] / costs[0]:.1f} times) if each had a view"
    )


def hook(folder: Path) -> None:
    request, notify = Request("https://shop.test/"), (Destination("webhook", "${HOOK}"),)
    cheap = Watch("w00000", request, notify=notify, alerts=(Alert(where="price < 5"),))
    read, now = Outcome("ok", records=shop(10)), datetime.now(UTC)
    cases = {
        "without notify": (Watch("w00000", request), read),
        "with notify": (Watch("w00000", request, notify=notify), read),
        "with a where, page unchanged": (cheap, Outcome("ok")),
        f"with a where, {RECORDS} records read": (cheap, read),
    }
    with open_database(folder / "hook.db") as db:
        add_watches(db, 1)
        for name, (watch, outcome) in cases.items():
            call = partial(queue_alerts, db, watch, 1, outcome, [], RULES, now)
            print(f"alerts of one check, {name}: {least_cpu(call, 200) * 1e6:.1f} µs")


def streaming(folder: Path, changes: int) -> None:
    for count in (changes // 10, changes):
        with open_database(folder / f"{count}.db") as db, db.transaction():
            add_watches(db, 1)
            for run in range(count // RECORDS):
                records, old = shop(run + 1), {"price": run}
                edits = [Change("changed", r.key, r.values, r.raw, old, old) for r in records]
                write_list(db, RunStamp(1, run, stamp(), 1), records, edits)
    for command in ("changes", "history"):
        (small_mb, small_s), (mb, s) = (
            export(folder / f"{count}.db", command) for count in (changes // 10, changes)
        )
        print(
            f"{command} as CSV, {changes:,} rows: {s:.1f} s and {mb:.0f} MB; against a tenth of "
            f"the rows, {s / small_s:.1f} times the CPU and {mb / small_mb:.2f} times the memory"
        )


def export(db: Path, command: str) -> list[float]:
    argv = [sys.executable, "-m", "islm_watch", command, "w00000", "--db", db, "--format", "csv"]
    measured = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *argv])
    return [float(figure) for figure in measured.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, default=10_000)
    parser.add_argument("--changes", type=int, default=200_000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        opening(Path(folder), options.watches)
        hook(Path(folder))
        streaming(Path(folder), options.changes)


if __name__ == "__main__":
    main()
