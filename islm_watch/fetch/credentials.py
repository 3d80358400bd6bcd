"""A watch's headers and cookies, and where each may go."""

from base64 import b64encode

import httpx

from islm_watch import __version__
from islm_watch.config.request import Request
from islm_watch.fetch.address import Origin, origin_of
from islm_watch.fetch.answer import Answer
from islm_watch.fetch.body import ACCEPT_ENCODING
from islm_watch.fetch.robots import AGENT

USER_AGENT = f"{AGENT}/{__version__} (web page monitor)"
MAX_COOKIES = 180  # as browsers keep for one site

_DEFAULT_HEADERS = {
    "user-agent": USER_AGENT,
    "accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "accept-encoding": ACCEPT_ENCODING,
}
_HARMLESS_HEADERS = ("user-agent", "accept", "accept-language")
_OUR_HEADERS = ("accept-encoding", "content-length", "transfer-encoding")


class CookieJar:
    """The cookies that sites have set for one watch."""

    def __init__(self) -> None:
        self._cookies: httpx.Cookies | None = None  # most watches never get one

    def __bool__(self) -> bool:
        return self._cookies is not None

    def take_from(self, answer: Answer) -> None:
        if "set-cookie" not in answer.headers:
            return
        self._cookies = cookies = self._cookies or httpx.Cookies()
        request = httpx.Request("GET", answer.url)
        cookies.extract_cookies(httpx.Response(200, headers=answer.headers, request=request))
        for cookie in list(cookies.jar)[:-MAX_COOKIES]:
            cookies.jar.clear(cookie.domain, cookie.path, cookie.name)

    def for_url(self, url: httpx.URL) -> dict[str, str]:
        if self._cookies is None:
            return {}
        request = httpx.Request("GET", url, cookies=self._cookies)
        return cookie_pairs(request.headers.get("cookie", ""))


class Credentials:
    """What is configured goes to the watch's own origin, and nowhere else."""

    def __init__(self, request: Request, url: httpx.URL, jar: CookieJar) -> None:
        """`request` has its secrets filled in."""
        own = {name.lower(): value.strip() for name, value in request.headers.items()}
        own = {name: value for name, value in own.items() if name not in _OUR_HEADERS}
        if login := request.auth or (url.userinfo and (url.username, url.password)):
            own["authorization"] = "Basic " + b64encode(":".join(login).encode()).decode()
        self.origin = origin_of(url)
        self.jar = jar
        self.public = _DEFAULT_HEADERS | {n: own[n] for n in _HARMLESS_HEADERS if n in own}
        self._cookies = cookie_pairs(own.pop("cookie", "")) | request.cookies
        self._own = own

    def headers_for(
        self, url: httpx.URL, origin: Origin, base: dict[str, str] | None = None
    ) -> dict[str, str]:
        """`base` is what a browser would send by itself."""
        headers = self.public | (base or {})
        cookies = self.jar.for_url(url) | cookie_pairs(headers.pop("cookie", ""))
        if origin == self.origin:
            headers |= self._own
            cookies = self._cookies | cookies
        else:  # cookies ignore ports, and a site may have renewed a configured one
            cookies = {n: value for n, value in cookies.items() if n not in self._cookies}
        if cookies:
            headers["cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        return headers


def cookie_pairs(header: str) -> dict[str, str]:
    pairs = (pair.strip().partition("=") for pair in header.split(";"))
    return {name: value for name, _, value in pairs if name}
