"""Fetch one list and wait for it, for the commands that look at a single page."""

import asyncio
import re
from pathlib import Path

from islm_watch.config.request import Request
from islm_watch.fetch.model import Failed, Fetched, FetchError, FetchResult
from islm_watch.page.document import Document

_HAS_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://|file:|\$\{", re.I)
_LOCAL_HOST = re.compile(r"(localhost|[\d.]+|\[[\da-f:]+\])(:\d+)?([/?]|$)", re.I)
_BARE_HOST = re.compile(
    r"([\w-]+\.)+(?!(x?html?|json|xml|rss|atom|txt|pdf)\b)[a-z]{2,}([:/?]|$)", re.I
)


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
    from islm_watch.fetch.fetcher import Fetcher

    async with Fetcher() as fetcher:
        return await fetcher.fetch("", request)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a long address is too long for a file's name
        return False
