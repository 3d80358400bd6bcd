"""Whether a daemon runs on a database, and what it has to say about itself.

The proof of life is a lock of the operating system, which ends with its process. The details
are in a file of their own, so that they can be told while the database is locked or damaged.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import msgspec

from islm_watch.errors import IslmWatchError
from islm_watch.serial import from_json, to_json

HEARTBEAT_SECONDS = 5.0
STALLED_SECONDS = 120.0  # far more than the longest wait for a locked database
_CLAIM_SECONDS = 1.0  # a reader holds the lock for an instant; only a daemon holds it this long


class DaemonError(IslmWatchError):
    """The daemon cannot be started, stopped or reached."""


class DaemonState(msgspec.Struct, frozen=True):
    pid: int
    started_at: datetime
    config: str
    ready: bool = False  # the watches are loaded and scheduled
    listen: str | None = None  # the listener's URL
    config_error: str | None = None  # the latest edit is faulty, and the config before it runs
    trouble: str | None = None  # why checks cannot be run or stored just now
    stalled: bool = False  # the process exists, but has given no sign of life for long

    @property
    def problem(self) -> str | None:
        """What a health check should fail on."""
        if self.stalled:
            return "it has stopped responding"
        if self.config_error:
            return self.trouble or f"it runs an earlier config: {self.config_error}"
        return self.trouble


def running_daemon(db: Path) -> DaemonState | None:
    """The daemon on this database, if there is one. Creates no file."""
    deadline = time.monotonic() + _CLAIM_SECONDS
    while _is_claimed(db):
        try:
            return _read_state(db)
        except (OSError, msgspec.DecodeError) as error:  # written just after the lock is taken
            if time.monotonic() > deadline:
                raise DaemonError(f"a daemon runs on {db}, but its state: {error}") from error
            time.sleep(0.02)
    return None


def log_path(db: Path) -> Path:
    """Where a detached daemon writes its log."""
    return _beside(db, "log")


class Claim:
    """The one daemon's hold on a database."""

    def __init__(self, db: Path, state: DaemonState) -> None:
        self.state = state
        self._path = _beside(db, "json")
        self._written: DaemonState | None = None

    def update(self, **changes: object) -> None:
        self.state = msgspec.structs.replace(self.state, **changes)
        self.beat()

    def beat(self) -> None:
        """Give a sign of life, and write what is new. On a full disk, the next beat retries."""
        try:
            if self.state != self._written:
                self._write()
            os.utime(self._path)
        except OSError:
            self._written = None

    def _write(self) -> None:
        # In place and padded, because blocks that a file has can be written on a full disk.
        with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(to_json(self.state).encode().ljust(4096))
            file.truncate()
        self._written = self.state


@contextmanager
def claim(db: Path, state: DaemonState) -> Iterator[Claim]:
    """Be the daemon on this database for as long as the block lasts."""
    try:
        db.parent.mkdir(parents=True, exist_ok=True)
        lock = os.open(_beside(db, "lock"), os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise DaemonError(f"cannot write beside {db}: {error.strerror}") from error
    try:
        _acquire(lock, db)
        held = Claim(db, state)
        held.beat()
        try:
            yield held
        finally:
            _beside(db, "json").unlink(missing_ok=True)
    finally:
        os.close(lock)


def _acquire(lock: int, db: Path) -> None:
    deadline = time.monotonic() + _CLAIM_SECONDS
    while not _try_lock(lock, fcntl.LOCK_EX):
        if time.monotonic() > deadline and (other := running_daemon(db)):
            raise already_running(db, other)
        time.sleep(0.02)


def already_running(db: Path, other: DaemonState) -> DaemonError:
    return DaemonError(
        f"a daemon already runs on {db} (pid {other.pid}); `islm-watch daemon stop` ends it"
    )


def _is_claimed(db: Path) -> bool:
    try:
        with _beside(db, "lock").open("rb") as file:
            return not _try_lock(file.fileno(), fcntl.LOCK_SH)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise DaemonError(f"cannot tell whether a daemon runs on {db}: {error}") from error


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _read_state(db: Path) -> DaemonState:
    path = _beside(db, "json")
    state = from_json(path.read_bytes(), DaemonState)
    silence = time.time() - path.stat().st_mtime
    return msgspec.structs.replace(state, stalled=silence > STALLED_SECONDS)


def _beside(db: Path, suffix: str) -> Path:
    real = db.resolve()  # two links to one database share one lock
    return real.with_name(f"{real.name}.daemon.{suffix}")
