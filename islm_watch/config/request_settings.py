"""The settings that make up a watch's `Request`."""

import os
import re
from functools import cache, partial
from typing import Any
from urllib.parse import unquote

from islm_watch.config.addresses import WEB_SCHEMES, as_url, checked_url
from islm_watch.config.kinds import (
    FLAG,
    SECRET,
    STRING,
    choice,
    duration,
    mapping_of,
    or_switch,
    parsed,
    read_secret,
    whole_number,
)
from islm_watch.config.nodes import Mapping, Node, Sequence
from islm_watch.config.paths import absolute
from islm_watch.config.problems import BadValueError, MissingFileError, quoted
from islm_watch.config.reading import FAILED, Kind, Reading, Setting, Table, table_schema, usable
from islm_watch.config.secrets import resolve
from islm_watch.config.selectors import SELECTOR

MOST_PAGES = 1000  # all pages of a list are held in memory for one check
MOST_SCROLLS = 100
USUAL_SCROLLS = 10  # for `scroll: true`

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PROXY_SCHEMES = (*WEB_SCHEMES, "socks5", "socks5h")


def _read_url(node: Node, reading: Reading) -> str:
    text = read_secret(node, reading)
    if not text:
        raise BadValueError("the value is missing; give the page's address")
    url = as_url(text, reading.folder)
    if "${" in url and not url.startswith("file:"):
        reading.deferred.append((lambda: checked_url(resolve(url), WEB_SCHEMES), node.line))
    elif url.startswith("file:///") and "{page}" not in url:
        reading.deferred.append((partial(check_exists, unquote(url[len("file://") :])), node.line))
    return url


def _check_header_name(name: str) -> None:
    if not _TOKEN.fullmatch(name):
        raise BadValueError("a header's name is letters, digits and dashes, such as X-Api-Key")


def _check_cookie_name(name: str) -> None:
    if not re.fullmatch(r"[!-:<>-~]+", name):
        raise BadValueError(
            "a cookie's name holds no space, = or ;  Write one `name: value` a line"
        )


def _one_line(text: str) -> str:
    if "\n" in text.strip() or "\r" in text.strip():
        raise BadValueError("the value must be a single line")
    if not text.strip().replace("\t", " ").isprintable():
        raise BadValueError("the value holds a no-break space or an invisible character; retype it")
    return text.strip()


def _lines_by_name(by_name: Kind) -> Kind:
    return Kind(lambda node, reading: usable(by_name.read(node, reading)), by_name.schema)


_LINE = parsed(_one_line, SECRET, SECRET.schema)
HEADERS = _lines_by_name(mapping_of(_LINE, _check_header_name, "Accept-Language: en"))
_COOKIES = _lines_by_name(mapping_of(_LINE, _check_cookie_name, "session: ${SESSION}"))
AUTH_SETTINGS: Table = {
    "username": Setting(SECRET, "The user's name.", "user login name"),
    "password": Setting(SECRET, "The password, best as ${NAME}.", "pass"),
}


def _read_auth(node: Node, reading: Reading) -> Any:
    if isinstance(node, Mapping):
        earlier = len(reading.problems)
        given = usable(reading.section(node, AUTH_SETTINGS, "`auth`"))
        if len(reading.problems) > earlier:
            return FAILED
        parts = [given[key] for key in AUTH_SETTINGS if key in given]
    elif isinstance(node, Sequence):
        parts = [read_secret(item, reading) for item in node.items]
    else:
        parts = read_secret(node, reading).split(":", 1)
    if len(parts) != len(AUTH_SETTINGS):
        raise BadValueError("give a name and a password, as in me:${PASSWORD}")
    return tuple(parts)


def read_path(node: Node, reading: Reading) -> str:
    """A path counted from the config file, unless it begins with a variable."""
    text = read_secret(node, reading)
    if not text:
        raise BadValueError("the value is missing; give a path")
    return text if text.startswith("${") else str(absolute(text, reading.folder))


def _read_bundle(node: Node, reading: Reading) -> str:
    path = read_path(node, reading)
    reading.deferred.append((partial(check_exists, path), node.line))
    return path


def check_exists(path: str) -> None:
    if not os.path.exists(resolve(path)):  # noqa: PTH110 - Path's raises on a long name
        raise MissingFileError(f"there is no file {path}; a path is counted from the config file")


@cache
def _known_encoding(label: str) -> str:
    from w3lib.encoding import resolve_encoding  # slow to import

    if resolve_encoding(label) is None:
        raise BadValueError(f"{quoted(label)} is no encoding; try utf-8, gbk or windows-1252")
    return label


_AUTH = Kind(
    _read_auth,
    {"anyOf": [STRING, {"type": "array", "items": SECRET.schema}, table_schema(AUTH_SETTINGS)]},
)
_PROXY = parsed(partial(checked_url, schemes=_PROXY_SCHEMES), SECRET)
_VERIFY = or_switch(Kind(_read_bundle, STRING), on=True, off=False)
_SCROLL = or_switch(whole_number(0, MOST_SCROLLS), on=USUAL_SCROLLS, off=0)

REQUEST_SETTINGS: Table = {
    "url": Setting(Kind(_read_url, STRING), "The page, or a local file.", "link address navigate"),
    "method": Setting(choice(["GET", "POST", "PUT", "PATCH"]), "GET, or POST if there is a body."),
    "headers": Setting(HEADERS, "Request headers, sent only to the watch's origin.", "user_agent"),
    "cookies": Setting(_COOKIES, "Cookies, sent only to the watch's origin."),
    "auth": Setting(_AUTH, "Basic authentication, as name:password.", "username password login"),
    "proxy": Setting(_PROXY, "The URL of a proxy.", "http_proxy https_proxy"),
    "body": Setting(SECRET, "The request's body.", "data json"),
    "timeout": Setting(duration(0.01, bare_seconds=True), "The longest that one page may take."),
    "encoding": Setting(parsed(_known_encoding), "Overrides the page's own label.", "charset"),
    "verify": Setting(_VERIFY, "Check certificates, or the path of a CA bundle.", "ssl tls ca"),
    "robots": Setting(FLAG, "Honour robots.txt."),
    "delay": Setting(duration(0, bare_seconds=True), "Least time between requests to one origin."),
    "pages": Setting(whole_number(1, MOST_PAGES), "Read up to this many pages.", "max_pages"),
    "next": Setting(SELECTOR, "The link to the next page; found when left out.", "next_page"),
    "render": Setting(FLAG, "Load the page in a browser.", "javascript js browser use_browser"),
    "wait_for": Setting(SELECTOR, "In the browser, wait until this is on the page.", "wait"),
    "scroll": Setting(_SCROLL, "In the browser, scroll to the end up to this many times."),
}
