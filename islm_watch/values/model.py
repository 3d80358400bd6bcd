"""The types of fields, and how one field writes its values."""

from decimal import Decimal
from typing import Any, Literal, NamedTuple, TypeAlias

from msgspec import Struct

FieldType: TypeAlias = Literal["text", "url", "image", "number", "price", "date", "availability"]

DecimalMark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["DMY", "MDY", "YMD"]
Availability: TypeAlias = Literal["in_stock", "out_of_stock", "preorder", "backorder"]

# str, Decimal, int, None, or a list of them for a `many` field. Dates are ISO 8601 strings.
Value: TypeAlias = Any


class ValueFormat(Struct, frozen=True, omit_defaults=True):
    """What is learned once for a field, so that no single value is guessed at."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    language: str | None = None  # a tag such as `de` or `en-CA`: month names, and whose `$` it is
    currency: str | None = None  # as the page states it, for a price with a shared sign or none


class Reading(NamedTuple):
    value: str | Decimal | None  # None where the text cannot be read
    currency: str | None = None  # ISO 4217
    relative: bool = False  # "2 hours ago": the text moves while the fact stays
