"""A local file in place of a page."""

import os
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote_to_bytes, urlsplit

import httpx

from islm_watch.config.request import Request
from islm_watch.fetch.body import TOO_LARGE
from islm_watch.fetch.model import MAX_BODY_BYTES, FetchError
from islm_watch.fetch.paging import is_numbered, numbered
from islm_watch.fetch.response import Response


def is_local(url: str) -> bool:
    return url[:5].lower() == "file:"


def read_files(request: Request) -> list[Response]:
    """The file, or each of the numbered ones. A link is never followed to a file."""
    urls = [numbered(request, 1).url]
    if is_numbered(request):
        later = (numbered(request, number).url for number in range(2, request.pages + 1))
        urls += takewhile(lambda url: _path_of(url).exists(), later)
    paths = [_path_of(url).absolute() for url in urls]
    return [Response(httpx.URL(path.as_uri()), 200, httpx.Headers(), _read(path)) for path in paths]


def _path_of(url: str) -> Path:
    """By its bytes, which are right in any locale."""
    return Path(os.fsdecode(unquote_to_bytes(urlsplit(url).path)))


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device may never end
            raise FetchError(f"{path} is not a regular file")
        with path.open("rb") as file:
            body = file.read(MAX_BODY_BYTES + 1)
    except OSError as error:
        raise FetchError(f"cannot read {path}: {error.strerror}") from error
    if len(body) > MAX_BODY_BYTES:
        raise FetchError(TOO_LARGE)
    return body
