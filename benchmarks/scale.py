"""One daemon with many watches: how late its checks start, its memory, and its CPU when idle.

    python benchmarks/scale.py [--watches 10000] [--every 300] [--rounds 1.25]

The pages are those of per_check.py, 100 KB with 50 items and no validators, ten to an origin,
under the default `delay` and robots.txt. The first round learns every watch. In later ones, a tenth
of the pages have a new price and three tenths a new footer. A check starts when its request reaches
the site. For a shorter run at the same load, scale both: --watches 1000 --every 30.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from daemon_rig import Sites, query, start_daemon, verdict
from per_check import SELECTORS
from per_check_shop import page

WATCHES_AN_ORIGIN = 10
ON_TIME_SECONDS = 5
IDLE_SECONDS = 20


class Shops:
    def __init__(self, count):
        self.count = count
        self.arrivals = defaultdict(list)
        self._sites = Sites(self._answer, max(1, count // WATCHES_AN_ORIGIN))

    def write_config(self, folder, every):
        watches = "".join(
            f"  shop-{n}:\n    url: {self._sites.url(n, f'/shop/{n}')}{SELECTORS}"
            for n in range(self.count)
        )
        (folder / "watches.yaml").write_text(f"defaults:\n  every: {every}\nwatches:\n{watches}")

    def _answer(self, path, _body):
        shop = int(path.rpartition("/")[2])
        visits = len(self.arrivals[f"shop-{shop}"])
        self.arrivals[f"shop-{shop}"].append(time.time())
        return 200, page(shop, visits * (shop % 10 == 0), visits * (shop % 10 < 4))


def first_times(folder, every, daemon):
    """Each watch's first due time, from the plan that the daemon has stored."""
    rows = query(folder, "SELECT name, next_due FROM schedule JOIN watches ON id = watch_id")
    start = min(due for _, due in rows)
    # The first few may have been checked already, and moved on by an interval.
    limit = max(start + every - 1e-4, daemon.main.create_time() + every)
    return {name: due - every if due >= limit else due for name, due in rows}


def lateness(shops, first, every, end):
    """Seconds for each check that fell due before `end`; infinite for one that never came."""
    for name, due in first.items():
        arrivals = iter(shops.arrivals[name])
        while due < end:
            yield next(arrivals, float("inf")) - due
            due += every


def under_load(folder, shops, every, rounds):
    shops.write_config(folder, f"{every}s")
    with start_daemon(folder) as daemon:
        began, first, peak = time.time(), first_times(folder, every, daemon), 0.0
        print(f"start-up: {daemon.cpu():.1f} s of CPU")
        for name, length in (("first round", 1), ("later rounds", rounds - 1)):
            cpu, since = daemon.cpu(), time.time()
            while time.time() < since + length * every:
                peak = max(peak, daemon.memory())
                time.sleep(0.25)
            print(f"{name}: {(daemon.cpu() - cpu) / (time.time() - since):.0%} of a core")
        time.sleep(ON_TIME_SECONDS)
    return sorted(lateness(shops, first, every, began + rounds * every)), peak


def when_idle(folder, shops):
    shops.write_config(folder, "1w")
    query(folder, "UPDATE schedule SET next_due = next_due + 86400")
    with start_daemon(folder) as daemon:
        time.sleep(1)
        cpu = daemon.cpu()
        time.sleep(IDLE_SECONDS)
        return (daemon.cpu() - cpu) / IDLE_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--watches", type=int, default=10_000)
    parser.add_argument("--every", type=int, default=300, help="seconds")
    parser.add_argument("--rounds", type=float, default=1.25, help="more than 1")
    options = parser.parse_args()
    shops = Shops(options.watches)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        late, peak = under_load(folder, shops, options.every, options.rounds)
        statuses = dict(query(folder, "SELECT status, count(*) FROM runs GROUP BY status"))
        idle = when_idle(folder, shops)
    on_time = sum(seconds <= ON_TIME_SECONDS for seconds in late) / len(late)
    median, tail = late[len(late) // 2], late[len(late) * 99 // 100]
    print(f"{len(late):,} checks fell due; stored: {statuses}")
    print(f"late by: median {median:.2f} s, 99th percentile {tail:.2f} s, worst {late[-1]:.2f} s")
    met = [
        verdict("started within 5 s", f"{on_time:.2%}", "at least 99%", on_time >= 0.99),
        verdict("peak memory, all processes", f"{peak:.0f} MB", "under 400 MB", peak < 400),
        verdict("CPU when idle", f"{idle:.2%}", "under 1% of a core", idle < 0.01),
    ]
    sys.exit(not all(met) or statuses.keys() != {"ok"})


if __name__ == "__main__":
    main()
