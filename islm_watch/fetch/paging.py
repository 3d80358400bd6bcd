"""The pages of one list, in order."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import httpx
from msgspec import msgpack
from msgspec.structs import replace

from islm_watch.config.request import Request
from islm_watch.errors import IslmWatchError, PageError
from islm_watch.fetch.model import MAX_LIST_BYTES, TOO_MANY_BYTES, FetchError, NotFound
from islm_watch.fetch.response import Response, followed, web_address, without_login
from islm_watch.page.document import Document

# Loads an address: with a request's method and body if one is given, else as a plain link.
Load: TypeAlias = Callable[[httpx.URL, Request | None], Awaitable[Response]]

PAGE = "{page}"

SMALL_PAGE_BYTES = 256 * 1024
MAX_SEARCHES = 2  # at once, which bounds the memory of their trees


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

    async def from_first(self, first: Response) -> list[Response]:
        """Stops at the last page and at a page seen before; a page that fails fails the list."""
        responses = [first]
        for number in range(2, self._request.pages + 1):
            try:
                response = await self._page_after(responses)
            except FetchError as error:
                raise FetchError(f"page {number}: {error}", error.retry_after) from error
            except IslmWatchError as error:  # from the search for the link
                raise FetchError(f"page {number - 1}: {error}") from error
            if response is None or any(response.body == earlier.body for earlier in responses):
                break
            responses.append(response)
            if sum(len(response.body) for response in responses) > MAX_LIST_BYTES:
                raise FetchError(TOO_MANY_BYTES)
        return responses

    async def _page_after(self, responses: list[Response]) -> Response | None:
        seen = {_page_name(response.url) for response in responses}
        if is_numbered(self._request):
            following = numbered(self._request, len(responses) + 1)
            url = without_login(web_address(following.url))
            try:
                response = await self._load(url, following)
            except NotFound:
                if await self._next_address(responses[-1]):
                    raise
                return None  # the list is shorter than `pages`
        else:
            link = await self._next_address(responses[-1])
            if link is None or _page_name(url := link) in seen:
                return None
            response = await self._load(url, None)
        went_back = response.url != url and _page_name(response.url) in seen
        return None if went_back else response

    async def _next_address(self, response: Response) -> httpx.URL | None:
        request = self._request
        link = None if request.next else response.next_link
        if link is None:
            page = response.document(request)
            link = await self._search.next_link(page, request.next, request.timeout)
        return followed(link, response.url, "the next link") if link else None


def _page_name(url: httpx.URL) -> str:
    """The address less its fragment, unless that is a path: a page of its own to a script."""
    address, _, fragment = str(url).partition("#")
    return f"{address}#{fragment}" if fragment.startswith(("/", "!")) else address


class LinkSearch:
    """Searches a page for its next link without stalling the event loop.

    A small page is searched in a thread, since even the worst takes a parser only seconds. A large
    one is searched by this module run as a program, which can be killed.
    """

    def __init__(self) -> None:
        self._searches = asyncio.Semaphore(MAX_SEARCHES)
        # Not the default threads, which look up host names.
        self._threads = ThreadPoolExecutor(MAX_SEARCHES, "next-link")

    async def next_link(self, page: Document, selector: str | None, seconds: float) -> str | None:
        try:
            async with self._searches, asyncio.timeout(seconds):
                if len(page.body) > SMALL_PAGE_BYTES:
                    return await _in_a_process(page, selector)
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._threads, _next_link, page, selector)
        except TimeoutError:
            raise PageError(f"the search for the next link took over {seconds:g} s") from None


def _next_link(page: Document, selector: str | None) -> str | None:
    from islm_watch.page.next_link import next_link  # most watches need no parser here

    return next_link(page, selector)


async def _in_a_process(page: Document, selector: str | None) -> str | None:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the daemon, which lets its checks finish
    )
    try:
        output, _ = await process.communicate(msgpack.encode((page, selector)))
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise PageError("the parser died in the search for the next link")
    link, fault = msgpack.decode(output, type=tuple[str | None, str | None])
    if fault:
        raise PageError(fault)
    return link


def _reply(question: bytes) -> tuple[str | None, str | None]:
    try:
        return _next_link(*msgpack.decode(question, type=tuple[Document, str | None])), None
    except IslmWatchError as error:
        return None, str(error)


if __name__ == "__main__":
    sys.stdout.buffer.write(msgpack.encode(_reply(sys.stdin.buffer.read())))
