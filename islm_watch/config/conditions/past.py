"""What a condition may know of a record's earlier values. Its size does not grow with them."""

from decimal import Decimal

from msgspec import Struct

from islm_watch.identity import Values
from islm_watch.values.model import Value


class Past(Struct, frozen=True, omit_defaults=True):
    """For each field: its first value, and the least and greatest that it has had."""

    first: Values = {}
    lowest: Values = {}
    highest: Values = {}

    def after(self, values: Values) -> "Past":
        """With these values too. A missing one is none."""
        first, lowest, highest = dict(self.first), dict(self.lowest), dict(self.highest)
        for name, value in values.items():
            if value is None:
                continue
            if self._begins_anew(name, values):
                first[name] = lowest[name] = highest[name] = value
            elif not isinstance(value, list) and not name.endswith("_currency"):
                lowest[name] = min(lowest[name], value)
                highest[name] = max(highest[name], value)
        return Past(first, lowest, highest)

    def comparable(self, values: Values) -> Values:
        """Those of some earlier values that can be held against the present ones."""
        return {
            n: v for n, v in values.items() if v is not None and not self._begins_anew(n, values)
        }

    def _begins_anew(self, name: str, values: Values) -> bool:
        """Amounts in two currencies, or a number and a text, are not lower or higher."""
        if name not in self.first or _kind(self.first[name]) is not _kind(values[name]):
            return True
        currency = f"{name.removesuffix('_currency')}_currency"
        before, now = self.first.get(currency), values.get(currency)
        return bool(before and now and before != now)


def _kind(value: Value) -> type:
    return Decimal if isinstance(value, int) else type(value)
