"""What one check costs the daemon's own process, with local workers and with a broker.

    python benchmarks/coordinator.py [--watches 300]

That process has one thread for Python, so this cost sets how many watches one daemon can carry.
It needs the `cluster` extra and redis-server. The pages are those of per_check.py.
"""

import argparse
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from daemon_rig import Program, Sites, Tree, checks_stored, query, start_daemon
from per_check import SELECTORS
from per_check_shop import page

# Each round's cuts in a price, and minutes in the footer.
ROUNDS = {"unchanged": (0, 0), "footer changed": (0, 1), "one price changed": (1, 1)}
USABLE_SHARE = 0.7  # of a core; the rest absorbs bursts
INTERVAL = 300


@contextmanager
def redis_server(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            yield f"redis://127.0.0.1:{port}/0", Tree(server.pid)
        finally:
            server.terminate()


def one_round(folder, watches, others):
    """Milliseconds a check, in the daemon's process and in each of the others."""
    if (folder / "watches.db").exists():
        query(folder, "UPDATE schedule SET next_due = 0")
    with start_daemon(folder) as daemon:
        done = checks_stored(folder)
        # The first few checks pay for imports and connections.
        daemon.wait_for(lambda: checks_stored(folder) >= done + watches // 10)

        def reading():
            cpu = [daemon.cpu(main_only=True), *(other.cpu() for other in others)]
            return checks_stored(folder), cpu

        first, before = reading()
        daemon.wait_for(lambda: checks_stored(folder) >= (done // watches + 1) * watches)
        last, after = reading()
    return [1000 * (b - a) / (last - first) for a, b in zip(before, after, strict=True)]


def measure(watches, *, cluster):
    state = [0, 0]
    sites = Sites(lambda path, _: (200, page(int(path[1:]), *state)), max(1, watches // 10))
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, others, settings = Path(name), [], ""
        if cluster:
            url, redis = stack.enter_context(redis_server(folder))
            worker = Program(folder, "worker", "--broker", url, "--concurrency", "2")
            others, settings = [redis, stack.enter_context(worker)], f"broker: {url}\n"
        entries = (f"  w{n}:\n    url: {sites.url(n, f'/{n}')}{SELECTORS}" for n in range(watches))
        config = f"{settings}defaults: {{every: 1d, delay: 0s}}\nwatches:\n{''.join(entries)}"
        (folder / "watches.yaml").write_text(config)
        one_round(folder, watches, others)
        for scenario, state[:] in ROUNDS.items():
            own, *rest = one_round(folder, watches, others)
            carried = USABLE_SHARE * INTERVAL * 1000 / own
            beside = " (Redis {:.2f} ms, workers {:.1f} ms)".format(*rest) if rest else ""
            print(f"  {scenario:<18}{own:5.1f} ms: {carried:7,.0f} watches at 5 minutes{beside}")
        assert query(folder, "SELECT DISTINCT status FROM runs") == [("ok",)]
        assert query(folder, "SELECT count(*) FROM changes") == [(watches,)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--watches", type=int, default=300)
    watches = parser.parse_args().watches
    for title, cluster in (("With local workers", False), ("With a broker", True)):
        print(title)
        measure(watches, cluster=cluster)


if __name__ == "__main__":
    main()
