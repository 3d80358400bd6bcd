"""One attempt to hand an alert to a webhook, a command or an Apprise service."""

import asyncio
import logging
import os
import re
import signal
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from tempfile import TemporaryFile
from typing import IO, Any

from islm_watch import __version__
from islm_watch.alerts.compose import body_text
from islm_watch.alerts.describe import shorten
from islm_watch.alerts.model import Alert, DeliveryError, Message, NoAnswerError, RefusedError
from islm_watch.config.model import Destination
from islm_watch.config.proxies import proxy_for
from islm_watch.config.secrets import UnsetVariableError, redact, resolve
from islm_watch.harmless import harmless_line
from islm_watch.serial import to_json

# Seconds for one attempt. A mail server greets slowly on purpose, and a script may do real work.
TIMEOUTS = {"webhook": 10.0, "apprise": 30.0, "command": 30.0}
_NOT_NOW = (408, 429, 502, 503, 504)  # say nothing against the alert itself

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs whole URLs, and a hook's is a secret
MAX_COMPLAINT = 200  # characters of the last line of its standard error
_TAIL_BYTES = 8192
SHRINK = 0.9  # of a message, at each try to fit it once it is escaped as HTML or Markdown
_KINDS = {"broken": "failure", "unavailable": "failure", "degraded": "warning"}
# What a chat service would turn into a ping. A mail address or a link's /@name is none.
_MENTION = re.compile(r"(?<![\w/])@(?=[\w&])|<(?=[!@#])")
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")

_loading = threading.Lock()  # Apprise finds its plugins on first use
logging.getLogger("apprise").propagate = False  # its lines quote topics, channels and tokens


async def send(destination: Destination, alert: Alert) -> None:
    """Raises `DeliveryError`."""
    seconds = destination.timeout or TIMEOUTS[destination.kind]
    sender = {"webhook": _post, "command": _run, "apprise": _notify}[destination.kind]
    try:
        await sender(destination, alert, seconds)
    except TimeoutError as error:
        raise NoAnswerError(f"no answer within {seconds:g} s") from error
    except UnsetVariableError as error:
        raise DeliveryError(str(error)) from error


def payload(alert: Alert) -> bytes:
    """A webhook's body, and a command's input."""
    changes = [
        {"id": e.id, "kind": e.kind, "key": e.key, "old": e.old, "values": e.values}
        for e in alert.events
    ]
    body = {
        "id": alert.id,
        "kind": "changes" if changes else "health",
        "watch": alert.watch,
        "url": alert.url,
        "checked_at": alert.checked_at,
        "status": alert.status,
        "reason": alert.reason,
        "changes": changes,
        "health": alert.health,
        "title": alert.message.title,
        "text": body_text(alert.message),
    }
    return to_json(body).encode() + b"\n"


async def _post(destination: Destination, alert: Alert, seconds: float) -> None:
    """Only a 2xx answer counts. A redirect is not followed: it would take the headers along."""
    from urllib.request import getproxies

    import httpx  # slow to load, so before the attempt's time begins to run

    url = resolve(destination.url).strip()
    try:
        address = httpx.URL(url)
        proxy = proxy_for(address.scheme, address.host, address.port, getproxies())
        headers = httpx.Headers(encoding="utf-8")
        for name, value in _headers(destination, alert.id).items():
            headers[name] = value
        async with (
            asyncio.timeout(seconds),
            httpx.AsyncClient(
                verify=_trust(), proxy=proxy, trust_env=False, timeout=None
            ) as client,
            client.stream("POST", url, content=payload(alert), headers=headers) as response,
        ):
            status = response.status_code
    except TimeoutError:
        raise
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError) as error:
        raise DeliveryError("its URL or a header is malformed") from error
    except (ValueError, ImportError, OSError) as error:  # httpx's, for what the environment says
        raise DeliveryError("its URL, or a proxy or CA variable, cannot be used") from error
    except httpx.HTTPError as error:
        raise DeliveryError(
            _cause(error, connected=not isinstance(error, httpx.ConnectError))
        ) from error
    if not httpx.codes.is_success(status):
        failure = DeliveryError if status in _NOT_NOW else RefusedError
        raise failure(f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip())


def _headers(destination: Destination, alert_id: str) -> dict[str, str]:
    ours = {
        "Content-Type": "application/json",
        "User-Agent": f"islm-watch/{__version__}",
        "Idempotency-Key": alert_id,
    }
    return ours | {name: resolve(value).strip() for name, value in destination.headers.items()}


@cache
def _trust() -> ssl.SSLContext:
    import httpx

    context = httpx.create_ssl_context()
    # Python 3.13 would refuse a private CA made by plain `openssl req -x509`.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _cause(error: BaseException, *, connected: bool) -> str:
    """In our own words, because a library's may quote the URL."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "its certificate is not trusted"
    return "the connection broke" if connected else "cannot connect"


async def _run(destination: Destination, alert: Alert, seconds: float) -> None:
    """Without a shell, and with the alert's JSON as input. Only exit status 0 counts."""
    argv = [resolve(argument) for argument in destination.argv]
    try:
        # Files rather than pipes: a program may ignore its input, or leave a child behind.
        with TemporaryFile() as stdin, TemporaryFile() as stderr:
            stdin.write(payload(alert))
            stdin.seek(0)
            async with asyncio.timeout(seconds):
                status = await _exit_status(argv, destination.cwd, stdin, stderr)
            if status:
                ending = f"exit status {status}" if status > 0 else f"ended by signal {-status}"
                raise RefusedError(": ".join(filter(None, [ending, _last_line(stderr)])))
    except TimeoutError:
        raise
    except (OSError, ValueError) as error:
        raise DeliveryError(f"cannot be run: {getattr(error, 'strerror', error)}") from error


async def _exit_status(
    argv: list[str], cwd: str | None, stdin: IO[bytes], stderr: IO[bytes]
) -> int:
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=cwd,
        stdin=stdin,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )
    try:
        return await process.wait()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        raise


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    lines = redact(file.read().decode(errors="replace")).strip().splitlines()
    return shorten(harmless_line(lines[-1]), MAX_COMPLAINT) if lines else ""


async def _notify(destination: Destination, alert: Alert, seconds: float) -> None:
    url = resolve(destination.url).strip()
    await asyncio.wait_for(_in_thread(lambda: _through_apprise(url, alert)), seconds)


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


def _through_apprise(url: str, alert: Alert) -> None:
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
