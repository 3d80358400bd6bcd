"""POST an alert's JSON."""

import logging
import ssl
from functools import cache

import httpx

from islm_watch import __version__
from islm_watch.alerts.model import DeliveryError, RefusedError
from islm_watch.config.model import Destination
from islm_watch.config.secrets import resolve

_NOT_NOW = (408, 429, 502, 503, 504)  # say nothing against the alert itself

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs whole URLs, and a hook's is a secret


async def post(destination: Destination, body: bytes, alert_id: str) -> None:
    """Only a 2xx answer counts. A redirect is not followed: it would take the headers along."""
    url = resolve(destination.url).strip()
    try:
        headers = _headers(destination, alert_id)
        async with (
            httpx.AsyncClient(verify=_trust(), timeout=None) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            status = response.status_code
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError) as error:
        raise DeliveryError("its URL or a header is malformed") from error
    except (ValueError, ImportError, OSError) as error:  # httpx's, for what the environment says
        raise DeliveryError("its URL, or a proxy or CA variable, cannot be used") from error
    except httpx.HTTPError as error:
        raise DeliveryError(_cause(error)) from error
    if not httpx.codes.is_success(status):
        failure = DeliveryError if status in _NOT_NOW else RefusedError
        raise failure(f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip())


def _headers(destination: Destination, alert_id: str) -> httpx.Headers:
    headers = httpx.Headers(encoding="utf-8")
    headers["Content-Type"] = "application/json"
    headers["User-Agent"] = f"islm-watch/{__version__}"
    headers["Idempotency-Key"] = alert_id
    for name, value in destination.headers.items():
        headers[name] = resolve(value).strip()
    return headers


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _cause(error: BaseException) -> str:
    """In our own words, because a library's may quote the URL."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "its certificate is not trusted"
    return "cannot connect" if isinstance(error, httpx.ConnectError) else "the connection broke"
