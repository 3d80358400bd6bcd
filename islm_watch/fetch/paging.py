"""The pages of one list, in order."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeAlias

import httpx
from msgspec.structs import replace

from islm_watch.config.request import Request
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.address import followed, web_address, without_login
from islm_watch.fetch.answer import Answer
from islm_watch.fetch.limits import MAX_LIST_BYTES, MEGABYTE
from islm_watch.fetch.model import FetchError, NotFound

if TYPE_CHECKING:
    from islm_watch.fetch.link_search import LinkSearch

# Loads an address: with a request's method and body if one is given, else as a plain link.
Load: TypeAlias = Callable[[httpx.URL, Request | None], Awaitable[Answer]]

PAGE = "{page}"


def is_numbered(request: Request) -> bool:
    return PAGE in request.url or PAGE in (request.body or "")


def numbered(request: Request, number: int) -> Request:
    if not is_numbered(request):
        return request
    body = request.body and request.body.replace(PAGE, str(number))
    return replace(request, url=request.url.replace(PAGE, str(number)), body=body)


class Paging:
    def __init__(self, request: Request, load: Load, search: "LinkSearch") -> None:
        self._request = request
        self._load = load
        self._search = search

    async def from_first(self, first: Answer) -> list[Answer]:
        """Stops at the last page and at a page seen before; a page that fails fails the list."""
        answers = [first]
        for number in range(2, self._request.pages + 1):
            try:
                answer = await self._page_after(answers)
            except FetchError as error:
                raise FetchError(f"page {number}: {error}", error.retry_after) from error
            except IslmWatchError as error:  # from the search for the link
                raise FetchError(f"page {number - 1}: {error}") from error
            if answer is None or any(answer.body == earlier.body for earlier in answers):
                break
            answers.append(answer)
            if sum(len(answer.body) for answer in answers) > MAX_LIST_BYTES:
                limit = MAX_LIST_BYTES // MEGABYTE
                raise FetchError(f"the pages together are larger than the limit of {limit} MB")
        return answers

    async def _page_after(self, answers: list[Answer]) -> Answer | None:
        seen = {_page_name(answer.url) for answer in answers}
        if is_numbered(self._request):
            following = numbered(self._request, len(answers) + 1)
            url = without_login(web_address(following.url))
            try:
                answer = await self._load(url, following)
            except NotFound:
                if await self._next_address(answers[-1]):
                    raise
                return None  # the list is shorter than `pages`
        else:
            link = await self._next_address(answers[-1])
            if link is None or _page_name(url := link) in seen:
                return None
            answer = await self._load(url, None)
        went_back = answer.url != url and _page_name(answer.url) in seen
        return None if went_back else answer

    async def _next_address(self, answer: Answer) -> httpx.URL | None:
        request = self._request
        link = None if request.next else answer.next_link
        if link is None:
            page = answer.document(request)
            link = await self._search.next_link(page, request.next, request.timeout)
        return followed(link, answer.url, "the next link") if link else None


def _page_name(url: httpx.URL) -> str:
    """The address less its fragment, unless that is a path: a page of its own to a script."""
    address, _, fragment = str(url).partition("#")
    return f"{address}#{fragment}" if fragment.startswith(("/", "!")) else address
