"""URLs and local paths. No message here quotes a URL, which may hold a secret."""

import os
import re
from pathlib import Path
from urllib.parse import quote, urlsplit

from islm_watch.config.paths import absolute
from islm_watch.config.problems import BadValueError, quoted, suggestion

WEB_SCHEMES = ("http", "https")

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{0,30})://")
_ORDINARY = re.compile(r"https?://[a-z0-9.-]+(?::[1-5]?[0-9]{1,4})?(?:[/?][!-~]*)?")
_HOST = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?=[/?]|$)")
_PAGE_SUFFIX = re.compile(r"\.(?:[xs]?html?|json|xml|rss|atom|txt|d)$", re.IGNORECASE)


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
