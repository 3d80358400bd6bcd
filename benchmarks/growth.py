"""Ten times the watches, the records or the history should cost at most twelve times the CPU.

    python benchmarks/growth.py [--watches 100] [--config 1000] [--records 500] [--history 10000]

Each size is measured beside its tenfold, with the pool's processes and without start-up.
"""

import argparse
import asyncio
import gc
import io
import os
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from daemon_rig import Sites, Tree, verdict
from per_check import SELECTORS
from per_check_shop import item

from islm_watch.config.load import load_config
from islm_watch.daemon.scheduler import Timers
from islm_watch.service.checks import Checker
from islm_watch.service.export import changes_table
from islm_watch.service.feeds import atom_feed
from islm_watch.service.pool_worker import YOUNG_OBJECTS
from islm_watch.service.watches import sync
from islm_watch.store.database import open_database
from islm_watch.store.export import history_table
from islm_watch.tables import write_table

TARGET = 12
LEAST_SECONDS = 0.5  # a task is repeated until it takes this much: CPU is counted in ticks
FEW_RECORDS = 20


class OrderRunner:
    """Watches of one list, in which a price changes at every request."""

    def __init__(self, folder, watches, records):
        self._items = "".join(item(1, number, 0) for number in range(2, records + 1))
        self._visits = {}
        sites = Sites(self._answer)
        entries = (f"  w{n}:\n    url: {sites.url(0, f'/{n}')}{SELECTORS}" for n in range(watches))
        self.path = folder / "watches.yaml"
        self.path.write_text(f"defaults: {{delay: 0s}}\nwatches:\n{''.join(entries)}")
        self.config, self.db = load_config(self.path), open_database(folder / "watches.db")
        sync(self.db, self.config)
        self.checker = Checker(self.db)

    def _answer(self, path, _body):
        visits = self._visits[path] = self._visits.get(path, 0) + 1
        return 200, f"<title>Shop</title><ul>{item(1, 1, visits % 2)}{self._items}</ul>".encode()

    async def check_all(self):
        for watch in self.config.watches.values():
            report = await self.checker.check(watch)
            assert report.status == "ok", report.reason

    async def load_and_plan(self):
        self.db.execute("DELETE FROM schedule")
        timers = Timers(lambda _watch: None)
        timers.plan(load_config(self.path).watches.values(), self.db)
        timers.save(self.db)
        timers.close()

    async def export(self):
        for table in (changes_table, history_table):
            write_table(table(self.db, "w0"), "csv", io.StringIO())
        atom_feed(self.db, "w0")

    def repeat_history(self, changes):
        columns = "watch_id, run, at, kind, key, data, raw, old, old_raw, rule_version"
        copy = f"INSERT INTO changes ({columns}) SELECT {columns} FROM changes LIMIT ?"
        while (missing := changes - self.db.value("SELECT count(*) FROM changes")) > 0:
            self.db.execute(copy, [missing])


@asynccontextmanager
async def bench_of(watches=1, records=FEW_RECORDS):
    with tempfile.TemporaryDirectory() as name:
        runner = OrderRunner(Path(name), watches, records)
        with runner.db:
            async with runner.checker:
                yield runner


async def cost(task):
    """The lesser of two measures, as a busy machine only adds to it."""
    return min([await one_measure(task), await one_measure(task)])


async def one_measure(task):
    tree, repeats = Tree(os.getpid()), 0
    while True:
        before, repeats = tree.cpu(), 2 * repeats or 1
        for _ in range(repeats):
            await task()
        if (spent := tree.cpu() - before) >= LEAST_SECONDS:
            return spent / repeats


async def of_watches(count):
    async with bench_of(watches=count) as runner:
        await runner.check_all()
        return {"a check of each": await cost(runner.check_all)}


async def of_config(count):
    async with bench_of(watches=count) as runner:
        return {"load and schedule": await cost(runner.load_and_plan)}


async def of_records(count):
    async with bench_of(records=count) as runner:
        await runner.check_all()
        return {"a check with a change": await cost(runner.check_all)}


async def of_history(count):
    async with bench_of() as runner:
        await runner.check_all()
        await runner.check_all()
        runner.repeat_history(count)
        return {"export": await cost(runner.export), "a check": await cost(runner.check_all)}


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--watches", type=int, default=100)
    parser.add_argument("--config", type=int, default=1000, help="watches")
    parser.add_argument("--records", type=int, default=500)
    parser.add_argument("--history", type=int, default=10_000, help="changes")
    measures = {
        "watches": of_watches,
        "config": of_config,
        "records": of_records,
        "history": of_history,
    }
    gc.set_threshold(YOUNG_OBJECTS)  # as in the daemon
    met = []
    for name, size in vars(parser.parse_args()).items():
        print(f"{name}: {size:,} and {10 * size:,}")
        small, large = await measures[name](size), await measures[name](10 * size)
        for task, seconds in small.items():
            ratio = large[task] / seconds
            title = f"  {task} ({seconds * 1000:,.0f} ms)"
            met.append(verdict(title, f"{ratio:.1f} times", f"at most {TARGET}", ratio <= TARGET))
    return not all(met)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
