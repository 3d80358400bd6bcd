"""One page in the browser: its requests, and when it has settled.

The browser is never given a configured header or cookie. We make its requests to the watch's own
origin, with the watch's credentials and under the usual limits; it makes the others itself.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from html import escape
from typing import NamedTuple
from urllib.parse import unquote_plus, urldefrag, urlsplit

import httpx
from playwright.async_api import Browser as Chromium
from playwright.async_api import BrowserContext, Error, Page, ProxySettings, Request, Route

from islm_watch.config.proxies import with_scheme
from islm_watch.config.secrets import HIDDEN
from islm_watch.fetch.body import TOO_LARGE
from islm_watch.fetch.credentials import is_http_only
from islm_watch.fetch.model import MAX_BODY_BYTES, MAX_REDIRECTS, FetchError
from islm_watch.fetch.response import (
    HEADER_ENCODING,
    REDIRECTS,
    Response,
    followed,
    is_on_local_network,
    origin_of,
    web_address,
)
from islm_watch.fetch.session import Payload, Session

QUIET_SECONDS = 0.5  # with no request and no change for this long, the page is taken as finished
RESTLESS_SECONDS = 5.0  # a page with a ticker or a long poll is never quiet
POLL_SECONDS = 0.1

_CLOSING_SECONDS = 5.0
_UNNEEDED = ("image", "media", "font")
_DATA = ("xhr", "fetch")
_FRAMING = ("content-encoding", "content-length", "transfer-encoding", "accept-encoding")
_OF_A_FORM = ("content-type", "origin", "referer")
_HTML = httpx.Headers({"content-type": "text/html; charset=utf-8"})
_SIZE = "document.documentElement.outerHTML.length"


class Mishap(NamedTuple):
    """A script's request for data that failed in any way, even with a 404."""

    reason: str
    is_own: bool


class Tab:
    page: Page  # while it is open

    def __init__(self, response: Response, session: Session) -> None:
        self.session = session
        self.mishap: Mishap | None = None
        self._response = response
        self._is_served = False
        self._passwords: set[str] = set()
        self._pending: set[Request] = set()
        self._activity = 0
        self._failure: FetchError | None = None  # of the page itself
        self._data_failure: str | None = None  # of what its scripts asked its own origin for
        self._awaited = "the page to load"
        self._deadline = asyncio.timeout(None)

    @asynccontextmanager
    async def opened(self, chromium: Chromium) -> AsyncIterator[None]:
        context = await self._new_context(chromium)
        try:
            async with asyncio.timeout(self.session.seconds_left) as self._deadline:
                self.page = await context.new_page()
                self.page.on("request", self._began)
                self.page.on("response", lambda reply: self._answered(reply.request, reply.status))
                self.page.on("requestfinished", self._ended)
                self.page.on("requestfailed", self._failed)
                await self.page.goto(str(self._response.url), wait_until="domcontentloaded")
                yield
        except TimeoutError:
            seconds = self.session.request.timeout
            reason = f"timed out: the browser waited {seconds:g} s for {self._awaited}"
            raise self._failure or FetchError(self._data_failure or reason) from None
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(context.close(), _CLOSING_SECONDS)

    def awaits(self, what: str) -> None:
        """Name what is under way, for the message if time runs out."""
        self._awaited = what

    def renew_deadline(self, extra: float = 0.0) -> None:
        """Each step and each page has the watch's whole `timeout`."""
        self.session.seconds_left = self.session.request.timeout
        now = asyncio.get_running_loop().time()
        self._deadline.reschedule(now + self.session.seconds_left + extra)

    def ignore_pending(self) -> None:
        """What is still under way once the page has settled is a long poll."""
        self._pending.clear()

    async def take_turn(self) -> None:
        """Before a click that asks the site for more. The wait is no part of the deadline."""
        self._deadline.reschedule(None)
        await self.session.take_turn(self._response.url)
        self.renew_deadline()

    def guard(self, password: str, frame_url: str) -> None:
        """Before a password is typed. From then on no request may take it to another origin."""
        origin = origin_of(web_address(frame_url))
        if not self.session.credentials.trusts(origin):
            raise FetchError(f"it would give the password to another origin, {origin}")
        if password:
            self._passwords |= {password, json.dumps(password)[1:-1]}

    async def snapshot(self) -> Response:
        self.raise_failure()
        html = await self.page.content()
        for password in (escape(typed, quote=False) for typed in self._passwords):
            html = html.replace(f'value="{password}"', f'value="{HIDDEN}"')  # frameworks mirror it
        body = html.encode(errors="replace")
        return Response(self._address(), self._response.status, _HTML, body)

    def raise_failure(self) -> None:
        """What is shown after a failed request may be half a list, passed off as the whole."""
        if self._failure or self._data_failure:
            raise self._failure or FetchError(str(self._data_failure))

    async def settle(self, *, patient: bool = True) -> int:
        """Wait until nothing happens any more, and return the page's size.

        Unless `patient`, a request to the page's own origin is taken for a long poll in the end.
        """
        began = changed = time.monotonic()
        state = (0, 0)
        while True:
            if self._failure:
                raise self._failure
            before, state = state, (await self._size(), self._activity)
            now, pending = time.monotonic(), self._pending
            if state != before or pending:
                changed = now
            is_loading = patient and any(map(self._is_awaited, pending))
            if now - changed >= QUIET_SECONDS or (
                now - began > RESTLESS_SECONDS and not is_loading
            ):
                return state[0]
            await asyncio.sleep(POLL_SECONDS)

    async def _size(self) -> int:
        try:
            size: int = await self.page.evaluate(_SIZE)
        except Error as error:
            if "navigat" not in str(error) and "null" not in str(error):
                raise
            return 0
        if size > MAX_BODY_BYTES:
            raise FetchError(TOO_LARGE)
        return size

    def _address(self) -> httpx.URL:
        if httpx.URL(urldefrag(self.page.url).url) == self._response.url.copy_with(fragment=None):
            return self._response.url
        return followed(self.page.url, self._response.url, "a script")

    async def _new_context(self, chromium: Chromium) -> BrowserContext:
        """Each page gets its own, so no two watches share cookies or storage."""
        url = self._response.url
        proxy = self.session.route_to(url, origin_of(url)).proxy
        context = await chromium.new_context(
            user_agent=self.session.credentials.public["user-agent"],
            ignore_https_errors=self.session.request.verify is False,
            proxy=_proxy_settings(proxy) if proxy else None,
            service_workers="block",
            accept_downloads=False,
        )
        context.set_default_timeout(0)
        # Chromium takes a page that we hand it for a public one, which may not ask a local host.
        if not proxy and await is_on_local_network(url):
            with suppress(Error):  # older versions have no such permission, and need none
                await context.grant_permissions(["local-network-access"], origin=origin_of(url))
        await context.route("**/*", self._route)
        return context

    def _began(self, request: Request) -> None:
        if request.resource_type not in _UNNEEDED:
            self._pending.add(request)

    def _ended(self, request: Request) -> None:
        self._activity += request in self._pending
        self._pending.discard(request)

    def _answered(self, request: Request, status: int) -> None:
        if status >= 400:
            self._note_mishap(request, f"HTTP {status}")

    def _failed(self, request: Request) -> None:
        self._ended(request)
        if "ABORTED" not in (request.failure or ""):  # else the script itself gave it up
            self._note_mishap(request, "no answer")

    def _note_mishap(self, request: Request, answer: str) -> None:
        if request.resource_type in _DATA and not (self.mishap and self.mishap.is_own):
            reason = f"the page asked for {_path_of(request)}, and got {answer}"
            self.mishap = Mishap(reason, self._is_own(request))

    def _is_own(self, request: Request) -> bool:
        with suppress(FetchError):
            return origin_of(web_address(request.url)) == origin_of(self._response.url)
        return False

    def _is_awaited(self, request: Request) -> bool:
        is_own_data = request.resource_type in _DATA and self._is_own(request)
        return is_own_data or _is_navigation(request)

    def _shares_cookies(self, address: str) -> bool:
        """Whether the browser might send a login's cookies along, to another port or subdomain."""
        if not self.session.credentials.jar.home:
            return False
        with suppress(FetchError):
            return (
                web_address(address).host.split(".")[-2:] == self.session.url.host.split(".")[-2:]
            )
        return False

    async def _route(self, route: Route, request: Request) -> None:
        with suppress(Error):  # the tab may close at any moment
            try:
                self._keep_passwords_home(request.url, request)
                if request.resource_type in _UNNEEDED:
                    await route.abort()
                elif _is_navigation(request):
                    await self._navigate(route, request)
                elif self._is_own(request) or self._shares_cookies(request.url):
                    await self._fulfil(route, await self._relayed(request))
                else:
                    await route.continue_()
            except FetchError as error:
                self._note(request, error)
                await route.abort()

    def _keep_passwords_home(self, address: str, request: Request) -> None:
        if not self._passwords:
            return
        sent = f"{address} {(request.post_data_buffer or b'').decode(errors='replace')}"
        if any(word in text for word in self._passwords for text in (sent, unquote_plus(sent))):
            origin = origin_of(web_address(address))
            if not self.session.credentials.trusts(origin):
                raise FetchError(f"the page would send the password to another origin, {origin}")

    async def _navigate(self, route: Route, request: Request) -> None:
        """What sends the tab elsewhere, be it a script or a form, is followed by us."""
        if self._is_served:
            url = followed(request.url, self._response.url, "a script")
            headers = await request.all_headers()
            of_form = {name: headers[name] for name in _OF_A_FORM if name in headers}
            body = request.post_data_buffer or b""
            payload = None if request.method == "GET" else Payload(request.method, body, of_form)
            self._response = await self.session.page(
                url, payload, has_turn=True, cookies=headers.get("cookie", "")
            )
            self._data_failure = None
            if self._response.url.copy_with(fragment=None) != url.copy_with(fragment=None):
                await self._send_on(route)
                return
        self._is_served = True
        await self._share_cookies()
        await self._fulfil(route, self._response, self.session.request.encoding)

    async def _send_on(self, route: Route) -> None:
        """After a redirect the tab must stand at its end, or relative links would go astray."""
        self._is_served = False
        address = json.dumps(str(self._response.url)).replace("<", "\\u003c")
        script = f"<script>location.replace({address})</script>"
        await route.fulfill(content_type="text/html", body=script)

    async def _share_cookies(self) -> None:
        """Scripts read tokens from cookies that were set on the way here, as by the login."""
        jar, url = self.session.credentials.jar, self._response.url
        if origin_of(url) in jar.home:
            sent = jar.for_url(url)
            for cookie in (c for c in jar.cookies if c.name in sent and not is_http_only(c)):
                with suppress(Error):
                    value, root = sent[cookie.name], str(url.join("/"))
                    await self.page.context.add_cookies(
                        [{"name": cookie.name, "value": value, "url": root}]
                    )

    async def _relayed(self, request: Request) -> Response:
        headers = await request.all_headers()
        headers = {n: v for n, v in headers.items() if n not in _FRAMING and n[0] != ":"}
        url = web_address(request.url)
        response = await self.session.part(request.method, url, headers, request.post_data_buffer)
        for _ in range(MAX_REDIRECTS):  # the browser would follow it without asking us
            target = response.redirect() if response.status in REDIRECTS else None
            if target and response.status in (307, 308):
                self._keep_passwords_home(str(target), request)
            if target is None or not self._shares_cookies(str(target)):
                break
            response = await self.session.part("GET", target, {}, None)
        if response.is_outage:
            self._note(request, response.refusal())
        return response

    def _note(self, request: Request, error: FetchError) -> None:
        if _is_navigation(request):
            self._failure = error
        elif request.resource_type in (*_DATA, "script") and self._is_own(request):
            self._data_failure = f"the page asked for {_path_of(request)}, and {error}"

    async def _fulfil(self, route: Route, response: Response, encoding: str | None = None) -> None:
        headers: dict[str, str] = {}
        for name, value in response.headers.multi_items():
            if name not in (*_FRAMING, "refresh"):
                # Playwright takes only UTF-8. A cookie in other bytes is still sent, from our jar.
                with suppress(UnicodeError):
                    text = value.encode(HEADER_ENCODING).decode()
                    joint = "\n" if name == "set-cookie" else ", "
                    headers[name] = headers[name] + joint + text if name in headers else text
        if encoding:
            headers["content-type"] = f"text/html; charset={encoding}"
        headers.setdefault("content-type", "text/html")
        # Playwright would otherwise let any other origin's frame read the answer.
        headers.setdefault("access-control-allow-origin", origin_of(response.url))
        await route.fulfill(status=response.status, headers=headers, body=response.body)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rpartition(": ")[2]


def _is_navigation(request: Request) -> bool:
    return request.is_navigation_request() and request.frame.parent_frame is None


def _path_of(request: Request) -> str:
    return urlsplit(request.url).path[:100]


def _proxy_settings(proxy: str) -> ProxySettings:
    url = httpx.URL(with_scheme(proxy))
    settings = ProxySettings(server=f"{url.scheme.removesuffix('h')}://{url.netloc.decode()}")
    if url.username:
        settings.update({"username": url.username, "password": url.password})
    return settings
