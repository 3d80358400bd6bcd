"""CPU and memory per check: `islm-watch check` against urlwatch, on the same loopback watches.

    python benchmarks/per_check.py [--watches 1000] [--rounds 3] [--urlwatch PROGRAM]
                                   [--histories FOLDER]

Each program runs as a user would run it from cron, so start-up and worker processes count. Both
use a CSS selector for the items. The floor is a bare fetch and an lxml parse. Without --urlwatch,
it is installed from pip into a temporary environment of its own. Memory is read from /proc.

With --histories, real pages take the shops' place. FOLDER has a folder for each page, with its
successive versions in UTF-8 (0.html, 1.html, ...) and a case.json of XPaths and types:

    {"selectors": {"records": "//li", "fields": {"title": "./a"}}, "fields": {"title": "text"}}

A watch starts at a version that its selectors fit, and each round shows it the next one, be that
a new record, an outage or a redesign.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
import urllib.request
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lxml import etree

# What happens on the sites before a round, and the target as a share of urlwatch's CPU.
SCENARIOS = {
    "unchanged": (None, 0.3),
    "one price changed": ("/prices", 0.7),
    "footer changed": ("/footer", 0.7),
    "one added, one dropped": ("/records", 0.8),
}
NEXT_VERSION = {"the next version": ("/versions", 0.8)}
FIRST_TARGET = 2.5
UTF8 = etree.HTMLParser(encoding="utf-8")
CHANGES = {None: 0, "/footer": 0, "/prices": 1, "/records": 2}  # in each shop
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


class Watch(NamedTuple):
    ours: str  # its settings, as YAML
    theirs: str
    url: str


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
    if process.returncode not in (0, 1):  # 1: some watch was flagged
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
    def __init__(self, folder, watches):
        config, self._db = folder / "watches.yaml", folder / "watches.db"
        entries = (f"  w{n}:\n    url: {w.url}{w.ours}" for n, w in enumerate(watches))
        config.write_text("defaults:\n  delay: 0s\nwatches:\n" + "".join(entries))
        program = Path(sys.executable).with_name("islm-watch")
        self.command = [program, "check", "--config", config, "--db", self._db]

    def changes_seen(self):
        with closing(sqlite3.connect(self._db)) as db:
            last = "SELECT max(checks) FROM watches"
            return db.execute(f"SELECT count(*) FROM changes WHERE run = ({last})").fetchone()[0]


class Urlwatch:
    def __init__(self, folder, watches, program):
        jobs = folder / "urls.yaml"
        jobs.write_text("---\n".join(f"url: {w.url}\nfilter:\n  - {w.theirs}\n" for w in watches))
        self.command = [program, "--urls", jobs, "--config", folder / "urlwatch.yaml"]
        self.command += ["--cache", folder / "cache.db", "--hooks", folder / "hooks.py"]


@contextmanager
def sites(histories=None):
    command = [sys.executable, Path(__file__).with_name("per_check_shop.py"), histories or "."]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


def shop_watches(origin, count):
    return [Watch(SELECTORS, "css: li.product", f"{origin}/shop/{n}") for n in range(count)]


def history_watches(origin, folder, rounds):
    for file in sorted(folder.glob("*/case.json")):
        case = json.loads(file.read_text("utf-8"))
        records, paths = case["selectors"].get("records"), case["selectors"]["fields"]
        fields = {name: {"xpath": paths[name], "type": t} for name, t in case["fields"].items()}
        settings = {"records": records and {"xpath": records}, "fields": fields}
        ours = "".join(f"\n    {k}: {json.dumps(v)}" for k, v in settings.items() if v) + "\n"
        kept = records or " | ".join(paths.values())
        for start in range(len(list(file.parent.glob("*.html"))) - rounds):
            root = etree.HTML((file.parent / f"{start}.html").read_bytes(), UTF8)
            if root is not None and root.xpath(kept):
                url = f"{origin}/history/{file.parent.name}/{start}"
                yield Watch(ours, f"xpath: {json.dumps(kept)}", url)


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
    ours = monitors[0].changes_seen()
    theirs = sum(line.startswith("CHANGED: ") for line in costs[1].output.splitlines())
    made = CHANGES.get(event)
    if made is not None and (ours, theirs) != (watches * made, watches * bool(made)):
        said = "\n".join(cost.output[-1000:] for cost in costs)
        sys.exit(f"{ours} and {theirs} changes were seen where {watches * made} were made:\n{said}")
    return costs


def report(name, rounds, watches, target):
    """The round with the median ratio, so that the columns agree with it."""
    ours, theirs = sorted(rounds, key=lambda both: both[0].cpu / both[1].cpu)[len(rounds) // 2]
    both = f"{describe(ours, watches)}  {describe(theirs, watches)}"
    print(f"{name:24}{both}  {ours.cpu / theirs.cpu:5.2f}  {target:6.1f}", flush=True)


def describe(cost, watches):
    return f"{cost.cpu / watches * 1000:6.2f} ms {cost.memory:4.0f} MB"


def compare(folder, origin, watches, scenarios, options):
    program, count = options.urlwatch or install_urlwatch(folder / "urlwatch"), len(watches)
    print(f"{count:,} watches; CPU per check and peak memory; median of {options.rounds}")
    print(f"{'':24}{'islm-watch':>17}  {'urlwatch':>17}  ratio  target")
    firsts = []
    for _ in range(options.rounds):
        fresh = Path(tempfile.mkdtemp(dir=folder))
        monitors = [IslmWatch(fresh, watches), Urlwatch(fresh, watches, program)]
        firsts.append(one_round(origin, None, monitors, count))
    report("first check", firsts, count, FIRST_TARGET)
    for name, (event, target) in scenarios.items():
        rounds = [one_round(origin, event, monitors, count) for _ in range(options.rounds)]
        report(name, rounds, count, target)
    floor = measure([sys.executable, "-c", FLOOR, *(watch.url for watch in watches)])
    print(f"{'floor':24}{describe(floor, count)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--watches", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 11), metavar="1-10")
    parser.add_argument("--urlwatch", type=Path, help="an installed urlwatch program")
    parser.add_argument("--histories", type=Path, metavar="FOLDER", help="real pages' versions")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sites(options.histories) as origin:
        watches, scenarios = shop_watches(origin, options.watches), SCENARIOS
        if options.histories:
            found = list(history_watches(origin, options.histories, options.rounds))
            if not found:
                parser.error(f"{options.histories} holds no history that its selectors fit")
            watches = random.Random(0).sample(found, min(options.watches, len(found)))
            scenarios = NEXT_VERSION
        compare(Path(folder), origin, watches, scenarios, options)


if __name__ == "__main__":
    main()
