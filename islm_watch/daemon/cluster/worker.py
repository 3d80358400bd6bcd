"""A Celery worker that fetches and checks what the daemon orders, and keeps nothing."""

import asyncio
import gc
import logging
import os
import signal
import socket
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from celery.worker.request import Request as CeleryRequest
from redis import RedisError

from islm_watch import __version__
from islm_watch.config.paths import sessions_folder
from islm_watch.daemon.cluster import wire
from islm_watch.daemon.cluster.wire import Done, Lost, Order, Reply
from islm_watch.daemon.logs import facts
from islm_watch.fetch.client import Fetcher
from islm_watch.fetch.local import is_local
from islm_watch.service.executor import perform
from islm_watch.service.model import Performed
from islm_watch.service.pool import CPU_LIMIT
from islm_watch.service.pool_worker import BLOATED_BYTES

log = logging.getLogger(__name__)


def run_worker(url: str, processes: int, browser: str | None) -> int:
    """Until SIGTERM or Ctrl-C, which let the checks under way end. Returns the exit status."""
    app, runner = wire.celery_app(url), OrderRunner(url, browser)

    @app.task(name=wire.TASK_NAME, Request=_Supervised, runner=runner, shared=False)  # type: ignore[untyped-decorator]
    def check(ticket: str) -> None:
        runner.work_on(ticket)

    def announce(**_: object) -> None:
        message = "islm-watch %s worker ready on %s, for %d at a time"
        log.info(message, __version__, url, processes, extra=facts("started"))
        if os.geteuid() == 0:
            log.warning("this worker reads strangers' pages as root; prefer another user")

    warnings.simplefilter("ignore", SecurityWarning)  # it advises an option that we do not have
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Celery leaves our log alone
    signals.worker_process_shutdown.connect(lambda **_: runner.close(), weak=False)
    signals.worker_ready.connect(announce)
    import_module("islm_watch.check.run")  # before forking, so that the processes share it
    gc.freeze()
    worker = app.Worker(
        hostname=f"islm-watch-{os.getpid()}@{socket.gethostname()}",
        concurrency=processes,
        pool="prefork",
        max_memory_per_child=BLOATED_BYTES // 1024,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    worker.start()
    return int(worker.exitcode or 0)


class OrderRunner:
    """Each process works at its own copy, with its own connections and browser."""

    def __init__(self, url: str, browser: str | None) -> None:
        self._redis = wire.connect(url)
        self._browser = browser
        self._loop = asyncio.Runner()  # made at its first use, which is after the fork
        self._fetcher: Fetcher | None = None

    def close(self) -> None:
        if self._fetcher:
            self._loop.run(self._fetcher.__aexit__())
        self._loop.close()
        self._redis.close()

    def work_on(self, ticket: str) -> None:
        with suppress(RedisError):  # the daemon finds the ticket lost, and orders again
            if order := self._take(ticket):
                with self._leased(ticket), _cpu_limited():
                    done = self._loop.run(self._carry_out(ticket, order))
                self._send(done)

    def report_death(self, ticket: str, cause: str) -> None:
        """Spare the daemon its wait for the lease to end."""
        reply: Reply = Lost(ticket, by_worker=True)
        if "SIGPROF" in cause:
            stalled = f"reading the page took more than {CPU_LIMIT:g} s of processor time"
            reply = Done(ticket, Performed.unavailable(stalled))
        with suppress(RedisError):
            self._send(reply)

    def _take(self, ticket: str) -> Order | None:
        """None where another worker has it, or the daemon has taken it back."""
        if not self._redis.exists(wire.order_key(ticket)):
            return None
        batch = self._redis.pipeline()
        batch.getdel(wire.order_key(ticket))
        batch.set(wire.lease_key(ticket), 1, ex=wire.LEASE_SECONDS)
        data, _ = batch.execute()
        return wire.decode_order(data) if data else None

    async def _carry_out(self, ticket: str, order: Order) -> Done:
        task = order.task
        if any(map(is_local, task.request.urls)):
            return Done(ticket, Performed.unavailable("a worker reads no local files"))
        fetcher = self._fetcher = self._fetcher or Fetcher(
            browser=self._browser, sessions=sessions_folder(None)
        )
        fetcher.adopt(order.origins)
        fetcher.changed_origins()  # the daemon knows these
        try:
            performed = await perform(task, fetcher, admitted=True)
        except Exception as error:  # noqa: BLE001  (a fault fails this watch alone)
            performed = Performed.faulty(error)
        fetcher.forget(task.watch)
        log.debug("checked %s", task.watch, extra=facts("check", watch=task.watch))
        return Done(ticket, performed, fetcher.changed_origins())

    def _send(self, reply: Reply) -> None:
        key = wire.replies_key(wire.client_of(reply.ticket))
        batch = self._redis.pipeline()
        batch.rpush(key, wire.encode(reply))
        batch.expire(key, wire.KEEP_SECONDS)
        batch.execute()

    @contextmanager
    def _leased(self, ticket: str) -> Iterator[None]:
        """The lease outlasts the block, so that it covers the reply on its way."""
        ended = threading.Event()

        def renew() -> None:
            while not ended.wait(wire.RENEW_SECONDS):
                with suppress(RedisError):
                    self._redis.expire(wire.lease_key(ticket), wire.LEASE_SECONDS)

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            ended.set()


@contextmanager
def _cpu_limited() -> Iterator[None]:
    """The kernel ends the process at the limit, even inside a parser; Celery starts another."""
    signal.setitimer(signal.ITIMER_PROF, CPU_LIMIT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


class _Supervised(CeleryRequest):  # type: ignore[misc]
    """Lives in the main process, which hears of it when a check's process dies or is stopped."""

    def on_failure(self, exc_info: Any, *arguments: Any, **options: Any) -> Any:
        self.task.runner.report_death(self.args[0], str(exc_info.exception))
        return super().on_failure(exc_info, *arguments, **options)
