"""A progress line on standard error, shown only on a terminal and only once work takes a while."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

DELAY = 0.5  # seconds before the line appears, so that a quick command leaves no flicker
REDRAW = 0.1
BAR_WIDTH = 24
_SPINNER = "|/-\\"
_ERASE = "\r\x1b[K"


class Progress:
    """Use in a `with` block, and print only while it is `hidden`. With no total, it spins."""

    def __init__(self, label: str, total: int = 0) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._drawn = False
        self._screen = threading.Lock()
        self._finished = threading.Event()
        self._drawer = threading.Thread(target=self._draw_until_finished, daemon=True)

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._drawer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._drawer.is_alive():
            self._drawer.join()
        self._erase()

    def advance(self) -> None:
        self._done += 1

    @contextmanager
    def hidden(self) -> Iterator[None]:
        with self._screen:
            self._erase()
            yield

    def _draw_until_finished(self) -> None:
        started = time.monotonic()
        pause = DELAY
        while not self._finished.wait(pause):
            pause = REDRAW
            with self._screen:
                self._drawn = True
                _write(_ERASE + self._line(time.monotonic() - started))

    def _line(self, seconds: float) -> str:
        line = f"{_SPINNER[int(seconds / REDRAW) % len(_SPINNER)]} {self._label}"
        if self._total > 1:
            bar = "#" * (BAR_WIDTH * self._done // self._total)
            line += f" [{bar:.<{BAR_WIDTH}}] {self._done:,}/{self._total:,}"
        return f"{line} {seconds:.0f}s"

    def _erase(self) -> None:
        if self._drawn:
            self._drawn = False
            _write(_ERASE)


def _write(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()
