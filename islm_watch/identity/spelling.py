"""One form for the many spellings of a text or a link."""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote

from islm_watch.values.model import FieldType, Value

_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_TYPOGRAPHY = str.maketrans("‘’‚“”„–—−‐‑", "'''\"\"\"-----")
_NOT_WORD = re.compile(r"[\W_]+")
_ORIGIN = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#]*)", re.IGNORECASE)
# These name the visit, not the item.
_TRACKING = re.compile(
    r"(?:utm_\w+|\w*clid|_ga|ref_?|refid|referr?er|spm|trk|track(?:ing)?_?id|qid|sr|pos|position"
    r"|\w*sess(?:ion)?_?(?:id)?|sid|csrf\w*|nonce|_|cachebuster|cb|ts|timestamp)=",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/?#]*|/ref=[^/?#]*", re.IGNORECASE)
_PAGE_ENDING = re.compile(r"(?:/index)?\.(?:s?html?|php|aspx?)$")
_LONG_NUMBER = re.compile(r"\d{5,}")
_SHORTEST_SLUG = 4


def packed(text: str) -> str:
    """Without case, white space or typographic variants."""
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY))


plain_text = lru_cache(maxsize=2048)(packed)  # for values, which come again; not for pages


@lru_cache(maxsize=2048)
def bare_text(text: str) -> str:
    """Letters and digits only: a redesign changes the punctuation around a value."""
    return _NOT_WORD.sub("", plain_text(text)) or plain_text(text)


@lru_cache(maxsize=2048)
def plain_link(link: str) -> str:
    """Without scheme, `www.`, escapes, a last slash, or parameters that track the visit."""
    address, _, fragment = _ORIGIN.sub(lambda m: m[1].lower(), link, 1).partition("#")
    path, _, query = _SESSION_IN_PATH.sub("", address).partition("?")
    kept = sorted(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    return unquote(f"{path.rstrip('/')}?{'&'.join(kept)}#{fragment}")


@lru_cache(maxsize=2048)
def link_marks(link: str) -> frozenset[str]:
    """The pieces of a link that tend to outlast a new URL scheme: its slug and its long numbers."""
    address, _, fragment = plain_link(link).lower().partition("#")
    path, _, query = address.partition("?")
    path = _PAGE_ENDING.sub("", path.partition("/")[2])
    pieces = [path.rpartition("/")[2], fragment, *(p.partition("=")[2] for p in query.split("&"))]
    slugs = {bare_text(piece) for piece in pieces if piece}
    numbers = _LONG_NUMBER.findall(f"{path} {query}")
    return frozenset(s for s in slugs if len(s) >= _SHORTEST_SLUG or s.isdigit()).union(numbers)


def spelling(raw: Value, field_type: FieldType) -> str:
    if not raw:
        return ""
    if isinstance(raw, list):
        return "\n".join(spelling(item, field_type) for item in raw)
    return plain_link(raw) if field_type in ("url", "image") else plain_text(raw)
