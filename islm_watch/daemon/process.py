"""The daemon's life: start, signals, reloads and the end."""

import asyncio
import gc
import logging
import os
import signal
import time
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple, Self

from islm_watch import __version__
from islm_watch.config.load import load_config
from islm_watch.config.model import Config, Listen, Settings, Watch
from islm_watch.config.secrets import UnsetVariableError, resolve
from islm_watch.daemon.cluster.broker import broker_url
from islm_watch.daemon.logs import facts
from islm_watch.daemon.metrics import Counters
from islm_watch.daemon.scheduler import Checks, LocalChecks, Scheduler
from islm_watch.errors import IslmWatchError
from islm_watch.service.checks import Checker
from islm_watch.service.delivery import Dispatcher
from islm_watch.service.model import Report
from islm_watch.service.pool_worker import YOUNG_OBJECTS
from islm_watch.service.workspace import Workspace, file_stamps
from islm_watch.store.daemon_state import HEARTBEAT_SECONDS, Claim, DaemonError, DaemonState, claim
from islm_watch.store.database import Database, open_database
from islm_watch.wording import counted

if TYPE_CHECKING:
    from islm_watch.daemon.http.listener import Listener

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5  # how soon an edit, a pause or a resume is noticed
DRAIN_SECONDS = 15.0  # enough for all but a hanging site; a check cut short is only made again
CLOCK_JUMP_SECONDS = 5.0  # more than NTP ever slews between two ticks
MAX_CPU_SHARE = 0.003  # a folder of thousands of files is looked at less often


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
    config = await _load(options.config)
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
        files: "ConfigFiles",
        signals: _Signals,
        held: Claim,
        db: Database,
    ) -> None:
        self._options, self._config, self._files = options, config, files
        self._signals, self._claim, self._db = signals, held, db
        self._counters = Counters()
        self._deliveries = Deliveries(options.db, config.watches)
        self._listener: Listener | None = None
        self._scheduler: Scheduler | None = None
        self._db_file = options.db.stat()
        self._clock_offset = time.time() - time.monotonic()
        self._next_beat = 0.0

    async def run(self) -> None:
        await self._listen(self._config.settings)
        try:
            async with self._deliveries:
                while not self._signals.stop:
                    await self._run_scheduler()
        finally:
            await self._close_listener()

    async def _run_scheduler(self) -> None:
        """Until a stop, or until a reload changes the settings that the scheduler was made with."""
        settings = self._config.settings
        async with _checks(self._db, settings) as checks:
            scheduler = Scheduler(self._db, checks, self._counters, self._deliveries.wake)
            scheduler.take(self._config)
            self._scheduler = scheduler
            try:
                while not self._signals.stop and self._config.settings == settings:
                    self._tick(scheduler)
                    self._deliveries.raise_fault()
                    await self._signals.sleep(TICK_SECONDS)
                    await self._reload_if_asked(scheduler)
            finally:
                self._scheduler = None
                await self._drain(scheduler)

    def _tick(self, scheduler: Scheduler) -> None:
        offset = time.time() - time.monotonic()
        if abs(jump := offset - self._clock_offset) > CLOCK_JUMP_SECONDS:
            log.info("the clock jumped by %.0f s; planning afresh", jump, extra=facts("clock"))
            scheduler.plan_afresh()
            self._next_beat = 0.0
        self._clock_offset = offset
        scheduler.tick()
        if not self._claim.state.ready:
            self._announce(scheduler)
        if scheduler.trouble != self._claim.state.trouble or time.monotonic() > self._next_beat:
            self._require_same_file()
            self._claim.update(trouble=scheduler.trouble)
            self._next_beat = time.monotonic() + HEARTBEAT_SECONDS
        if self._options.parent not in (None, os.getppid()):
            self._signals.stop = True

    def _announce(self, scheduler: Scheduler) -> None:
        self._claim.update(ready=True, trouble=scheduler.trouble)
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

    async def _reload_if_asked(self, scheduler: Scheduler) -> None:
        asked = self._signals.reload or scheduler.config_outdated or self._files.edited()
        if self._signals.stop or not asked:
            return
        self._signals.reload = scheduler.config_outdated = False
        self._files = ConfigFiles(self._options.config)
        try:
            config = await _load(self._options.config)
            await self._listen(config.settings)
        except IslmWatchError as error:
            log.error("the earlier config keeps running: %s", error, extra=facts("config_error"))
            self._claim.update(config_error=str(error))
            return
        self._config = config
        self._deliveries.take(config.watches)
        scheduler.take(config)
        self._claim.update(config_error=None)
        number = _enabled(config)
        log.info("reloaded: %s", counted(number, "watch"), extra=facts("reloaded", watches=number))

    async def _listen(self, settings: Settings) -> None:
        wanted = self._options.listen or settings.listen
        if wanted != (self._listener and self._listener.asked):
            new = self._new_listener(wanted) if wanted else None
            await self._close_listener()
            self._listener = new
            self._claim.update(listen=new and new.url)
        if self._listener:
            self._listener.api.token = _api_token(settings)
        elif settings.api_token:
            log.warning("the API is off: `api_token` is set, but `listen` is not")

    def _new_listener(self, address: Listen) -> "Listener":
        from islm_watch.daemon.http.api import Api
        from islm_watch.daemon.http.listener import Listener

        loop = asyncio.get_running_loop()

        def check(watch: Watch) -> Report:
            try:
                return asyncio.run_coroutine_threadsafe(self._check_now(watch), loop).result()
            except CancelledError as error:
                raise DaemonError("the daemon stopped before the check was made") from error

        workspace = Workspace(self._options.config, self._options.db)
        api = Api(workspace, check, self._deliveries.wake)
        listener = Listener(address, workspace, self._counters, api)
        log.info("listening on %s", listener.url, extra=facts("listening", url=listener.url))
        return listener

    async def _check_now(self, watch: Watch) -> Report:
        if self._scheduler is None:
            raise DaemonError("the daemon is starting or stopping; ask again shortly")
        return await self._scheduler.check_now(watch)

    async def _close_listener(self) -> None:
        """On a thread: it waits for its requests, and a request may wait for this loop."""
        if self._listener:
            await asyncio.to_thread(self._listener.close)

    async def _drain(self, scheduler: Scheduler) -> None:
        async def wait() -> None:
            await asyncio.wait([self._signals.hurry], timeout=DRAIN_SECONDS)

        out_of_time = asyncio.create_task(wait())
        await scheduler.drain(out_of_time)
        out_of_time.cancel()


@asynccontextmanager
async def _checks(db: Database, settings: Settings) -> AsyncIterator[Checks]:
    async with Checker(db, settings) as checker:
        if settings.broker:
            from islm_watch.daemon.cluster.client import BrokerClient
            from islm_watch.daemon.cluster.coordinator import Coordinator

            async with BrokerClient(broker_url(settings.broker)) as client:
                yield Coordinator(checker, client)
        else:
            yield LocalChecks(checker)


def _api_token(settings: Settings) -> str | None:
    """A missing token stops the API, and never the watching."""
    if settings.api_token is None:
        return None
    try:
        if token := resolve(settings.api_token).strip():
            return token
        problem = "its token is empty"
    except UnsetVariableError as error:
        problem = str(error)
    log.error("the API is off: %s", problem, extra=facts("api_off"))
    return None


def _enabled(config: Config) -> int:
    return sum(watch.enabled for watch in config.watches.values())


class ConfigFiles:
    """Notices edits. Make it before reading the files, so that it misses none made meanwhile."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken = self._seen = file_stamps(self._path)
        self._next_look = 0.0

    def edited(self) -> bool:
        """True once for each edit, after two looks agree: an editor may be half way through."""
        if time.monotonic() < self._next_look:
            return False
        started = time.thread_time()
        before, self._seen = self._seen, file_stamps(self._path)
        if self._seen == self._taken:
            self._next_look = time.monotonic() + (time.thread_time() - started) / MAX_CPU_SHARE
        elif self._seen == before:
            self._taken = self._seen
            return True
        return False


async def _load(path: Path) -> Config:
    """On a thread, so that the checks go on meanwhile."""
    config = await asyncio.to_thread(load_config, path)
    if config.settings.broker:
        broker_url(config.settings.broker)
    return config


class Deliveries:
    """Alerts are sent from an event loop of their own.

    A destination's alerts go one after another, each in many small steps. In the checks' loop,
    each step would wait behind every check under way, so a busy daemon would hardly send any.
    """

    def __init__(self, db: Path, watches: Mapping[str, Watch]) -> None:
        self._dispatcher = Dispatcher(db, watches)
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="alerts", daemon=True)

    async def __aenter__(self) -> Self:
        self._thread.start()
        self._running = asyncio.run_coroutine_threadsafe(self._dispatcher.run(), self._loop)
        return self

    async def __aexit__(self, *_: object) -> None:
        """What is due is sent first, for a few seconds."""
        try:
            closing = asyncio.run_coroutine_threadsafe(self._dispatcher.close(), self._loop)
            await asyncio.gather(*map(asyncio.wrap_future, (closing, self._running)))
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def wake(self) -> None:
        self._loop.call_soon_threadsafe(self._dispatcher.wake)

    def take(self, watches: Mapping[str, Watch]) -> None:
        self._loop.call_soon_threadsafe(setattr, self._dispatcher, "watches", watches)

    def raise_fault(self) -> None:
        """A daemon that can no longer send must not seem well."""
        if self._running.done():
            self._running.result()
