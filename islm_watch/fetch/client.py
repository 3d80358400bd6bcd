"""Fetch watches' pages: many at once, or one and wait for it."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import httpx
from msgspec.structs import replace

from islm_watch.check.reach import failures_in_words
from islm_watch.config.request import Request
from islm_watch.config.secrets import labelled, resolve
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.credentials import CookieJar
from islm_watch.fetch.local import is_local, read_files
from islm_watch.fetch.masking import filled_in, masked_documents, masked_reason, unmasked
from islm_watch.fetch.model import (
    MAX_LIST_BYTES,
    TOO_MANY_BYTES,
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
from islm_watch.fetch.response import (
    NOT_MODIFIED,
    Origin,
    Response,
    origin_of,
    web_address,
    without_login,
)
from islm_watch.fetch.session import Network, Session, payload_of
from islm_watch.page.document import Document

if TYPE_CHECKING:
    from islm_watch.fetch.browser import Browser
    from islm_watch.fetch.login import Account

_AT_ONCE = 20  # addresses that `fetch_each` holds the pages of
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
        sessions: Path | None = None,
        clock: Clock | None = None,
    ) -> None:
        """`sessions` is the folder in which logins outlast the process."""
        self._clock, self._sessions = clock or Clock(), sessions
        self._network = Network(Politeness(origins, self._clock), backlog)
        self._jars: dict[str, dict[str, tuple[Request, CookieJar]]] = {}  # by watch and address
        self._accounts: dict[str, Account] = {}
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
        if not request.more_urls:
            return await self._fetch_address(watch_name, request, validators, admitted)
        each = {
            label: replace(request, url=url, more_urls=())
            for label, url in labelled(request).items()
        }
        results = await asyncio.gather(
            *(
                self._fetch_address(watch_name, one, None, admitted and one.url == request.url)
                for one in each.values()
            )
        )
        return _combined(dict(zip(each, results, strict=True)))

    async def record_page(
        self, watch_name: str, request: Request, link: str, may_ask: Callable[[str], bool]
    ) -> Document | Failed:
        """A record's own page, with the credentials and session of the list that links to it."""
        request = replace(request, url=_address_nearest(request, link), more_urls=())
        try:
            filled = numbered(filled_in(request), 1)
            plain = replace(filled, steps=(), wait_for=None, scroll=0, pages=1, next=None)
            account, jar = self._account(filled), self._kept_jar(watch_name, request)
            session = self._session(plain, account.jar if account else jar or _new_jar(filled))
            session.may_ask = lambda url: may_ask(url) or session.is_login_page(httpx.URL(url))
            url = without_login(web_address(unmasked(link, request)))
            get = partial(session.fresh_page, url)
            response = await (account.record_page(session, get) if account else get())
            if request.render:
                [response], _ = await self._shared_browser().render(response, session)
        except IslmWatchError as error:
            return _failure(error, request)
        document = replace(response.document(request), address=link, role="record")
        return masked_documents([document], request, session.credentials.jar.secrets())[0]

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
            session = self._session(filled, CookieJar())
            throttle = self._network.politeness.towards(origin_of(session.url))
            await throttle.reserve(
                await session.allowed_delay(session.url, throttle),
                request.pages * len(request.urls),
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

    async def _fetch_address(
        self, watch_name: str, request: Request, validators: Validators | None, admitted: bool
    ) -> FetchResult:
        # A failure, like an edit, empties the jar: a bad cookie must not outlast it. Steps always
        # begin with an empty one, so that they find the same banners and forms each time.
        jar = None if request.steps else self._kept_jar(watch_name, request)
        self._jars.get(watch_name, {}).pop(request.url, None)
        try:
            filled = filled_in(request)
            if is_local(filled.url):
                return Fetched(masked_documents(await self._read_files(filled), request))
            account = self._account(filled)
            jar = account.jar if account else jar or _new_jar(filled)
            result = await self._fetch(self._session(filled, jar), account, validators, admitted)
        except IslmWatchError as error:
            return _failure(error, request)
        if jar and not account:
            self._jars.setdefault(watch_name, {})[request.url] = (request, jar)
        if isinstance(result, NotModified):
            return result
        return replace(result, documents=masked_documents(result.documents, request, jar.secrets()))

    async def _fetch(
        self,
        session: Session,
        account: "Account | None",
        validators: Validators | None,
        admitted: bool,
    ) -> Fetched | NotModified:
        request = session.request
        is_plain = request.pages == 1 and request.method == "GET" and not request.render

        async def get(url: httpx.URL, asked: Request | None, **options: Any) -> Response:
            payload = payload_of(asked) if asked else None
            once = partial(session.fresh_page, url, payload, **options)
            return await (account.list_page(session, once) if account else once())

        async def load(url: httpx.URL, asked: Request | None) -> Response:
            response = await get(url, asked)
            if not request.render:
                return response
            session.request = replace(request, steps=(), next=None)  # those are for the first page
            return (await self._shared_browser().render(response, session))[0][0]

        if request.render:
            await self._shared_browser().start()  # without one, the site is not troubled
        validators = validators if is_plain else None
        first = await get(
            session.url, numbered(request, 1), validators=validators, has_turn=admitted
        )
        if first.status == NOT_MODIFIED:
            return NotModified()
        if is_plain:
            return Fetched([first.document(request)], first.validators(session.scope_of(first.url)))
        responses, is_whole = [first], False
        if request.render:
            responses, is_whole = await self._shared_browser().render(first, session)
        if not is_whole:
            responses = await Paging(request, load, self._link_search).from_first(responses[0])
        return Fetched([response.document(request) for response in responses])

    async def _read_files(self, request: Request) -> list[Document]:
        await self._network.slots.room()
        responses = await asyncio.to_thread(read_files, request)
        if request.render:
            session = Session(self._network, request, responses[0].url, CookieJar())
            rendered = [await self._shared_browser().render(one, session) for one in responses]
            responses = [response for pages, _ in rendered for response in pages]
        return [response.document(request) for response in responses]

    def _session(self, request: Request, jar: CookieJar) -> Session:
        return Session(self._network, request, web_address(numbered(request, 1).url), jar)

    def _kept_jar(self, watch_name: str, request: Request) -> CookieJar | None:
        owner, jar = self._jars.get(watch_name, {}).get(request.url, (None, None))
        return jar if owner == request else None

    def _account(self, request: Request) -> "Account | None":
        if request.login is None:
            return None
        from islm_watch.fetch.login import Account, session_name

        origin = _origin_of(request)
        name = session_name(request.login, origin)
        if name not in self._accounts:
            file = self._sessions and self._sessions / name
            self._accounts[name] = Account(request.login, origin, file, self._clock)
        return self._accounts[name]

    def _shared_browser(self) -> "Browser":
        if self._browser is None:
            try:
                from islm_watch.fetch.browser import Browser
            except ImportError as error:
                raise FetchError(
                    "`render: true` needs Playwright: pip install '.[browser]' in your clone"
                ) from error
            self._browser = Browser(self._browser_path)
        return self._browser


def _origin_of(request: Request) -> Origin:
    return origin_of(web_address(numbered(request, 1).url))


def _new_jar(request: Request) -> CookieJar:
    """Steps may log in."""
    return CookieJar([_origin_of(request)] if request.steps else ())


def _address_nearest(request: Request, link: str) -> str:
    """The one on the link's own origin, whose credentials may go there; else the first."""
    for url in request.urls if request.more_urls else ():
        with suppress(IslmWatchError):
            if _origin_of(Request(resolve(url))) == origin_of(web_address(link)):
                return url
    return request.url


def _combined(results: dict[str, FetchResult]) -> Fetched | Failed:
    failed = {label: one for label, one in results.items() if isinstance(one, Failed)}
    failures = {label: one.reason for label, one in failed.items()}
    documents = [
        replace(document, address=label)
        for label, one in results.items()
        if isinstance(one, Fetched)
        for document in one.documents
    ]
    if not documents:
        retry_after = min(one.retry_after or 0 for one in failed.values())
        return Failed(failures_in_words(failures, len(results)), retry_after or None)
    if sum(len(document.body) for document in documents) > MAX_LIST_BYTES:
        return Failed(TOO_MANY_BYTES)
    return Fetched(documents, None, failures)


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


def fetch_once(source: str | Request, sessions: Path | None = None) -> list[Document]:
    """Raises `FetchError` with the cause."""
    request = source if isinstance(source, Request) else Request(source_url(source))
    [result] = fetch_each([request], sessions)
    if isinstance(result, Failed):
        raise FetchError(result.reason, result.retry_after)
    return result


def fetch_each(
    requests: Sequence[Request], sessions: Path | None = None
) -> Iterator[list[Document] | Failed]:
    """In order. A few are fetched at once, and each origin's delay is kept throughout."""

    async def fetch_some(fetcher: Fetcher, some: Sequence[Request]) -> list[FetchResult]:
        return await asyncio.gather(*(fetcher.fetch(request.url, request) for request in some))

    with asyncio.Runner() as runner:
        fetcher = Fetcher(sessions=sessions)
        try:
            for start in range(0, len(requests), _AT_ONCE):
                for result in runner.run(fetch_some(fetcher, requests[start : start + _AT_ONCE])):
                    assert not isinstance(result, NotModified)  # no validators were sent
                    yield result if isinstance(result, Failed) else result.documents
        finally:
            runner.run(fetcher.__aexit__())


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a long address is too long for a file's name
        return False
