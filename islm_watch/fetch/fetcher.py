"""Fetch watches' pages, many at once."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Self

import httpx

from islm_watch.config.request import Request
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.address import origin_of, web_address
from islm_watch.fetch.answer import NOT_MODIFIED, Answer
from islm_watch.fetch.credentials import CookieJar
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
from islm_watch.fetch.paging import Paging, numbered
from islm_watch.fetch.politeness import Politeness
from islm_watch.fetch.visit import Network, Visit

if TYPE_CHECKING:
    from islm_watch.fetch.browser import Browser
    from islm_watch.fetch.link_search import LinkSearch


class Fetcher:
    """Bounds its own concurrency: a fetch that waits for its origin holds up no other."""

    def __init__(
        self, origins: Iterable[OriginState] = (), *, backlog: int = 64, browser: str | None = None
    ) -> None:
        self._network = Network(Politeness(origins), backlog)
        self._jars: dict[str, tuple[Request, CookieJar]] = {}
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
        self, watch_name: str, request: Request, validators: Validators | None = None
    ) -> AsyncIterator[FetchResult]:
        """As `fetch`, but no request begins while `backlog` results are still being worked on."""
        result = await self.fetch(watch_name, request, validators)
        with self._network.slots.backlogged():
            yield result

    async def admit(self, request: Request) -> Failed | list[OriginState]:
        """Wait for the origin's turn on behalf of a worker, and return what it must `adopt`."""
        try:
            filled = numbered(filled_in(request), 1)
            if is_local(filled.url):
                return []
            visit = Visit(self._network, filled, web_address(filled.url), CookieJar())
            manners = self._network.politeness.towards(origin_of(visit.url))
            await manners.reserve(await visit.allowed_delay(visit.url, manners), request.pages)
        except IslmWatchError as error:
            return _failure(error, request)
        return [manners.state]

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
        visit = Visit(self._network, request, web_address(first.url), jar)
        if request.pages == 1 and request.method == "GET" and not request.render:
            answer = await visit.page(visit.url, first, validators=validators, has_turn=admitted)
            if answer.status == NOT_MODIFIED:
                return NotModified()
            validators = answer.validators(visit.scope_of(answer.url))
            return Fetched([answer.document(request)], validators)

        async def load(url: httpx.URL, asked: Request | None, has_turn: bool = False) -> Answer:
            if request.render:
                await self._shared_browser().start()  # without one, the site is not troubled
            visit.seconds_left = request.timeout
            answer = await visit.page(url, asked, has_turn=has_turn)
            return await self._shared_browser().render(answer, visit) if request.render else answer

        paging = Paging(request, load, self._link_search)
        answers = await paging.from_first(await load(visit.url, first, admitted))
        return Fetched([answer.document(request) for answer in answers])

    async def _fetch_local(self, request: Request) -> Fetched:
        await self._network.slots.room()
        answers = await asyncio.to_thread(read_files, request)
        if request.render:
            visit = Visit(self._network, request, answers[0].url, CookieJar())
            answers = [await self._shared_browser().render(answer, visit) for answer in answers]
        return Fetched([answer.document(request) for answer in answers])

    @cached_property
    def _link_search(self) -> "LinkSearch":
        from islm_watch.fetch.link_search import LinkSearch  # most watches need no parser here

        return LinkSearch()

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
