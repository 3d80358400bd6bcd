"""Reading nodes as typed values, and going on after a mistake so that all are found."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from operator import countOf
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from islm_watch.config.nodes import Mapping, Node, Scalar
from islm_watch.config.problems import BadValueError, Problem, closest, quoted, suggestion
from islm_watch.errors import IslmWatchError

Schema: TypeAlias = dict[str, Any]

MOST_KEYS = 200  # in one block of settings; each unknown one costs a search for a suggestion

FAILED: Any = object()  # stands for a value whose mistake has been reported


class Kind(NamedTuple):
    """How one sort of value is read, and how JSON Schema describes it."""

    read: Callable[[Node, "Reading"], Any]
    schema: Schema


class Setting(NamedTuple):
    kind: Kind
    description: str
    aliases: str = ""  # what people try first, for a suggestion


Table: TypeAlias = dict[str, Setting]


@dataclass
class Reading:
    """One file being read."""

    file: Path
    text: str = ""
    problems: list[Problem] = field(default_factory=list)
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
