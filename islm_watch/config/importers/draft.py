"""What every importer needs: to read foreign settings of any shape, and to draft ours from them."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from islm_watch.config.problems import BadValueError, ConfigError, Problem, quoted
from islm_watch.config.secrets import escape
from islm_watch.config.settings.kinds import TRUTH
from islm_watch.config.settings.selectors import checked_xpath, from_css
from islm_watch.config.yaml.nodes import DEEPEST, Mapping, Node, Scalar, Sequence, parse
from islm_watch.page.json_tree import ITEM, name_for

MOST_VALUES = 500_000  # some 25,000 jobs; anchors can make a small file stand for billions

Selector: TypeAlias = str | dict[str, str]  # as in the YAML: CSS, or {"xpath": ...}

_JSON_STEP = re.compile(r"""\.?\[(\*?|\d+)\]|\.?\[["']([^"']+)["']\]|\.(\.?)([\w-]+)""")


class UnreadableExportError(ConfigError):
    """The file is in no known format, is damaged, or is past a limit."""


@dataclass
class Draft:
    """One of the other monitor's watches, in our settings."""

    title: str
    url: str
    settings: dict[str, Any] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)  # what is not carried over
    refusal: str | None = None  # why it cannot be a watch at all

    def carry(self, **settings: Any) -> None:
        """Keep those that have a value."""
        self.settings |= {k: v for k, v in settings.items() if v or v is False}


class Export(NamedTuple):
    monitor: str
    drafts: list[Draft]
    left: list[str]  # what is not carried over, of the file as a whole


def literal(value: Any) -> Any:
    """Foreign text, or a list or dict of it, made so that it cannot read our environment."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return escape(value) if isinstance(value, str) else value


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
        """The keys that were never asked for, bar those without a value."""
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


def css_region(css: str) -> Selector:
    from_css(css)
    return css


def xpath_region(path: str) -> Selector:
    """A region is made of elements, so a last step to their text is dropped."""
    elements = re.sub(r"/+text\(\)\s*(?=\||$)", "", path.strip())
    if re.search(r"/@[\w:*-]+\s*(?:\||$)|^[\w-]+\(", elements):
        raise BadValueError(f"{quoted(path)} gives a value, not a region; make it a field")
    return {"xpath": checked_xpath(elements)}


def json_region(query: str) -> Selector:
    """For a jq or JSONPath query that is a plain path, such as .data.items[] or $..price."""
    path = query.strip().removeprefix("$").rstrip(".")
    if _JSON_STEP.sub("", path):
        raise BadValueError(f"{quoted(query)} is more than a plain path")
    steps = ["/json"]
    for index, bracketed, deep, name in _JSON_STEP.findall(path):
        if name or bracketed:
            steps.append(("/" if deep else "") + name_for(name or bracketed))
        else:
            steps.append(f"{ITEM}[{int(index) + 1}]" if index.isdigit() else ITEM)
    return {"xpath": checked_xpath("/".join(steps))}


def any_of(selectors: list[Selector]) -> Selector | None:
    if len(selectors) <= 1:
        return selectors[0] if selectors else None
    css = [selector for selector in selectors if isinstance(selector, str)]
    if len(css) == len(selectors):
        return ", ".join(css)
    return {"xpath": " | ".join(map(_as_xpath, selectors))}


def inside(outer: Selector, inner: Selector) -> Selector:
    """What `inner` picks from the output of `outer`."""
    path = _as_xpath(inner)
    if isinstance(inner, str):
        steps = re.split(r" \| (?=descendant-or-self::)", path)
    elif path.startswith("//") and "|" not in path:
        steps = [f"descendant-or-self::{path[2:]}"]
    else:
        raise BadValueError(f"{quoted(path)} cannot be joined to the selector before it")
    paths = (f"({_as_xpath(outer)})/{step}" for step in steps)
    return {"xpath": checked_xpath(" | ".join(paths))}


def _as_xpath(selector: Selector) -> str:
    return from_css(selector) if isinstance(selector, str) else selector["xpath"]
