"""Fetch watches' pages: many at once, or one and wait for it."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

import httpx

from islm_watch.config.request import Request
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.local import is_local, read_files
from islm_watch.fetch.masking import filled_in, masked_documents, masked_reason
from islm_watch.fetch.model import (
    Failed,
    Fetched,
    FetchError,
    FetchResult,
    NotModified,
    OriginState,
    Validators,
)
from islm_watch.fetch.paging import LinkSearch, Paging, numbered
from islm_watch.fetch.politeness import Clock, Politeness
from islm_watch.fetch.response import NOT_MODIFIED, Response, origin_of, web_address
from islm_watch.fetch.session import CookieJar, Network, Session
from islm_watch.page.document import Document

if TYPE_CHECKING:
    from islm_watch.fetch.browser import Browser

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|file:|\$\{", re.I)
_LOCAL_HOST = re.compile(r"(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?]|$)", re.I)
_BARE_HOST = re.compile(
    r"([\w-]+\.)+(?!(x?html?|json|xml|rss|atom|txt|pdf)\b)[a-z]{2,}([:/?]|$)", re.I
)


class Fetcher:
    """Bounds its own concurrency: a fetch that waits for its origin holds up no other."""

    def __init__(
        self,
        origins: Iterable[OriginState] = (),
        *,
        backlog: int = 64,
        browser: str | None = None,
        clock: Clock | None = None,
    ) -> None:
        self._network = Network(Politeness(origins, clock or Clock()), backlog)
        self._jars: dict[str, tuple[Request, CookieJar]] = {}
        self._link_search = LinkSearch()
        self._browser_path = browser
        self._browser: Browser | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._network.connections.close()
        if self._browser:
            await self._browser.close()

    async def fetch(
        self,
        watch_name: str,
        request: Request,
        validators: Validators | None = None,
        *,
        admitted: bool = False,
    ) -> FetchResult:
        """With `admitted`, a coordinator has already waited for the origin's turn."""
        # A failure, like an edit, empties the jar: a bad cookie must not outlast it.
        owner, jar = self._jars.pop(watch_name, (None, None))
        jar = jar if jar and owner == request else CookieJar()
        try:
            result = await self._fetch(filled_in(request), jar, validators, admitted)
        except IslmWatchError as error:
            return _failure(error, request)
        if jar:
            self._jars[watch_name] = (request, jar)
        if isinstance(result, NotModified):
            return result
        return Fetched(masked_documents(result.documents, request), result.validators)

    @asynccontextmanager
    async def fetching(
        self,
        watch_name: str,
        request: Request,
        validators: Validators | None = None,
        *,
        admitted: bool = False,
    ) -> AsyncIterator[FetchResult]:
        """As `fetch`, but no request begins while `backlog` results are still being worked on."""
        result = await self.fetch(watch_name, request, validators, admitted=admitted)
        with self._network.slots.backlogged():
            yield result

    async def admit(self, request: Request) -> Failed | list[OriginState]:
        """Wait for the origin's turn on behalf of a worker, and return what it must `adopt`."""
        try:
            filled = numbered(filled_in(request), 1)
            if is_local(filled.url):
                return []
            session = Session(self._network, filled, web_address(filled.url), CookieJar())
            throttle = self._network.politeness.towards(origin_of(session.url))
            await throttle.reserve(
                await session.allowed_delay(session.url, throttle), request.pages
            )
        except IslmWatchError as error:
            return _failure(error, request)
        return [throttle.state]

    def changed_origins(self) -> list[OriginState]:
        """The states that have changed since the last call, to be stored by their keys."""
        return self._network.politeness.take_changed()

    def adopt(self, origins: Iterable[OriginState]) -> None:
        """Take in what another process has learned."""
        self._network.politeness.adopt(origins)

    def forget(self, watch_name: str) -> None:
        self._jars.pop(watch_name, None)

    async def _fetch(
        self, request: Request, jar: CookieJar, validators: Validators | None, admitted: bool
    ) -> Fetched | NotModified:
        first = numbered(request, 1)
        if is_local(first.url):
            return await self._fetch_local(request)
        session = Session(self._network, request, web_address(first.url), jar)
        if request.pages == 1 and request.method == "GET" and not request.render:
            response = await session.page(
                session.url, first, validators=validators, has_turn=admitted
            )
            if response.status == NOT_MODIFIED:
                return NotModified()
            validators = response.validators(session.scope_of(response.url))
            return Fetched([response.document(request)], validators)

        async def load(url: httpx.URL, asked: Request | None, has_turn: bool = False) -> Response:
            if request.render:
                await self._shared_browser().start()  # without one, the site is not troubled
            session.seconds_left = request.timeout
            response = await session.page(url, asked, has_turn=has_turn)
            return (
                await self._shared_browser().render(response, session)
                if request.render
                else response
            )

        paging = Paging(request, load, self._link_search)
        responses = await paging.from_first(await load(session.url, first, admitted))
        return Fetched([response.document(request) for response in responses])

    async def _fetch_local(self, request: Request) -> Fetched:
        await self._network.slots.room()
        responses = await asyncio.to_thread(read_files, request)
        if request.render:
            session = Session(self._network, request, responses[0].url, CookieJar())
            responses = [
                await self._shared_browser().render(response, session) for response in responses
            ]
        return Fetched([response.document(request) for response in responses])

    def _shared_browser(self) -> "Browser":
        if self._browser is None:
            try:
                from islm_watch.fetch.browser import Browser
            except ImportError as error:
                raise FetchError(
                    "`render: true` needs Playwright: pip install 'islm-watch[browser]'"
                ) from error
            self._browser = Browser(self._browser_path)
        return self._browser


def _failure(error: IslmWatchError, request: Request) -> Failed:
    retry_after = error.retry_after if isinstance(error, FetchError) else None
    return Failed(masked_reason(str(error), request), retry_after)


def source_url(source: str) -> str:
    """The URL for what a user typed: a URL, a file's path, or an address without its scheme."""
    if _HAS_SCHEME.match(source):
        return source
    path = Path(source).expanduser()
    if not _exists(path):
        if _LOCAL_HOST.match(source) and not source.startswith("."):
            return f"http://{source}"
        if _BARE_HOST.match(source):
            return f"https://{source}"
    return path.resolve().as_uri()


def fetch_once(source: str | Request) -> list[Document]:
    """Raises `FetchError` with the cause."""
    request = source if isinstance(source, Request) else Request(source_url(source))
    result = asyncio.run(_fetch(request))
    if isinstance(result, Failed):
        raise FetchError(result.reason, result.retry_after)
    assert isinstance(result, Fetched)  # no validators were sent
    return result.documents


async def _fetch(request: Request) -> FetchResult:

    async with Fetcher() as fetcher:
        return await fetcher.fetch("", request)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a long address is too long for a file's name
        return False
