"""One watch's requests: its credentials and where each may go, deadlines, and redirects."""

import asyncio
import time
import urllib.request
from base64 import b64encode
from functools import cached_property
from hashlib import blake2b
from http import cookiejar

import httpx

from islm_watch import __version__
from islm_watch.config.request import Request
from islm_watch.fetch.body import ACCEPT_ENCODING
from islm_watch.fetch.connections import Connections, Route
from islm_watch.fetch.model import (
    MAX_REDIRECTS,
    MAX_REQUESTS_PER_ORIGIN,
    FetchError,
    TimedOut,
    Validators,
)
from islm_watch.fetch.politeness import AGENT, Politeness, Slots, Throttle, crawl_delay
from islm_watch.fetch.response import (
    HEADER_ENCODING,
    NOT_MODIFIED,
    REDIRECTS,
    WHOLE_PAGE,
    Origin,
    Response,
    origin_of,
    without_login,
)

USER_AGENT = f"{AGENT}/{__version__} (web page monitor)"
MAX_COOKIES = 180  # as browsers keep for one site

_DEFAULT_HEADERS = {
    "user-agent": USER_AGENT,
    "accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "accept-encoding": ACCEPT_ENCODING,
}
_HARMLESS_HEADERS = ("user-agent", "accept", "accept-language")
_OUR_HEADERS = ("accept-encoding", "content-length", "transfer-encoding")

_KEEP_THE_METHOD = (307, 308)
_LOOP = f"the site redirects in a loop: more than {MAX_REDIRECTS} redirects"


class CookieJar:
    """The cookies that sites have set for one watch."""

    def __init__(self) -> None:
        self._cookies: cookiejar.CookieJar | None = None  # most watches never get one

    def __bool__(self) -> bool:
        return self._cookies is not None

    def take_from(self, response: Response) -> None:
        if "set-cookie" not in response.headers:
            return
        if self._cookies is None:
            self._cookies = cookiejar.CookieJar()
        request = httpx.Request("GET", response.url)
        carrier = httpx.Response(200, headers=response.headers, request=request)
        carrier.headers.encoding = HEADER_ENCODING
        httpx.Cookies(self._cookies).extract_cookies(carrier)
        for cookie in list(self._cookies)[:-MAX_COOKIES]:
            self._cookies.clear(cookie.domain, cookie.path, cookie.name)

    def for_url(self, url: httpx.URL) -> dict[str, str]:
        if self._cookies is None:
            return {}
        request = urllib.request.Request(str(url))
        self._cookies.add_cookie_header(request)
        return cookie_pairs(request.get_header("Cookie", ""))


class Credentials:
    """What is configured goes to the watch's own origin, and nowhere else."""

    def __init__(self, request: Request, url: httpx.URL, jar: CookieJar) -> None:
        """`request` has its secrets filled in."""
        own = {name.lower(): value for name, value in as_sent(request.headers).items()}
        own = {name: value for name, value in own.items() if name not in _OUR_HEADERS}
        if login := request.auth or (url.userinfo and (url.username, url.password)):
            own["authorization"] = "Basic " + b64encode(":".join(login).encode()).decode()
        self.origin = origin_of(url)
        self.jar = jar
        self.public = _DEFAULT_HEADERS | {n: own[n] for n in _HARMLESS_HEADERS if n in own}
        self._cookies = cookie_pairs(own.pop("cookie", "")) | as_sent(request.cookies)
        self._own = own

    def headers_for(
        self, url: httpx.URL, origin: Origin, base: dict[str, str] | None = None
    ) -> dict[str, str]:
        """`base` is what a browser would send by itself."""
        headers = self.public | as_sent(base or {})
        cookies = self.jar.for_url(url) | cookie_pairs(headers.pop("cookie", ""))
        if origin == self.origin:
            headers |= self._own
            cookies = self._cookies | cookies
        else:  # cookies ignore ports, and a site may have renewed a configured one
            cookies = {n: value for n, value in cookies.items() if n not in self._cookies}
        if cookies:
            headers["cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        return headers


def as_sent(values: dict[str, str]) -> dict[str, str]:
    """The user's text goes out as UTF-8."""
    return {
        name: value.strip().encode(errors="surrogateescape").decode(HEADER_ENCODING)
        for name, value in values.items()
    }


def cookie_pairs(header: str) -> dict[str, str]:
    pairs = (pair.strip(" \t").partition("=") for pair in header.split(";"))
    return {name: value for name, _, value in pairs if name}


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
        self._network = network

    async def page(
        self,
        url: httpx.URL,
        asked: Request | None,
        *,
        validators: Validators | None = None,
        has_turn: bool = False,
    ) -> Response:
        """A whole page, or "not modified". `asked` gives the method and body; a link has none."""
        last_origin = origin_of(url) if has_turn else None
        for _ in range(MAX_REDIRECTS + 1):
            origin = origin_of(url)
            throttle = self._network.politeness.towards(origin)
            delay = await self.allowed_delay(url, throttle)
            conditions = self._conditions(url, validators)
            message = self._message(url, origin, asked, conditions)
            # A redirect within an origin belongs to the request that it answers.
            async with throttle.turn(None if origin == last_origin else delay, self._network.slots):
                response = await self._send(message, origin)
                throttle.note(response.retry_after)
            self.credentials.jar.take_from(response)
            if (target := response.redirect()) is None:
                if response.status in WHOLE_PAGE or (
                    response.status == NOT_MODIFIED and conditions
                ):
                    return response
                raise response.refusal()
            asked = asked if response.status in _KEEP_THE_METHOD else None
            url, last_origin = target, origin
        raise FetchError(_LOOP)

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
        if not self.request.robots:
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
