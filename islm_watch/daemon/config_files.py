"""Notice that the config has been edited."""

import time
from contextlib import suppress
from pathlib import Path

from islm_watch.config.paths import config_files
from islm_watch.config.problems import ConfigError

MAX_CPU_SHARE = 0.003  # a folder of thousands of files is looked at less often


class ConfigFiles:
    """Make this before reading the files, so that an edit during the reading is noticed too."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken = self._seen = self._look()
        self._next_look = 0.0

    def edited(self) -> bool:
        """True once for each edit, after two looks agree: an editor may be half way through."""
        if time.monotonic() < self._next_look:
            return False
        started = time.thread_time()
        before, self._seen = self._seen, self._look()
        if self._seen == self._taken:
            self._next_look = time.monotonic() + (time.thread_time() - started) / MAX_CPU_SHARE
        elif self._seen == before:
            self._taken = self._seen
            return True
        return False

    def _look(self) -> list[tuple[object, ...]]:
        marks: list[tuple[object, ...]] = []
        with suppress(ConfigError):  # loading will name the cause
            for file in config_files(self._path):
                with suppress(OSError):
                    stat = file.stat()
                    marks.append((str(file), stat.st_ino, stat.st_size, stat.st_ctime_ns))
        return marks
