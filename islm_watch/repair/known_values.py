"""The values seen before: where they stand on the new page, and how well a column repeats them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from sys import float_info

from rapidfuzz import fuzz

from islm_watch.candidates.contour import Block
from islm_watch.identity import Record, bare_text, link_marks, plain_link
from islm_watch.page.links import absolute
from islm_watch.page.text import UNSHOWN, visible_text
from islm_watch.page.tree import Element, Page
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED
from islm_watch.values.read import read_value

_SHORTEST_NAME = 4  # letters and digits; a shorter text is anybody's
_LONGEST_NAME = 400
_SMALL_ELEMENT = 8  # descendants; a name may hold a few marked words
_MOSTLY_UNIQUE = 0.6
_SAME_SLUG = 0.9
_NEAR = 0.8  # the most for a value that is not the very same
_UNLIKE = 50  # RapidFuzz ratio
_NEAR_FIGURE = 0.175  # a figure that moved by this much counts as half the same


class KnownValues:
    def __init__(self, rules: RuleTree, known: Sequence[Record]) -> None:
        self._texts = {rule.name: _texts_of(rule, known) for rule in rules.fields}
        marks = [(mark, record) for record in known for mark in set(self._marks(rules, record))]
        counts = Counter(mark for mark, _ in marks)
        self._owners = {mark: record for mark, record in marks if counts[mark] == 1}

    def vocabulary(self, name: str) -> tuple[Collection[str], int]:
        """A field's distinct values, and the number of records that they came from."""
        return self._texts[name].keys(), self._texts[name].total()

    def anchors(self, page: Page) -> dict[Element, Record]:
        """The elements that show a known record's name or link."""
        if not self._owners:
            return {}
        return {
            element: self._owners[mark]
            for element in page.body.iter()
            for mark in _marks_on(element, page.base_url)
            if mark in self._owners
        }

    def _marks(self, rules: RuleTree, record: Record) -> Iterator[str]:
        for rule in rules.fields:
            text, counts = record.raw.get(rule.name), self._texts[rule.name]
            if not isinstance(text, str) or len(counts) < _MOSTLY_UNIQUE * counts.total():
                continue
            if rule.type == "url":
                yield from _link_marks(text)
            elif (
                rule.type == "text" and not rule.volatile and len(bare_text(text)) >= _SHORTEST_NAME
            ):
                yield bare_text(text)


class Recogniser:
    """Says which known record a block is."""

    def __init__(self, anchors: dict[Element, Record]) -> None:
        self.anchors = anchors
        self._records = {record.key: record for record in anchors.values()}
        self._below: dict[Element, Counter[str]] = {}
        for element, record in anchors.items():
            for holder in (element, *element.iterancestors()):
                self._below.setdefault(holder, Counter())[record.key] += 1

    @property
    def count(self) -> int:
        return len(self._records)

    def record_in(self, block: Block) -> Record | None:
        """A block that names several records holds a list, or links to its neighbours."""
        holders = [self._below[element] for element in block if element in self._below]
        if not holders:
            return None
        found = sum(holders[1:], holders[0])
        ranked = found.most_common(2)
        if len(ranked) > 1 and ranked[0][1] == ranked[1][1]:
            return None
        return self._records[ranked[0][0]]


def likeness(rule: FieldRule, record: Record, text: str | None) -> float | None:
    """From 0 to 1, how like the record's last value a text is; None if there was none."""
    raw = record.raw.get(rule.name)
    raw = raw[0] if isinstance(raw, list) else raw
    if not raw or not text:
        return 0.0 if raw else None
    if rule.type in ("url", "image"):
        is_same = plain_link(raw) == plain_link(text)
        return 1.0 if is_same else _SAME_SLUG * bool(link_marks(raw) & link_marks(text))
    if rule.type in FORMATTED:
        value = read_value(text, rule.type, rule.format, ANY_MOMENT).value
        if (typed := _typed_likeness(record.values.get(rule.name), value)) is not None:
            return typed
    before, after = bare_text(raw)[:_LONGEST_NAME], bare_text(text)[:_LONGEST_NAME]
    ratio = fuzz.ratio(before, after, score_cutoff=_UNLIKE) / 100
    return 1.0 if before == after else _NEAR * ratio**2


def _typed_likeness(before: object, after: object) -> float | None:
    if isinstance(before, Decimal | int) and isinstance(after, Decimal):
        if before == after:
            return 1.0
        moved = abs(float(after - before)) / max(
            abs(float(after)), abs(float(before)), float_info.min
        )
        return float(_NEAR * 0.5 ** (moved / _NEAR_FIGURE))
    if isinstance(before, str) and isinstance(after, str):
        days = {
            date[:10][-5:] if not date.startswith("--") else date[2:7] for date in (before, after)
        }
        years = {date[:4] for date in (before, after) if not date.startswith("--")}
        return float(len(days) == 1 and len(years) <= 1)
    return None


def _texts_of(rule: FieldRule, known: Sequence[Record]) -> Counter[str]:
    texts = (record.raw.get(rule.name) for record in known)
    return Counter(bare_text(text) for text in texts if isinstance(text, str))


def _link_marks(link: str) -> list[str]:
    slugs = (mark for mark in link_marks(link) if len(mark) > _SHORTEST_NAME)
    return [plain_link(link), *(f"/{slug}" for slug in slugs)]


def _marks_on(element: Element, base_url: str) -> Iterator[str]:
    if element.tag in UNSHOWN:
        return
    if href := element.get("href"):
        yield from _link_marks(absolute(href, base_url))
    texts = [t for t in (element.text, *(child.tail for child in element)) if t and not t.isspace()]
    if texts and len(element) and next(islice(element.iter(), _SMALL_ELEMENT, None), None) is None:
        texts.append(visible_text(element))
    yield from (bare_text(text) for text in texts if len(text) <= _LONGEST_NAME)
