"""How a watch's pages are asked for."""

from typing import Literal

from msgspec import Struct


class Login(Struct, frozen=True):
    """A form that is sent without a browser."""

    url: str
    form: dict[str, str]


class Step(Struct, frozen=True, omit_defaults=True):
    """One thing to do in the browser."""

    action: Literal["click", "fill", "select", "press", "wait_for"]
    label: str  # names it in a message, as the user wrote it and without its value
    path: str | None = None  # XPath of its element
    value: str = ""  # to type, choose or press
    optional: bool = False
    repeat: int = 0  # for a click: up to this often, while it adds something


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
    more_urls: tuple[str, ...] = ()  # further addresses, asked for in the same way
    login: Login | None = None
    steps: tuple[Step, ...] = ()

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url, *self.more_urls)
