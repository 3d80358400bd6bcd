"""Choose the fields that tell records apart."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

from islm_watch.identity.record import Raw
from islm_watch.identity.spelling import spelling
from islm_watch.values.model import FieldType

Types = Mapping[str, FieldType]

DISTINCT = 0.9  # of the records must differ in a field for it to identify them; pages repeat items
_ID_NAME = re.compile(r"(?:^|_)(?:id|guid|sku|isbn|uuid)$", re.IGNORECASE)
_MOST_COMBINED = 6  # fields that are tried in pairs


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
    shares = {key: distinct_share(rows, key, types) for key in keys}
    reachable = max(shares.values())
    return next(key for key in keys if shares[key] >= reachable * (1 if len(rows) < 20 else 0.97))


def distinct_share(rows: Sequence[Raw], key: Sequence[str], types: Types) -> float:
    identities = {identity_of(row, key, types) for row in rows}
    return len(identities - {None}) / max(1, len(rows))


def identifying_fields(rows: Sequence[Raw], types: Types) -> list[str]:
    """The text and link fields in which nearly every record has a value of its own."""
    return [
        name
        for name, kind in types.items()
        if _preference(name, kind) is not None and distinct_share(rows, [name], types) >= DISTINCT
        if kind != "date"
    ]


def identity_of(row: Raw, key: Sequence[str], types: Types) -> str | None:
    """None for a record that lacks its key."""
    spellings = [spelling(row.get(name), types.get(name, "text")) for name in key]
    return "\x1f".join(spellings) if any(spellings) else None


def _preference(name: str, kind: FieldType) -> int | None:
    if _ID_NAME.search(name):
        return 0
    return {"url": 1, "text": 2, "date": 3, "image": 4}.get(kind)
