"""A server's answer, and what its status and headers mean."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from html import unescape
from typing import NamedTuple

import httpx

from islm_watch.config.request import Request
from islm_watch.fetch.address import followed
from islm_watch.fetch.limits import MAX_RETRY_AFTER_SECONDS
from islm_watch.fetch.model import FetchError, NotFound, Validators
from islm_watch.fetch.politeness import in_words
from islm_watch.page.document import Document

REDIRECTS = frozenset({301, 302, 303, 307, 308})
WHOLE_PAGE = frozenset({200, 201, 203})
NOT_MODIFIED = 304

_STUB_BYTES = 2048  # a page this small that refreshes to another is only a signpost
_REFRESH_TAG = re.compile(rb"""<meta\s[^<>]*http-equiv\s*=\s*["']?refresh[^<>]*>""", re.I)
_PROMPT_REFRESH = re.compile(r"""content\s*=\s*["']\s*[0-5]\s*[;,]\s*url\s*=\s*'?([^"']+)""", re.I)
_NOT_OBEYED = re.compile(rb"<noscript.*?</noscript|<!--.*?-->|<script.*?</script", re.I | re.S)
_HINTS = {
    401: "it wants a login; see `auth`, `headers` and `cookies`",
    407: "the proxy wants a login",
    202: "it sent no finished page",
    204: "it sent no page",
    206: "it sent only a part of the page",
}


class Answer(NamedTuple):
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
        """Where a Location header, or the <meta> refresh of a signpost page, sends us."""
        is_redirect = self.status in REDIRECTS
        if not (link := self.headers.get("location") if is_redirect else self._refresh):
            return None
        target = followed(link, self.url, "a redirect")
        return target if is_redirect or target != self.url else None

    @property
    def _refresh(self) -> str | None:
        if len(self.body) > _STUB_BYTES or self.status not in WHOLE_PAGE:
            return None
        tag = _REFRESH_TAG.search(_NOT_OBEYED.sub(b"", self.body))
        refresh = _PROMPT_REFRESH.search(tag[0].decode(errors="replace")) if tag else None
        return unescape(refresh[1]) if refresh else None

    @property
    def next_link(self) -> str | None:
        """The next page as a Link header names it, as many JSON APIs do."""
        if "link" not in self.headers:
            return None
        return httpx.Response(200, headers=self.headers).links.get("next", {}).get("url")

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

    def refusal(self, asked_for: str = "") -> FetchError:
        reason = (
            f"the site answered HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}"
        )
        reason = reason.rstrip() + (f" for {asked_for}" if asked_for else "")
        if (seconds := self.retry_after) is not None:
            reason += f", and asked us to wait {in_words(seconds)} (Retry-After)"
        elif self.status in _HINTS:
            reason += f": {_HINTS[self.status]}"
        return (NotFound if self.status in (404, 410) else FetchError)(reason, seconds)

    @property
    def _server_time(self) -> float:
        return _moment(self.headers.get("date", "")) or time.time()


def _moment(http_date: str) -> float | None:
    try:
        parts = parsedate_tz(http_date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None
