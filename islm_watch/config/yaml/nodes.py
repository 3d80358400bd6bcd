"""YAML as nodes that know their line, and its syntax errors in a user's words.

Every scalar stays text, spelled as it was written.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import yaml
from yaml import events

from islm_watch.config.problems import BadValueError, InvalidConfigError, Problem, quoted

DEEPEST = 32  # no setting is nested a quarter as deep
MOST_MERGED_KEYS = 256  # a merge copies its keys, so a long chain of them would be quadratic

# The C parser is ten times as fast; PyYAML can be built without it.
Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

# Legal in a JSON string, but refused or changed by YAML: controls, line breaks, surrogate pairs.
_ONLY_JSON = re.compile(
    r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]|\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w"
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_ADVICE = (
    (r"^ *\t", "indent with spaces, not tabs"),
    (r"(?:^ *|:)[\xa0\u3000]", "use ordinary spaces; this line has a no-break or wide one"),
    (r"^\s*```", "remove the ``` lines, which belong to Markdown"),
    (r"[\[{][^\]}]* #[^\s]", "YAML takes # for a comment; put the whole value in quotes"),
    (r"[\[{].*\$\{", "inside [...] or {...}, put a value with ${NAME} in quotes"),
    (r'".*\\', "a backslash is special in double quotes; use single quotes"),
    (r"(?::|^\s*-) +[*@%&!>|`]", "put a value that begins with a sign in quotes"),
    (r": +\[[^\]]*\]\S|: +\[[^\]]*\] +[^#\s]", "put a selector that begins with [ in quotes"),
    (r": +\{.*[\[?]", "inside {...}, put a value with brackets or commas in quotes"),
    (r": +[^{\['\"].*: ", "put a value that holds ': ' in quotes"),
    (r"^\s*[\w.-]+(?::[^\s]|：)", "write a plain colon and a space after the key"),
)
_LONGEST_ADVISED = 500  # characters of a line: the patterns above backtrack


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


def data_of(node: Node) -> Any:
    """Plain Python data that is written back as it was read: `1.10` and `no` stay text."""
    if isinstance(node, Mapping):
        return {key: data_of(value) for key, value in node.values.items()}
    if isinstance(node, Sequence):
        return [data_of(item) for item in node.items]
    if node.is_null or node.is_blank:
        return None
    if node.plain and re.fullmatch("true|false|0|[1-9][0-9]{0,17}", node.text):
        return json.loads(node.text)
    return node.text


def typed_value(text: str) -> Any:
    """A value from a command line. It is YAML, but `#main` or `*/5 * * * *` needs no quotes."""
    text = text.strip()
    try:
        documents, problems = parse(text, Path())
    except InvalidConfigError as error:
        documents, problems = [], error.problems
    if problems and text[0] in "[{'\"":
        raise BadValueError(problems[0].message)
    node = documents[0] if len(documents) == 1 and not problems else None
    if node is None or (isinstance(node, Scalar) and node.plain):
        node = Scalar(1, text, plain=True)
    return data_of(node)


def _stop(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def parse(text: str, file: Path) -> tuple[list[Node], list[Problem]]:
    """The file's documents, and the mistakes that did not stop the reading."""
    text = _json_as_yaml(text)
    composer = Composer(text)
    try:
        documents = composer.documents()
    except yaml.YAMLError as error:
        earlier = [Problem(file, *mistake) for mistake in composer.mistakes]
        raise InvalidConfigError([*earlier, Problem(file, *_explain(error, text))]) from error
    return documents, [Problem(file, *mistake) for mistake in composer.mistakes]


def is_json(text: str) -> bool:
    if not text.lstrip().startswith("{"):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _json_as_yaml(text: str) -> str:
    return _ONLY_JSON.sub(_escaped, text).replace("\t", " ") if is_json(text) else text


def _escaped(match: re.Match[str]) -> str:
    character = json.loads(f'"{match[0]}"')
    return f"\\U{ord(character):08x}"


def _explain(error: yaml.YAMLError, text: str) -> tuple[int, str]:
    """The parser's own message is never shown whole, as it can quote a line with a secret."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        found = _UNPRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        return line, "this is not YAML: there is a control character here; remove it"
    lines = text.split("\n")
    line = min(error.problem_mark.line, len(lines) - 1)
    began = error.context_mark.line if error.context_mark else line
    if re.search("quoted scalar|simple key|flow", error.context or "") and began < line:
        line = began  # what was left open lies above the place where the parser gave up
    if line and re.search(":[\xa0\u3000]", lines[line - 1]):
        line -= 1  # that is no key to YAML, which notices only a line later
    advice = _advice(lines[line][:_LONGEST_ADVISED], error.context or "")
    return line + 1, f"this is not YAML ({error.problem}); {advice}"


def _advice(line: str, context: str) -> str:
    for pattern, advice in _ADVICE:
        if re.search(pattern, line):
            return advice
    if "quoted scalar" in context or "flow" in context:
        return "look for a quote or bracket that is not closed, or a missing comma"
    return "check the indentation here and above, and that each key ends in ': '"
