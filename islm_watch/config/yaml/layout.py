"""Where the watches stand in a config file's text, and changing just that part of it."""

import json
import re
from textwrap import dedent
from typing import Any, NamedTuple

import yaml
from yaml import events

from islm_watch.config.problems import ConfigError
from islm_watch.config.yaml.nodes import Parser, is_json

USUAL_INDENT = 2
_ABSENT = object()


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
        return _flow_without(text, entry)
    indent = _column(text, entry.start)
    before, after = text[: entry.start - indent], text[_end_of_lines(text, entry.end, indent) :]
    if before.endswith("\n\n") and after[:1] in ("", "\n"):
        return before[:-1] + after
    is_first = name == next(iter(block.entries))
    return before + (after.removeprefix("\n") if is_first and len(block.entries) > 1 else after)


def with_settings(text: str, edits: dict[str, tuple[object, dict[str, Any]]]) -> str:
    """Each watch's old and new settings. Only what differs is written anew; no comment is lost."""
    block = _watches(text, *edits)
    for name in sorted(edits, key=lambda name: -block.entries[name].start):
        # Each on its own, so that the rest of a large file is not parsed again and again.
        start, _, end, _ = block.entries[name]
        if block.flow:
            changed = _patched(f"{{{text[start:end]}}}", (name,), *edits[name])[1:-1]
        else:
            indent = _column(text, start)
            start, end = start - indent, _end_of_lines(text, end, indent)
            changed = _patched(text[start:end], (name,), *edits[name])
        text = text[:start] + changed + text[end:]
    return text


def has_watches(text: str) -> bool:
    top = _Outline(text).top()
    return top is not None and "watches" in top.entries


def to_yaml(data: dict[str, Any], step: int = USUAL_INDENT) -> str:
    return yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30, indent=step
    )


class _Dumper(yaml.SafeDumper):
    """Writes as a person would: lists indented, a field or a list of words on one line."""

    def serialize(self, node: Any) -> None:
        node.flow_style = False if node.value else node.flow_style
        super().serialize(node)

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


class _FlowDumper(_Dumper):
    def represent_mapping(self, tag: str, mapping: Any, flow_style: Any = None) -> yaml.MappingNode:
        return yaml.SafeDumper.represent_mapping(self, tag, mapping, flow_style=True)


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
        self.scalars: list[tuple[int, int]] = []  # a # in these is no comment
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
            self.scalars.append((self._offset(event.start_mark), self._end))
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


def _watches(text: str, *names: str) -> Block:
    top = _Outline(text).top()
    block = top.entries["watches"].block if top and "watches" in top.entries else None
    missing = [name for name in names if block is None or name not in block.entries]
    if block is None or missing:
        raise ConfigError(f"{', '.join(missing)} comes from a YAML anchor; edit the file by hand")
    return block


def _patched(text: str, path: tuple[str, ...], old: Any, new: Any) -> str:
    if repr(old) == repr(new):  # unlike ==, it tells 1 from True, and one order from another
        return text
    parent, key = _block_at(text, path[:-1]), path[-1]
    entry = parent.entries.get(key)
    if entry is None:  # also where the old value was merged in from an anchor
        return _with_entry(text, parent, key, new)
    if not (entry.block and old and new and type(old) is type(new)):
        return _with_value(text, parent, key, new)
    if isinstance(old, dict) and _keeps_order(path, old, new):
        for name, value in new.items():
            text = _patched(text, (*path, name), old.get(name, _ABSENT), value)
        for name in [name for name in old if name not in new]:
            text = _without_entry(text, _block_at(text, path), name)
        return text
    if text[entry.block.start] == "-" and new[: len(old)] == old:
        indent = _column(text, entry.block.start)
        items = dedent(to_yaml({"list": new[len(old) :]}).partition("\n")[2])
        return _inserted(text, _end_of_lines(text, entry.end, indent), _indented(items, indent))
    return _with_value(text, parent, key, new)


def _keeps_order(path: tuple[str, ...], old: Any, new: Any) -> bool:
    """The order of the fields counts, and a new key can only be written last."""
    kept = [name for name in old if name in new]
    return len(path) == 1 or path[-1] != "fields" or list(new)[: len(kept)] == kept


def _block_at(text: str, path: tuple[str, ...]) -> Block:
    block = _Outline(text).top()
    for key in path:
        block = block and block.entries[key].block
    assert block is not None  # `_patched` goes down only into blocks
    return block


def _with_entry(text: str, block: Block, key: str, value: Any) -> str:
    last = list(block.entries.values())[-1]
    if block.flow and is_json(text):
        return _flow_with(text, block, {key: value})
    if block.flow:
        return f"{text[: last.end]}, {_flow({key: value})[1:-1]}{text[last.end :]}"
    indent = _column(text, last.start)
    return _inserted(text, _end_of_lines(text, last.end, indent), _lines({key: value}, indent))


def _with_value(text: str, block: Block, key: str, value: Any) -> str:
    """Comments from within the old value move above the key."""
    entry = block.entries[key]
    indent, rest = _column(text, entry.start), text[entry.end :]
    if is_json(text):
        written = f"{_json(key)}: {_json(value)}"
    elif block.flow or (entry.block and entry.block.flow and isinstance(value, dict | list)):
        written = _flow({key: value})[1:-1]
    else:
        first, _, others = _lines({key: value}, indent).strip().partition("\n")
        remark, line_end, rest = rest.partition("\n")
        written = first + remark + (f"\n{others}" if others else "") + line_end
    comments = _comments(text, entry.start, entry.end)
    return text[: entry.start] + "".join(f"{c}\n{' ' * indent}" for c in comments) + written + rest


def _without_entry(text: str, block: Block, key: str) -> str:
    if (entry := block.entries.get(key)) is None:
        raise ConfigError(f"`{key}` comes from a YAML anchor; edit the file by hand")
    if block.flow:
        return _flow_without(text, entry)
    indent = _column(text, entry.start)
    end = len(text) - len(text[entry.end :].partition("\n")[2])
    kept = "".join(f"{' ' * indent}{comment}\n" for comment in _comments(text, entry.start, end))
    return text[: entry.start - indent] + kept + text[end:]


def _flow_without(text: str, entry: Entry) -> str:
    comma = re.match(r"\s*,\s*", text[entry.end :])
    before = text[: entry.start] if comma else text[: entry.start].rstrip().removesuffix(",")
    return before + text[entry.end + (comma.end() if comma else 0) :]


def _comments(text: str, start: int, end: int) -> list[str]:
    if "#" not in text[start:end]:
        return []
    outline = _Outline(text)
    outline.top()
    edges = [edge for span in outline.scalars if start <= span[0] < end for edge in span]
    gaps = zip([start, *edges[1::2]], [*edges[::2], end], strict=True)
    return [comment for first, last in gaps for comment in re.findall("#.*", text[first:last])]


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
    return _indented(text, indent)


def _indented(lines: str, indent: int) -> str:
    return re.sub(r"(?m)^(?=.)", " " * indent, lines)


def _flow(data: dict[str, Any]) -> str:
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 2**30}
    return str(yaml.dump([data], Dumper=_FlowDumper, **options)).removeprefix("- ").strip()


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
