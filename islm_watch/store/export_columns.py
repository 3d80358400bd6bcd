"""The columns that a watch's fields take in a flat table."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import itemgetter

from islm_watch.config.conditions import Fields
from islm_watch.store.export_formats import Column, Item, cell_text
from islm_watch.values.model import Value


def beside_fields(name: str, fields: Iterable[str]) -> str:
    """The name for a column of ours: it gives way to a field, by taking an underscore."""
    taken = {field.casefold() for field in fields}
    while name in taken:
        name = f"_{name}"
    return name


def own_columns(names: Sequence[str], fields: Sequence[Column]) -> list[Column]:
    taken = [column.name for column in fields]
    return [Column(beside_fields(name, taken), itemgetter(name)) for name in names]


def field_columns(names: Iterable[str], part: str = "values", prefix: str = "") -> list[Column]:
    def column(name: str) -> Column:
        return Column(prefix + name, lambda item: item[part].get(name))

    return [column(name) for name in names]


def with_units(fields: Fields) -> list[Column]:
    """For people: a price and its currency in one column."""

    def column(name: str) -> Column:
        def value(item: Item) -> Value:
            amount, currency = item["values"].get(name), item["values"].get(f"{name}_currency")
            return f"{cell_text(amount)} {currency}" if currency and amount is not None else amount

        return Column(name, value)

    return [column(name) for name in fields]


def time_column(name: str, key: str) -> Column:
    """For people: on their own clock."""
    return Column(name, lambda item: local_time(item[key]))


def local_time(stamp: str | None) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}" if stamp else ""
