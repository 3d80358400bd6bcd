"""CPU and memory per check: `islm-watch check` against urlwatch, on the same loopback watches.

    python benchmarks/per_check.py [--watches 1000] [--rounds 3] [--urlwatch PROGRAM]

Each program runs as a user would run it from cron, so start-up and worker processes count. Both
use a CSS selector for the items. The floor is a bare fetch and an lxml parse. Without --urlwatch,
it is installed from pip into a temporary environment of its own. Memory is read from /proc.
"""

import argparse
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import urllib.request
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

# What happens on the sites before a round, and the target as a share of urlwatch's CPU.
SCENARIOS = {
    "unchanged": (None, 0.3),
    "one price changed": ("/prices", 0.7),
    "footer changed": ("/footer", 0.7),
}
SELECTORS = """
    records: li.product
    fields:
      title: h2 a
      link: {css: h2 a, attr: href, type: url}
      price: {css: .price, type: price}
      stock: .stock
"""
FLOOR = """
import sys, httpx
from lxml import etree
with httpx.Client(trust_env=False) as client:
    for url in sys.argv[1:]:
        etree.fromstring(client.get(url).content, etree.HTMLParser())
"""


class Cost(NamedTuple):
    cpu: float  # seconds, with all child processes
    memory: float  # MB: the peak of the process tree's proportional set size
    output: str


def environment():
    """No proxy for loopback, and bytecode is cached as it is for anything installed."""
    kept = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    return kept | {"PYTHONDONTWRITEBYTECODE": ""}


def measure(command):
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment())
        samples, finished = [0.0], threading.Event()

        def sample():
            while not finished.wait(0.1):
                samples.append(tree_memory(process.pid))

        threading.Thread(target=sample, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        finished.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode:
        sys.exit(f"{command[0]} exited with {process.returncode}:\n{text[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, max(samples), text)


def tree_memory(pid):
    total = 0.0
    with suppress(OSError, IndexError):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        total += int(rollup.split("\nPss:")[1].split()[0]) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(map(tree_memory, children.read_text().split()))
    return total


class IslmWatch:
    def __init__(self, folder, urls):
        config, self._db = folder / "watches.yaml", folder / "watches.db"
        watches = (f"  shop-{n}:\n    url: {url}{SELECTORS}" for n, url in enumerate(urls))
        config.write_text("defaults:\n  delay: 0s\nwatches:\n" + "".join(watches))
        program = Path(sys.executable).with_name("islm-watch")
        self.command = [program, "check", "--config", config, "--db", self._db]

    def changes_seen(self, _output):
        with closing(sqlite3.connect(self._db)) as db:
            last = "SELECT max(checks) FROM watches"
            return db.execute(f"SELECT count(*) FROM changes WHERE run = ({last})").fetchone()[0]


class Urlwatch:
    def __init__(self, folder, urls, program):
        jobs = folder / "urls.yaml"
        jobs.write_text("---\n".join(f"url: {u}\nfilter:\n  - css: li.product\n" for u in urls))
        self.command = [program, "--urls", jobs, "--config", folder / "urlwatch.yaml"]
        self.command += ["--cache", folder / "cache.db", "--hooks", folder / "hooks.py"]

    def changes_seen(self, output):
        return sum(line.startswith("CHANGED: ") for line in output.splitlines())


@contextmanager
def shops():
    script = Path(__file__).with_name("per_check_shop.py")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def install_urlwatch(folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "urlwatch"], check=True)
    return folder / "bin/urlwatch"


def one_round(origin, event, monitors, watches):
    """Each monitor must see exactly the changes that were made, or its cost means nothing."""
    if event:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(origin + event, b"").close()
    costs = [measure(monitor.command) for monitor in monitors]
    for monitor, cost in zip(monitors, costs, strict=True):
        seen, made = monitor.changes_seen(cost.output), watches * (event == "/prices")
        if seen != made:
            sys.exit(f"{type(monitor).__name__} saw {seen} changes where {made} were made")
    return costs


def describe(costs, watches):
    cpu = statistics.median(cost.cpu for cost in costs) / watches * 1000
    return f"{cpu:6.2f} ms {max(cost.memory for cost in costs):4.0f} MB"


def compare(folder, origin, options):
    urls = [f"{origin}/shop/{number}" for number in range(options.watches)]
    program = options.urlwatch or install_urlwatch(folder / "urlwatch")
    monitors = [IslmWatch(folder, urls), Urlwatch(folder, urls, program)]
    print(f"{len(urls):,} watches; CPU per check and peak memory; median of {options.rounds}")
    print(f"{'':20}{'islm-watch':>17}  {'urlwatch':>17}  ratio  target")
    first = one_round(origin, None, monitors, len(urls))
    print(f"{'first check':20}{describe(first[:1], len(urls))}  {describe(first[1:], len(urls))}")
    for name, (event, target) in SCENARIOS.items():
        rounds = [one_round(origin, event, monitors, len(urls)) for _ in range(options.rounds)]
        ratio = statistics.median(ours.cpu / theirs.cpu for ours, theirs in rounds)
        both = "  ".join(describe(costs, len(urls)) for costs in zip(*rounds, strict=True))
        print(f"{name:20}{both}  {ratio:5.2f}  {target:6.1f}", flush=True)
    floor = [measure([sys.executable, "-c", FLOOR, *urls]) for _ in range(options.rounds)]
    print(f"{'floor':20}{describe(floor, len(urls))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--watches", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 11), metavar="1-10")
    parser.add_argument("--urlwatch", type=Path, help="an installed urlwatch program")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, shops() as origin:
        compare(Path(folder), origin, options)


if __name__ == "__main__":
    main()
