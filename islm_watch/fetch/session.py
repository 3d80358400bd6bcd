"""One watch's requests: politely, under a deadline, and following redirects by hand."""

import asyncio
import time
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

import httpx
from msgspec.structs import replace

from islm_watch.config.request import Request
from islm_watch.fetch.connections import Connections, Route
from islm_watch.fetch.credentials import CookieJar, Credentials
from islm_watch.fetch.model import (
    MAX_REDIRECTS,
    MAX_REQUESTS_PER_ORIGIN,
    FetchError,
    TimedOut,
    Validators,
)
from islm_watch.fetch.politeness import Politeness, Slots, Throttle, crawl_delay
from islm_watch.fetch.response import (
    HEADER_ENCODING,
    NOT_MODIFIED,
    REDIRECTS,
    WHOLE_PAGE,
    Origin,
    Response,
    origin_of,
    web_address,
    without_login,
)

FORM_TYPE = "application/x-www-form-urlencoded"

_KEEP_THE_METHOD = (307, 308)
_LOOP = f"the site redirects in a loop: more than {MAX_REDIRECTS} redirects"


class Payload(NamedTuple):
    """What makes a request more than a plain link."""

    method: str
    body: bytes | None = None
    headers: Mapping[str, str] = {}


def payload_of(request: Request) -> Payload:
    if request.body is None:
        return Payload(request.method)
    kind = "application/json" if request.body.lstrip().startswith(("{", "[")) else FORM_TYPE
    return Payload(request.method, request.body.encode(), {"content-type": kind})


class Network:
    """What all sessions share."""

    def __init__(self, politeness: Politeness, backlog: int) -> None:
        self.politeness = politeness
        self.connections = Connections()
        self.slots = Slots(backlog)


class Session:
    def __init__(self, network: Network, request: Request, url: httpx.URL, jar: CookieJar) -> None:
        """`request` has its secrets filled in, and `url` is that of its first page."""
        self.request = request
        self.url = without_login(url)
        self.credentials = Credentials(request, url, jar)
        self.seconds_left = request.timeout  # for the page in hand
        self.may_ask: Callable[[str], bool] | None = None  # where not every address may be
        self._network = network

    async def page(
        self,
        url: httpx.URL,
        payload: Payload | None = None,
        *,
        validators: Validators | None = None,
        has_turn: bool = False,
        cookies: str = "",
    ) -> Response:
        """A whole page, or "not modified". `cookies` are those of a browser that asks for it."""
        first_origin = origin_of(url)
        last_origin = first_origin if has_turn else None
        for _ in range(MAX_REDIRECTS + 1):
            origin = origin_of(url)
            if self.may_ask and not self.may_ask(str(url)):
                raise FetchError(
                    f"it leads to {url.netloc.decode()}, which is not in `follow.hosts`"
                )
            throttle = self._network.politeness.towards(origin)
            delay = await self.allowed_delay(url, throttle)
            conditions = self._conditions(url, validators)
            scripted = cookies if origin == first_origin else ""
            message = self._message(url, origin, payload, conditions, scripted)
            # A redirect within an origin belongs to the request that it answers.
            async with throttle.turn(None if origin == last_origin else delay, self._network.slots):
                response = await self._send(message, origin)
                throttle.note(response.retry_after)
            self.credentials.jar.take_from(response)
            if (target := response.redirect()) is None:
                if response.status in WHOLE_PAGE or (
                    conditions and response.status == NOT_MODIFIED
                ):
                    return response
                raise response.refusal()
            payload = payload if response.status in _KEEP_THE_METHOD else None
            url, last_origin = target, origin
        raise FetchError(_LOOP)

    async def fresh_page(
        self, url: httpx.URL, payload: Payload | None = None, **options: Any
    ) -> Response:
        """As `page`, with the watch's whole `timeout` before it."""
        self.seconds_left = self.request.timeout
        return await self.page(url, payload, **options)

    def for_login(self) -> "Session":
        """robots.txt nearly always bars crawlers from a login, but this one the user asked for."""
        session = copy(self)
        session.request = replace(self.request, robots=False)
        session.seconds_left, session.may_ask = self.request.timeout, None
        return session

    async def take_turn(self, url: httpx.URL) -> None:
        """Keep the delay before something that the browser is about to ask for."""
        if url.scheme != "file":
            throttle = self._network.politeness.towards(origin_of(url))
            await throttle.reserve(await self.allowed_delay(url, throttle), 1)

    async def part(
        self, method: str, url: httpx.URL, headers: dict[str, str], body: bytes | None
    ) -> Response:
        """Something that a rendered page loads. A redirect to another origin is handed back."""
        origin = origin_of(url)
        for _ in range(MAX_REDIRECTS + 1):
            sent = self.credentials.headers_for(url, origin, headers)
            async with self._parts:
                message, route = message_for(method, url, sent, body), self.route_to(url, origin)
                response = await self._network.connections.send(message, route, any_body=True)
            self._network.politeness.towards(origin).note(response.retry_after)
            self.credentials.jar.take_from(response)
            target = response.redirect() if response.status in REDIRECTS else None
            if target is None or origin_of(target) != origin:
                return response
            url = target
            method, body = (method, body) if response.status in _KEEP_THE_METHOD else ("GET", None)
        raise FetchError(_LOOP)

    @cached_property
    def _parts(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(MAX_REQUESTS_PER_ORIGIN)

    async def allowed_delay(self, url: httpx.URL, throttle: Throttle) -> float:
        """The delay to keep before asking for this address; raises if we may not ask."""
        throttle.refuse_if_held()
        if not self.request.robots or self.is_login_page(url):
            return self.request.delay
        delay = await crawl_delay(url, throttle, self._get_publicly)
        return max(self.request.delay, delay)

    def scope_of(self, url: httpx.URL) -> str:
        request = self.request
        said = (str(url), request.headers, request.cookies, request.encoding)
        return blake2b(repr(said).encode(), digest_size=8).hexdigest()

    def route_to(self, url: httpx.URL, origin: Origin) -> Route:
        proxy = self.request.proxy or self._network.connections.proxy_for(url)
        return Route(origin, proxy, self.request.verify)

    async def _send(self, message: httpx.Request, origin: Origin) -> Response:
        """Only the time on the wire counts towards the deadline, not the wait for a turn."""
        began = time.monotonic()
        try:
            async with asyncio.timeout(self.seconds_left):
                route = self.route_to(message.url, origin)
                return await self._network.connections.send(message, route)
        except TimeoutError:
            seconds = self.request.timeout
            raise TimedOut(f"timed out: no complete answer within {seconds:g} s") from None
        finally:
            self.seconds_left -= time.monotonic() - began

    def _conditions(self, url: httpx.URL, validators: Validators | None) -> dict[str, str]:
        if validators is None or validators.scope != self.scope_of(url):
            return {}
        if validators.etag:  # servers that also weigh the date answer 304 too readily
            return {"if-none-match": validators.etag}
        return {"if-modified-since": validators.last_modified or ""}

    def _message(
        self,
        url: httpx.URL,
        origin: Origin,
        payload: Payload | None,
        conditions: dict[str, str],
        cookies: str,
    ) -> httpx.Request:
        method, body, of_body = payload or Payload("GET")
        if body is not None and not self.credentials.trusts(origin):
            raise FetchError(f"the site sends the request's body on to another origin, {origin}")
        headers = self.credentials.headers_for(url, origin, {**of_body, "cookie": cookies})
        if "origin" in of_body:  # a form knows its type better than the watch's `headers`
            headers |= of_body
        return message_for(method, url, headers | conditions, body)

    def is_login_page(self, url: httpx.URL) -> bool:
        if self.request.login is None:
            return False
        login = web_address(self.request.login.url)
        return origin_of(url) == origin_of(login) and url.path == login.path != "/"

    async def _get_publicly(self, url: httpx.URL) -> Response:
        """Without a turn or credentials: for robots.txt, whose rules serve every watch."""
        async with self._network.slots:
            message = message_for("GET", url, self.credentials.public)
            return await self._send(message, origin_of(url))


def message_for(
    method: str, url: httpx.URL, headers: dict[str, str], body: bytes | None = None
) -> httpx.Request:
    encoded = [
        (name.title().encode(), value.encode(HEADER_ENCODING, "replace"))
        for name, value in headers.items()
    ]
    return httpx.Request(method, url, headers=encoded, content=body)
