"""Send a message through Apprise: mail, chat and push services, each within its limits."""

import asyncio
import json
import logging
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from islm_watch.alerts.compose import body_html, body_text
from islm_watch.alerts.describe import shorten
from islm_watch.alerts.model import DeliveryError, Letter, Message, RefusedError, http_failure

SHRINK = 0.9  # of a message, at each try to fit it once it is encoded
NTFY_BYTES = 4096  # from there on ntfy takes a message for an attachment, or refuses it
NTFY_JSON = 7600  # of title and text as JSON, with room for the request's other keys

_MAIL = frozenset(
    [
        "mailto",
        "mailtos",
        "acs",
        "azure",
        "brevo",
        "mailersend",
        "mailgun",
        "o365",
        "postmark",
        "resend",
        "sendgrid",
        "sendpulse",
        "ses",
        "smtp2go",
        "sparkpost",
    ]
)
# What a chat service would turn into a ping. A mail address or a link's /@name is none.
_MENTION = re.compile(r"(?<![\w/])@(?=[\w&])|<(?=[!@#])")
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")

_loading = threading.Lock()  # Apprise finds its plugins on first use
logging.getLogger("apprise").propagate = False  # its lines quote topics, channels and tokens


async def notify(url: str, letter: Letter, reached: set[str]) -> None:
    await _in_thread(lambda: _notify(url, letter, reached))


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


def _notify(url: str, letter: Letter, reached: set[str]) -> None:
    with _loading:
        from apprise import Apprise, AppriseAsset

        # With a time limit of its own, Apprise would use a thread that is joined at exit.
        asset = AppriseAsset(app_id="islm-watch", app_desc="islm-watch", service_timeout=0)
        sender = Apprise(asset=asset)
        if not sender.add(url):
            raise DeliveryError("Apprise cannot use this URL")
    for service in sender:
        _track_targets(service, letter.id, reached)
    title, body = fitted(letter.message, sender[0])
    format = "text"
    if url.partition(":")[0].lower() in _MAIL and all(map(_takes_html, sender)):
        title, body, format = letter.message.title, body_html(letter.message), "html"
    with sender.notify(body, title, notify_type=letter.tone, body_format=format) as result:
        if not result:
            raise _failure(" ".join(entry.message for entry in result.logs()))


def _takes_html(service: Any) -> bool:
    """Not where the URL asks for text, or has Apprise cut a long message, which breaks markup."""
    return bool(service.resolve_format("html") == "html" and service.overflow_mode == "upstream")


def _track_targets(service: Any, letter_id: str, reached: set[str]) -> None:
    """Apprise asks these two methods about each target, but remembers only within one call."""
    earlier = frozenset(reached)
    has_it, note = service.is_delivered, service.mark_delivered  # for a URL's own `retry=`

    def digest(target: object) -> str:
        return blake2b(f"{letter_id} {target!r}".encode(), digest_size=8).hexdigest()

    def is_delivered(key: object, per_message: bool = False) -> bool:
        return digest(key) in earlier or bool(has_it(key, per_message))

    def mark_delivered(key: object, per_message: bool = False) -> None:
        note(key, per_message)
        if type(key) is not object and not per_message:  # those are parts of it, not targets
            reached.add(digest(key))

    service.is_delivered, service.mark_delivered = is_delivered, mark_delivered


def fitted(message: Message, service: Any) -> tuple[str, str]:
    """The title and the body, within the service's limits."""
    from apprise.conversion import convert_between

    room, format = service.body_maxlen, service.resolve_format("text")
    calm = _without_pings(message)
    if service.title_maxlen > 0:
        title = shorten(calm.title, service.title_maxlen)
        room -= len(title) + len("\r\n") if service.overflow_amalgamate_title else 0
    else:  # Apprise puts the title before the body
        title = shorten(calm.title, max(room // 4, 1))
        room -= len(title) + len("\r\n")
    converted: Callable[[str, str, str], str] = convert_between

    def fits(text: str) -> bool:
        if service.service_name == "ntfy":  # it counts bytes, and Apprise counts characters
            size = len(text.encode(errors="replace"))
            if size >= NTFY_BYTES or len(json.dumps(title + text)) > NTFY_JSON:
                return False
        return bool(len(text) <= room)

    body = body_text(calm, max(room, 1))
    while len(body) > 1 and not fits(converted("text", format, body)):
        body = body_text(calm, int(len(body) * SHRINK))
    return title, body


def _without_pings(message: Message) -> Message:
    def calm(text: str) -> str:
        return _MENTION.sub("\\g<0>\u200b", text)

    return replace(
        message,
        title=calm(message.title),
        notes=calm(message.notes),
        items=list(map(calm, message.items)),
        sections=list(map(_without_pings, message.sections)),
    )


def _failure(log: str) -> DeliveryError:
    """In our own words, because Apprise's may hold a part of the URL."""
    if status := _HTTP_STATUS.search(log):
        return http_failure(int(status[1]))
    if "connection" in log.lower():
        return DeliveryError("cannot connect, or the server broke off")
    return RefusedError("the service did not take it; `apprise -vv -b test URL` tells why")
