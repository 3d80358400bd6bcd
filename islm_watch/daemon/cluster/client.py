"""The daemon's side of the broker: place orders, collect replies, and notice what was lost."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self, TypeVar

from kombu.exceptions import KombuError
from redis import RedisError

from islm_watch import __version__
from islm_watch.config.secrets import redact
from islm_watch.daemon.cluster import wire
from islm_watch.daemon.cluster.wire import Lost, Order, Reply
from islm_watch.daemon.logs import facts

log = logging.getLogger(__name__)
T = TypeVar("T")

ROUND_SECONDS = 1.0
CALL_AGAIN_SECONDS = 5.0  # a worker may have died holding the message of an order not yet taken
NO_WORKER_SECONDS = 15.0  # orders wait this long with no sign of any worker before we say so
REPLIES_AT_ONCE = 64
_BROKER_ERRORS = (RedisError, KombuError, OSError)


@dataclass
class _Pending:
    reply: asyncio.Future[Reply]
    time_limit: float
    placed: float = field(default_factory=time.monotonic)
    called: float = field(default_factory=time.monotonic)
    begun: bool = False


class BrokerClient:
    def __init__(self, url: str) -> None:
        self.trouble: str | None = None
        self._redis = wire.connect(url)
        self._app = wire.celery_app(url)
        # Without this, Celery waits for ever for a broker that is down.
        self._app.conf.broker_transport_options["max_retries"] = 0
        self._name = secrets.token_hex(8)
        self._numbers = count()
        self._pending: dict[str, _Pending] = {}
        # One thread, so that a round never asks about an order that is still on its way.
        self._sender = ThreadPoolExecutor(1, "orders")
        self._receiver = ThreadPoolExecutor(1, "replies")
        self._reachable = True
        self._closing = False
        self._sign_of_workers = time.monotonic()

    async def __aenter__(self) -> Self:
        self._chores = [asyncio.create_task(self._collect()), asyncio.create_task(self._patrol())]
        return self

    async def __aexit__(self, *_: object) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.wait(self._chores)
        for threads in (self._sender, self._receiver):
            await asyncio.to_thread(threads.shutdown, cancel_futures=True)
        self._redis.close()
        self._app.close()

    async def ready(self) -> None:
        """Wait until the broker can be reached. After `wind_down`, the caller is cancelled."""
        while not (self._reachable or self._closing):
            await asyncio.sleep(ROUND_SECONDS)
        if self._closing:
            raise asyncio.CancelledError

    async def place(self, order: Order, time_limit: float) -> Reply:
        ticket = wire.new_ticket(self._name, next(self._numbers))
        pending = _Pending(asyncio.get_running_loop().create_future(), time_limit)
        self._pending[ticket] = pending
        try:
            await self._ask(self._post, ticket, wire.encode(order), time_limit)
            return await pending.reply
        finally:
            del self._pending[ticket]

    def wind_down(self) -> None:
        """Take back the orders that no worker has begun."""
        self._closing = True

    def _settle(self, reply: Reply) -> None:
        """A reply that comes late or twice finds nobody waiting."""
        pending = self._pending.get(reply.ticket)
        if pending and not pending.reply.done():
            pending.reply.set_result(reply)

    async def _collect(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            try:
                messages = await loop.run_in_executor(self._receiver, self._fetch_replies)
            except _BROKER_ERRORS:
                await asyncio.sleep(ROUND_SECONDS)  # the patrol reports it
                continue
            for reply in filter(None, map(wire.decode_reply, messages)):
                self._sign_of_workers = time.monotonic()
                self._settle(reply)

    async def _patrol(self) -> None:
        while True:
            tickets = list(self._pending)
            if seen := await self._ask(self._look, tickets):
                self._reachable = True
                queued, *marks = seen
                for ticket, ordered, leased in zip(tickets, marks[::2], marks[1::2], strict=True):
                    await self._follow_up(ticket, ordered, leased, queued)
                if self._reachable:
                    self._report(self._lack_of_workers())
            await asyncio.sleep(ROUND_SECONDS)

    async def _follow_up(self, ticket: str, ordered: bool, leased: bool, queued: int) -> None:
        pending, now = self._pending.get(ticket), time.monotonic()
        if pending is None:
            return
        if leased:
            pending.begun, self._sign_of_workers = True, now
        elif not ordered:
            self._settle(Lost(ticket, pending.begun))
        elif self._closing:
            if await self._ask(self._redis.delete, wire.order_key(ticket)):
                self._settle(Lost(ticket, False))
        else:
            # Behind a queue, each wait is twice the last, so calls cannot pile up.
            patience = max(CALL_AGAIN_SECONDS, pending.called - pending.placed if queued else 0)
            if now > pending.called + patience:
                pending.called = now
                await self._ask(self._call, ticket, pending.time_limit)

    def _lack_of_workers(self) -> str | None:
        oldest = next(iter(self._pending.values()), None)
        since = max(oldest.placed, self._sign_of_workers) if oldest else time.monotonic()
        if time.monotonic() - since < NO_WORKER_SECONDS:
            return None
        return f"no worker takes the checks; start `islm-watch worker`, version {__version__}"

    def _report(self, trouble: str | None) -> None:
        if trouble and not self.trouble:
            log.error("checks wait: %s", trouble, extra=facts("cluster_trouble"))
        elif self.trouble and not trouble:
            log.info("checks go to the workers again", extra=facts("cluster_recovered"))
        self.trouble = trouble

    async def _ask(self, function: Callable[..., T], *arguments: object) -> T | None:
        """None where the broker fails; then every order counts as lost."""
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._sender, self._guarded, function, *arguments)
        except _BROKER_ERRORS as error:
            self._report(redact(f"the broker cannot be used: {error}"))
            for ticket in self._pending:
                self._settle(Lost(ticket, False))
            return None

    # The rest runs in the two threads.

    def _guarded(self, function: Callable[..., T], *arguments: object) -> T:
        try:
            return function(*arguments)
        except _BROKER_ERRORS:
            self._reachable = False
            raise

    def _post(self, ticket: str, order: bytes, time_limit: float) -> None:
        if self._reachable:  # or each order in the thread's queue waits for its own timeout
            self._redis.set(wire.order_key(ticket), order, ex=wire.KEEP_SECONDS)
            self._call(ticket, time_limit)

    def _call(self, ticket: str, time_limit: float) -> None:
        self._app.send_task(wire.TASK_NAME, [ticket], time_limit=time_limit, ignore_result=True)

    def _look(self, tickets: list[str]) -> list[Any]:
        """The queue's length; then for each ticket, whether its order and its lease are there."""
        batch = self._redis.pipeline(transaction=False)
        batch.llen(wire.QUEUE)
        for ticket in tickets:
            batch.expire(wire.order_key(ticket), wire.KEEP_SECONDS)
            batch.exists(wire.lease_key(ticket))
        return list(batch.execute())

    def _fetch_replies(self) -> list[bytes]:
        key = wire.replies_key(self._name)
        first = self._redis.blpop([key], ROUND_SECONDS)
        if not first:
            return []
        more = None
        with suppress(*_BROKER_ERRORS):
            more = self._redis.lpop(key, REPLIES_AT_ONCE)
        return [first[1], *(more or ())]
