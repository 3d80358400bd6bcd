"""One item of a page."""

from typing import TypeAlias

from msgspec import Struct

from islm_watch.values.model import Value

Raw: TypeAlias = dict[str, Value]  # field -> str, list of str (`many`), or None
Values: TypeAlias = dict[str, Value]  # field -> typed value; a price adds `<field>_currency`


class Record(Struct, frozen=True, gc=False):
    key: str  # opaque, and the same for life
    raw: Raw
    values: Values
