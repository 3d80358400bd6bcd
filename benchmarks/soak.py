"""The daemon on sites that change, fail and get redesigned: once with kills, and once left alone.

    python benchmarks/soak.py [--checks 20000] [--kills 50] [--watches 200] [--seed 1]

Each run must end with every change delivered, none under two ids and none invented. Every third
watch sends digests, and every fourth follows its records' pages, which sometimes fail. A kill is a
SIGKILL at a random moment, in turn to the daemon alone and to its workers too. Memory is flat if,
in the run without kills, the last quarter takes at most 5% more than the second.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from daemon_rig import MEGABYTE, Sites, checks_stored, query, start_daemon, verdict
from soak_sites import World

SETTLE_SECONDS = 90  # for the last changes: more than an outage's backoff and an alert's retry
ORPHAN_SECONDS = 30
FLAT = 1.05
CONFIG = """
defaults:
  every: 1s
  delay: 0s
  notify: [{{webhook: "{hook}"}}]
  alerts: [{{when: [added, changed, removed, returned]}}]
watches:
"""
WATCH = """
  {name}:
    url: {url}
    records: li.product
    fields:
      title: h2 a
      link: {{css: h2 a, attr: href, type: url}}
      price: {{css: .price, type: price}}
"""
FOLLOW = "    follow: {fields: {weight: {css: .weight, type: number}}}\n"
DIGEST = "    digest: 3s\n"


class Run:
    def __init__(self, folder, options):
        self.folder, self.world = folder, World(options.watches, options.seed)
        self.memory, self.survivors = [], []
        sites = Sites(self.world.answer, origins=max(1, options.watches // 5))
        urls = {name: sites.url(n, f"/{name}") for n, name in enumerate(self.world.shops)}
        watches = "".join(
            WATCH.format(name=name, url=url)
            + DIGEST * (number % 3 == 0)
            + FOLLOW * (number % 4 == 0)
            for number, (name, url) in enumerate(urls.items())
        )
        (folder / "watches.yaml").write_text(CONFIG.format(hook=sites.url(0, "/hook")) + watches)

    def until(self, daemon, checks):
        def reached():
            for (name,) in query(self.folder, "SELECT name FROM watches WHERE record_count"):
                self.world.shops[name].has_baseline = True
            self.memory.append(daemon.memory())
            return checks_stored(self.folder) >= checks

        daemon.wait_for(reached, pause=0.25)

    def kill(self, daemon, with_workers):
        main, *workers = daemon.members()
        for process in [main, *workers] if with_workers else [main]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.survivors += workers

    def settle(self, daemon):
        for shop in self.world.shops.values():
            shop.frozen = True
        began = time.monotonic()
        deadline = began + SETTLE_SECONDS
        daemon.wait_for(lambda: not self.world.undelivered() or time.monotonic() > deadline)
        print(f"the last alerts took {time.monotonic() - began:.0f} s")

    def orphans(self):
        _, alive = psutil.wait_procs(self.survivors, ORPHAN_SECONDS)
        return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def soak(options, kills):
    print(f"\n{options.checks:,} checks of {options.watches} watches, with {kills} kills")
    chance, began = random.Random(options.seed), time.monotonic()
    with tempfile.TemporaryDirectory() as name:
        run = Run(Path(name), options)
        for number, checks in enumerate(sorted(chance.sample(range(options.checks), kills))):
            with start_daemon(run.folder) as daemon:
                run.until(daemon, checks)
                time.sleep(chance.random() / 4)
                run.kill(daemon, with_workers=number % 2)
        with start_daemon(run.folder) as daemon:
            run.until(daemon, options.checks)
            run.settle(daemon)
        describe(run, time.monotonic() - began)
        return all([*judge(run), kills or is_flat(run.memory)])


def describe(run, seconds):
    shops = run.world.shops.values()
    events = sum((shop.events for shop in shops), Counter())
    repeats = run.world.receipts.total() - len(run.world.receipts)
    statuses = dict(query(run.folder, "SELECT status, count(*) FROM runs GROUP BY status"))
    size = (run.folder / "watches.db").stat().st_size / MEGABYTE
    print(f"the sites: {sum(len(shop.made) for shop in shops):,} changes, {dict(events)}")
    print(f"stored: {checks_stored(run.folder):,} checks in {seconds:.0f} s, {size:.1f} MB")
    print(f"digests: {len(run.world.digests):,}; followed pages told: {dict(run.world.followed)}")
    print(f"runs kept: {statuses}; alerts repeated under the same id: {repeats}")
    for row in query(run.folder, "SELECT name, reason FROM watches WHERE status = 'broken'"):
        print("still broken:", *row)


def judge(run):
    faults = {
        "changes not delivered": run.world.undelivered(),
        "changes under two ids": run.world.under_two_ids(),
        "changes that never happened": run.world.invented(),
        "digests that differed when repeated": run.world.differing_digests(),
        "followed values wrong or missing": run.world.misread,
        "orphaned workers": run.orphans(),
        "faults in the database": [
            *(row for row in query(run.folder, "PRAGMA integrity_check") if row != ("ok",)),
            *query(run.folder, "PRAGMA foreign_key_check"),
        ],
    }
    for name, found in faults.items():
        yield verdict(name, len(found), "none", not found)
        for fault in found[:3]:
            print("   ", fault)


def is_flat(memory):
    quarter = len(memory) // 4
    early, late = map(statistics.median, (memory[quarter : 2 * quarter], memory[-quarter:]))
    figure = f"{early:.0f}, {late:.0f} MB"
    return verdict("memory, second and last quarter", figure, "flat", late <= early * FLAT)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checks", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=50, help="0 for only the run without kills")
    parser.add_argument("--watches", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    results = [soak(options, kills) for kills in dict.fromkeys([options.kills, 0])]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
