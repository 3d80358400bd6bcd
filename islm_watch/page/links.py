"""Links as a browser would follow them."""

import re
from functools import lru_cache
from urllib.parse import quote, urljoin

from islm_watch.page.tree import Element

# Most links are a path from the root or a whole address, with nothing in them to resolve.
_PLAIN_LINK = re.compile(
    r"(https?://[\w.:-]+)?(?:/[\w%~+-][\w%~+.,=-]*)+/?(?:\?[^#\s]+)?", re.ASCII
)
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_DROPPED_BY_BROWSERS = re.compile(r"[\t\r\n]")
# Lazy loaders keep the real address here, and a placeholder in `src`.
_LAZY_SOURCES = ("data-src", "data-original", "data-lazy-src", "data-lazy", "data-url")
_SOURCE_SETS = ("data-srcset", "srcset")


def base_url_of(root: Element, url: str) -> str:
    for base in root.iter("base"):
        if href := base.get("href"):
            return absolute(href, url)
    return url


def absolute(link: str, base_url: str) -> str:
    if (plain := _PLAIN_LINK.fullmatch(link)) and base_url.startswith(("http://", "https://")):
        return link if plain[1] else _resolved("/", base_url)[:-1] + link
    return _resolved(link, base_url)


@lru_cache(maxsize=2048)
def _resolved(link: str, base_url: str) -> str:
    link = _DROPPED_BY_BROWSERS.sub("", link.strip())
    try:
        return urljoin(base_url, link)
    except ValueError:
        return link


def as_sent(link: str, encoding: str) -> str:
    """A browser sends the query of a page's link in that page's encoding, and the path in UTF-8."""
    address, mark, rest = link.partition("?")
    query, hash_sign, fragment = rest.partition("#")
    if encoding.startswith("utf"):
        return link
    query = _NOT_ASCII.sub(lambda run: quote(run[0].encode(encoding, "xmlcharrefreplace")), query)
    return f"{address}{mark}{query}{hash_sign}{fragment}"


def link_of(element: Element) -> str | None:
    """The address of the element itself, of the first link in it, or of the link around it."""
    for holder in (element, *element.iter("a"), *element.iterancestors("a")):
        if (href := holder.get("href")) is not None:
            return href
    return None


def image_of(element: Element) -> str | None:
    """The real address of the image that the element is or holds."""
    image = next(element.iter("img"), element)
    sources = [image.get(name) for name in (*_LAZY_SOURCES, "src")]
    sources += [next(iter(image.get(name, "").split()), "").rstrip(",") for name in _SOURCE_SETS]
    return next((s for s in sources if s and s.strip() and not s.startswith("data:")), None)
