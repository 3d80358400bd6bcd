"""Web addresses, a server's response, and what its status and headers mean."""

import asyncio
import re
import time
from email.utils import mktime_tz, parsedate_tz
from html import unescape
from ipaddress import ip_address
from typing import NamedTuple, TypeAlias

import httpx

from islm_watch.config.request import Request
from islm_watch.fetch.model import (
    MAX_RETRY_AFTER_SECONDS,
    FetchError,
    NotFound,
    Refusal,
    Validators,
)
from islm_watch.page.document import Document
from islm_watch.page.links import absolute

Origin: TypeAlias = str  # scheme://host:port

_DEFAULT_PORTS = {"http": 80, "https": 443}
_HIGHEST_PORT = 65535
_HOST = re.compile(rb"[\w.:-]+")

REDIRECTS = frozenset({301, 302, 303, 307, 308})
WHOLE_PAGE = frozenset({200, 201, 203})
NOT_MODIFIED = 304

HEADER_ENCODING = "latin-1"  # a letter for each byte, so that a cookie goes back as it came

_SIGNPOST_BYTES = 2048  # a page this small that refreshes to another holds nothing else
_SIGNPOST_SECONDS = 5
_HEAD_BYTES = 8192
_HTML_TYPE = re.compile(r"$|.*html", re.I)
_REFRESH_TAG = re.compile(rb"""<meta\s[^<>]*http-equiv\s*=\s*["']?refresh[^<>]*>""", re.I)
_CONTENT = re.compile(rb"""[\s"']content\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))""", re.I)
# As the HTML standard reads it: "0; url=/a", "0,/a", ".5 URL = '/a'".
_REFRESH = re.compile(
    r"""\s*(?=[\d.])(\d{0,9})[\d.]*+(?=[\s;,])\s*+[;,]?+\s*+(?:url\s*=\s*)?+"""
    r"""(?:'([^']*)|"([^"]*)|(.*))""",
    re.I | re.S,
)
_NOT_OBEYED = re.compile(
    rb"<(noscript|script|template|textarea).*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)", re.I | re.S
)
_HINTS = {
    401: "it wants a login; see `login`, `auth`, `headers` and `cookies`",
    407: "the proxy wants a login",
    202: "it sent no finished page",
    204: "it sent no page",
    206: "it sent only a part of the page",
}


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


class Response(NamedTuple):
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def is_outage(self) -> bool:
        return self.status >= 500 or self.status == 429

    @property
    def retry_after(self) -> float | None:
        if self.status < 400 or not (value := self.headers.get("retry-after", "").strip()):
            return None
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            seconds = float(value)
        else:
            seconds = (_moment(value) or 0.0) - self._server_time
        return min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds > 0 else None

    def redirect(self) -> httpx.URL | None:
        """Where a Location header, or a refresh, sends us."""
        is_redirect = self.status in REDIRECTS
        if not (link := self._link_in("location") if is_redirect else self._refresh):
            return None
        target = followed(link, self.url, "a redirect")
        is_elsewhere = target.copy_with(fragment=None) != self.url.copy_with(fragment=None)
        return target if is_redirect or is_elsewhere else None

    def _link_in(self, header: str) -> str:
        return _escaped(self.headers.get(header, "").encode(HEADER_ENCODING))

    @property
    def _refresh(self) -> str | None:
        """Followed if it is at once, or soon on a page that is only a signpost."""
        if self.status not in WHOLE_PAGE:
            return None
        if not (refresh := _REFRESH.match(self._link_in("refresh") or self._meta_refresh)):
            return None
        patience = _SIGNPOST_SECONDS if len(self.body) <= _SIGNPOST_BYTES else 0
        link = refresh[2] or refresh[3] or refresh[4] or ""
        return link.strip() if int(refresh[1] or 0) <= patience else None

    @property
    def _meta_refresh(self) -> str:
        head = self.body[:_HEAD_BYTES]
        if b"refresh" not in head.lower():
            return ""
        if not _HTML_TYPE.match(self.headers.get("content-type", "")):
            return ""
        tag = _REFRESH_TAG.search(_NOT_OBEYED.sub(b"", head))
        content = _CONTENT.search(tag[0]) if tag else None
        return _unescaped(_escaped(content[content.lastindex or 0])) if content else ""

    @property
    def next_link(self) -> str | None:
        """The next page as a Link header names it, as many JSON APIs do."""
        if "link" not in self.headers:
            return None
        return (
            httpx.Response(200, headers={"link": self._link_in("link")})
            .links.get("next", {})
            .get("url")
        )

    def document(self, request: Request) -> Document:
        url = self.url
        address = f"file://{url.raw_path.decode()}" if url.scheme == "file" else str(url)
        encoding = None if request.render else request.encoding  # the browser has decoded it
        return Document(address, self.body, self.headers.get("content-type"), encoding)

    def validators(self, scope: str) -> Validators | None:
        etag, modified = self.headers.get("etag"), self.headers.get("last-modified")
        # A date counts whole seconds: the page could change again without changing its date.
        if modified and self._server_time - (_moment(modified) or float("inf")) < 1:
            modified = None
        return Validators(scope, etag, modified) if etag or modified else None

    def refusal(self, asked_for: str = "") -> Refusal:
        reason = (
            f"the site answered HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}"
        )
        reason = reason.rstrip() + (f" for {asked_for}" if asked_for else "")
        if (seconds := self.retry_after) is not None:
            reason += f", and asked us to wait {in_words(seconds)} (Retry-After)"
        elif self.status in _HINTS:
            reason += f": {_HINTS[self.status]}"
        return (NotFound if self.status in (404, 410) else Refusal)(reason, self.status, seconds)

    @property
    def _server_time(self) -> float:
        return _moment(self.headers.get("date", "")) or time.time()


def _escaped(link: bytes) -> str:
    """Bytes beyond ASCII are asked for as those bytes, whatever their encoding."""
    return re.sub(rb"[\x80-\xff]", lambda byte: b"%%%02X" % byte[0][0], link).decode()


def _unescaped(attribute: str) -> str:
    """Only whole references: in an attribute, `&region=1` holds no `&reg`."""
    return re.sub(r"&#?\w+;", lambda reference: unescape(reference[0]), attribute)


def _moment(http_date: str) -> float | None:
    try:
        parts = parsedate_tz(http_date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def in_words(seconds: float) -> str:
    if seconds < 120:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"
