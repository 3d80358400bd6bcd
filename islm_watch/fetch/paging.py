"""The pages of one list, in order."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import httpx
from msgspec.structs import replace

from islm_watch.config.request import Request
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.address import followed, web_address
from islm_watch.fetch.answer import Answer
from islm_watch.fetch.limits import MAX_LIST_BYTES, MEGABYTE
from islm_watch.fetch.model import FetchError, NotFound
from islm_watch.page.document import Document

T = TypeVar("T")
# Loads an address; with a request's body if one is given, else as a plain link.
Load: TypeAlias = Callable[[httpx.URL, Request | None], Awaitable[Answer]]

PAGE = "{page}"

# Parsing stays off the event loop, and off the default threads, which look up host names.
_parsers = ThreadPoolExecutor(2, "next-link")


def is_numbered(request: Request) -> bool:
    return PAGE in request.url or PAGE in (request.body or "")


def numbered(request: Request, number: int) -> Request:
    if not is_numbered(request):
        return request
    body = request.body and request.body.replace(PAGE, str(number))
    return replace(request, url=request.url.replace(PAGE, str(number)), body=body)


def document_of(answer: Answer, request: Request) -> Document:
    content_type = answer.headers.get("content-type")
    encoding = None if request.render else request.encoding  # the browser has decoded it
    url = f"file://{answer.url.raw_path.decode()}" if answer.url.scheme == "file" else answer.url
    return Document(str(url), answer.body, content_type, encoding)


async def with_later_pages(first: Answer, request: Request, load: Load) -> list[Answer]:
    """Stops at the last page and at a page seen before; a page that fails fails the list."""
    answers = [first]
    for number in range(2, request.pages + 1):
        try:
            answer = await _page_after(answers, request, load)
        except IslmWatchError as error:
            retry_after = error.retry_after if isinstance(error, FetchError) else None
            raise FetchError(f"page {number}: {error}", retry_after) from error
        if answer is None or any(answer.body == earlier.body for earlier in answers):
            break
        answers.append(answer)
        if sum(len(answer.body) for answer in answers) > MAX_LIST_BYTES:
            limit = MAX_LIST_BYTES // MEGABYTE
            raise FetchError(f"the pages together are larger than the limit of {limit} MB")
    return answers


async def _page_after(answers: list[Answer], request: Request, load: Load) -> Answer | None:
    seen = {_without_fragment(answer.url) for answer in answers}
    if is_numbered(request):
        following = numbered(request, len(answers) + 1)
        url = web_address(following.url).copy_with(userinfo=b"")
        try:
            answer = await load(url, following)
        except NotFound:
            if await _next_address(answers[-1], request):
                raise
            return None  # the list is shorter than `pages`
    else:
        link = await _next_address(answers[-1], request)
        if link is None or _without_fragment(url := link) in seen:
            return None
        answer = await load(url, None)
    went_back = answer.url != url and _without_fragment(answer.url) in seen
    return None if went_back else answer


async def _next_address(answer: Answer, request: Request) -> httpx.URL | None:
    from islm_watch.page.next_link import next_link

    link = None if request.next else answer.next_link
    if link is None:
        document = document_of(answer, request)
        link = await _off_the_loop(request.timeout, next_link, document, request.next)
    return followed(link, answer.url, "the next link") if link else None


async def _off_the_loop(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    try:
        async with asyncio.timeout(seconds):
            return await asyncio.get_running_loop().run_in_executor(_parsers, function, *arguments)
    except TimeoutError:
        raise FetchError(f"the search for the next link took over {seconds:g} s") from None


def _without_fragment(url: httpx.URL) -> str:
    """A fragment that begins like a path is a page of its own to a script."""
    address, _, fragment = str(url).partition("#")
    return f"{address}#{fragment}" if fragment.startswith(("/", "!")) else address
