"""CPU to start a command, against a bare Python that imports Click.

python benchmarks/start_up.py
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from per_check import environment
from per_check_shop import page

RUNS = 15  # the least of these counts: a busy machine only ever adds
HELP_TARGET = 3


def cpu_of(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True, env=environment())
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def commands_in(folder):
    (folder / "shop.html").write_bytes(page(1, 0, 0))
    (folder / "watches.yaml").write_text("watches:\n  shop:\n    url: shop.html\n")
    program = [Path(sys.executable).with_name("islm-watch"), "--config", folder / "watches.yaml"]
    program += ["--db", folder / "watches.db"]
    cpu_of([*program, "check"])
    commands = {"python, importing Click": [sys.executable, "-c", "import click"]}
    for arguments in ("--help", "status", "records shop", "repairs", "check"):
        commands[f"islm-watch {arguments}"] = [*program, *arguments.split()]
    return commands


def main():
    with tempfile.TemporaryDirectory() as folder:
        commands = commands_in(Path(folder))
        rounds = [[cpu_of(command) for command in commands.values()] for _ in range(RUNS)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(commands, best, strict=True):
        target = f"  (target {HELP_TARGET})" if name.endswith("--help") else ""
        print(f"{name:26}{seconds * 1000:5.0f} ms {seconds / best[0]:5.1f} x{target}")


if __name__ == "__main__":
    main()
