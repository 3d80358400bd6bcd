"""What the daemon's benchmarks share: loopback sites, and islm-watch processes to measure."""

import asyncio
import os
import re
import resource
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import psutil

from islm_watch.store.daemon_state import running_daemon

MEGABYTE = 2**20


class Sites:
    """Each port is an origin. `answer(path, body)` gives a status and a page, in one thread."""

    def __init__(self, answer, origins=1):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4 * origins)), hard))
        self._answer = answer
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        starts = (asyncio.start_server(self._talk, "127.0.0.1", 0) for _ in range(origins))
        self._servers = [asyncio.run_coroutine_threadsafe(s, loop).result() for s in starts]

    def url(self, number, path):
        server = self._servers[number % len(self._servers)]
        return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}{path}"

    async def _talk(self, reader, writer):
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                length = re.search(r"(?im)^content-length: (\d+)", head)
                sent = await reader.readexactly(int(length[1])) if length else b""
                path = head.split()[1]
                status, page = (404, b"") if path == "/robots.txt" else self._answer(path, sent)
                lines = f"HTTP/1.1 {status} -\r\nContent-Type: text/html; charset=utf-8\r\n"
                writer.write(f"{lines}Content-Length: {len(page)}\r\n\r\n".encode() + page)
                await writer.drain()


class Tree:
    """A process with all its children."""

    def __init__(self, pid):
        self.main = psutil.Process(pid)

    def members(self):
        return [self.main, *self.main.children(recursive=True)]

    def cpu(self, *, main_only=False):
        """Seconds, with those of children that have ended."""
        if main_only:
            return sum(self.main.cpu_times()[:2])
        return self._sum(lambda process: sum(process.cpu_times()[:4]))

    def memory(self):
        """MB resident. Pages that processes share count for each of them."""
        return self._sum(lambda process: process.memory_info().rss) / MEGABYTE

    def _sum(self, measure):
        total = 0
        for process in self.members():
            with suppress(psutil.NoSuchProcess):
                total += measure(process)
        return total


class Program(Tree):
    """An islm-watch command on the config in `folder`, stopped at the end of a `with` block."""

    def __init__(self, folder, *arguments):
        self.folder = folder
        environment = {
            name: value
            for name, value in os.environ.items()
            if not (name.lower().endswith("_proxy") or name.startswith("ISLM_WATCH_"))
        }
        command = [sys.executable, "-m", "islm_watch", *arguments]
        with (folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdout=log, stderr=log
            )
        super().__init__(self.process.pid)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def wait_for(self, condition, pause=0.05):
        while not condition():
            if self.process.poll() is not None:
                sys.exit(f"islm-watch ended:\n{(self.folder / 'log').read_text()[-2000:]}")
            time.sleep(pause)


def start_daemon(folder):
    daemon = Program(folder, "daemon", "--exit-with-parent")
    daemon.wait_for(lambda: (state := running_daemon(folder / "watches.db")) and state.ready)
    return daemon


def query(folder, sql):
    with closing(sqlite3.connect(folder / "watches.db", timeout=60)) as db, db:
        return db.execute(sql).fetchall()


def checks_stored(folder):
    return query(folder, "SELECT coalesce(sum(checks), 0) FROM watches")[0][0]


def verdict(name, figure, target, met):
    print(f"{name:<44}{figure:>14}   {target}: {'met' if met else 'MISSED'}")
    return met
