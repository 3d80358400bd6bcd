"""Real islm-watch processes on a folder of their own, and a shop for them to watch."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import psutil
import yaml

PATIENCE = 90.0  # only a failing test waits this long
COMMAND = [sys.executable, "-m", "islm_watch"]
GOODS = ["Cedar Lamp", "Oak Stool", "Wool Rug", "Clay Vase", "Linen Throw", "Brass Hook"]


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.03)
    return result


def shop(lamp_price=20):
    prices = [lamp_price, *range(21, 26)]
    items = "".join(
        f'<li class="item"><h2>{name}</h2><span class="price">${price}.00</span></li>'
        for name, price in zip(GOODS, prices, strict=True)
    )
    return f"<html><title>Shop</title><body><h1>Shop</h1><ul>{items}</ul></body></html>"


def watch_of(url, **settings):
    fields = {"title": "h2", "price": {"css": ".price", "type": "price"}}
    return {"url": url, "records": "li.item", "fields": fields, "key": "title", **settings}


class Gate:
    """A page whose answers wait until the test opens the gate."""

    def __init__(self, site, path="/gated"):
        self.opened = threading.Event()
        self.arrivals = []
        self.url = site.handle(path, self._answer)

    def _answer(self, handler):
        self.arrivals.append(time.monotonic())
        self.opened.wait(PATIENCE)
        body = shop().encode()
        handler.send_response(200)
        handler.send_header("Content-Type", "text/html")
        handler.send_header("Content-Length", str(len(body)))
        handler.end_headers()
        handler.wfile.write(body)


class Running(subprocess.Popen):
    """A command whose JSON log is collected."""

    def __init__(self, arguments, folder, env):
        arguments = [*COMMAND, *arguments, "--log-format", "json", "--verbose"]
        super().__init__(arguments, cwd=folder, env=env, stderr=subprocess.PIPE, text=True)
        self.lines = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.stderr:
            for line in self.stderr:
                self.lines.append(line)

    def events(self, event, **facts):
        entries = (json.loads(line) for line in self.lines if line.startswith("{"))
        return [e for e in entries if e.items() >= {"event": event, **facts}.items()]

    def expect(self, event, count=1, **facts):
        def seen():
            ended = not self._reader.is_alive()
            found = self.events(event, **facts)[count - 1 :]
            assert found or not ended, "".join(self.lines)
            return found

        return until(seen)[0]

    def family(self):
        return psutil.Process(self.pid).children(recursive=True)

    def stop(self):
        self.terminate()
        return self.wait(PATIENCE)

    def kill_all(self):
        if self.poll() is None:
            for process in [psutil.Process(self.pid), *self.family()]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.wait()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Home:
    def __init__(self, folder):
        self.folder = folder
        self.config, self.db = folder / "watches.yaml", folder / "watches.db"
        self.started = []

    def configure(self, watches, **settings):
        defaults = {"every": "1s", "delay": "0s", "robots": False}
        self.config.write_text(yaml.dump({"defaults": defaults, "watches": watches, **settings}))

    def start(self, *arguments, **variables):
        self.started.append(Running(arguments, self.folder, {**os.environ, **variables}))
        return self.started[-1]

    def daemon(self, *options, **variables):
        daemon = self.start("daemon", *options, **variables)
        daemon.expect("started")
        return daemon

    def run(self, *arguments):
        return subprocess.run(
            [*COMMAND, *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def value(self, sql):
        with closing(sqlite3.connect(self.db, timeout=PATIENCE)) as db:
            return db.execute(sql).fetchone()[0]
