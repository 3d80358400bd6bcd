"""An httpx transport of one direct connection.

It drives h11, httpx's own HTTP engine, on a plain asyncio socket. The stock transport's pool, locks
and AnyIO streams nearly double the CPU of a request, so it is used for proxies only.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import cast

import h11
import httpx

from islm_watch.fetch.response import port_of

_NEXT_ADDRESS_SECONDS = 0.25  # RFC 8305: do not wait long on a broken IPv6 route
_BUFFERED_BYTES = 256 * 1024
_MAX_HEADER_BYTES = 100 * 1024  # as in the stock transport
_SAFE_METHODS = ("GET", "HEAD")


class DirectTransport(httpx.AsyncBaseTransport):
    """Serves one origin, and one request at a time."""

    def __init__(self, context: ssl.SSLContext | None) -> None:
        self._context = context
        self._connection: _Connection | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        kept = self._connection
        # A server may hang up just as we ask, so only what may be asked twice goes the kept way.
        if kept and kept.is_idle and request.method in _SAFE_METHODS:
            with suppress(httpx.RemoteProtocolError, OSError):
                return await kept.exchange(request)
        await self.aclose()
        self._connection = _Connection(await self._connect(request.url))
        return await self._connection.exchange(request)

    async def aclose(self) -> None:
        if self._connection is not None:
            self._connection.socket.close()

    async def _connect(self, url: httpx.URL) -> "_Socket":
        host = url.raw_host.decode()
        _, socket = await asyncio.get_running_loop().create_connection(
            _Socket,
            host,
            port_of(url),
            ssl=self._context,
            happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS if host[-1].isalpha() else None,
        )
        return socket


class _Connection(httpx.AsyncByteStream):
    """Also the body of its latest response."""

    def __init__(self, socket: "_Socket") -> None:
        self.socket = socket
        self._http = h11.Connection(h11.CLIENT, _MAX_HEADER_BYTES)

    @property
    def is_idle(self) -> bool:
        return self._http.our_state is h11.IDLE and self.socket.is_silent

    async def exchange(self, request: httpx.Request) -> httpx.Response:
        self._send(request)
        while not isinstance(head := await self._next_event(), h11.Response):
            pass  # 100 Continue, 103 Early Hints
        return httpx.Response(head.status_code, headers=list(head.headers), stream=self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._next_event(), h11.Data):
            yield event.data

    async def aclose(self) -> None:
        http = self._http
        if http.our_state is http.their_state is h11.DONE and not http.trailing_data[0]:
            http.start_next_cycle()
        else:
            self.socket.close()

    def _send(self, request: httpx.Request) -> None:
        try:
            target, headers = request.url.raw_path, request.headers.raw
            head = h11.Request(method=request.method, target=target, headers=headers)
            body = [h11.Data(request.content)] if request.content else []
            events = (head, *body, h11.EndOfMessage())
            self.socket.write(b"".join(self._http.send(event) or b"" for event in events))
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError(str(error)) from error

    async def _next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                data = await self.socket.read()
                if not data and self._http.their_state is h11.SEND_RESPONSE:
                    raise httpx.RemoteProtocolError("the server disconnected without an answer")
                self._http.receive_data(data)
        except h11.RemoteProtocolError as error:
            raise httpx.RemoteProtocolError(str(error)) from error
        return event


class _Socket(asyncio.Protocol):
    def __init__(self) -> None:
        self._received: list[bytes] = []
        self._has_ended = False
        self._error: Exception | None = None
        self._arrival = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._received.append(data)
        self._arrival.set()
        if sum(map(len, self._received)) >= _BUFFERED_BYTES:
            self._transport.pause_reading()

    def connection_lost(self, error: Exception | None) -> None:
        self._has_ended, self._error = True, error
        self._arrival.set()

    async def read(self) -> bytes:
        while not self._received and not self._has_ended:
            self._arrival.clear()
            self._transport.resume_reading()
            await self._arrival.wait()
        if not self._received and self._error:
            raise self._error
        data = b"".join(self._received)
        self._received.clear()
        return data

    def write(self, data: bytes) -> None:
        if not self._has_ended:
            self._transport.write(data)

    def close(self) -> None:
        self._transport.abort()

    @property
    def is_silent(self) -> bool:
        return not (self._received or self._has_ended)
