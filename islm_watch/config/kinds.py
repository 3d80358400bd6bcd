"""The everyday kinds of value: text, numbers, choices, durations, lists and blocks."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from islm_watch.config.durations import format_duration, parse_duration
from islm_watch.config.nodes import Mapping, Node, Scalar, Sequence
from islm_watch.config.problems import BadValueError, quoted, suggestion
from islm_watch.config.reading import (
    FAILED,
    Kind,
    Reading,
    Schema,
    Table,
    as_mapping,
    table_schema,
    usable,
)
from islm_watch.config.secrets import has_stray_reference, variables

STRING: Schema = {"type": "string"}
SCALAR: Schema = {"type": ["string", "number", "boolean"]}
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_text(node: Node, reading: Reading) -> str:
    if isinstance(node, Sequence):
        raise BadValueError("expected one value, not a list; put text that begins with [ in quotes")
    if isinstance(node, Mapping):
        raise BadValueError("expected one value; put text with ': ' or a leading { in quotes")
    if not node.text.strip():
        return read_whole(node, reading)
    if "\0" in node.text:
        raise BadValueError("a value cannot hold a NUL character")
    return node.text


def read_whole(node: Node, reading: Reading) -> str:
    """Text in which `#` is likely, so that YAML may have cut it short."""
    if not isinstance(node, Scalar):
        return read_text(node, reading)
    if comment := reading.comment_after(node):
        raise BadValueError(
            f"YAML takes {quoted(comment.strip())} for a comment; put the whole value in quotes "
            "(or, if it is a comment, a space after the #)"
        )
    if not node.text.strip():
        raise BadValueError("the value is missing; give one or remove the line")
    return read_text(node, reading)


def read_secret(node: Node, reading: Reading) -> str:
    """Text that may be empty or refer to the environment, and is never quoted in a message."""
    if isinstance(node, Scalar) and not node.plain and not node.text:
        return ""
    if isinstance(node, Scalar) and node.is_blank:
        raise BadValueError("the value is missing; if it begins with #, put it in quotes")
    text = read_text(node, reading)
    if "${" in text:
        if has_stray_reference(text):
            raise BadValueError("write a variable as ${NAME}, or a literal ${ as $${")
        reading.variables += [(name, node.line) for name in variables(text)]
    return text


def _read_flag(node: Node, reading: Reading) -> bool:
    text = read_text(node, reading)
    if text.lower() not in TRUTH:
        raise BadValueError(f"{quoted(text)} is neither true nor false")
    return TRUTH[text.lower()]


TEXT = Kind(read_text, SCALAR)
WHOLE_TEXT = Kind(read_whole, SCALAR)
SECRET = Kind(read_secret, SCALAR)
FLAG = Kind(_read_flag, {"type": "boolean"})


def parsed(parse: Callable[[str], Any], base: Kind = TEXT, schema: Schema = STRING) -> Kind:
    """Text that a function checks or converts."""
    return Kind(lambda node, reading: parse(base.read(node, reading)), schema)


def whole_number(least: int, most: int) -> Kind:
    def parse(text: str) -> int:
        if not (re.fullmatch("[0-9]{1,9}", text) and least <= int(text) <= most):
            raise BadValueError(f"{quoted(text)} is not a whole number from {least} to {most}")
        return int(text)

    return parsed(parse, schema={"type": "integer", "minimum": least, "maximum": most})


def choice(options: Iterable[str]) -> Kind:
    by_folded = {option.lower(): option for option in options}

    def parse(text: str) -> str:
        if text.lower() not in by_folded:
            raise BadValueError(f"{quoted(text)} is unknown{suggestion(text, by_folded.values())}")
        return by_folded[text.lower()]

    return parsed(parse, schema={"enum": list(by_folded.values())})


def duration(least: float, *, bare_seconds: bool = False) -> Kind:
    def parse(text: str) -> float:
        seconds = parse_duration(text, bare_seconds=bare_seconds)
        if seconds < least:
            raise BadValueError(f"{text} is too short; the least is {format_duration(least)}")
        return seconds

    return parsed(parse, schema={"type": ["string", "number"] if bare_seconds else "string"})


def or_switch(kind: Kind, *, on: object, off: object) -> Kind:
    """A kind that also takes true and false."""

    def read(node: Node, reading: Reading) -> Any:
        if isinstance(node, Scalar) and node.text.lower() in TRUTH:
            return on if TRUTH[node.text.lower()] else off
        return kind.read(node, reading)

    return Kind(read, {"anyOf": [kind.schema, FLAG.schema]})


def list_of(kind: Kind, item: str, *, most: int = 1000) -> Kind:
    """A tuple; a single value stands for a list of one."""

    def read(node: Node, reading: Reading) -> Any:
        if isinstance(node, Scalar) and node.is_blank and not reading.comment_after(node):
            return ()
        nodes = node.items if isinstance(node, Sequence) else [node]
        if len(nodes) > most:
            raise BadValueError(f"the list is longer than {most}")
        return tuple(v for each in nodes if (v := reading.value(item, each, kind)) is not FAILED)

    return Kind(read, {"anyOf": [kind.schema, {"type": "array", "items": kind.schema}]})


def mapping_of(kind: Kind, check_key: Callable[[str], object], example: str) -> Kind:
    """A dict whose keys the user chooses. A faulty value comes out as FAILED."""

    def read(node: Node, reading: Reading) -> dict[str, Any]:
        block = as_mapping(node, example)
        values = {}
        for key, value in block.values.items():
            try:
                check_key(key)
            except BadValueError as error:
                reading.report(block.lines[key], str(error))
            else:
                values[key] = reading.value(key, value, kind)
        return values

    return Kind(read, {"type": "object", "additionalProperties": kind.schema})


def block_of(table: Table, what: str) -> Kind:
    """A dict of the table's settings that were given."""
    return Kind(
        lambda node, reading: usable(reading.section(node, table, what)), table_schema(table)
    )
