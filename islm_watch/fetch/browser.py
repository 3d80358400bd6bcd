"""Pages that need scripts: one shared Chromium, and a tab for each page.

The browser is never given a configured header or cookie. We make its requests to the watch's own
origin, with the watch's credentials and under the usual limits; it makes the others itself.
"""

import asyncio
import os
import shutil
import time
from contextlib import suppress
from urllib.parse import urldefrag

import httpx
from playwright.async_api import Browser as Chromium
from playwright.async_api import (
    BrowserContext,
    Error,
    Page,
    Playwright,
    ProxySettings,
    Request,
    Route,
    async_playwright,
)

from islm_watch.config.proxies import with_scheme
from islm_watch.fetch.body import TOO_LARGE
from islm_watch.fetch.model import MAX_BODY_BYTES, FetchError
from islm_watch.fetch.response import (
    HEADER_ENCODING,
    Response,
    followed,
    is_on_local_network,
    origin_of,
    web_address,
)
from islm_watch.fetch.session import Session

BROWSER_VARIABLE = "ISLM_WATCH_BROWSER"
MAX_TABS = 4  # each takes 100 MB or more
TABS_A_BROWSER = 500  # Chromium's memory creeps up, so it is replaced at a quiet moment

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_ARGUMENTS = ["--disable-gpu", "--disable-quic", "--js-flags=--max-old-space-size=512"]
_NO_SANDBOX = (
    "this system refuses its sandbox; allow user namespaces, "
    "or name as the browser a script that adds --no-sandbox"
)
_CLOSING_SECONDS = 10.0
_HTML = httpx.Headers({"content-type": "text/html; charset=utf-8"})

QUIET_SECONDS = 0.5  # with no request and no change for this long, the page is taken as finished
RESTLESS_SECONDS = 5.0  # a page with a ticker or a long poll is never quiet

_POLL_SECONDS = 0.1
_UNNEEDED = ("image", "media", "font")
_DATA = ("xhr", "fetch")
_NOT_PASSED_ON = (
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "accept-encoding",
    "refresh",
)
_JOINTS = {"set-cookie": "\n"}
_SIZE = "document.documentElement.outerHTML.length"
_SCROLL = "scrollTo(0, document.scrollingElement.scrollHeight)"
_FINDS = """path => document.evaluate(
    path, document.documentElement, null, XPathResult.BOOLEAN_TYPE).booleanValue"""


def find_browser(setting: str | None = None) -> str | None:
    """The program that the user named, else the first on PATH, else None for Playwright's own."""
    if named := setting or os.environ.get(BROWSER_VARIABLE):
        if (path := shutil.which(named)) is None:
            raise FetchError(f"the browser {named} is not a program on this machine")
        return path
    return next(filter(None, map(shutil.which, _NAMES)), None)


class Browser:
    def __init__(self, setting: str | None) -> None:
        self._setting = setting
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._starting = asyncio.Lock()
        self._tabs = asyncio.Semaphore(MAX_TABS)
        self._open_tabs = self._tabs_served = 0

    async def start(self) -> Chromium:
        async with self._starting:
            is_worn = self._tabs_served >= TABS_A_BROWSER and not self._open_tabs
            if self._chromium is None or not self._chromium.is_connected() or is_worn:
                await self.close()
                self._chromium, self._tabs_served = await self._launch(), 0
            return self._chromium

    async def render(self, response: Response, session: Session) -> Response:
        """The page that the fetched document's scripts make of it."""
        async with self._tabs:
            for _ in range(2):  # the browser may have died since it was last used
                chromium = await self.start()
                self._open_tabs += 1
                try:
                    url, html = await Tab(response, session).load(chromium)
                    return Response(url, response.status, _HTML, html)
                except FetchError:
                    raise
                except Exception as error:  # noqa: BLE001  # Playwright's driver raises bare ones
                    cause = first_line(error)
                    if isinstance(error, Error) and await _is_alive(chromium):
                        break
                    await self._discard(chromium)
                finally:
                    self._open_tabs -= 1
                    self._tabs_served += 1
        raise FetchError(f"the browser failed on this page: {cause}")

    async def close(self) -> None:
        chromium, playwright = self._chromium, self._playwright
        self._chromium = self._playwright = None
        for closing in (chromium and chromium.close, playwright and playwright.stop):
            if closing:
                with suppress(Exception):  # either may be dead already
                    await asyncio.wait_for(closing(), _CLOSING_SECONDS)

    async def _discard(self, chromium: Chromium) -> None:
        async with self._starting:
            if self._chromium is chromium:
                await self.close()

    async def _launch(self) -> Chromium:
        path = find_browser(self._setting)
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
        try:
            self._playwright = await async_playwright().start()
            return await self._playwright.chromium.launch(
                executable_path=path,
                args=_ARGUMENTS,
                chromium_sandbox=not is_root,
                handle_sigint=False,  # a daemon that is told to stop lets its checks finish
                handle_sigterm=False,
                handle_sighup=False,
            )
        except (Error, OSError) as error:
            if path is None:
                raise FetchError(
                    "`render: true` needs a browser: install Chromium, run `playwright install "
                    f"chromium`, or name one in {BROWSER_VARIABLE}"
                ) from error
            is_sandbox = not is_root and "sandbox" in str(error).lower()
            cause = _NO_SANDBOX if is_sandbox else first_line(error)
            raise FetchError(f"{path} does not start: {cause}") from error


async def _is_alive(chromium: Chromium) -> bool:
    """Asked in earnest: `is_connected` stays true when it is Playwright's driver that died."""
    with suppress(Exception):
        async with asyncio.timeout(_CLOSING_SECONDS):
            await (await chromium.new_browser_cdp_session()).detach()
            return True
    return False


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rpartition(": ")[2]


class Tab:
    def __init__(self, response: Response, session: Session) -> None:
        self._response = response
        self._session = session
        self._is_served = False
        self._pending: set[Request] = set()
        self._activity = 0
        self._failure: FetchError | None = None  # of the page itself
        self._data_failure: str | None = None  # of what its scripts asked its own origin for
        self._awaited = "the page to load"

    async def load(self, chromium: Chromium) -> tuple[httpx.URL, bytes]:
        context = await self._new_context(chromium)
        try:
            async with asyncio.timeout(self._session.seconds_left):
                return await self._read(await context.new_page())
        except TimeoutError:
            seconds = self._session.request.timeout
            reason = f"timed out: the browser waited {seconds:g} s for {self._awaited}"
            raise self._failure or FetchError(self._data_failure or reason) from None
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(context.close(), _CLOSING_SECONDS)

    async def _new_context(self, chromium: Chromium) -> BrowserContext:
        """Each page gets its own, so no two watches share cookies or storage."""
        url = self._response.url
        proxy = self._session.route_to(url, origin_of(url)).proxy
        context = await chromium.new_context(
            user_agent=self._session.credentials.public["user-agent"],
            ignore_https_errors=self._session.request.verify is False,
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

    async def _read(self, page: Page) -> tuple[httpx.URL, bytes]:
        request = self._session.request
        page.on("request", self._began)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        await page.goto(str(self._response.url), wait_until="domcontentloaded")
        if request.wait_for:
            self._awaited = "the `wait_for` element"
            await page.wait_for_function(_FINDS, arg=request.wait_for, polling=100)
        self._awaited = "the page to settle"
        size = await self._settle(page)
        for _ in range(request.scroll):
            await page.evaluate(_SCROLL)
            size, before = await self._settle(page), size
            if size == before:
                break
        # What is shown after a failed request may be a part of the list, passed off as the whole.
        if self._data_failure:
            raise FetchError(self._data_failure)
        return self._address_of(page), (await page.content()).encode(errors="replace")

    async def _settle(self, page: Page) -> int:
        """Wait until nothing happens any more, and return the page's size."""
        began = changed = time.monotonic()
        state = (0, 0)
        while True:
            if self._failure:
                raise self._failure
            before, state = state, (await self._size_of(page), self._activity)
            now = time.monotonic()
            if state != before or self._pending:
                changed = now
            is_loading = any(self._is_own_data(request) for request in self._pending)
            may_give_up = self._session.request.wait_for or not is_loading
            if now - changed >= QUIET_SECONDS or (now - began > RESTLESS_SECONDS and may_give_up):
                return state[0]
            await asyncio.sleep(_POLL_SECONDS)

    async def _size_of(self, page: Page) -> int:
        try:
            size: int = await page.evaluate(_SIZE)
        except Error as error:
            if "navigat" not in str(error):
                raise
            return 0
        if size > MAX_BODY_BYTES:
            raise FetchError(TOO_LARGE)
        return size

    def _address_of(self, page: Page) -> httpx.URL:
        if httpx.URL(urldefrag(page.url).url) == self._response.url.copy_with(fragment=None):
            return self._response.url
        return followed(page.url, self._response.url, "a script")

    def _began(self, request: Request) -> None:
        if request.resource_type not in _UNNEEDED:
            self._pending.add(request)

    def _ended(self, request: Request) -> None:
        self._activity += request in self._pending
        self._pending.discard(request)

    def _is_own(self, request: Request) -> bool:
        with suppress(FetchError):
            return origin_of(web_address(request.url)) == origin_of(self._response.url)
        return False

    def _is_own_data(self, request: Request) -> bool:
        return request.resource_type in _DATA and self._is_own(request)

    async def _route(self, route: Route, request: Request) -> None:
        with suppress(Error):  # the tab may close at any moment
            try:
                if request.resource_type in _UNNEEDED:
                    await route.abort()
                elif request.is_navigation_request() and request.frame.parent_frame is None:
                    await self._navigate(route, request)
                elif self._is_own(request):
                    await _fulfil(route, await self._relayed(request))
                else:
                    await route.continue_()
            except FetchError as error:
                self._note(request, error)
                await route.abort()

    async def _navigate(self, route: Route, request: Request) -> None:
        """A script that sends the tab elsewhere is followed as a redirect would be."""
        if self._is_served:
            url = followed(request.url, self._response.url, "a script")
            self._response = await self._session.page(url, None, has_turn=True)
            self._data_failure = None
        self._is_served = True
        await _fulfil(route, self._response, self._session.request.encoding)

    async def _relayed(self, request: Request) -> Response:
        headers = await request.all_headers()
        headers = {n: v for n, v in headers.items() if n not in _NOT_PASSED_ON and n[0] != ":"}
        url = web_address(request.url)
        response = await self._session.part(request.method, url, headers, request.post_data_buffer)
        if response.is_outage:
            self._note(request, response.refusal())
        return response

    def _note(self, request: Request, error: FetchError) -> None:
        if request.is_navigation_request() and request.frame.parent_frame is None:
            self._failure = error
        elif request.resource_type in (*_DATA, "script"):
            self._data_failure = f"the page asked for {httpx.URL(request.url).path}, and {error}"


async def _fulfil(route: Route, response: Response, encoding: str | None = None) -> None:
    headers: dict[str, str] = {}
    for name, value in response.headers.multi_items():
        if name not in _NOT_PASSED_ON:
            # Playwright takes only UTF-8. A cookie in other bytes is still sent, from our jar.
            with suppress(UnicodeError):
                text, joint = value.encode(HEADER_ENCODING).decode(), _JOINTS.get(name, ", ")
                headers[name] = headers[name] + joint + text if name in headers else text
    if encoding:
        headers["content-type"] = f"text/html; charset={encoding}"
    headers.setdefault("content-type", "text/html")
    # Playwright would otherwise let any other origin's frame read the answer.
    headers.setdefault("access-control-allow-origin", origin_of(response.url))
    await route.fulfill(status=response.status, headers=headers, body=response.body)


def _proxy_settings(proxy: str) -> ProxySettings:
    url = httpx.URL(with_scheme(proxy))
    settings = ProxySettings(server=f"{url.scheme.removesuffix('h')}://{url.netloc.decode()}")
    if url.username:
        settings.update({"username": url.username, "password": url.password})
    return settings
