"""One attempt to hand an alert to a webhook, a command or an Apprise service."""

import asyncio
import logging
import os
import signal
import ssl
from contextlib import suppress
from functools import cache
from tempfile import TemporaryFile
from typing import IO

from islm_watch import __version__
from islm_watch.alerts.describe import shorten
from islm_watch.alerts.model import DeliveryError, Letter, NoAnswerError, RefusedError, http_failure
from islm_watch.alerts.services import notify
from islm_watch.config.model import Destination
from islm_watch.config.proxies import proxy_for
from islm_watch.config.secrets import UnsetVariableError, redact, resolve
from islm_watch.harmless import harmless_line

# Seconds for one attempt. A mail server greets slowly on purpose, and a script may do real work.
TIMEOUTS = {"webhook": 10.0, "apprise": 30.0, "command": 30.0}
MAX_COMPLAINT = 200  # characters of the last line of a command's standard error
_TAIL_BYTES = 8192

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs whole URLs, and a hook's is a secret


async def send(destination: Destination, letter: Letter, reached: set[str] | None = None) -> None:
    """Raises `DeliveryError`.

    An Apprise URL may have several targets. Those in `reached` are left out, and others added.
    """
    seconds = destination.timeout or TIMEOUTS[destination.kind]
    try:
        if destination.kind == "apprise":
            url = resolve(destination.url).strip()
            attempt = notify(url, letter, set() if reached is None else reached)
            await asyncio.wait_for(attempt, seconds)
        else:
            await (_post if destination.kind == "webhook" else _run)(destination, letter, seconds)
    except TimeoutError as error:
        raise NoAnswerError(f"no answer within {seconds:g} s") from error
    except UnsetVariableError as error:
        raise DeliveryError(str(error)) from error


async def _post(destination: Destination, letter: Letter, seconds: float) -> None:
    """Only a 2xx answer counts. A redirect is not followed: it would take the headers along."""
    from urllib.request import getproxies

    import httpx  # slow to load, so before the attempt's time begins to run

    url = resolve(destination.url).strip()
    try:
        address = httpx.URL(url)
        proxy = proxy_for(address.scheme, address.host, address.port, getproxies())
        headers = httpx.Headers(encoding="utf-8")
        for name, value in _headers(destination, letter.id).items():
            headers[name] = value
        async with (
            asyncio.timeout(seconds),
            httpx.AsyncClient(
                verify=_trust(), proxy=proxy, trust_env=False, timeout=None
            ) as client,
            client.stream("POST", url, content=letter.body, headers=headers) as response,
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
        raise http_failure(status, httpx.codes.get_reason_phrase(status))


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


async def _run(destination: Destination, letter: Letter, seconds: float) -> None:
    """Without a shell, and with the alert's JSON as input. Only exit status 0 counts."""
    argv = [resolve(argument) for argument in destination.argv]
    try:
        # Files rather than pipes: a program may ignore its input, or leave a child behind.
        with TemporaryFile() as stdin, TemporaryFile() as stderr:
            stdin.write(letter.body)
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
