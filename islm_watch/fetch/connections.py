"""Connections through httpx: proxies, TLS, reuse, and network errors in plain words."""

import asyncio
import errno
import logging
import socket
import ssl
import time
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.request import getproxies

import httpx
from h2.exceptions import H2Error

from islm_watch.config.proxies import proxy_for, with_scheme
from islm_watch.fetch.body import TOO_LARGE, read_body
from islm_watch.fetch.model import (
    MAX_BODY_BYTES,
    MAX_LARGE_BODIES,
    MAX_REQUESTS,
    FetchError,
    Unreachable,
)
from islm_watch.fetch.response import HEADER_ENCODING, WHOLE_PAGE, Origin, Response

IDLE_SECONDS = 4.0  # many servers hang up after five
_SHORT_BODY_BYTES = 16 * 1024  # an unwanted body this short is read, to keep the connection

_SAFE_METHODS = ("GET", "HEAD")
_LIMITS = httpx.Limits(max_connections=1, keepalive_expiry=IDLE_SECONDS)
_HUNG_UP = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)
_NETWORK_ERRORS = (httpx.HTTPError, OSError, UnicodeError, H2Error)

_OS_ERRORS = {
    errno.ECONNREFUSED: "the connection to {peer} was refused",
    errno.ECONNRESET: "{peer} reset the connection",
    errno.ENETUNREACH: "the network is unreachable from here",
    errno.EHOSTUNREACH: "there is no route to {peer}",
    errno.ETIMEDOUT: "the connection to {peer} timed out",
}


logging.getLogger("httpcore").setLevel(logging.WARNING)  # it logs headers, cookies included


class Route(NamedTuple):
    origin: Origin
    proxy: str | None
    verify: bool | str


class Connections:
    """One transport a request in flight: a shared httpx pool slows down as it fills."""

    def __init__(self) -> None:
        self._idle: list[tuple[Route, httpx.AsyncBaseTransport, float]] = []
        self._contexts: dict[bool | str, ssl.SSLContext] = {}
        self._large_bodies = asyncio.Semaphore(MAX_LARGE_BODIES)

    async def send(
        self, request: httpx.Request, route: Route, *, any_body: bool = False
    ) -> Response:
        """The answer, with its body if that is a page or `any_body` is set."""
        # A server may hang up just as we ask, so only what may be asked twice goes the kept way.
        kept = self._reuse(route) if request.method in _SAFE_METHODS else None
        transport = kept or self._open(route)
        try:
            response = await _exchange(transport, request, may_repeat=kept is not None)
            try:
                body = await self._body_of(response, any_body and request.method != "HEAD")
            finally:
                await response.aclose()
        except BaseException as error:
            await transport.aclose()
            if not isinstance(error, _NETWORK_ERRORS):
                raise
            peer = "the proxy" if route.proxy else request.url.netloc.decode()
            raise Unreachable(_cause_of(error, peer)) from error
        self._idle.append((route, transport, time.monotonic()))
        await self._close_idle(keep=MAX_REQUESTS)
        response.headers.encoding = HEADER_ENCODING
        return Response(request.url, response.status_code, response.headers, body)

    def proxy_for(self, url: httpx.URL) -> str | None:
        """The proxy that the environment names for this address."""
        return proxy_for(url.scheme, url.host, url.port, self._proxies)

    async def close(self) -> None:
        await self._close_idle(keep=0)

    @cached_property
    def _proxies(self) -> dict[str, str]:
        return getproxies()

    async def _body_of(self, response: httpx.Response, any_body: bool) -> bytes:
        length = response.headers.get("content-length", "")
        announced = int(length) if length.isdecimal() else None
        if response.status_code in WHOLE_PAGE or any_body:
            if (announced or 0) > MAX_BODY_BYTES:
                raise FetchError(TOO_LARGE)
            coding = response.headers.get("content-encoding", "")
            return await read_body(response.aiter_raw(), coding, self._large_bodies)
        if response.status_code == 304 or (announced is not None and announced < _SHORT_BODY_BYTES):
            async for _ in response.aiter_raw():
                pass
        return b""

    def _reuse(self, route: Route) -> httpx.AsyncBaseTransport | None:
        for index in range(len(self._idle) - 1, -1, -1):
            if self._idle[index][0] == route:
                return self._idle.pop(index)[1]
        return None

    async def _close_idle(self, keep: int) -> None:
        stale = time.monotonic() - IDLE_SECONDS
        while self._idle and (len(self._idle) > keep or self._idle[0][2] < stale):
            await self._idle.pop(0)[1].aclose()

    def _open(self, route: Route) -> httpx.AsyncBaseTransport:
        is_secure = route.origin.startswith("https:")
        try:
            return httpx.AsyncHTTPTransport(
                verify=self._context(route.verify if is_secure else False),
                http2=is_secure,  # TLS agrees on it; without TLS no server speaks it
                proxy=route.proxy and with_scheme(route.proxy),
                limits=_LIMITS,
            )
        except ImportError as error:
            raise FetchError("a SOCKS proxy needs: pip install 'httpx[socks]'") from error
        except (ValueError, httpx.InvalidURL) as error:
            raise FetchError("the proxy is not an http, https or socks5 URL") from error

    def _context(self, verify: bool | str) -> ssl.SSLContext:
        """Made when first needed, and once: loading the authorities takes 30 ms."""
        if verify not in self._contexts:
            self._contexts[verify] = _new_context(verify)
            # From Python 3.13 on, this flag refuses a CA made by plain `openssl req -x509`.
            self._contexts[verify].verify_flags &= ~ssl.VERIFY_X509_STRICT
        return self._contexts[verify]


async def _exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, *, may_repeat: bool
) -> httpx.Response:
    try:
        return await transport.handle_async_request(request)
    except _HUNG_UP:
        if not may_repeat:
            raise
    return await transport.handle_async_request(request)


def _new_context(verify: bool | str) -> ssl.SSLContext:
    if isinstance(verify, bool):
        return httpx.create_ssl_context(verify)
    try:
        if Path(verify).is_dir():
            return ssl.create_default_context(capath=verify)
        return ssl.create_default_context(cafile=verify)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise FetchError(f"cannot use the CA file {verify}: {why}") from error


def _cause_of(error: Exception, peer: str) -> str:
    """`peer` names what we connected to: the site's host, or the proxy."""
    for cause in _chain(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"the TLS certificate is not trusted ({cause.verify_message}); "
                "for a private CA, set `verify` to its certificate file"
            )
        if isinstance(cause, ssl.SSLError) and getattr(cause, "reason", None):
            return f"TLS with {peer} failed: {cause.reason.replace('_', ' ').lower()}"
        if isinstance(cause, socket.gaierror):
            return f"the name of {peer} was not found in DNS"
        if isinstance(cause, OSError) and cause.errno in _OS_ERRORS:
            return _OS_ERRORS[cause.errno].format(peer=peer)
    return _protocol_cause(error, peer)


def _protocol_cause(error: Exception, peer: str) -> str:
    detail = str(error)
    if isinstance(error, httpx.ProxyError):
        return f"the proxy refused the request: {detail}"
    if isinstance(error, httpx.LocalProtocolError):
        # Its message would quote the header's value.
        return "the request cannot be sent: its method or a header is not valid HTTP"
    if "complete message body" in detail or "StreamReset" in detail:
        return f"the page was cut off: {peer} closed the connection before its end"
    if isinstance(error, httpx.RemoteProtocolError | H2Error) and "disconnected" not in detail:
        return f"the answer of {peer} is not valid HTTP"
    if f"[Errno {errno.ECONNREFUSED}]" in detail:  # for each of the host's addresses
        return _OS_ERRORS[errno.ECONNREFUSED].format(peer=peer)
    if isinstance(error, httpx.ConnectError | OSError | UnicodeError):
        return f"cannot connect to {peer}" + (f": {detail}" if detail else "")
    return f"{peer} closed the connection without a complete answer"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
