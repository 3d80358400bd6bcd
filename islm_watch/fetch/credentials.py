"""A watch's headers and cookies, and where each may go."""

import re
import urllib.request
from base64 import b64encode
from collections import deque
from collections.abc import Iterable
from http import cookiejar

import httpx

from islm_watch import __version__
from islm_watch.config.request import Request
from islm_watch.fetch.body import ACCEPT_ENCODING
from islm_watch.fetch.politeness import AGENT
from islm_watch.fetch.response import HEADER_ENCODING, Origin, Response, origin_of

USER_AGENT = f"{AGENT}/{__version__} (web page monitor)"
MAX_COOKIES = 180  # as browsers keep for one site

_DEFAULT_HEADERS = {
    "user-agent": USER_AGENT,
    "accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "accept-encoding": ACCEPT_ENCODING,
}
_HARMLESS_HEADERS = ("user-agent", "accept", "accept-language")
_OUR_HEADERS = ("accept-encoding", "content-length", "transfer-encoding")
_SESSION_NAME = re.compile("sess|sid|auth|token|jwt|remember", re.I)


class CookieJar:
    """The cookies that sites have set for one watch.

    Cookies know nothing of ports, and may be meant for a whole domain. So a jar that can hold a
    login has `home` origins, and keeps the cookies of every other origin apart.
    """

    def __init__(self, home: Iterable[Origin] = ()) -> None:
        self.home = frozenset(home)
        self._jars: dict[Origin | None, cookiejar.CookieJar] = {}  # most watches never get one
        self._were_set: deque[tuple[str, str | None]] = deque(maxlen=MAX_COOKIES)

    def __bool__(self) -> bool:
        return bool(self._jars)

    @property
    def cookies(self) -> list[cookiejar.Cookie]:
        """Those of the home origins."""
        return list(self._jars.get(None, ()))

    def refill(self, cookies: Iterable[cookiejar.Cookie] = ()) -> None:
        self._jars = {None: cookiejar.CookieJar()}
        for cookie in cookies:
            self._jars[None].set_cookie(cookie)

    def is_abroad(self, origin: Origin) -> bool:
        return bool(self.home) and origin not in self.home

    def take_from(self, response: Response) -> None:
        if "set-cookie" not in response.headers:
            return
        jar = self._jars.setdefault(self._place_of(response.url), cookiejar.CookieJar())
        request = httpx.Request("GET", response.url)
        carrier = httpx.Response(200, headers=response.headers, request=request)
        carrier.headers.encoding = HEADER_ENCODING
        httpx.Cookies(jar).extract_cookies(carrier)
        for cookie in list(jar)[:-MAX_COOKIES]:
            jar.clear(cookie.domain, cookie.path, cookie.name)
        self._were_set += [pair for c in jar if (pair := (c.name, c.value)) not in self._were_set]

    def for_url(self, url: httpx.URL, from_browser: str = "") -> dict[str, str]:
        """Of a browser's cookies only those count that a script set: it misses our redirects."""
        if not (self._jars or from_browser):
            return {}
        request, place = urllib.request.Request(str(url)), self._place_of(url)
        if place in self._jars:
            self._jars[place].add_cookie_header(request)
        theirs = cookie_pairs("" if place else from_browser).items()
        scripted = {name: value for name, value in theirs if (name, value) not in self._were_set}
        return cookie_pairs(request.get_header("Cookie", "")) | scripted

    def secrets(self) -> list[str]:
        """The values that may stand for a login."""
        cookies = self.cookies if self.home else ()
        return [c.value for c in cookies if c.value and _may_be_session(c.name, c.value, c)]

    def _place_of(self, url: httpx.URL) -> Origin | None:
        return origin if self.home and (origin := origin_of(url)) not in self.home else None


def is_http_only(cookie: cookiejar.Cookie) -> bool:
    return any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly")))


def _may_be_session(name: str, value: str, cookie: cookiejar.Cookie) -> bool:
    return bool(_SESSION_NAME.search(name)) or is_http_only(cookie) or len(value) >= 20


class Credentials:
    """What is configured goes to the watch's own origin, and nowhere else."""

    def __init__(self, request: Request, url: httpx.URL, jar: CookieJar) -> None:
        """`request` has its secrets filled in."""
        own = {name.lower(): value for name, value in as_sent(request.headers).items()}
        own = {name: value for name, value in own.items() if name not in _OUR_HEADERS}
        if login := request.auth or (url.userinfo and (url.username, url.password)):
            own["authorization"] = "Basic " + b64encode(":".join(login).encode()).decode()
        self.origin = origin_of(url)
        self.jar = jar
        self.public = _DEFAULT_HEADERS | {n: own[n] for n in _HARMLESS_HEADERS if n in own}
        self._cookies = cookie_pairs(own.pop("cookie", "")) | as_sent(request.cookies)
        self._own = own

    def trusts(self, origin: Origin) -> bool:
        """Whether a password or a request's body may go there."""
        return origin == self.origin or origin in self.jar.home

    def headers_for(
        self, url: httpx.URL, origin: Origin, base: dict[str, str] | None = None
    ) -> dict[str, str]:
        """`base` is what a browser would send by itself."""
        headers = self.public | as_sent(base or {})
        cookies = self.jar.for_url(url, headers.pop("cookie", ""))
        if origin == self.origin:
            headers |= self._own
            cookies = self._cookies | cookies
        else:  # cookies ignore ports, and a site may have renewed a configured one
            cookies = {n: value for n, value in cookies.items() if n not in self._cookies}
        if cookies:
            headers["cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        return headers


def as_sent(values: dict[str, str]) -> dict[str, str]:
    """The user's text goes out as UTF-8."""
    return {
        name: value.strip().encode(errors="surrogateescape").decode(HEADER_ENCODING)
        for name, value in values.items()
    }


def cookie_pairs(header: str) -> dict[str, str]:
    pairs = (pair.strip(" \t").partition("=") for pair in header.split(";"))
    return {name: value for name, _, value in pairs if name}
