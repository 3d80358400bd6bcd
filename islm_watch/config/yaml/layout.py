"""Where the watches stand in a config file's text, and changing just that part of it."""

import json
import re
from typing import Any, NamedTuple

import yaml
from yaml import events

from islm_watch.config.problems import ConfigError
from islm_watch.config.yaml.nodes import Parser, is_json

USUAL_INDENT = 2


class Entry(NamedTuple):
    """A key and its value, as offsets into the text."""

    start: int
    key_end: int
    end: int
    block: "Block | None"  # the value, if it is a mapping


class Block(NamedTuple):
    entries: dict[str, Entry]
    flow: bool  # written in braces
    start: int


def with_watches(text: str, watches: dict[str, dict[str, Any]]) -> str:
    """The text with more watches after the last one, indented like it."""
    top = _Outline(text).top()
    if top is None or "watches" not in top.entries:
        if top and top.flow:
            return _flow_with(text, top, {"watches": watches})
        lead = text.rstrip("\n") + "\n\n" if text.strip() else ""
        indent = _column(text, top.start) if top else 0
        return lead + " " * indent + "watches:\n" + _lines(watches, indent + USUAL_INDENT)
    entry = top.entries["watches"]
    if entry.block and (top.flow or (entry.block.flow and entry.block.entries)):
        return _flow_with(text, entry.block, watches)
    if entry.block and entry.block.entries:
        return _block_with(text, entry.block, watches, _column(text, entry.start))
    if top.flow:
        return f"{text[: entry.key_end]}: {_json(watches)}{text[entry.end :]}"
    text = text[: entry.key_end] + ":" + text[entry.end :].removeprefix(":")
    indent = _column(text, entry.start)
    return _inserted(
        text, _end_of_lines(text, entry.key_end, indent), _lines(watches, indent + USUAL_INDENT)
    )


def with_name(text: str, old: str, new: str) -> str:
    entry = _watches(text, old).entries[old]
    quote = text[entry.start] if text[entry.start] in "'\"" else ""
    key = f"{quote}{new}{quote}" if quote else to_yaml({new: 0}).removesuffix(": 0\n")
    return text[: entry.start] + key + text[entry.key_end :]


def without_watch(text: str, name: str) -> str:
    """The comments inside the watch go with it; those above it may speak of others, and stay."""
    block = _watches(text, name)
    entry = block.entries[name]
    if block.flow:
        comma = re.match(r"\s*,\s*", text[entry.end :])
        before = text[: entry.start] if comma else text[: entry.start].rstrip().removesuffix(",")
        return before + text[entry.end + (comma.end() if comma else 0) :]
    indent = _column(text, entry.start)
    before, after = text[: entry.start - indent], text[_end_of_lines(text, entry.end, indent) :]
    if before.endswith("\n\n") and after[:1] in ("", "\n"):
        return before[:-1] + after
    is_first = name == next(iter(block.entries))
    return before + (after.removeprefix("\n") if is_first and len(block.entries) > 1 else after)


def has_watches(text: str) -> bool:
    top = _Outline(text).top()
    return top is not None and "watches" in top.entries


def to_yaml(data: dict[str, Any], step: int = USUAL_INDENT) -> str:
    return yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30, indent=step
    )


class _Dumper(yaml.SafeDumper):
    """Writes as a person would: lists indented, a field or a list of words on one line."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_scalar(self, tag: str, value: Any, style: Any = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, style if value.isprintable() else '"')

    def choose_scalar_style(self) -> str:
        """XPath is full of single quotes, which would each be doubled."""
        style: str = super().choose_scalar_style()
        text = getattr(self.event, "value", "")
        return '"' if style == "'" and "'" in text and not {'"', "\\"} & set(text) else style

    def represent_mapping(self, tag: str, mapping: Any, flow_style: Any = None) -> yaml.MappingNode:
        node = super().represent_mapping(tag, mapping, _is_short(mapping))
        for key, value in node.value:
            if key.value in ("key", "ignore", "tags") and isinstance(value, yaml.SequenceNode):
                value.flow_style = True
            elif key.value == "fields" and isinstance(value, yaml.MappingNode):
                value.flow_style = False
        return node


def _is_short(mapping: dict[str, Any]) -> bool:
    is_flat = not any(isinstance(value, dict | list) for value in mapping.values())
    return is_flat and bool(mapping.keys() & {"css", "xpath", "example", "attr"})


class _Outline:
    """Reads text that is known to be valid."""

    def __init__(self, text: str) -> None:
        if is_json(text):  # blank out, letter for letter, what only JSON may hold
            text = re.sub(r"[\t\x7f-\x9f\u2028\u2029\ufffe\uffff]|\\(?=u[dD][89a-fA-F])", " ", text)
        self._text = text
        self._next = Parser(text).get_event
        self._line_starts = [0, *(end.end() for end in re.finditer("[\n\x85\u2028\u2029]", text))]
        self._end = 0  # of the last thing written; a block's own end lies past the comments

    def top(self) -> Block | None:
        while not isinstance(event := self._next(), events.StreamEndEvent):
            if isinstance(event, events.MappingStartEvent):
                return self._node(event)
        return None

    def _node(self, event: Any) -> Block | None:
        if not isinstance(event, events.CollectionStartEvent):
            self._end = self._offset(event.end_mark)
            while self._text[self._end - 1].isspace():
                self._end -= 1
            return None
        entries = {}
        first: Any
        while not isinstance(first := self._next(), events.CollectionEndEvent):
            self._node(first)
            if isinstance(event, events.MappingStartEvent):
                key_end, value = self._end, self._node(self._next())
                start = self._offset(first.start_mark)
                entries[getattr(first, "value", "")] = Entry(start, key_end, self._end, value)
        if event.flow_style:
            self._end = self._offset(first.end_mark)
        return Block(entries, bool(event.flow_style), self._offset(event.start_mark))

    def _offset(self, mark: Any) -> int:
        if mark.line >= len(self._line_starts):
            return len(self._text)
        offset: int = self._line_starts[mark.line] + mark.column
        return offset


def _watches(text: str, name: str) -> Block:
    top = _Outline(text).top()
    block = top.entries["watches"].block if top and "watches" in top.entries else None
    if block is None or name not in block.entries:
        raise ConfigError(f"{name} comes from a YAML anchor; edit the file by hand")
    return block


def _block_with(text: str, block: Block, watches: dict[str, Any], outer_indent: int) -> str:
    entries = list(block.entries.values())
    indent = _column(text, entries[-1].start)
    is_spaced = len(entries) == 1 or "\n\n" in text[entries[-2].end : entries[-1].start]
    gap = "\n" if is_spaced else ""
    lines = gap + _lines(watches, indent, indent - outer_indent, gap)
    return _inserted(text, _end_of_lines(text, entries[-1].end, indent), lines)


def _flow_with(text: str, block: Block, added: dict[str, Any]) -> str:
    pairs = [f"{_json(name)}: {_json(value)}" for name, value in added.items()]
    if not block.entries:
        at = text.index("{", block.start) + 1
        return text[:at] + ", ".join(pairs) + text[at:]
    last = list(block.entries.values())[-1]
    lead = text[last.start - _column(text, last.start) : last.start]
    comma = ", " if lead.strip() else f",\n{lead}"
    return text[: last.end] + "".join(comma + pair for pair in pairs) + text[last.end :]


def _lines(watches: dict[str, Any], indent: int, step: int = USUAL_INDENT, gap: str = "\n") -> str:
    text = gap.join(to_yaml({name: settings}, step) for name, settings in watches.items())
    return re.sub(r"(?m)^(?=.)", " " * indent, text)


def _inserted(text: str, at: int, lines: str) -> str:
    return text[:at].removesuffix("\n") + "\n" + lines + text[at:]


def _end_of_lines(text: str, offset: int, indent: int) -> int:
    """Past the line at the offset, and the comments under it that are indented further."""
    rest = re.compile(rf".*\n?(?:\n* {{{indent + 1},}}#.*\n?)*").match(text, offset)
    return rest.end() if rest else offset


def _column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
