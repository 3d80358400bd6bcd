"""Which known record each extracted row is."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from rapidfuzz import fuzz, process

from islm_watch.identity import (
    Pairs,
    Raw,
    Record,
    Types,
    bare_text,
    identifying_fields,
    identity_of,
    link_marks,
    spelling,
)
from islm_watch.rules.extract import Extraction

_EDITED_PARAGRAPH = 60  # RapidFuzz ratio from which a paragraph was edited rather than replaced

REWORDED = 88  # RapidFuzz ratio from which two names with the same numbers are one, after a repair
_MOST = 0.7  # of the unpaired records
_FEWEST_FOR_MOST = 3
_MOST_FUZZY = 250_000  # comparisons; beyond that a list is matched exactly or not at all
_SHORTEST_BEGINNING = 16  # characters that a name cut short must keep
_NUMBERS = re.compile(r"\d+")


def pair_records(
    extraction: Extraction,
    current: Sequence[Record],
    gone: Sequence[Record] = (),
    *,
    redesigned: bool = False,
) -> Pairs:
    """Current records go first, so that a twin of one is not taken for a returner."""
    rules, rows = extraction.rules, extraction.rows
    if rules.is_single:
        return {0: current[0]} if rows and len(current) == 1 else {}
    if not redesigned and rules.key and _same_keys_in_order(extraction, current):
        return dict(enumerate(current))
    key = [name for name in rules.key if name not in rules.lost_fields]
    is_loose = redesigned or len(key) < len(rules.key)
    matcher = Matcher(rows, rules.types)
    for known in (current, gone):
        if known and len(matcher.pairs) < len(rows):
            matcher.offer(known)
            if key:
                matcher.by_key(key)
            if rules.text and known is current:
                matcher.by_wording(rules.fields[0].name, _EDITED_PARAGRAPH, same_numbers=False)
            elif is_loose:
                matcher.by_likeness()
            else:
                matcher.by_all_but(key)
                if known is current and any(rules.types.get(name) == "url" for name in key):
                    matcher.by_likeness_if_most()
    return matcher.pairs


def _same_keys_in_order(extraction: Extraction, current: Sequence[Record]) -> bool:
    """The usual check: the same records stand in the same places, each with a key of its own."""
    key = extraction.rules.key
    now = [repr([row[name] for name in key]) for row in extraction.rows]
    before = [repr([record.raw.get(name) for name in key]) for record in current]
    return now == before and len({*now, repr([None] * len(key))}) > len(now)


class Matcher:
    """Each pass pairs some of the rows and known records that are still free."""

    def __init__(self, rows: Sequence[Raw], types: Types) -> None:
        self.pairs: Pairs = {}
        self._rows, self._types = rows, types
        self._free: dict[str, Record] = {}
        self._codes: list[str] = []  # fields that veto a match by likeness

    def offer(self, known: Sequence[Record]) -> None:
        """The records that the next passes choose from."""
        self._free, self._codes = {record.key: record for record in known}, []

    def by_key(self, key: Sequence[str]) -> None:
        """Records that share a key, or have none, go to the known one that is most like them."""
        holders: dict[str | None, list[Record]] = defaultdict(list)
        for record in self._free.values():
            holders[identity_of(record.raw, key, self._types)].append(record)
        claims: dict[str | None, list[int]] = defaultdict(list)
        for index in self._free_rows():
            claims[identity_of(self._rows[index], key, self._types)].append(index)
        for identity, indexes in claims.items():
            if records := holders.get(identity):
                self._share_out(indexes, records, has_key=identity is not None)

    def by_all_but(self, key: Sequence[str]) -> None:
        """A link with a new token is the same item, if it names the same thing."""
        links = [name for name in key if self._types.get(name) in ("url", "image")]
        names = self._naming_fields() if links and self._free else []
        if others := [name for name in names if self._types[name] == "text"]:

            def marks(row: Raw) -> list[object]:
                paths = (spelling(row.get(name), "url").partition("?")[0] for name in links)
                return [(*paths, identity_of(row, others, self._types))]

            self._by_marks(marks)

    def by_likeness(self) -> None:
        """After a repair any field may have changed its form, so every one is a witness."""
        names = self._naming_fields()
        links = [name for name in names if self._types[name] in ("url", "image")]
        texts = [name for name in names if name not in links]
        self._codes = [
            name for name in texts if all(_is_code(row.get(name)) for row in self._rows[:5])
        ]
        for name in names:
            self._by_marks(_text_marks(name, self._types))
        for name in links:
            self._by_marks(_link_marks(name))
        steady = [name for name, kind in self._types.items() if kind in ("text", "date")]
        self._by_marks(lambda row: [tuple(_bare(row, name) for name in steady)] if steady else [])
        for name in texts:
            self.by_wording(name, REWORDED)

    def by_likeness_if_most(self) -> None:
        """When every link changes its form at once, the names still pair nearly all records."""
        pairs, free, rows = dict(self.pairs), dict(self._free), len(self._free_rows())
        possible = min(rows, len(free))
        if possible >= max(_FEWEST_FOR_MOST, len(pairs)):
            self.by_likeness()
            if len(self.pairs) - len(pairs) < _MOST * possible:
                self.pairs, self._free = pairs, free

    def by_wording(self, name: str, cutoff: int, *, same_numbers: bool = True) -> None:
        rows = {i: text for i in self._free_rows() if (text := _bare(self._rows[i], name))}
        known = {k: text for k, r in self._free.items() if (text := _bare(r.raw, name))}
        if len(rows) * len(known) > _MOST_FUZZY:
            return
        likely = []
        for index, text in rows.items():
            near = process.extract(text, known, scorer=fuzz.ratio, score_cutoff=cutoff, limit=3)
            likely += [
                (score, index, key)
                for other, score, key in near
                if not same_numbers or _NUMBERS.findall(other) == _NUMBERS.findall(text)
            ]
            begun = [key for key, other in known.items() if _one_begins_other(text, other)]
            likely += [(cutoff, index, key) for key in begun if len(begun) == 1]
        for _, index, key in sorted(likely, key=lambda entry: -entry[0]):
            self._pair(index, key)

    def _naming_fields(self) -> list[str]:
        return identifying_fields(self._rows, self._types) if self._free_rows() else []

    def _free_rows(self) -> list[int]:
        return [index for index in range(len(self._rows)) if index not in self.pairs]

    def _pair(self, index: int, key: str) -> None:
        if index not in self.pairs and key in self._free and not self._has_other_code(index, key):
            self.pairs[index] = self._free.pop(key)

    def _has_other_code(self, index: int, key: str) -> bool:
        """Two rulings may name the same parties; their case numbers tell them apart."""
        row, known = self._rows[index], self._free[key].raw
        for name in self._codes:
            ours, theirs = (set(_NUMBERS.findall(str(r.get(name) or ""))) for r in (row, known))
            if ours and theirs and not (ours <= theirs or theirs <= ours):
                return True
        return False

    def _by_marks(self, marks: Callable[[Raw], Iterable[object]]) -> None:
        """Pair on a mark that exactly one row and one known record have."""
        holders, claims = defaultdict(list), defaultdict(list)
        for record in self._free.values():
            for mark in marks(record.raw):
                holders[mark].append(record.key)
        for index in self._free_rows():
            for mark in marks(self._rows[index]):
                claims[mark].append(index)
        for mark, indexes in claims.items():
            if len(indexes) == 1 and len(holders[mark]) == 1:
                self._pair(indexes[0], holders[mark][0])

    def _share_out(self, indexes: list[int], records: list[Record], *, has_key: bool) -> None:
        if has_key and len(indexes) == len(records) == 1:
            self._pair(indexes[0], records[0].key)
            return
        twins = defaultdict(list)
        for record in reversed(records):
            twins[repr(record.raw)].append(record.key)
        for index in indexes:
            if keys := twins[repr(self._rows[index])]:
                self._pair(index, keys.pop())
        indexes = [index for index in indexes if index not in self.pairs]
        records = [record for record in records if record.key in self._free]
        if len(indexes) * len(records) <= _MOST_FUZZY // 10:
            likeness = [(self._alike(i, r), i, r.key) for i in indexes for r in records]
            for share, index, key in sorted(likeness, key=lambda entry: -entry[0]):
                if has_key or share > 0.5:
                    self._pair(index, key)

    def _alike(self, index: int, record: Record) -> float:
        """The share of the filled fields that agree; a name counts double."""
        row, agreed, total = self._rows[index], 0, 0
        for name, kind in self._types.items():
            if row.get(name) or record.raw.get(name):
                weight = 2 if kind == "text" else 1
                total += weight
                agreed += weight * (
                    spelling(row.get(name), kind) == spelling(record.raw.get(name), kind)
                )
        return agreed / max(1, total)


def _bare(row: Raw, name: str) -> str:
    value = row.get(name)
    return bare_text(value) if isinstance(value, str) else ""


def _is_code(value: object) -> bool:
    return isinstance(value, str) and 2 * sum(map(str.isdigit, value)) > len(value)


def _text_marks(name: str, types: Types) -> Callable[[Raw], list[str]]:
    def marks(row: Raw) -> list[str]:
        is_link = types[name] in ("url", "image")
        mark = spelling(row.get(name), "url") if is_link else _bare(row, name)
        return [mark] if mark else []

    return marks


def _link_marks(name: str) -> Callable[[Raw], Iterable[str]]:
    return lambda row: link_marks(row[name]) if isinstance(row.get(name), str) else ()


def _one_begins_other(one: str, other: str) -> bool:
    shorter, longer = (one, other) if len(one) < len(other) else (other, one)
    return len(shorter) >= _SHORTEST_BEGINNING and longer.startswith(shorter)
