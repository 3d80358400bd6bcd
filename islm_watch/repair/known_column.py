"""Where records are irregular, no aligned column holds a field. Its known values trace one out."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, product, takewhile

from islm_watch.candidates.hints import hints_of
from islm_watch.candidates.routes import DEEPEST_FIELD
from islm_watch.candidates.steps import name_test
from islm_watch.identity import Record, bare_text
from islm_watch.mining.column_model import Column
from islm_watch.page.cells import first_cells
from islm_watch.page.text import visible_texts
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.repair.signals import NO_COINCIDENCE
from islm_watch.rules.tree import FieldRule

_MOST_PLACES = 4  # more would describe this page, not its design
_ANCHORS = 2  # named ancestors that a path may start from
_MOST_PATHS = 120  # tried for one field
_PATH_COST = 3.0  # dearer than a short aligned path that reads the same

_Wanted = dict[int, str]  # a record's index, and its known value as bare text


class Tracer:
    def __init__(
        self,
        page: Page,
        heads: Sequence[Element],
        records: Sequence[Record | None],
        columns: Sequence[Column],
    ) -> None:
        self._page, self._heads, self._records = page, heads, records
        self._columns = [c for c in columns if c.source in ("element", "text node")]

    def columns_for(self, rule: FieldRule) -> list[Column]:
        """One that reads every known value which is still shown, unless an aligned one does."""
        known = {
            index: bare_text(raw)
            for index, record in enumerate(self._records)
            if record and isinstance(raw := record.raw.get(rule.name), str)
        }
        is_whole_text = not (rule.regex or rule.many or rule.type in ("url", "image"))
        if not is_whole_text or len(known) < NO_COINCIDENCE or self._is_aligned(known):
            return []
        wanted = {index: text for index, text in known.items() if self._is_shown(index, text)}
        if len(wanted) < NO_COINCIDENCE or self._is_aligned(wanted):
            return []
        paths = islice(dict.fromkeys(self._paths_to(wanted)), _MOST_PATHS)
        parts = self._cover([*self._columns, *(self._read(rule, p) for p in paths)], wanted)
        return [self._read(rule, " | ".join(part.path for part in parts))] if parts else []

    def _is_aligned(self, wanted: _Wanted) -> bool:
        whole = (c for c in self._columns if all(_reads(c, *item) for item in wanted.items()))
        return any(not self._strays(column, wanted) for column in whole)

    def _strays(self, column: Column, wanted: _Wanted) -> int:
        """A value in a known record that shows none of its own may be another field's."""
        rows = enumerate(zip(self._records, column.texts, strict=True))
        return sum(bool(record and text) and index not in wanted for index, (record, text) in rows)

    def _is_shown(self, index: int, text: str) -> bool:
        return text in self._holders[index] or any(_reads(c, index, text) for c in self._columns)

    @cached_property
    def _holders(self) -> list[dict[str, list[Element]]]:
        """For each known record, the elements inside it by their whole text."""
        found: list[dict[str, list[Element]]] = [{} for _ in self._heads]
        for holders, head, record in zip(found, self._heads, self._records, strict=True):
            for element, text in visible_texts(head, DEEPEST_FIELD).items() if record else ():
                if text and element is not head:
                    holders.setdefault(bare_text(text), []).append(element)
        return found

    def _paths_to(self, wanted: _Wanted) -> Iterator[str]:
        for index, text in wanted.items():
            for element in self._holders[index].get(text, ()):
                yield from _paths(element, self._heads[index])

    def _read(self, rule: FieldRule, path: str) -> Column:
        cells = first_cells(self._heads, path, rule.type, None, self._page.base_url)
        return Column(path, cells, "element", _PATH_COST)

    def _cover(self, columns: list[Column], wanted: _Wanted) -> list[Column]:
        """A few that together read every wanted value, and never another text in its stead."""
        sound = [
            column
            for column in columns
            if all(column.texts[i] is None or _reads(column, i, t) for i, t in wanted.items())
        ]
        parts: list[Column] = []
        left = set(wanted)
        while left and sound and len(parts) < _MOST_PLACES:
            parts.append(max(sound, key=lambda column: self._worth(column, left, wanted)))
            left -= {index for index in left if parts[-1].texts[index]}
        return [] if left else parts

    def _worth(self, column: Column, left: set[int], wanted: _Wanted) -> tuple[float, ...]:
        covered = sum(column.texts[index] is not None for index in left)
        return covered, -self._strays(column, wanted), len(column.filled), -column.cost


def _reads(column: Column, index: int, wanted: str) -> bool:
    text = column.texts[index]
    return text is not None and bare_text(text) == wanted


def _paths(element: Element, head: Element) -> Iterator[str]:
    """The first or last of its kind below an anchor, or the one beside a named neighbour."""
    tag = name_test(tag_of(element))
    bare = [] if "class" in element.attrib else [f"{tag}[not(@class)]"]
    kinds = [*_named(element), *bare, tag]
    for (anchor, start), kind, end in product(_anchors(element, head), kinds, ("1", "last()")):
        if element.getparent() is anchor:
            yield f"{start}/{kind}[normalize-space()][{end}]"
            yield f"{start}/*[{end}]/self::{kind}"
        yield f"{start}/descendant::{kind}[normalize-space()][{end}]"
    for neighbour, axis in ((element.getprevious(), "following"), (element.getnext(), "preceding")):
        for step in [] if neighbour is None else _named(neighbour):
            yield f".//{step}/{axis}-sibling::*[1]/self::{kinds[0]}"


def _anchors(element: Element, head: Element) -> list[tuple[Element, str]]:
    between = takewhile(lambda ancestor: ancestor is not head, element.iterancestors())
    named = [(ancestor, f".//{step}") for ancestor in between for step in _named(ancestor)]
    return [*named[:_ANCHORS], (head, ".")]


def _named(element: Element) -> list[str]:
    """A step to the element by its most lasting hook, if it has one."""
    return [f"{name_test(tag_of(element))}[{hook.predicate}]" for hook in hints_of(element)[:1]]
