"""YAML as nodes that know their line. Every scalar stays text, spelled as it was written."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml
from yaml import events

from islm_watch.config.problems import quoted

DEEPEST = 32  # no setting is nested a quarter as deep
MOST_MERGED_KEYS = 256  # a merge copies its keys, so a long chain of them would be quadratic

# The C parser is ten times as fast; PyYAML can be built without it.
Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(slots=True)
class Scalar:
    line: int
    text: str
    plain: bool = False  # written without quotes
    end: Any = None  # the parser's mark

    @property
    def is_blank(self) -> bool:
        return self.plain and not self.text

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in ("null", "Null", "NULL", "~")


@dataclass(slots=True)
class Sequence:
    line: int
    items: list["Node"]


@dataclass(slots=True)
class Mapping:
    line: int
    values: dict[str, "Node"]
    lines: dict[str, int]  # of the keys


Node: TypeAlias = Scalar | Sequence | Mapping


class Composer:
    """Builds nodes from the parser's events. Raises `yaml.YAMLError` where it cannot go on."""

    def __init__(self, text: str) -> None:
        self._next = Parser(text).get_event
        self._anchors: dict[str, Node] = {}
        self.mistakes: list[tuple[int, str]] = []  # with their lines

    def documents(self) -> list[Node]:
        found = []
        while not isinstance(event := self._next(), events.StreamEndEvent):
            if isinstance(event, events.NodeEvent):
                found.append(self._node(event, 0))
        return found

    def _node(self, event: Any, depth: int) -> Node:
        kind, line = type(event), event.start_mark.line + 1
        node: Node
        if kind is events.ScalarEvent:
            node = Scalar(line, event.value, not event.style, event.end_mark)
        elif kind is events.AliasEvent:
            return self._alias(event)
        elif depth > DEEPEST:
            raise _stop(event, f"this is nested more than {DEEPEST} levels deep")
        elif kind is events.MappingStartEvent:
            node = self._mapping(line, depth + 1)
        else:
            node = self._sequence(line, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:str"):
            self.mistakes.append((line, f"the YAML tag {quoted(event.tag)} means nothing here"))
        return node

    def _alias(self, event: Any) -> Node:
        if event.anchor not in self._anchors:
            raise _stop(event, f"*{event.anchor} refers to no &{event.anchor} above it")
        return self._anchors[event.anchor]

    def _sequence(self, line: int, depth: int) -> Sequence:
        items = []
        while type(event := self._next()) is not events.SequenceEndEvent:
            items.append(self._node(event, depth))
        return Sequence(line, items)

    def _mapping(self, line: int, depth: int) -> Mapping:
        values: dict[str, Node] = {}
        lines: dict[str, int] = {}
        while type(event := self._next()) is not events.MappingEndEvent:
            key, value = self._node(event, depth), self._node(self._next(), depth)
            if not isinstance(key, Scalar):
                self.mistakes.append((key.line, "a key must be text; put it in quotes"))
            elif key.text in values:
                twice = f"{quoted(key.text)} is given twice, here and on line {lines[key.text]}"
                self.mistakes.append((key.line, f"{twice}; remove or rename one"))
            else:
                values[key.text], lines[key.text] = value, key.line
        mapping = Mapping(line, values, lines)
        if "<<" in values:
            self._merge(mapping)
        return mapping

    def _merge(self, mapping: Mapping) -> None:
        merged, line = mapping.values.pop("<<"), mapping.lines.pop("<<")
        for source in merged.items if isinstance(merged, Sequence) else [merged]:
            if not isinstance(source, Mapping) or len(source.values) > MOST_MERGED_KEYS:
                self.mistakes.append((line, "<< takes a block of settings, such as *shared"))
                continue
            for key, value in source.values.items():
                mapping.values.setdefault(key, value)
                mapping.lines.setdefault(key, source.lines[key])


def node_of(value: object) -> Node:
    """The node for plain Python data, as if it had been read from line 1."""
    if isinstance(value, dict):
        values = {str(key): node_of(item) for key, item in value.items()}
        return Mapping(1, values, dict.fromkeys(values, 1))
    if isinstance(value, list | tuple):
        return Sequence(1, [node_of(item) for item in value])
    return Scalar(1, "null", plain=True) if value is None else Scalar(1, str(value))


def _stop(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
