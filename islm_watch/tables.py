"""A table of data: its columns, and writing it as CSV, JSON or JSON Lines, one row at a time."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TextIO, TypeAlias

from islm_watch.errors import IslmWatchError
from islm_watch.harmless import harmless
from islm_watch.serial import to_json
from islm_watch.values.model import Value

Item: TypeAlias = dict[str, Any]

_BOM = "\ufeff"  # without it, Excel reads UTF-8 as a legacy code page
_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@－＋＝＠]")
_BEYOND_PRINTABLE_ASCII = re.compile("[^ -~]")


class ExportError(IslmWatchError):
    """The data cannot be written where it was asked for."""


class Column(NamedTuple):
    name: str
    value: Callable[[Item], Value]


class Table(NamedTuple):
    """`items` can be read once. JSON gives them whole, CSV by `columns`, a terminal by `shown`."""

    items: Iterable[Item]
    columns: Sequence[Column]
    shown: Sequence[Column]


def write_table(table: Table, format: str, file: TextIO) -> None:
    """The file must be UTF-8, and opened with `newline=""`."""
    WRITERS[format](table, file)


def export_to_file(table: Table, path: Path, format: str | None = None) -> None:
    """In the format of its suffix by default. A failure leaves an earlier file as it was."""
    format = format or path.suffix.lower().lstrip(".")
    if format not in WRITERS:
        raise ExportError(f"{path}: the name must end in .csv, .json or .jsonl")
    try:
        replace_file(path, lambda file: write_table(table, format, file))
    except OSError as error:
        raise ExportError(f"cannot write {path}: {error.strerror}") from error


def replace_file(path: Path, write: Callable[[TextIO], object]) -> None:
    """A reader sees the old file or the new one, never a part."""
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must stay what it is
        with path.open("w", encoding="utf-8", newline="") as file:
            write(file)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            write(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cell_text(value: Value) -> str:
    if isinstance(value, list):
        return "; ".join(map(cell_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return format(value, "f")
    return "" if value is None else str(value)


def _write_csv(table: Table, file: TextIO) -> None:
    file.write(_BOM)
    writer = csv.writer(file)
    writer.writerow(_csv_cell(column.name) for column in table.columns)
    writer.writerows([_csv_cell(c.value(item)) for c in table.columns] for item in table.items)


def _csv_cell(value: Value) -> str:
    text = cell_text(value)
    is_formula = not isinstance(value, int | Decimal) and _FORMULA.match(text)
    return harmless(f"'{text}" if is_formula else text)


def _write_json(table: Table, file: TextIO) -> None:
    separator = "\n"
    file.write("[")
    for item in table.items:
        file.write(separator + json_line(item))
        separator = ",\n"
    file.write("]\n" if separator == "\n" else "\n]\n")


def _write_json_lines(table: Table, file: TextIO) -> None:
    file.writelines(json_line(item) + "\n" for item in table.items)


def json_line(item: object) -> str:
    """With escapes for what would steer a terminal or be taken for the end of the line."""
    line = to_json(item)
    return line if line.isprintable() else _BEYOND_PRINTABLE_ASCII.sub(_escaped, line)


def _escaped(found: re.Match[str]) -> str:
    character = found[0]
    is_safe = harmless(character) == character and character not in "\u2028\u2029"
    return character if is_safe else f"\\u{ord(character):04x}"


WRITERS: dict[str, Callable[[Table, TextIO], None]] = {
    "csv": _write_csv,
    "json": _write_json,
    "jsonl": _write_json_lines,
}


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


def with_units(fields: Iterable[str]) -> list[Column]:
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
