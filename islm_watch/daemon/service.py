"""The daemon's life: start, signals, reloads and the end."""

import asyncio
import gc
import logging
import os
import signal
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from islm_watch import __version__
from islm_watch.config.model import Config, Listen, Settings
from islm_watch.daemon.cluster.broker import broker_url
from islm_watch.daemon.config_files import ConfigFiles
from islm_watch.daemon.deliveries import Deliveries
from islm_watch.daemon.loading import load
from islm_watch.daemon.local import LocalChecks
from islm_watch.daemon.logs import facts
from islm_watch.daemon.shift import Checks, Shift
from islm_watch.daemon.tally import Tally
from islm_watch.errors import IslmWatchError
from islm_watch.runner.checker import Checker
from islm_watch.runner.pool_worker import YOUNG_OBJECTS
from islm_watch.store.daemon_state import HEARTBEAT_SECONDS, Claim, DaemonError, DaemonState, claim
from islm_watch.store.database import Database, open_database
from islm_watch.wording import counted

if TYPE_CHECKING:
    from islm_watch.daemon.listener import Listener

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5  # how soon an edit, a pause or a resume is noticed
DRAIN_SECONDS = 15.0  # enough for all but a hanging site; a check cut short is only made again
CLOCK_JUMP_SECONDS = 5.0  # more than NTP ever slews between two ticks


class Options(NamedTuple):
    config: Path
    db: Path
    listen: Listen | None = None  # instead of the config's
    parent: int | None = None  # stop when this is no longer the parent process
    on_ready: Callable[[], None] | None = None


async def run_daemon(options: Options) -> None:
    """Returns when it is told to stop; raises an `IslmWatchError` where it cannot go on."""
    gc.set_threshold(YOUNG_OBJECTS)
    files = ConfigFiles(options.config)
    config = await load(options.config)
    signals = _Signals()
    state = DaemonState(os.getpid(), datetime.now(UTC).replace(microsecond=0), str(options.config))
    with claim(options.db, state) as held, open_database(options.db) as db:
        await _Daemon(options, config, files, signals, held, db).run()
    log.info("stopped", extra=facts("stopped"))


class _Signals:
    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        self.stop = self.reload = False
        self.hurry: asyncio.Future[None] = loop.create_future()
        self._any = asyncio.Event()
        loop.add_signal_handler(signal.SIGTERM, self._on_stop)
        loop.add_signal_handler(signal.SIGINT, self._on_stop)
        loop.add_signal_handler(signal.SIGHUP, self._on_reload)

    async def sleep(self, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self._any.set)
        await self._any.wait()
        timer.cancel()
        self._any.clear()

    def _on_stop(self) -> None:
        if not self.stop:
            log.info("stopping after the checks under way", extra=facts("stopping"))
        elif not self.hurry.done():
            self.hurry.set_result(None)
        self.stop = True
        self._any.set()

    def _on_reload(self) -> None:
        self.reload = True
        self._any.set()


class _Daemon:
    def __init__(
        self,
        options: Options,
        config: Config,
        files: ConfigFiles,
        signals: _Signals,
        held: Claim,
        db: Database,
    ) -> None:
        self._options, self._config, self._files = options, config, files
        self._signals, self._claim, self._db = signals, held, db
        self._tally = Tally()
        self._deliveries = Deliveries(options.db, config.watches)
        self._listener: Listener | None = None
        self._db_file = options.db.stat()
        self._clock_offset = time.time() - time.monotonic()
        self._next_beat = 0.0

    async def run(self) -> None:
        self._listen(self._config.settings)
        try:
            async with self._deliveries:
                while not self._signals.stop:
                    await self._work_shift()
        finally:
            self._close_listener()

    async def _work_shift(self) -> None:
        """Until a stop, or until a reload changes the settings that the shift was made with."""
        settings = self._config.settings
        async with _checks(self._db, settings) as checks:
            shift = Shift(self._db, checks, self._tally, self._deliveries.wake)
            shift.take(self._config)
            try:
                while not self._signals.stop and self._config.settings == settings:
                    self._tick(shift)
                    self._deliveries.raise_fault()
                    await self._signals.sleep(TICK_SECONDS)
                    await self._reload_if_asked(shift)
            finally:
                await self._drain(shift)

    def _tick(self, shift: Shift) -> None:
        offset = time.time() - time.monotonic()
        if abs(jump := offset - self._clock_offset) > CLOCK_JUMP_SECONDS:
            log.info("the clock jumped by %.0f s; planning afresh", jump, extra=facts("clock"))
            shift.plan_afresh()
            self._next_beat = 0.0
        self._clock_offset = offset
        shift.tick()
        if not self._claim.state.ready:
            self._announce(shift)
        if shift.trouble != self._claim.state.trouble or time.monotonic() > self._next_beat:
            self._require_same_file()
            self._claim.update(trouble=shift.trouble)
            self._next_beat = time.monotonic() + HEARTBEAT_SECONDS
        if self._options.parent not in (None, os.getppid()):
            self._signals.stop = True

    def _announce(self, shift: Shift) -> None:
        self._claim.update(ready=True, trouble=shift.trouble)
        number = _enabled(self._config)
        log.info(
            "islm-watch %s started: %s from %s, stored in %s",
            __version__,
            counted(number, "watch"),
            self._options.config,
            self._options.db,
            extra=facts("started", watches=number, pid=os.getpid()),
        )
        if self._options.on_ready:
            self._options.on_ready()

    def _require_same_file(self) -> None:
        """SQLite would go on writing to a file that has no name any more."""
        with suppress(OSError):
            if os.path.samestat(self._db_file, self._options.db.stat()):
                return
        raise DaemonError(f"{self._options.db} was removed or replaced; start the daemon again")

    async def _reload_if_asked(self, shift: Shift) -> None:
        asked = self._signals.reload or shift.config_outdated or self._files.edited()
        if self._signals.stop or not asked:
            return
        self._signals.reload = shift.config_outdated = False
        self._files = ConfigFiles(self._options.config)
        try:
            config = await load(self._options.config)
            self._listen(config.settings)
        except IslmWatchError as error:
            log.error("the earlier config keeps running: %s", error, extra=facts("config_error"))
            self._claim.update(config_error=str(error))
            return
        self._config = config
        self._deliveries.take(config.watches)
        shift.take(config)
        self._claim.update(config_error=None)
        number = _enabled(config)
        log.info("reloaded: %s", counted(number, "watch"), extra=facts("reloaded", watches=number))

    def _listen(self, settings: Settings) -> None:
        wanted = self._options.listen or settings.listen
        if wanted == (self._listener and self._listener.asked):
            return
        new = None
        if wanted:
            from islm_watch.daemon.listener import Listener

            new = Listener(wanted, self._options.db, self._tally)
            log.info("listening on %s", new.url, extra=facts("listening", url=new.url))
        self._close_listener()
        self._listener = new
        self._claim.update(listen=new and new.url)

    def _close_listener(self) -> None:
        if self._listener:
            self._listener.close()

    async def _drain(self, shift: Shift) -> None:
        async def wait() -> None:
            await asyncio.wait([self._signals.hurry], timeout=DRAIN_SECONDS)

        out_of_time = asyncio.create_task(wait())
        await shift.drain(out_of_time)
        out_of_time.cancel()


@asynccontextmanager
async def _checks(db: Database, settings: Settings) -> AsyncIterator[Checks]:
    async with Checker(db, settings) as checker:
        if settings.broker:
            from islm_watch.daemon.cluster.coordinator import Coordinator
            from islm_watch.daemon.cluster.desk import Desk

            async with Desk(broker_url(settings.broker)) as desk:
                yield Coordinator(checker, desk)
        else:
            yield LocalChecks(checker)


def _enabled(config: Config) -> int:
    return sum(watch.enabled for watch in config.watches.values())
