"""The settings that make up a watch's `Request`. No message quotes a URL: it may hold a secret."""

import os
import re
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from islm_watch.config.paths import absolute
from islm_watch.config.problems import BadValueError, MissingFileError, quoted, suggestion
from islm_watch.config.secrets import resolve
from islm_watch.config.settings.kinds import (
    FAILED,
    FLAG,
    SECRET,
    STRING,
    Kind,
    Reader,
    Setting,
    Table,
    choice,
    duration,
    list_of,
    mapping_of,
    or_switch,
    parsed,
    read_secret,
    table_schema,
    usable,
    whole_number,
)
from islm_watch.config.settings.selectors import SELECTOR
from islm_watch.config.yaml.nodes import Mapping, Node, Sequence

WEB_SCHEMES = ("http", "https")

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{0,30})://")
_ORDINARY = re.compile(r"https?://[a-z0-9.-]+(?::[1-5]?[0-9]{1,4})?(?:[/?][!-~]*)?")
_HOST = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?=[/?]|$)")
_PAGE_SUFFIX = re.compile(r"\.(?:[xs]?html?|json|xml|rss|atom|txt|d)$", re.IGNORECASE)

MOST_PAGES = 1000  # all pages of a list are held in memory for one check
MOST_ADDRESSES = 200
MOST_SCROLLS = 100
USUAL_SCROLLS = 10  # for `scroll: true`

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PROXY_SCHEMES = (*WEB_SCHEMES, "socks5", "socks5h")


def as_url(address: str, base: Path) -> str:
    """A web address as it is, or a local path as a file:// URL, counted from `base`."""
    address = address.strip()
    if _ORDINARY.fullmatch(address) or address.startswith("${"):
        return address
    if address.lower().startswith("file:"):
        return address
    if _SCHEME.match(address):
        return checked_url(address, WEB_SCHEMES)
    if re.match("https?[:/]", address, re.IGNORECASE):
        raise BadValueError("the address is mistyped; it begins with https:// or http://")
    path = absolute(address, base)
    host = _HOST.match(address)
    if host and not _PAGE_SUFFIX.search(host[0]) and not os.path.lexists(base / host[0]):
        raise BadValueError(f"there is no such file; for the site {host[0]}, begin with https://")
    return "file://" + quote("/" + path.as_posix().lstrip("/"), "/:${}", errors="surrogateescape")


def checked_url(url: str, schemes: tuple[str, ...]) -> str:
    """The URL with its scheme in lower case. Parts that come from variables are taken on trust."""
    if url.startswith("${"):
        return url
    scheme = scheme_of(url)
    if scheme is None:
        raise BadValueError(f"expected a URL that begins with {schemes[0]}://")
    if scheme not in schemes:
        raise BadValueError(f"{quoted(scheme)} URLs do not work here{suggestion(scheme, schemes)}")
    if not url.isprintable():
        raise BadValueError("the URL holds a line break or an invisible character; retype it")
    if "${" not in url and not _has_host(url):
        raise BadValueError(f"the URL's host or port is wrong; write {scheme}://example.org/path")
    return scheme + url[len(scheme) :]


def scheme_of(url: str) -> str | None:
    match = _SCHEME.match(url)
    return match[1].lower() if match else None


def _has_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.hostname is not None and " " not in parts.hostname and parts.port != 0
    except ValueError:
        return False


def _read_url(node: Node, reader: Reader) -> str:
    text = read_secret(node, reader)
    if not text:
        raise BadValueError("the value is missing; give the page's address")
    url = as_url(text, reader.folder)
    if "${" in url and not url.startswith("file:"):
        reader.deferred.append((lambda: checked_url(resolve(url), WEB_SCHEMES), node.line))
    elif url.startswith("file:///") and "{page}" not in url:
        reader.deferred.append((partial(check_exists, unquote(url[len("file://") :])), node.line))
    return url


_URL = Kind(_read_url, STRING)
_URLS = list_of(_URL, "url", most=MOST_ADDRESSES)


def _read_urls(node: Node, reader: Reader) -> Any:
    if not isinstance(node, Sequence):
        return (_read_url(node, reader),)
    if not node.items:
        raise BadValueError("the list is empty; give the page's address")
    return tuple(dict.fromkeys(_URLS.read(node, reader))) or FAILED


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
    return Kind(lambda node, reader: usable(by_name.read(node, reader)), by_name.schema)


_LINE = parsed(_one_line, SECRET, SECRET.schema)
HEADERS = _lines_by_name(mapping_of(_LINE, _check_header_name, "Accept-Language: en"))
_COOKIES = _lines_by_name(mapping_of(_LINE, _check_cookie_name, "session: ${SESSION}"))
AUTH_SETTINGS: Table = {
    "username": Setting(SECRET, "The user's name.", "user login name"),
    "password": Setting(SECRET, "The password, best as ${NAME}.", "pass"),
}


def _read_auth(node: Node, reader: Reader) -> Any:
    if isinstance(node, Mapping):
        earlier = len(reader.problems)
        given = usable(reader.section(node, AUTH_SETTINGS, "`auth`"))
        if len(reader.problems) > earlier:
            return FAILED
        parts = [given[key] for key in AUTH_SETTINGS if key in given]
    elif isinstance(node, Sequence):
        parts = [read_secret(item, reader) for item in node.items]
    else:
        parts = read_secret(node, reader).split(":", 1)
    if len(parts) != len(AUTH_SETTINGS):
        raise BadValueError("give a name and a password, as in me:${PASSWORD}")
    return tuple(parts)


def read_path(node: Node, reader: Reader) -> str:
    """A path counted from the config file, unless it begins with a variable."""
    text = read_secret(node, reader)
    if not text:
        raise BadValueError("the value is missing; give a path")
    return text if text.startswith("${") else str(absolute(text, reader.folder))


def _read_bundle(node: Node, reader: Reader) -> str:
    path = read_path(node, reader)
    reader.deferred.append((partial(check_exists, path), node.line))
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
    "url": Setting(
        Kind(_read_urls, _URLS.schema),
        "The page or local file; or several of one site.",
        "link address navigate urls",
    ),
    "method": Setting(choice(["GET", "POST", "PUT", "PATCH"]), "GET, or POST if there is a body."),
    "headers": Setting(HEADERS, "Request headers, sent only to the watch's origin.", "user_agent"),
    "cookies": Setting(_COOKIES, "Cookies, sent only to the watch's origin."),
    "auth": Setting(_AUTH, "Basic authentication, as name:password.", "username password"),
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
