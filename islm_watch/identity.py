"""A record, what can happen to it, and what makes it the same record: its key and its spelling."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import combinations, count
from typing import Literal, TypeAlias
from urllib.parse import unquote

from msgspec import Struct

from islm_watch.values.model import FieldType, Value

Raw: TypeAlias = dict[str, Value]  # field -> str, list of str (`many`), or None
Values: TypeAlias = dict[str, Value]  # field -> typed value; a price adds `<field>_currency`
ChangeKind: TypeAlias = Literal["added", "changed", "removed", "returned"]
_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_TYPOGRAPHY = str.maketrans("‘’‚“”„–—−‐‑", "'''\"\"\"-----")
_NOT_WORD = re.compile(r"[\W_]+")
_ORIGIN = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#]*)", re.IGNORECASE)
# These name the visit, not the item.
_TRACKING = re.compile(
    r"(?:utm_\w+|\w*clid|_ga|referr?er|spm|trk|(?:php|j)sess(?:ion)?id|csrf\w*|nonce|_|cachebuster)=",
    re.IGNORECASE,
)
# These mostly do, but some sites name their items by them.
_MAY_TRACK = re.compile(
    r"(?:ref_?|refid|track(?:ing)?_?id|qid|sr|pos|position|\w*sess(?:ion)?_?(?:id)?|sid|cb|ts"
    r"|timestamp)=",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/?#]*|/ref=[^/?#]*", re.IGNORECASE)
_PAGE_ENDING = re.compile(r"(?:/index)?\.(?:s?html?|php|aspx?)$")
_LONG_NUMBER = re.compile(r"\d{5,}")
_SHORTEST_SLUG = 4
Types = Mapping[str, FieldType]

DISTINCT = 0.9  # of the records must differ in a field for it to identify them; pages repeat items
_ID_NAME = re.compile(r"(?:^|_)(?:id|guid|sku|isbn|uuid)$", re.IGNORECASE)
_MOST_COMBINED = 6  # fields that are tried in pairs


class Record(Struct, frozen=True, gc=False):
    key: str  # opaque, and the same for life
    raw: Raw
    values: Values


Pairs: TypeAlias = dict[int, Record]  # the known record that each row is, by the row's index


class Change(Struct, frozen=True):
    kind: ChangeKind
    key: str
    values: Values  # the whole record now; a removed record's last values
    raw: Raw
    old: Values = {}  # only the fields that differ, for `changed` and `returned`
    old_raw: Raw = {}
    slid_off: bool = False  # removed only because newer records pushed it off a rolling list


def packed(text: str) -> str:
    """Without case, white space or typographic variants."""
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY))


plain_text = lru_cache(maxsize=2048)(packed)  # for values, which come again; not for pages


@lru_cache(maxsize=2048)
def bare_text(text: str) -> str:
    """Letters and digits only: a redesign changes the punctuation around a value."""
    return _NOT_WORD.sub("", plain_text(text)) or plain_text(text)


@lru_cache(maxsize=2048)
def plain_link(link: str, *, sure: bool = False) -> str:
    """Without scheme, `www.`, escapes, a last slash, or parameters that track the visit.

    With `sure`, a parameter that may as well name the item is kept.
    """
    address, _, fragment = _ORIGIN.sub(lambda m: m[1].lower(), link, 1).partition("#")
    path, _, query = _SESSION_IN_PATH.sub("", address).partition("?")
    kept = sorted(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
    kept = kept if sure else [pair for pair in kept if not _MAY_TRACK.match(pair)]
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
    return plain_link(raw, sure=True) if field_type in ("url", "image") else plain_text(raw)


def choose_key(rows: Sequence[Raw], types: Types) -> tuple[str, ...]:
    """An id, a link or a name; else a pair. Prices and stock change, so they never identify."""
    names = sorted(
        (name for name, kind in types.items() if _preference(name, kind) is not None),
        key=lambda name: _preference(name, types[name]) or 0,
    )
    if not names:
        return tuple(types)[:1]
    singles = [(name,) for name in names if types[name] != "date"]
    keys = [*singles, *combinations(names[:_MOST_COMBINED], 2), tuple(names)]
    if distinct_share(rows, keys[0], types) == 1:
        return keys[0]
    shares = {key: distinct_share(rows, key, types) for key in keys}
    reachable = max(shares.values())
    return next(key for key in keys if shares[key] >= reachable * (1 if len(rows) < 20 else 0.97))


def distinct_share(rows: Sequence[Raw], key: Sequence[str], types: Types) -> float:
    identities = {identity_of(row, key, types) for row in rows}
    return len(identities - {None}) / max(1, len(rows))


def identifies(rows: Sequence[Raw], name: str, types: Types) -> bool:
    """Whether it is a text or a link of which nearly every record has its own."""
    may_name = _preference(name, types[name]) is not None and types[name] != "date"
    return may_name and distinct_share(rows, [name], types) >= DISTINCT


def identity_of(row: Raw, key: Sequence[str], types: Types) -> str | None:
    """None for a record that lacks its key."""
    if len(key) == 1:
        return spelling(row.get(key[0]), types.get(key[0], "text")) or None
    spellings = [spelling(row.get(name), types.get(name, "text")) for name in key]
    return "\x1f".join(spellings) if any(spellings) else None


def new_key(row: Raw, key: Sequence[str], types: Types, taken: set[str]) -> str:
    """Made from the identity, so that a record long gone gets its old key when it returns."""
    identity = identity_of(row, key, types) or (identity_of(row, list(types), types) if key else "")
    base = found = blake2b((identity or "").encode(errors="replace"), digest_size=8).hexdigest()
    if found in taken:
        found = next(k for n in count(len(taken)) if (k := f"{base}-{n}") not in taken)
    taken.add(found)
    return found


def is_id(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def _preference(name: str, kind: FieldType) -> int | None:
    if is_id(name):
        return 0
    return {"url": 1, "text": 2, "date": 3, "image": 4}.get(kind)
