"""Reading nodes as typed settings: text, numbers, choices, durations, lists and blocks.

The reader goes on after a mistake, so that all are found at once.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from operator import countOf
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from islm_watch.config.problems import BadValueError, Problem, closest, quoted, suggestion
from islm_watch.config.schedule import format_duration, parse_duration
from islm_watch.config.secrets import has_stray_reference, variables
from islm_watch.config.yaml.nodes import Mapping, Node, Scalar, Sequence
from islm_watch.errors import IslmWatchError

Schema: TypeAlias = dict[str, Any]

MOST_KEYS = 200  # in one block of settings; each unknown one costs a search for a suggestion

FAILED: Any = object()  # stands for a value whose mistake has been reported

STRING: Schema = {"type": "string"}
SCALAR: Schema = {"type": ["string", "number", "boolean"]}
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Kind(NamedTuple):
    """How one sort of value is read, and how JSON Schema describes it."""

    read: Callable[[Node, "Reader"], Any]
    schema: Schema


class Setting(NamedTuple):
    kind: Kind
    description: str
    aliases: str = ""  # what people try first, for a suggestion


Table: TypeAlias = dict[str, Setting]


@dataclass
class Reader:
    """One file being read."""

    file: Path
    text: str = ""
    problems: list[Problem] = field(default_factory=list)
    cautions: list[Problem] = field(default_factory=list)  # no mistakes, but `validate` says them
    variables: list[tuple[str, int]] = field(default_factory=list)  # each `${NAME}`, with its line
    # Checks that need the environment or a slow import: only `validate` runs them.
    deferred: list[tuple[Callable[[], object], int]] = field(default_factory=list)

    @cached_property
    def folder(self) -> Path:
        return self.file.absolute().parent

    @cached_property
    def _lines(self) -> list[str]:
        return re.split("[\n\x85\u2028\u2029]", self.text)  # as YAML counts them

    def report(self, line: int, message: str) -> None:
        self.problems.append(Problem(self.file, line, message))

    def value(self, key: str, node: Node, kind: Kind) -> Any:
        """The node's value, or FAILED."""
        try:
            return kind.read(node, self)
        except IslmWatchError as error:
            self.report(node.line, f"{key}: {error}")
            return FAILED

    def section(self, node: Node, table: Table, what: str) -> dict[str, Any]:
        """The settings under one key. One that is null comes out as None."""
        values: dict[str, Any] = {}
        block = as_mapping(node, f"{next(iter(table))}: ...")
        if len(block.values) > MOST_KEYS:
            raise BadValueError(f"{what} has over {MOST_KEYS} keys; check the indentation")
        for key, value in block.values.items():
            if key not in table:
                self.report(block.lines[key], _unknown(key, block, table, what))
            elif isinstance(value, Scalar) and value.is_null:
                values[key] = None
            else:
                values[key] = self.value(key, value, table[key].kind)
        return values

    def comment_after(self, node: Scalar) -> str:
        """A comment that touches its `#`, and so may have been meant as a part of the value."""
        if not node.plain or node.end is None or node.end.line >= len(self._lines):
            return ""
        line = self._lines[node.end.line]
        match = re.match(r"\s*#[^\s#]+", line[node.end.column :]) if "#" in line else None
        return match[0] if match else ""


def as_mapping(node: Node, example: str) -> Mapping:
    if isinstance(node, Mapping):
        return node
    if isinstance(node, Scalar) and (node.is_blank or node.is_null):
        return Mapping(node.line, {}, {})
    if isinstance(node, Scalar) and re.search(":[\xa0\u3000]", node.text):
        raise BadValueError("the space after the colon is a no-break or wide one; retype it")
    found = "text" if isinstance(node, Scalar) else "a list"
    raise BadValueError(f"expected indented lines such as `{example}`, not {found}")


def usable(values: dict[str, Any]) -> dict[str, Any]:
    """The values that were given and are right."""
    return {
        key: value for key, value in values.items() if value is not FAILED and value is not None
    }


def table_schema(table: Table) -> Schema:
    properties = {
        key: {"description": setting.description, **setting.kind.schema}
        for key, setting in table.items()
    }
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _unknown(key: str, block: Mapping, table: Table, what: str) -> str:
    value, line = block.values[key], block.lines[key]
    is_piece = ":" in key or countOf(block.lines.values(), line) > 1
    if is_piece and isinstance(value, Scalar) and value.is_blank:
        return "inside {...} a comma ends a value, and a space follows a colon; use quotes"
    return f"{what} has no setting {quoted(key)}{_hint(key, table)}"


def _hint(key: str, table: Table) -> str:
    meant = {alias: name for name, setting in table.items() for alias in setting.aliases.split()}
    nearest = closest(key, [*table, *meant])
    if nearest is not None:
        return f"; did you mean {meant.get(nearest, nearest)!r}?"
    return suggestion(key, table) or "; `validate --schema` lists the settings"


def read_text(node: Node, reader: Reader) -> str:
    if isinstance(node, Sequence):
        raise BadValueError("expected one value, not a list; put text that begins with [ in quotes")
    if isinstance(node, Mapping):
        raise BadValueError("expected one value; put text with ': ' or a leading { in quotes")
    if not node.text.strip():
        return read_whole(node, reader)
    if "\0" in node.text:
        raise BadValueError("a value cannot hold a NUL character")
    return node.text


def read_whole(node: Node, reader: Reader) -> str:
    """Text in which `#` is likely, so that YAML may have cut it short."""
    if not isinstance(node, Scalar):
        return read_text(node, reader)
    if comment := reader.comment_after(node):
        raise BadValueError(
            f"YAML takes {quoted(comment.strip())} for a comment; put the whole value in quotes "
            "(or, if it is a comment, a space after the #)"
        )
    if not node.text.strip():
        raise BadValueError("the value is missing; give one or remove the line")
    return read_text(node, reader)


def read_secret(node: Node, reader: Reader) -> str:
    """Text that may be empty or refer to the environment, and is never quoted in a message."""
    if isinstance(node, Scalar) and not node.plain and not node.text:
        return ""
    if isinstance(node, Scalar) and node.is_blank:
        raise BadValueError("the value is missing; if it begins with #, put it in quotes")
    text = read_text(node, reader)
    if "${" in text:
        if has_stray_reference(text):
            raise BadValueError("write a variable as ${NAME}, or a literal ${ as $${")
        reader.variables += [(name, node.line) for name in variables(text)]
    return text


def _read_flag(node: Node, reader: Reader) -> bool:
    text = read_text(node, reader)
    if text.lower() not in TRUTH:
        raise BadValueError(f"{quoted(text)} is neither true nor false")
    return TRUTH[text.lower()]


TEXT = Kind(read_text, SCALAR)
WHOLE_TEXT = Kind(read_whole, SCALAR)
SECRET = Kind(read_secret, SCALAR)
FLAG = Kind(_read_flag, {"type": "boolean"})


def parsed(parse: Callable[[str], Any], base: Kind = TEXT, schema: Schema = STRING) -> Kind:
    """Text that a function checks or converts."""
    return Kind(lambda node, reader: parse(base.read(node, reader)), schema)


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

    def read(node: Node, reader: Reader) -> Any:
        if isinstance(node, Scalar) and node.text.lower() in TRUTH:
            return on if TRUTH[node.text.lower()] else off
        return kind.read(node, reader)

    return Kind(read, {"anyOf": [kind.schema, FLAG.schema]})


def list_of(kind: Kind, item: str, *, most: int = 1000) -> Kind:
    """A tuple; a single value stands for a list of one."""

    def read(node: Node, reader: Reader) -> Any:
        if isinstance(node, Scalar) and node.is_blank and not reader.comment_after(node):
            return ()
        nodes = node.items if isinstance(node, Sequence) else [node]
        if len(nodes) > most:
            raise BadValueError(f"the list is longer than {most}")
        return tuple(v for each in nodes if (v := reader.value(item, each, kind)) is not FAILED)

    return Kind(read, {"anyOf": [kind.schema, {"type": "array", "items": kind.schema}]})


def mapping_of(kind: Kind, check_key: Callable[[str], object], example: str) -> Kind:
    """A dict whose keys the user chooses. A faulty value comes out as FAILED."""

    def read(node: Node, reader: Reader) -> dict[str, Any]:
        block = as_mapping(node, example)
        values = {}
        for key, value in block.values.items():
            try:
                check_key(key)
            except BadValueError as error:
                reader.report(block.lines[key], str(error))
            else:
                values[key] = reader.value(key, value, kind)
        return values

    return Kind(read, {"type": "object", "additionalProperties": kind.schema})


def block_of(table: Table, what: str) -> Kind:
    """A dict of the table's settings that were given."""
    return Kind(lambda node, reader: usable(reader.section(node, table, what)), table_schema(table))
