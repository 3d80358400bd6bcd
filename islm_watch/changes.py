"""Give rows their keys, and work out what was added, changed, removed or came back."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from islm_watch.identity import (
    Change,
    ChangeKind,
    Pairs,
    Raw,
    Record,
    bare_text,
    new_key,
    plain_link,
    plain_text,
    spelling,
)
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import typed_values
from islm_watch.values.dates import sole_date
from islm_watch.values.folding import LONGEST_VALUE, fold
from islm_watch.values.relative_dates import RelativeDate

_NEW_FORM = 0.5  # of the known records; a text that changes in more of them was restyled
_FEWEST_FOR_FORM = 3
_NUMBER = re.compile(r"\d+")
_DAY = re.compile(r"\d\d-\d\d(?=$|T)")


@dataclass(frozen=True)
class Comparison:
    rules: RuleTree
    current: Sequence[Record]  # the known list, in page order
    gone: Sequence[Record]
    now: datetime
    ignore: Collection[str] = ()
    redesigned: bool = False  # the rules have just changed, so a new form is no news

    def records(self, rows: Sequence[Raw], pairs: Pairs) -> list[Record]:
        taken = {record.key for record in (*self.current, *self.gone)}
        records = []
        for index, row in enumerate(rows):
            known = pairs.get(index)
            if known is not None and known.raw == row and not self.redesigned:
                records.append(known)  # also keeps "2 hours ago" at the time when it was first read
            else:
                key = known.key if known else new_key(row, self.rules.key, self.rules.types, taken)
                records.append(Record(key, row, typed_values(row, self.rules, self.now)))
        return records

    def changes(self, records: Sequence[Record], pairs: Pairs) -> list[Change]:
        present = {record.key for record in self.current}
        moved = self._moved_fields(records, pairs)
        changes = []
        for index, record in enumerate(records):
            if index not in pairs:
                changes.append(Change("added", record.key, record.values, record.raw))
            elif record.key not in present or moved[index]:
                changes.append(_changed(pairs[index], record, moved[index], record.key in present))
        return changes + self._removed(records, present)

    def _moved_fields(self, records: Sequence[Record], pairs: Pairs) -> dict[int, list[FieldRule]]:
        watched = [
            f for f in self.rules.live_fields if not f.volatile and f.name not in self.ignore
        ]
        moved = {
            index: [] if old is records[index] else self._news(watched, old, records[index])
            for index, old in pairs.items()
        }
        counts = Counter(rule.name for rules in moved.values() for rule in rules)
        many = max(_FEWEST_FOR_FORM, _NEW_FORM * len(pairs))
        in_most = [rule for rule in watched if counts[rule.name] >= many]
        return {
            index: [
                r
                for r in rules
                if not (r in in_most and self._is_new_form(r, pairs[index], records[index]))
            ]
            for index, rules in moved.items()
        }

    def _news(self, watched: list[FieldRule], old: Record, new: Record) -> list[FieldRule]:
        moved = [rule for rule in watched if differs(rule, old, new)]
        return [r for r in moved if not is_restyled(r, old, new)] if self.redesigned else moved

    def _is_new_form(self, rule: FieldRule, old: Record, new: Record) -> bool:
        """For a field that changed in most records at once."""
        if rule.type in ("url", "image"):
            return leads_to_the_same(old.raw.get(rule.name), new.raw[rule.name])
        return self.redesigned and rule.type in ("text", "date")

    def _removed(self, records: Sequence[Record], present: set[str]) -> list[Change]:
        staying = {record.key for record in records}
        slid = self._slid_off(records, present, staying)
        return [
            Change("removed", record.key, record.values, record.raw, slid_off=record.key in slid)
            for record in self.current
            if record.key not in staying
        ]

    def _slid_off(
        self, records: Sequence[Record], present: set[str], staying: set[str]
    ) -> set[str]:
        """Those at the list's end that newcomers above them pushed out, one for one."""
        if self.rules.text:
            return set()
        last_stayer = max((i for i, r in enumerate(records) if r.key in present), default=None)
        pushing = sum(record.key not in present for record in records[:last_stayer])
        if last_stayer is None and len(records) != len(self.current):
            return set()
        slid: set[str] = set()
        for record in reversed(self.current):
            if record.key in staying or len(slid) == pushing:
                break
            slid.add(record.key)
        return slid


def _changed(old: Record, new: Record, moved: list[FieldRule], was_present: bool) -> Change:
    before = {rule.name: old.values.get(rule.name) for rule in moved}
    for currency in (f"{rule.name}_currency" for rule in moved if rule.type == "price"):
        if old.values.get(currency) != new.values[currency]:
            before[currency] = old.values.get(currency)
    before_raw = {rule.name: old.raw.get(rule.name) for rule in moved}
    kind: ChangeKind = "changed" if was_present else "returned"
    return Change(kind, new.key, new.values, new.raw, before, before_raw)


def differs(rule: FieldRule, old: Record, new: Record) -> bool:
    before, after = old.raw.get(rule.name), new.raw[rule.name]
    if spelling(before, rule.type) == spelling(after, rule.type):
        return False
    if isinstance(before, list) and isinstance(after, list):
        return sorted(map(plain_text, before)) != sorted(map(plain_text, after))
    if not isinstance(before, str) or not isinstance(after, str) or rule.type in ("url", "image"):
        return True
    if rule.type in ("text", "date") and _only_time_passed(rule, before, after):
        return False
    return rule.type == "text" or _typed_differs(rule, old, new)


def is_restyled(rule: FieldRule, old: Record, new: Record) -> bool:
    """Across a redesign, a value that says the same in a longer or shorter form."""
    before, after = old.values.get(rule.name), new.values[rule.name]
    if before is None or after is None or rule.type in ("url", "image"):
        return True
    if not isinstance(before, str) or not isinstance(after, str):
        return False
    if rule.type == "date":
        return _DAY.findall(before) == _DAY.findall(after)
    return rule.type == "text" and (
        bare_text(before) in bare_text(after) or bare_text(after) in bare_text(before)
    )


def leads_to_the_same(before: object, after: object) -> bool:
    """A link with a new token, or in a new scheme; not one to the next version of a download."""
    if not isinstance(before, str) or not isinstance(after, str):
        return False
    old, new = (plain_link(link).partition("?")[0] for link in (before, after))
    return old == new or _NUMBER.sub("", old) != _NUMBER.sub("", new)


def _typed_differs(rule: FieldRule, old: Record, new: Record) -> bool:
    before, after = old.values.get(rule.name), new.values[rule.name]
    if before is None or before != after:
        return True
    currencies = {record.values.get(f"{rule.name}_currency") for record in (old, new)}
    return len(currencies - {None}) > 1


def _only_time_passed(rule: FieldRule, before: str, after: str) -> bool:
    if max(len(before), len(after)) > LONGEST_VALUE:
        return False
    texts = [fold(before), fold(after)]
    dates = [sole_date(text, rule.format.language) for text in texts]
    if not any(isinstance(date, RelativeDate) for date in dates):
        return False
    rests = {t[: d.start] + t[d.end :] if d else t for t, d in zip(texts, dates, strict=True)}
    return rule.type == "date" or len(rests) == 1
