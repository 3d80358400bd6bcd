"""Web addresses: which ones may be asked for, and whose origin they are."""

import asyncio
import re
from ipaddress import ip_address
from typing import TypeAlias

import httpx

from islm_watch.fetch.model import FetchError
from islm_watch.page.links import absolute

Origin: TypeAlias = str  # scheme://host:port

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HIGHEST_PORT = 65535
_HOST = re.compile(rb"[\w.:-]+")


def web_address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
        _ = url.host  # raises for faulty Punycode
    except (httpx.InvalidURL, UnicodeError) as error:
        raise FetchError("the address is not a valid URL") from error
    if url.scheme not in _DEFAULT_PORTS:
        raise FetchError("the address does not begin with http:// or https://")
    if not _HOST.fullmatch(url.raw_host) or not 0 <= (url.port or 0) <= _HIGHEST_PORT:
        raise FetchError("the address has no valid host and port")
    return url


def followed(link: str, base: httpx.URL, what: str) -> httpx.URL:
    """Where a site's redirect or link leads: always to the web, never to a local file."""
    try:
        url = web_address(absolute(link, str(base)))
    except FetchError as error:
        raise FetchError(f"{what} leads to {link[:80]!r}, which is not a web address") from error
    return without_login(url)


def without_login(url: httpx.URL) -> httpx.URL:
    return url.copy_with(userinfo=b"") if url.userinfo else url


def origin_of(url: httpx.URL) -> Origin:
    return f"{url.scheme}://{url.raw_host.decode()}:{port_of(url)}"


async def is_on_local_network(url: httpx.URL) -> bool:
    if not url.raw_host:
        return False
    try:
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None)
    except OSError:
        return False
    return all(ip_address(address[0]).is_private for *_, address in found)


def port_of(url: httpx.URL) -> int:
    return url.port or _DEFAULT_PORTS.get(url.scheme, 0)
