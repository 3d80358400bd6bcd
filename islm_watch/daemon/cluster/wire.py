"""What the daemon and its workers leave for each other in Redis.

A Celery message holds only a ticket. The order waits under a key of its own, and the worker that
takes it removes it, so a message that comes twice or late does nothing. While it works, the worker
renews a lease. A ticket with neither order nor lease is lost, whatever the cause.
"""

from typing import Any, TypeAlias

import msgspec
from celery import Celery
from msgspec import Struct
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from islm_watch import __version__
from islm_watch.fetch.model import OriginState
from islm_watch.serial import from_json, to_json
from islm_watch.service.model import Performed, Task

TASK_NAME = "islm_watch.check"
QUEUE = f"islm-watch-{__version__}"  # a worker of another release might read a page differently
LEASE_SECONDS = 6
RENEW_SECONDS = 1.0
KEEP_SECONDS = 30  # orders and replies of a daemon that was killed vanish after this long
SOCKET_SECONDS = 5.0


class Order(Struct, frozen=True):
    task: Task
    origins: list[OriginState]  # what the site has asked of us


class Done(Struct, frozen=True, tag="done"):
    ticket: str
    performed: Performed
    origins: list[OriginState] = []


class Lost(Struct, frozen=True, tag="lost"):
    ticket: str
    by_worker: bool  # a worker had begun it, so the page may be what killed the worker


Reply: TypeAlias = Done | Lost
_REPLY: Any = Reply


def encode(message: Order | Reply) -> bytes:
    return to_json(message).encode()


def decode_order(data: bytes) -> Order:
    return from_json(data, Order)


def decode_reply(data: bytes) -> Reply | None:
    try:
        reply: Reply = from_json(data, _REPLY)
    except msgspec.DecodeError:
        return None
    return reply


def new_ticket(client: str, number: int) -> str:
    return f"{client}.{number}"


def client_of(ticket: str) -> str:
    return ticket.partition(".")[0]


def order_key(ticket: str) -> str:
    return f"islm-watch:order:{ticket}"


def lease_key(ticket: str) -> str:
    return f"islm-watch:lease:{ticket}"


def replies_key(client: str) -> str:
    return f"islm-watch:replies:{client}"


def connect(url: str) -> Any:
    """A client that fails quickly: the daemon owns the retries."""
    return Redis.from_url(
        url,
        socket_timeout=SOCKET_SECONDS,
        socket_connect_timeout=SOCKET_SECONDS,
        retry=Retry(NoBackoff(), 1),  # once, for a connection that went stale while idle
    )


def celery_app(url: str) -> Any:
    app = Celery("islm_watch", fixups=[])
    app.conf.update(
        broker_read_url=url,  # unlike `broker_url`, not overridden by another app's variable
        broker_write_url=url,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
        },
        accept_content=["json"],
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # none is; unset, it warns
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    return app
