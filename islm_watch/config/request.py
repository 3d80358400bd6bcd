"""How a watch's pages are asked for."""

from msgspec import Struct


class Request(Struct, frozen=True, omit_defaults=True):
    """Strings still hold their `${NAME}` references, so a request may be stored or sent."""

    url: str  # http(s), or file:// for a local file; may hold `{page}`
    method: str = "GET"
    headers: dict[str, str] = {}
    cookies: dict[str, str] = {}
    auth: tuple[str, str] | None = None
    proxy: str | None = None
    body: str | None = None
    timeout: float = 30.0  # seconds for one page, from first byte sent to last received
    encoding: str | None = None
    verify: bool | str = True  # or the path of a CA bundle
    robots: bool = True
    delay: float = 1.0
    pages: int = 1
    next: str | None = None  # XPath
    render: bool = False
    wait_for: str | None = None  # XPath
    scroll: int = 0  # times to scroll to the end of a rendered page
