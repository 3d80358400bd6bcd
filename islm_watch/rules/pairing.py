"""Which known record each extracted row is: a matching over all the fields, not a lookup.

Each field in which a row and a record agree speaks for the pair, the more the rarer the value, and
each in which they differ speaks against it. So an edited record stays itself though its key
changed or is shared, and two that agree on nothing that names them are never paired.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product

from rapidfuzz import fuzz, process

from islm_watch.identity import (
    Pairs,
    Raw,
    Record,
    bare_text,
    identifies,
    identity_of,
    is_id,
    link_marks,
    plain_link,
    spelling,
)
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import RuleTree

# What a field counts for a pair that alone has its value, and against a pair that differs in it.
_NAME = 2.0, 1.0  # a link, an id, or the first text that tells records apart
_DESCRIPTION = 1.0, 0.5  # any other such text, or an image
_DATE = 0.5, 0.5
_DETAIL = 0.5, 0.25  # a figure or a category
_NEARLY = 0.5  # a reworded text, or a link with the same slug
_OTHER_KEY = 0.5
_SAME_PLACE, _OTHER_END = 0.5, 2.0

_REWORDED = 88  # RapidFuzz ratio from which two names with the same numbers are nearly one
_EDITED_PARAGRAPH = 60  # and from which a paragraph was edited rather than replaced
_MOST_FUZZY = 250_000  # comparisons; beyond that a list is matched by whole values only
_MOST_SHARING = 2_500  # pairs that one shared value may offer
_SHORTEST_BEGINNING = 16  # characters that a name cut short must keep
_FEWEST_REWRITTEN = 3
_NUMBERS = re.compile(r"\d+")
_LINKS = ("url", "image")


def pair_records(
    extraction: Extraction,
    current: Sequence[Record],
    gone: Sequence[Record] = (),
    *,
    redesigned: bool = False,
    own_key: bool = False,
) -> Pairs:
    """With `own_key` the user chose the key, and no other field outweighs it."""
    rules, rows = extraction.rules, extraction.rows
    if rules.is_single:
        return {0: current[0]} if rows and len(current) == 1 else {}
    if not redesigned and _same_names_in_order(extraction, current):
        return dict(enumerate(current))
    is_loose = redesigned or not set(rules.key).isdisjoint(rules.lost_fields)
    pairs: Pairs = {}
    # Current records go first, so that a twin of one is not taken for a returner.
    for known in (current, gone):
        if known and len(pairs) < len(rows):
            matching = _Matching(rules, rows, known, pairs, is_loose, own_key)
            matching.by_key_and_name()
            matching.by_evidence(may_be_edited=known is current or is_loose)
            if rules.text and known is current:
                matching.by_paragraph()
    return pairs


def _same_names_in_order(extraction: Extraction, current: Sequence[Record]) -> bool:
    """The usual check: the same records stand in the same places, each with a key of its own."""
    key, types = extraction.rules.key, extraction.rules.types
    names = [*key, *[name for name, kind in types.items() if kind == "text"][:1]]
    now = [[row[name] for name in names] for row in extraction.rows]
    if not key or now != [[record.raw.get(name) for name in names] for record in current]:
        return False
    return len({*map(repr, now), repr([None] * len(names))}) > len(now)


class _Matching:
    """Adds to `pairs`. A row goes by its index `i`, and a known record by its index `k`.

    Whole columns are looked at only to weigh a pair, and a new record seldom offers one.
    """

    def __init__(
        self,
        rules: RuleTree,
        rows: Sequence[Raw],
        known: Sequence[Record],
        pairs: Pairs,
        is_loose: bool,
        own_key: bool,
    ) -> None:
        self._rows, self._known, self._pairs = rows, known, pairs
        self._key = [name for name in rules.key if name not in rules.lost_fields]
        self._types = rules.types | {f.name: f.type for f in rules.fields if f.name in self._key}
        self._is_loose, self._own_key = is_loose, own_key
        self._sides = rows, [record.raw for record in known]
        self._texts = [n for n, kind in self._types.items() if kind == "text" and not is_id(n)]
        self._taken: dict[int, int] = {}
        self._columns: dict[str, list[list[str]]] = {}
        self._counts: dict[str, Counter[str]] = {}
        self._distinct: dict[str, bool] = {}

    def by_key_and_name(self) -> None:
        """Most records need no weighing: they are as they were, or have their key and name."""
        names = [] if self._own_key else self._texts[:1]

        def key_and_name(row: Raw) -> str | None:
            key = self._key_of(row)
            return key and key + "".join(self._spelt(name, row) for name in names)

        self._pair_equals(lambda row: repr([row.get(n) for n in self._types]), twins=True)
        self._pair_equals(key_and_name, twins=False)

    def by_evidence(self, *, may_be_edited: bool) -> None:
        if not self._free_rows() or not self._free_known():
            return
        offered = dict.fromkeys(self._candidates(may_be_edited))
        weighed = [(self._evidence(i, k), i, k) for i, k in offered]
        for evidence, i, k in sorted(weighed, key=lambda entry: -entry[0]):
            if evidence > 0:
                self._pair(i, k)
        if not any(self._groups(self._key_of)):
            return
        if self._own_key or self._rewritten.isdisjoint(self._key):
            # A key that only one row and one record have names them, whatever else has changed.
            holders = Counter(self._keys[0]) | Counter(self._keys[1])
            own = {key: key for key, count in holders.items() if count == 1}
            self._pair_equals(lambda row: own.get(self._key_of(row)), twins=False)

    def by_paragraph(self) -> None:
        alike = self._alike(next(iter(self._types)), _EDITED_PARAGRAPH)
        for _, i, k in sorted(alike, key=lambda entry: -entry[0]):
            self._pair(i, k)

    def _pair(self, i: int, k: int) -> None:
        if i not in self._pairs and k not in self._taken:
            self._pairs[i], self._taken[k] = self._known[k], i

    def _free_rows(self) -> list[int]:
        return [i for i in range(len(self._rows)) if i not in self._pairs]

    def _free_known(self) -> list[int]:
        return [k for k in range(len(self._known)) if k not in self._taken]

    def _groups(self, mark: Callable[[Raw], str | None]) -> Iterator[tuple[list[int], list[int]]]:
        """The free rows and records that share each mark."""
        groups: dict[str | None, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for i in self._free_rows():
            groups[mark(self._rows[i])][0].append(i)
        for k in self._free_known() if groups else ():
            groups[mark(self._known[k].raw)][1].append(k)
        return (group for mark, group in groups.items() if mark and all(group))

    def _pair_equals(self, mark: Callable[[Raw], str | None], *, twins: bool) -> None:
        for rows, known in self._groups(mark):
            if twins or len(rows) == len(known) == 1:
                for i, k in zip(rows, known, strict=False):
                    self._pair(i, k)

    def _key_of(self, row: Raw) -> str | None:
        return identity_of(row, self._key, self._types)

    @cached_property
    def _keys(self) -> list[list[str | None]]:
        return [list(map(self._key_of, side)) for side in self._sides]

    def _spelt(self, name: str, row: Raw) -> str:
        """A field's value, in a form fit to compare."""
        text = spelling(row.get(name), self._types[name])
        return bare_text(text) if text and self._types[name] == "text" else text

    def _column(self, name: str) -> list[list[str]]:
        """A field's values in the rows and in the known records."""
        if name not in self._columns:
            sides = [[self._spelt(name, row) for row in side] for side in self._sides]
            self._columns[name] = sides
            self._counts[name] = Counter(sides[0]) | Counter(sides[1])
        return self._columns[name]

    def _is_distinct(self, name: str) -> bool:
        if name not in self._distinct:
            longer = max(self._sides, key=len)
            self._distinct[name] = name in self._key or identifies(longer, name, self._types)
        return self._distinct[name]

    def _weight(self, name: str) -> tuple[float, float]:
        kind = self._types[name]
        if kind == "date":
            return _DATE
        if name in self._texts[:1] or ((kind == "url" or is_id(name)) and self._is_distinct(name)):
            return _NAME
        return _DESCRIPTION if kind == "url" or self._is_distinct(name) else _DETAIL

    @cached_property
    def _weights(self) -> dict[str, tuple[float, float]]:
        return {name: self._weight(name) for name in self._types}

    @cached_property
    def _naming(self) -> list[str]:
        return [
            name
            for name, kind in self._types.items()
            if kind == "url" or self._weight(name) in (_NAME, _DESCRIPTION)
        ]

    @cached_property
    def _rewritten(self) -> set[str]:
        """Links and ids that say nothing this time: new guids, a new form, or numbers of rows."""
        most = max(_FEWEST_REWRITTEN, min(map(len, self._sides)) / 2)
        namesakes = max(map(self._sharing, self._texts or self._naming), key=len, default=[])
        rewritten = set()
        for name in self._naming:
            ours, theirs = self._column(name)
            if len(namesakes) >= most and (self._types[name] in _LINKS or is_id(name)):
                is_void = 2 * sum(ours[i] == theirs[k] for i, k in namesakes) < len(namesakes)
            else:
                is_void = self._is_loose and self._types[name] in _LINKS and not self._sharing(name)
            rewritten |= {name} if is_void else set()
        return rewritten

    def _sharing(self, name: str) -> list[tuple[int, int]]:
        """The rows and records, free or not, that alone have one value of this field."""
        ours, theirs = self._column(name)
        places = {value: k for k, value in enumerate(theirs) if self._counts[name][value] == 1}
        return [(i, places[value]) for i, value in enumerate(ours) if value and value in places]

    def _candidates(self, may_be_edited: bool) -> Iterator[tuple[int, int]]:
        for rows, known in self._groups(lambda row: self._key_of(row) or "none"):
            is_many = len(rows) * len(known) > _MOST_SHARING
            yield from zip(rows, known, strict=False) if is_many else product(rows, known)
        if may_be_edited:
            for name in self._naming:
                for rows, known in self._groups(partial(self._spelt, name)):
                    yield from product(rows, known) if len(rows) == len(known) == 1 else ()
            yield from self._near
        elif any(self._groups(self._untracked)):
            for i, k in self._near:
                if self._untracked(self._rows[i]) == self._untracked(self._known[k].raw):
                    yield i, k

    def _untracked(self, row: Raw) -> str | None:
        """The key's links, without what may track the visit or sign the address."""
        links = [name for name in self._key if self._types.get(name) in _LINKS]
        return repr([self._spelt(name, row).partition("?")[0] for name in links]) if links else None

    @cached_property
    def _near(self) -> dict[tuple[int, int], set[str]]:
        """The fields in which a pair nearly agrees."""
        near = defaultdict(set)
        for name in self._naming:
            if self._types[name] in _LINKS:
                for pair in self._with_same_mark(name):
                    near[pair].add(name)
            elif not is_id(name):
                for _, i, k in self._alike(name, _REWORDED):
                    ours, theirs = self._column(name)
                    if _NUMBERS.findall(ours[i]) == _NUMBERS.findall(theirs[k]):
                        near[i, k].add(name)
                for pair in self._cut_short(name) if self._is_loose else ():
                    near[pair].add(name)
        return near

    def _with_same_mark(self, name: str) -> Iterator[tuple[int, int]]:
        ours = {mark for i in self._free_rows() for mark in _marks(self._rows[i].get(name))}
        if all(ours.isdisjoint(_marks(self._known[k].raw.get(name))) for k in self._free_known()):
            return
        holders: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, rows in enumerate(self._sides):
            for index, row in enumerate(rows):
                for mark in _marks(row.get(name)):
                    holders[mark][side].append(index)
        pairs = ((i[0], k[0]) for i, k in holders.values() if len(i) == len(k) == 1)
        yield from ((i, k) for i, k in pairs if i not in self._pairs and k not in self._taken)

    def _free_texts(self, name: str) -> tuple[dict[int, str], dict[int, str]]:
        rows = {i: t for i in self._free_rows() if (t := self._spelt(name, self._rows[i]))}
        known = {k: t for k in self._free_known() if (t := self._spelt(name, self._known[k].raw))}
        return (rows, known) if len(rows) * len(known) <= _MOST_FUZZY else ({}, {})

    def _alike(self, name: str, cutoff: int) -> Iterator[tuple[float, int, int]]:
        rows, known = self._free_texts(name)
        for i, text in rows.items():
            near = process.extract(text, known, scorer=fuzz.ratio, score_cutoff=cutoff, limit=3)
            yield from ((score, i, k) for _, score, k in near)

    def _cut_short(self, name: str) -> Iterator[tuple[int, int]]:
        rows, known = self._free_texts(name)
        for i, text in rows.items():
            begun = [k for k, other in known.items() if _one_begins_other(text, other)]
            yield from ((i, k) for k in begun if len(begun) == 1)

    def _evidence(self, i: int, k: int) -> float:
        """Above zero where more speaks for the pair than against it."""
        near = self._near.get((i, k), set())
        same, different = self._compared(i, k, near)
        weights, place = self._weights, self._place(i, k)
        total = sum(weights[name][0] / count for name, count in same.items()) + _NEARLY * len(near)
        total -= sum(weights[name][1] for name in different)
        if self._keys[0][i] == self._keys[1][k]:
            is_named = any(self._types[name] in ("text", "url") for name in same)
            return total + max(place, 0) if is_named else 0
        if self._is_contradicted(i, k, different):
            return 0
        if not self._is_named(same, near, different, is_in_place=place > 0):
            return 0
        return total + (max(place, 0) if different.isdisjoint(self._key) else place - _OTHER_KEY)

    def _is_contradicted(self, i: int, k: int, different: set[str]) -> bool:
        if self._own_key and not different.isdisjoint(set(self._naming) - set(self._key)):
            return True
        return self._is_loose and any(self._is_other_code(name, i, k) for name in different)

    def _is_named(
        self, same: dict[str, int], near: set[str], different: set[str], *, is_in_place: bool
    ) -> bool:
        """By a value that only this pair has, or by a likeness that nothing speaks against."""
        names = [name for name in self._naming if self._types[name] != "image"]
        if any(same.get(name) == 1 for name in names):
            return True
        if any(self._types[name] == "url" for name in near):
            return True
        if self._is_loose:
            return not near.isdisjoint(names) and different.isdisjoint(self._naming)
        return not near.isdisjoint(names) and bool(same) and is_in_place and not different

    def _compared(self, i: int, k: int, near: set[str]) -> tuple[dict[str, int], set[str]]:
        """The fields that agree, with how many records have that value, and those that differ."""
        same, different = {}, set()
        for name in self._types.keys() - self._rewritten:
            ours, theirs = self._column(name)
            if ours[i] and ours[i] == theirs[k]:
                same[name] = self._counts[name][ours[i]]
            elif ours[i] and theirs[k] and name not in near:
                is_restyled = self._is_loose and name not in self._naming
                different |= set() if is_restyled else {name}
        return same, different

    def _is_other_code(self, name: str, i: int, k: int) -> bool:
        """Two rulings may name the same parties; their case numbers tell them apart."""
        texts = [
            str(side[index].get(name)) for side, index in zip(self._sides, (i, k), strict=True)
        ]
        ours, theirs = (set(_NUMBERS.findall(text)) for text in texts)
        are_codes = all(2 * sum(map(str.isdigit, text)) > len(text) for text in texts)
        return self._types[name] == "text" and are_codes and not (ours <= theirs or theirs <= ours)

    @cached_property
    def _stayers(self) -> tuple[list[int], list[int]]:
        return sorted(self._taken.values()), sorted(self._taken)

    def _place(self, i: int, k: int) -> float:
        """An edit leaves a record between its neighbours. One that leaves a rolling list at one
        end is not the one that enters at the other, though they bear the same name."""
        rows, known = self._stayers
        if not rows:
            return _SAME_PLACE if i == k else -_OTHER_END
        ahead, behind = bisect_left(rows, i), bisect_left(known, k)
        before = rows[ahead - 1 : ahead], [self._taken[n] for n in known[behind - 1 : behind]]
        after = rows[ahead : ahead + 1], [self._taken[n] for n in known[behind : behind + 1]]
        if before[0] == before[1] or after[0] == after[1]:
            return _SAME_PLACE
        return -_OTHER_END if {ahead, behind} == {0, len(rows)} else 0


def _marks(link: object) -> tuple[str, ...]:
    return (plain_link(link), *link_marks(link)) if isinstance(link, str) else ()


def _one_begins_other(one: str, other: str) -> bool:
    shorter, longer = (one, other) if len(one) < len(other) else (other, one)
    return len(shorter) >= _SHORTEST_BEGINNING and longer.startswith(shorter)
