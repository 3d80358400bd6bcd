"""The operating system's locks beside the database. They end with the process that holds them."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from islm_watch.store.errors import StoreError

_SET_UP = 0  # watch ids start at 1


def pauses() -> Iterator[float]:
    """Seconds to wait between tries for a lock: short at first, since most checks are."""
    pause = 0.02
    while True:
        yield pause
        pause = min(1.5 * pause, 1.0)


class FileLocks:
    """One byte of one file for each watch, so that 10,000 watches need one descriptor.

    Such locks belong to a process, and closing any descriptor of the file drops them all. So a
    process opens the file once, and keeps its own threads apart with a set.
    """

    def __init__(self, database: Path) -> None:
        self._file = _LockFile.at(Path(f"{database.resolve()}-locks"))

    def acquire(self, watch_id: int) -> bool:
        """Without waiting; False where the watch is being checked already."""
        return self._file.acquire(watch_id)

    def release(self, watch_id: int) -> None:
        self._file.release(watch_id)

    @contextmanager
    def held(self, watch_id: int) -> Iterator[None]:
        """Blocks until the watch is free."""
        for pause in pauses():
            if self.acquire(watch_id):
                break
            time.sleep(pause)
        try:
            yield
        finally:
            self.release(watch_id)

    @contextmanager
    def set_up(self) -> Iterator[None]:
        with self._file.setting_up:
            fcntl.lockf(self._file.descriptor, fcntl.LOCK_EX, 1, _SET_UP)
            try:
                yield
            finally:
                fcntl.lockf(self._file.descriptor, fcntl.LOCK_UN, 1, _SET_UP)


class _LockFile:
    def __init__(self, path: Path) -> None:
        try:
            self.descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise StoreError(f"cannot create {path}: {error.strerror}") from error
        self.setting_up = threading.Lock()
        self._held: set[int] = set()

    @classmethod
    def at(cls, path: Path) -> "_LockFile":
        with _guard:
            if path not in _open_files or not path.exists():
                _open_files[path] = cls(path)
            return _open_files[path]

    def acquire(self, byte: int) -> bool:
        with _guard:
            if byte in self._held:
                return False
            try:
                fcntl.lockf(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
            except (BlockingIOError, PermissionError):
                return False
            self._held.add(byte)
            return True

    def release(self, byte: int) -> None:
        with _guard:
            fcntl.lockf(self.descriptor, fcntl.LOCK_UN, 1, byte)
            self._held.discard(byte)


_guard = threading.Lock()
_open_files: dict[Path, _LockFile] = {}
