"""Send an alert's message through Apprise: mail, chat and push services."""

import asyncio
import logging
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from islm_watch.alerts.describe import shorten
from islm_watch.alerts.message import body_text
from islm_watch.alerts.model import Alert, DeliveryError, Message, RefusedError
from islm_watch.config.model import Destination
from islm_watch.config.secrets import resolve

SHRINK = 0.9  # of a message, at each try to fit it once it is escaped as HTML or Markdown
_KINDS = {"broken": "failure", "unavailable": "failure", "degraded": "warning"}
# What a chat service would turn into a ping. A mail address or a link's /@name is none.
_MENTION = re.compile(r"(?<![\w/])@(?=[\w&])|<(?=[!@#])")
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")

_loading = threading.Lock()  # Apprise finds its plugins on first use
logging.getLogger("apprise").propagate = False  # its lines quote topics, channels and tokens


async def notify(destination: Destination, alert: Alert) -> None:
    url = resolve(destination.url).strip()
    await _in_thread(lambda: _notify(url, alert))


async def _in_thread(work: Callable[[], None]) -> None:
    """A daemon thread, because a service that hangs must not keep the program from ending."""
    done: Future[None] = Future()

    def run() -> None:
        if done.set_running_or_notify_cancel():
            try:
                work()
                done.set_result(None)
            except DeliveryError as error:
                done.set_exception(error)
            except Exception as error:  # noqa: BLE001  (a plugin's text may quote the URL)
                done.set_exception(DeliveryError(f"Apprise failed ({type(error).__name__})"))

    threading.Thread(target=run, name="apprise", daemon=True).start()
    await asyncio.wrap_future(done)


def _notify(url: str, alert: Alert) -> None:
    with _loading:
        from apprise import Apprise, AppriseAsset

        # With a time limit of its own, Apprise would use a thread that is joined at exit.
        asset = AppriseAsset(app_id="islm-watch", app_desc="islm-watch", service_timeout=0)
        sender = Apprise(asset=asset)
        if not sender.add(url):
            raise DeliveryError("Apprise cannot use this URL")
    title, body = fitted(alert.message, sender[0])
    kind = _KINDS.get(alert.status, "success") if alert.health else "info"
    with sender.notify(body, title, notify_type=kind, body_format="text") as result:
        if not result:
            raise _failure(" ".join(entry.message for entry in result.logs()))


def fitted(message: Message, service: Any) -> tuple[str, str]:
    """The title and the body, within the service's limits."""
    from apprise.conversion import convert_between

    room, format = service.body_maxlen, service.resolve_format("text")
    if service.title_maxlen > 0:
        title = shorten(_without_pings(message.title), service.title_maxlen)
        room -= len(title) + len("\r\n") if service.overflow_amalgamate_title else 0
    else:  # Apprise puts the title before the body
        title = shorten(_without_pings(message.title), max(room // 4, 1))
        room -= len(title) + len("\r\n")
    items = [_without_pings(item) for item in message.items]
    opening = _without_pings(message.opening)
    calm = Message(title, opening, items, message.omitted, message.closing)
    body = body_text(calm, max(room, 1))
    converted: Callable[[str, str, str], str] = convert_between
    while len(body) > 1 and len(converted("text", format, body)) > room:
        body = body_text(calm, int(len(body) * SHRINK))
    return title, body


def _without_pings(text: str) -> str:
    return _MENTION.sub("\\g<0>\u200b", text)


def _failure(log: str) -> DeliveryError:
    """In our own words, because Apprise's may hold a part of the URL."""
    if status := _HTTP_STATUS.search(log):
        return RefusedError(f"HTTP {status[1]}")
    if "connection" in log.lower():
        return DeliveryError("cannot connect, or the server broke off")
    return RefusedError("the service did not take it; `apprise -vv -b test URL` tells why")
