"""Whether another record's cell is the same field as the example's cell."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.markup import stands_struck
from islm_watch.page.cells import Cell
from islm_watch.page.text import collapse
from islm_watch.page.tree import Element, tag_of
from islm_watch.rules.from_example_match import Example
from islm_watch.values.kind import text_kind

_WRAPPERS = 6  # that are looked through, to the element with the text
_OTHER_FIELD = -1.0
_OTHER_ELEMENT, _OTHER_PARENT = 0.6, 0.25  # what unlike markup takes from a likeness of 1
_CUT_SHORT = 0.3
_LENGTH_RATIO = 5  # texts further apart than this are seldom one field


class Look(NamedTuple):
    tag: str
    classes: frozenset[str]


class Judge:
    """Compares cells with the example's, and with the rest of the example's record."""

    def __init__(self, example: Example, own: Iterable[Element], record: Iterable[Element]) -> None:
        """`own` are the elements of the `record` that show the example."""
        self._example = example
        self._looks: dict[Element, tuple[Look, Look]] = {}
        shown = {inner for element in own for inner in (element, _inmost(element))}
        others = [element for element in record if _inmost(element) not in shown]
        self._own = {self._look(element) for element in shown}
        self._others = {self._look(element) for element in others} - self._own
        self._captions = {collapse(e.text or "") for e in others} - {example.text}

    def likeness(self, cell: Cell, model: Cell) -> float:
        """1 for the same sort of text in the same sort of element; below 0 for another field."""
        distance = _text_distance(cell.text, model.text, self._example)
        if cell.element is None or model.element is None:
            return 1.0 - distance
        look, wanted = self._look(cell.element), self._look(model.element)
        if _is_one_paragraph_of_several(cell.element, model.element):
            distance += _CUT_SHORT
        if stands_struck(cell.element) != stands_struck(model.element):
            return _OTHER_FIELD
        if look in self._own:
            return 1.0 - distance
        if cell.text in self._captions or (look in self._others and look[0].classes):
            return _OTHER_FIELD
        if (outer := _look_of(cell.element)).classes and outer == _look_of(model.element):
            return 1.0 - distance - _OTHER_PARENT
        is_like_link = self._example.kind == "url" and _section(cell.text) == _section(model.text)
        if look in self._others and not is_like_link:
            return _OTHER_FIELD
        distance += _OTHER_ELEMENT * _differ(look[0], wanted[0])
        return 1.0 - distance - _OTHER_PARENT * _differ(look[1], wanted[1])

    def _look(self, element: Element) -> tuple[Look, Look]:
        if element not in self._looks:
            inner = element if self._example.kind in ("url", "image") else _inmost(element)
            parent = inner.getparent()
            self._looks[element] = _look_of(inner), _look_of(inner if parent is None else parent)
        return self._looks[element]


def _inmost(element: Element) -> Element:
    """The deepest element that has all of this one's text."""
    for _ in range(_WRAPPERS):
        if any(text and text.strip() for text in (element.text, *(c.tail for c in element))):
            break
        holders = [child for child in element if any(map(str.strip, child.itertext()))]
        if len(holders) != 1 and {holder.tag for holder in holders} != {"p"}:
            break
        element = holders[0]
    return element


def _is_one_paragraph_of_several(element: Element, model: Element) -> bool:
    following = element.getnext()
    is_continued = following is not None and _look_of(following) == _look_of(element)
    return element.tag == "p" and is_continued and model.getnext() is None


def _look_of(element: Element) -> Look:
    names = (element.get("itemprop"), element.get("data-testid"))
    return Look(tag_of(element), frozenset([*stable_classes(element), *filter(None, names)]))


def _differ(one: Look, other: Look) -> float:
    if one.classes and other.classes:
        return 1.0 - len(one.classes & other.classes) / min(len(one.classes), len(other.classes))
    return 1.0 if one.tag != other.tag else 0.4 * bool(one.classes or other.classes)


def _text_distance(text: str, model: str, example: Example) -> float:
    if example.kind in ("url", "image") or _shape(text) == _shape(model):
        return 0.0
    kind, model_kind = text_kind(text), text_kind(model)
    if example.kind in ("number", "price", "date"):
        if kind == model_kind != "text":
            return 0.0
        if kind == example.kind or (kind == model_kind and _digits(text) == _digits(model)):
            return 0.1
        return 0.6 if any(map(str.isdigit, text)) else 0.9
    if kind not in (model_kind, "text"):
        return 0.5
    ratio = (len(text) + 10) / (len(model) + 10)
    return 0.0 if 1 / _LENGTH_RATIO < ratio < _LENGTH_RATIO else 0.2


def _section(address: str) -> list[str]:
    """The scheme, the host and the first step of the path."""
    return address.partition("?")[0].split("/")[:4]


def _shape(text: str) -> str:
    return re.sub(r"\d+(?:[., ]\d{3})*", "9", re.sub(r"[^\W\d_]+", "a", text))


def _digits(text: str) -> int:
    return len(re.findall(r"\d+(?:[.,]\d+)*", text))
