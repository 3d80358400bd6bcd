"""One watch's requests: politely, under a deadline, following redirects by hand."""

import asyncio
import time
from functools import cached_property
from hashlib import blake2b

import httpx

from islm_watch.config.request import Request
from islm_watch.fetch.address import Origin, origin_of, without_login
from islm_watch.fetch.answer import NOT_MODIFIED, REDIRECTS, WHOLE_PAGE, Answer
from islm_watch.fetch.connections import Connections, Route
from islm_watch.fetch.credentials import CookieJar, Credentials
from islm_watch.fetch.limits import MAX_REDIRECTS, MAX_REQUESTS_PER_ORIGIN
from islm_watch.fetch.model import FetchError, TimedOut, Validators
from islm_watch.fetch.politeness import Manners, Politeness
from islm_watch.fetch.robots import crawl_delay
from islm_watch.fetch.slots import Slots

_KEEP_THE_METHOD = (307, 308)
_LOOP = f"the site redirects in a loop: more than {MAX_REDIRECTS} redirects"


class Network:
    """What all visits share."""

    def __init__(self, politeness: Politeness, backlog: int) -> None:
        self.politeness = politeness
        self.connections = Connections()
        self.slots = Slots(backlog)


class Visit:
    def __init__(self, network: Network, request: Request, url: httpx.URL, jar: CookieJar) -> None:
        """`request` has its secrets filled in, and `url` is that of its first page."""
        self.request = request
        self.url = without_login(url)
        self.credentials = Credentials(request, url, jar)
        self.seconds_left = request.timeout  # for the page in hand
        self._network = network

    async def page(
        self,
        url: httpx.URL,
        asked: Request | None,
        *,
        validators: Validators | None = None,
        has_turn: bool = False,
    ) -> Answer:
        """A whole page, or "not modified". `asked` gives the method and body; a link has none."""
        last_origin = origin_of(url) if has_turn else None
        for _ in range(MAX_REDIRECTS + 1):
            origin = origin_of(url)
            manners = self._network.politeness.towards(origin)
            delay = await self.allowed_delay(url, manners)
            conditions = self._conditions(url, validators)
            message = self._message(url, origin, asked, conditions)
            # A redirect within an origin belongs to the request that it answers.
            async with manners.turn(None if origin == last_origin else delay, self._network.slots):
                answer = await self._send(message, origin)
                manners.note(answer.retry_after)
            self.credentials.jar.take_from(answer)
            if (target := answer.redirect()) is None:
                if answer.status in WHOLE_PAGE or (answer.status == NOT_MODIFIED and conditions):
                    return answer
                raise answer.refusal()
            asked = asked if answer.status in _KEEP_THE_METHOD else None
            url, last_origin = target, origin
        raise FetchError(_LOOP)

    async def part(
        self, method: str, url: httpx.URL, headers: dict[str, str], body: bytes | None
    ) -> Answer:
        """Something that a rendered page loads. A redirect to another origin is handed back."""
        origin = origin_of(url)
        for _ in range(MAX_REDIRECTS + 1):
            sent = self.credentials.headers_for(url, origin, headers)
            async with self._parts:
                message, route = message_for(method, url, sent, body), self.route_to(url, origin)
                answer = await self._network.connections.send(message, route, any_body=True)
            self._network.politeness.towards(origin).note(answer.retry_after)
            self.credentials.jar.take_from(answer)
            target = answer.redirect() if answer.status in REDIRECTS else None
            if target is None or origin_of(target) != origin:
                return answer
            url = target
            method, body = (method, body) if answer.status in _KEEP_THE_METHOD else ("GET", None)
        raise FetchError(_LOOP)

    @cached_property
    def _parts(self) -> asyncio.Semaphore:
        return asyncio.Semaphore(MAX_REQUESTS_PER_ORIGIN)

    async def allowed_delay(self, url: httpx.URL, manners: Manners) -> float:
        """The delay to keep before asking for this address; raises if we may not ask."""
        manners.refuse_if_held()
        if not self.request.robots:
            return self.request.delay
        delay = await crawl_delay(url, manners, self._get_publicly)
        return max(self.request.delay, delay)

    def scope_of(self, url: httpx.URL) -> str:
        request = self.request
        said = (str(url), request.headers, request.cookies, request.encoding)
        return blake2b(repr(said).encode(), digest_size=8).hexdigest()

    def route_to(self, url: httpx.URL, origin: Origin) -> Route:
        proxy = self.request.proxy or self._network.connections.proxy_for(url)
        return Route(origin, proxy, self.request.verify)

    async def _send(self, message: httpx.Request, origin: Origin) -> Answer:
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
        self, url: httpx.URL, origin: Origin, asked: Request | None, conditions: dict[str, str]
    ) -> httpx.Request:
        headers = self.credentials.headers_for(url, origin) | conditions
        method, body = (asked.method, asked.body) if asked else ("GET", None)
        if body is None:
            return message_for(method, url, headers)
        if origin != self.credentials.origin:
            raise FetchError(f"the site sends the request's body on to another origin, {origin}")
        is_json = body.lstrip().startswith(("{", "["))
        kind = "application/json" if is_json else "application/x-www-form-urlencoded"
        return message_for(method, url, {"content-type": kind} | headers, body.encode())

    async def _get_publicly(self, url: httpx.URL) -> Answer:
        """Without a turn or credentials: for robots.txt, whose rules serve every watch."""
        async with self._network.slots:
            message = message_for("GET", url, self.credentials.public)
            return await self._send(message, origin_of(url))


def message_for(
    method: str, url: httpx.URL, headers: dict[str, str], body: bytes | None = None
) -> httpx.Request:
    encoded = [
        (name.title().encode(), value.encode(errors="surrogateescape"))
        for name, value in headers.items()
    ]
    return httpx.Request(method, url, headers=encoded, content=body)
