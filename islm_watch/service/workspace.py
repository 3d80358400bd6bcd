"""A config and its database: what every use case works on."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from islm_watch.config.paths import config_files
from islm_watch.config.problems import ConfigError
from islm_watch.store.daemon_state import DaemonState, running_daemon
from islm_watch.store.database import Database, open_database
from islm_watch.store.errors import NotStoredError

if TYPE_CHECKING:
    from islm_watch.config.model import Config

FileStamps: TypeAlias = list[tuple[str, int, int, int]]


class Workspace:
    """Any thread may use it: each use case opens a connection of its own."""

    def __init__(self, config_path: Path, db_path: Path) -> None:
        self.config_path, self.db_path = config_path, db_path
        self._loading = threading.Lock()
        self._loaded: tuple[FileStamps, Config | ConfigError] | None = None

    @property
    def has_config(self) -> bool:
        return bool(config_files(self.config_path))

    def config(self, *, missing_ok: bool = False) -> "Config":
        """Parsed again only after an edit. Raises `ConfigError`."""
        from islm_watch.config.load import load_config  # commands that only read do without

        with self._loading:
            if not (stamps := file_stamps(self.config_path)):
                return load_config(self.config_path, missing_ok=missing_ok)
            if self._loaded is None or self._loaded[0] != stamps:
                try:
                    self._loaded = stamps, load_config(self.config_path)
                except ConfigError as error:
                    self._loaded = stamps, error
            if isinstance(result := self._loaded[1], ConfigError):
                raise result.with_traceback(None)
            return result

    def daemon(self) -> DaemonState | None:
        return running_daemon(self.db_path)

    def database(self, *, create: bool = False) -> Database:
        """Without `create`, a missing file reads as an empty database and stays missing."""
        return open_database(self.db_path, create=create)

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        """One consistent state of a database that exists."""
        if not self.db_path.exists():
            raise NotStoredError(
                f"there is no database at {self.db_path} yet; `islm-watch check` starts one"
            )
        with self.database() as db, db.snapshot():
            yield db


def file_stamps(config_path: Path) -> FileStamps:
    """They differ after any edit of the config."""
    stamps = []
    with suppress(ConfigError):  # loading will name the cause
        for file in config_files(config_path):
            with suppress(OSError):
                stat = file.stat()
                stamps.append((str(file), stat.st_ino, stat.st_size, stat.st_ctime_ns))
    return stamps
