"""The demo's temporary world: the sample sites, a config, a database and a real daemon."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from islm_watch.config.paths import CONFIG_NAME, DATABASE_NAME
from islm_watch.daemon.control import daemon_command, stop_daemon
from islm_watch.demo.sites import SampleSites

STOP_SECONDS = 10.0  # a drain of three checks on loopback takes well under one


class Stage(NamedTuple):
    sites: SampleSites
    config: Path
    db: Path
    log: Path
    daemon: subprocess.Popen[bytes]


@contextmanager
def set_stage() -> Iterator[Stage]:
    """Nothing is left behind: no process, no port and no file."""
    with TemporaryDirectory(prefix="islm-watch-demo-") as folder, SampleSites() as sites:
        config, db, log = (Path(folder, name) for name in (CONFIG_NAME, DATABASE_NAME, "log.txt"))
        config.write_text(sites.watches_yaml(), "utf-8")
        with _daemon(config, db, log) as daemon:
            yield Stage(sites, config, db, log, daemon)


@contextmanager
def _daemon(config: Path, db: Path, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        process = subprocess.Popen(
            daemon_command(config, db, ["--exit-with-parent"]),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C is for the demo, which then stops the daemon in order
        )
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        stop_daemon(db)  # one that was started from the dashboard
