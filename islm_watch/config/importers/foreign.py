"""Another program's settings, which may be of any shape, read without tripping over them."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from islm_watch.config.importers.model import UnreadableExportError
from islm_watch.config.kinds import TRUTH
from islm_watch.config.nodes import DEEPEST, Mapping, Node, Scalar, Sequence
from islm_watch.config.problems import Problem
from islm_watch.config.syntax import parse

MOST_VALUES = 500_000  # some 25,000 jobs; anchors can make a small file stand for billions


class Foreign:
    """A block of settings that remembers which of them were read."""

    def __init__(self, values: object) -> None:
        self.values: dict[str, Any] = values if isinstance(values, dict) else {}
        self._read: set[str] = set()

    def get(self, *keys: str) -> Any:
        """The first of these that has a value."""
        self._read.update(keys)
        return next((self.values[key] for key in keys if self.values.get(key) not in _EMPTY), None)

    def text(self, *keys: str) -> str:
        return as_text(self.get(*keys)).strip()

    def flag(self, *keys: str) -> bool | None:
        return {**TRUTH, "1": True, "0": False}.get(self.text(*keys).lower())

    def number(self, *keys: str) -> float:
        text = self.text(*keys)
        return float(text) if re.fullmatch(r"[0-9]{1,12}(\.[0-9]+)?", text) else 0

    def items(self, *keys: str) -> list[Any]:
        value = self.get(*keys)
        return value if isinstance(value, list) else [] if value is None else [value]

    def texts(self, *keys: str) -> list[str]:
        return [text for item in self.items(*keys) if (text := as_text(item).strip())]

    def block(self, key: str) -> "Foreign":
        return Foreign(self.get(key))

    def pairs(self, key: str) -> dict[str, str]:
        """Headers and the like. If it is no mapping, it counts as not read."""
        if not isinstance(self.values.get(key), dict):
            return {}
        return {k: as_text(v) for k, v in self.block(key).values.items() if v is not None}

    def unread(self, unneeded: Collection[str] = ()) -> list[str]:
        return [
            k for k, v in self.values.items() if v and k not in self._read and k not in unneeded
        ]


_EMPTY: tuple[object, ...] = (None, "", [], {})


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    text = str(value) if isinstance(value, str | int | float) else ""
    return text.encode(errors="replace").decode()  # JSON can hold half a character


def yaml_documents(text: str, file: Path) -> tuple[list[Any], list[Problem]]:
    documents, problems = parse(text, file)
    counter = count()
    return [_data(document, counter, 0) for document in documents], problems


def _data(node: Node, counter: Iterator[int], depth: int) -> Any:
    if next(counter) > MOST_VALUES or depth > DEEPEST:
        raise UnreadableExportError("the file, with its anchors filled in, is too large; split it")
    if isinstance(node, Mapping):
        return {key: _data(value, counter, depth + 1) for key, value in node.values.items()}
    if isinstance(node, Sequence):
        return [_data(item, counter, depth + 1) for item in node.items]
    return _scalar(node)


def _scalar(node: Scalar) -> Any:
    """Typed only where that keeps the spelling: 010 and 1.10 stay text."""
    if node.is_blank or node.is_null:
        return None
    if node.plain and re.fullmatch(r"true|false|-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9])?", node.text):
        value = json.loads(node.text)
        return value if as_text(value) == node.text else node.text
    return node.text
