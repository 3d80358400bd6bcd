"""Whether records of two sites are the same thing, by the fields that `dedupe` names."""

from decimal import Decimal
from hashlib import blake2b
from typing import TypeAlias
from unicodedata import normalize

from islm_watch.config.model import Dedupe
from islm_watch.identity import Values
from islm_watch.serial import to_json
from islm_watch.values.model import Value

Traits: TypeAlias = dict[str, tuple[str, str]]  # by field: its plain value, and any currency


def traits_of(values: Values, dedupe: Dedupe) -> Traits | None:
    """None where a value is missing: such a record matches nothing."""
    traits = {n: (_plain(values.get(n)), _plain(values.get(f"{n}_currency"))) for n in dedupe.by}
    return traits if all(value for value, _ in traits.values()) else None


def fingerprint(traits: Traits) -> str:
    """Equal for any two that `are_same`."""
    text = to_json(sorted(value for value, _ in traits.values()))
    return blake2b(text.encode(), digest_size=8).hexdigest()


def are_same(ours: Traits, theirs: Traits) -> bool:
    """Field by field where both have the same names, else in order. A currency may be left out."""
    others = [theirs[name] for name in ours] if ours.keys() == theirs.keys() else [*theirs.values()]
    return len(ours) == len(others) and all(
        value == other and (currency == its or not (currency and its))
        for (value, currency), (other, its) in zip(ours.values(), others, strict=True)
    )


def _plain(value: Value) -> str:
    if isinstance(value, list):
        return "\n".join(sorted(map(_plain, value)))
    if isinstance(value, Decimal | int):
        return format(Decimal(value).normalize(), "f")
    return " ".join(normalize("NFKC", value or "").casefold().split())
