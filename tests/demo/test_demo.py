"""The demo as a user runs it: a process of its own, with the real daemon."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from islm_watch.demo.story import SCENES
from islm_watch.store.daemon_state import running_daemon

COMMAND = [sys.executable, "-m", "islm_watch", "demo"]
DEADLINE = 180


@pytest.fixture
def place(tmp_path):
    """Arguments that keep a demo in one folder."""
    return {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path), "TERM": "xterm"}}


def test_the_story_is_told_as_it_happened_and_leaves_nothing(place, tmp_path, site):
    place["env"] |= {"http_proxy": site.origin, "ISLM_WATCH_DB": str(tmp_path / "mine.db")}
    done = subprocess.run(
        [*COMMAND, "--headless"], capture_output=True, text=True, timeout=DEADLINE, **place
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert re.findall(r"(?m)^  (\w+: \w+),", done.stdout) == [
        *["shop: ok", "jobs: ok", "notices: ok", "flats: ok"],
        *["shop: ok", "jobs: ok", "notices: ok"],
        *["shop: ok", "shop: unavailable", "shop: repaired", "shop: ok", "jobs: degraded"],
        *["flats: ok", "flats: repaired"],
    ]
    counts = re.findall(r"(?m)^  \w+: .* (\w+) changes?\b", done.stdout)
    assert counts == ["3", "2", "1", "3", "no", "no", "1", "no", "1", "1"]
    assert "Cedar Lamp: price $59.00 → $39.00" in done.stdout
    assert "关于本周六延长开放至二十二时的通知" in done.stdout
    assert re.search("Boathouse with a mooring.*€3,300", done.stdout)
    assert site.requests == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_demo_cleans_up(place, tmp_path, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "--headless"], **pipes, **place) as demo:
        assert any("shop: ok" in line for line in demo.stdout)
        daemon = running_daemon(next(tmp_path.glob("*/watches.db")))
        demo.send_signal(number)
        assert "Traceback" not in demo.communicate(timeout=DEADLINE)[1]
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(daemon.pid, 0)


def test_the_dashboard_shows_the_story_and_quits(place, tmp_path):
    ours, theirs = pty.openpty()
    place["env"] |= {"COLUMNS": "140", "LINES": "40"}
    first_scene = f"1/{len(SCENES)}".encode()
    with subprocess.Popen(COMMAND, stdin=theirs, stdout=theirs, stderr=theirs, **place) as demo:
        try:
            shown = read_until(ours, lambda seen: first_scene in seen and b"$74.00" in seen)
            os.write(ours, b"q")
            read_until(ours, lambda _: demo.poll() is not None)
        finally:
            demo.terminate()
            os.close(ours)
            os.close(theirs)
    assert b"notices" in shown
    assert demo.returncode == 0
    assert list(tmp_path.iterdir()) == []


def read_until(terminal, condition):
    seen, deadline = b"", time.monotonic() + DEADLINE
    while not condition(seen):
        assert time.monotonic() < deadline, seen[-2000:]
        if select.select([terminal], [], [], 0.1)[0]:
            seen += os.read(terminal, 2**16)
    return seen


def test_without_a_terminal_it_points_to_headless(place):
    done = subprocess.run(COMMAND, capture_output=True, text=True, timeout=DEADLINE, **place)
    assert (done.returncode, "--headless" in done.stderr) == (2, True)
