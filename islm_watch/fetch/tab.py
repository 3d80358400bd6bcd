"""Load one page in the browser.

The browser never holds a secret. Its requests to the watch's own origin are made by us, with the
watch's credentials and under the usual limits; it makes the others itself, without any.
"""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urldefrag

import httpx
from playwright.async_api import Browser, BrowserContext, Error, Page, ProxySettings, Request, Route

from islm_watch.fetch.address import followed, is_on_local_network, origin_of, web_address
from islm_watch.fetch.answer import Answer
from islm_watch.fetch.body import TOO_LARGE
from islm_watch.fetch.limits import MAX_BODY_BYTES
from islm_watch.fetch.model import FetchError
from islm_watch.fetch.visit import Visit

QUIET_SECONDS = 0.5  # with no request and no change for this long, the page is taken as finished
RESTLESS_SECONDS = 5.0  # a page with a ticker or a long poll is never quiet

_POLL_SECONDS = 0.1
_CLOSING_SECONDS = 5.0
_UNNEEDED = ("image", "media", "font")
_DATA = ("xhr", "fetch")
_NOT_PASSED_ON = ("content-encoding", "content-length", "transfer-encoding", "accept-encoding")
_SIZE = "document.documentElement.outerHTML.length"
_SCROLL = "scrollTo(0, document.scrollingElement.scrollHeight)"
_FINDS = """path => document.evaluate(
    path, document.documentElement, null, XPathResult.BOOLEAN_TYPE).booleanValue"""


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rpartition(": ")[2]


class Tab:
    def __init__(self, answer: Answer, visit: Visit) -> None:
        self._answer = answer
        self._visit = visit
        self._is_served = False
        self._pending: set[Request] = set()
        self._activity = 0
        self._failure: FetchError | None = None  # of the page itself
        self._data_failure: str | None = None  # of what its scripts asked its own origin for
        self._awaited = "the page to load"

    async def load(self, chromium: Browser) -> tuple[httpx.URL, bytes]:
        context = await self._new_context(chromium)
        try:
            async with asyncio.timeout(self._visit.seconds_left):
                return await self._read(await context.new_page())
        except TimeoutError:
            seconds = self._visit.request.timeout
            reason = f"timed out: the browser waited {seconds:g} s for {self._awaited}"
            raise self._failure or FetchError(self._data_failure or reason) from None
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(context.close(), _CLOSING_SECONDS)

    async def _new_context(self, chromium: Browser) -> BrowserContext:
        """Each page gets its own, so no two watches share cookies or storage."""
        url = self._answer.url
        proxy = self._visit.route_to(url, origin_of(url)).proxy
        context = await chromium.new_context(
            user_agent=self._visit.credentials.public["user-agent"],
            ignore_https_errors=self._visit.request.verify is False,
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
        request = self._visit.request
        page.on("request", self._began)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        await page.goto(str(self._answer.url), wait_until="domcontentloaded")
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
            may_give_up = self._visit.request.wait_for or not is_loading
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
        if httpx.URL(urldefrag(page.url).url) == self._answer.url.copy_with(fragment=None):
            return self._answer.url
        return followed(page.url, self._answer.url, "a script")

    def _began(self, request: Request) -> None:
        if request.resource_type not in _UNNEEDED:
            self._pending.add(request)

    def _ended(self, request: Request) -> None:
        self._activity += request in self._pending
        self._pending.discard(request)

    def _is_own(self, request: Request) -> bool:
        with suppress(FetchError):
            return origin_of(web_address(request.url)) == origin_of(self._answer.url)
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
            url = followed(request.url, self._answer.url, "a script")
            self._answer = await self._visit.page(url, None, has_turn=True)
            self._data_failure = None
        self._is_served = True
        await _fulfil(route, self._answer, self._visit.request.encoding)

    async def _relayed(self, request: Request) -> Answer:
        headers = await request.all_headers()
        headers = {n: v for n, v in headers.items() if n not in _NOT_PASSED_ON and n[0] != ":"}
        url = web_address(request.url)
        answer = await self._visit.part(request.method, url, headers, request.post_data_buffer)
        if answer.is_outage:
            self._note(request, answer.refusal())
        return answer

    def _note(self, request: Request, error: FetchError) -> None:
        if request.is_navigation_request() and request.frame.parent_frame is None:
            self._failure = error
        elif request.resource_type in (*_DATA, "script"):
            self._data_failure = f"the page asked for {httpx.URL(request.url).path}, and {error}"


async def _fulfil(route: Route, answer: Answer, encoding: str | None = None) -> None:
    headers = {name: value for name, value in answer.headers.items() if name not in _NOT_PASSED_ON}
    if cookies := answer.headers.get_list("set-cookie"):
        headers["set-cookie"] = "\n".join(cookies)
    if encoding:
        headers["content-type"] = f"text/html; charset={encoding}"
    headers.setdefault("content-type", "text/html")
    # Playwright would otherwise let any other origin's frame read the answer.
    headers.setdefault("access-control-allow-origin", origin_of(answer.url))
    await route.fulfill(status=answer.status, headers=headers, body=answer.body)


def _proxy_settings(proxy: str) -> ProxySettings:
    url = httpx.URL(proxy if "://" in proxy else f"http://{proxy}")
    settings = ProxySettings(server=f"{url.scheme.removesuffix('h')}://{url.netloc.decode()}")
    if url.username:
        settings.update({"username": url.username, "password": url.password})
    return settings
