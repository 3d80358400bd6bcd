"""Give rows their keys, and work out what was added, changed, removed or came back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from islm_watch.identity import Change, ChangeKind, Pairs, Raw, Record, new_key
from islm_watch.rules.rewriting import explained, is_renumbered, may_be_rewritten
from islm_watch.rules.sameness import Sameness, Wording, wordings
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import typed_values


@dataclass(frozen=True)
class Comparison:
    rules: RuleTree
    current: Sequence[Record]  # the known list, in page order
    gone: Sequence[Record]
    sameness: Sameness
    ignore: Collection[str] = ()
    redesigned: bool = False  # the rules have just changed, so a new form is no news
    # Of each field that was lost until now: its last values, by the records' keys.
    withheld: Mapping[str, Mapping[str, Record]] = field(default_factory=dict)

    def records(self, rows: Sequence[Raw], pairs: Pairs) -> list[Record]:
        taken = {record.key for record in (*self.current, *self.gone)}
        records = []
        for index, row in enumerate(rows):
            known = pairs.get(index)
            if known is not None and known.raw == row and not self.redesigned:
                records.append(known)  # also keeps "2 hours ago" at the time when it was first read
            else:
                key = known.key if known else new_key(row, self.rules.key, self.rules.types, taken)
                records.append(Record(key, row, typed_values(row, self.rules, self.sameness.now)))
        return records

    def changes(self, records: Sequence[Record], pairs: Pairs) -> list[Change]:
        present = {record.key for record in self.current}
        pairs = {index: self._restored(old, records[index]) for index, old in pairs.items()}
        moved = self._moved_fields(records, pairs)
        changes = []
        for index, record in enumerate(records):
            if index not in pairs:
                changes.append(Change("added", record.key, record.values, record.raw))
            elif record.key not in present or moved[index]:
                changes.append(_changed(pairs[index], record, moved[index], record.key in present))
        return changes + self._removed(records, present)

    def _restored(self, old: Record, new: Record) -> Record:
        """What a lost field did meanwhile is told on its return, where its last value is known."""
        for name, last in self.withheld.items():
            source = last.get(old.key, new)
            names = (name, f"{name}_currency")
            values = {n: source.values[n] for n in names if n in source.values}
            old = Record(old.key, old.raw | {name: source.raw.get(name)}, old.values | values)
        return old

    def _moved_fields(self, records: Sequence[Record], pairs: Pairs) -> dict[int, list[FieldRule]]:
        moved: dict[int, list[FieldRule]] = {index: [] for index in pairs}
        edited = {index: old for index, old in pairs.items() if old is not records[index]}
        for rule in self.rules.live_fields:
            if not rule.volatile and rule.name not in self.ignore:
                differing = {
                    index
                    for index, old in edited.items()
                    if self.sameness.differs(rule, old, records[index])
                }
                for index in differing and differing - self._restyled(
                    rule, records, pairs, differing
                ):
                    moved[index].append(rule)
        return moved

    def _restyled(
        self, rule: FieldRule, records: Sequence[Record], pairs: Pairs, differing: set[int]
    ) -> set[int]:
        """Of the records whose field differs, those in which only its form does."""
        if not may_be_rewritten(rule, redesigned=self.redesigned):
            return set()
        column: dict[int, tuple[Wording, Wording]] = {}
        owners: list[int] = []  # a `many` field has several values in one record
        for index, old in pairs.items():
            before, after = wordings(rule, old), wordings(rule, records[index])
            for both in zip(before, after, strict=True) if len(before) == len(after) else ():
                column[len(owners)] = both
                owners.append(index)
        moved = {
            place
            for place, (before, after) in column.items()
            if owners[place] in differing and before.text != after.text
        }
        if is_renumbered(rule, self.rules, column, moved):
            return differing
        left = moved - explained(rule, column, moved, self.sameness, redesigned=self.redesigned)
        return {owners[place] for place in moved} - {owners[place] for place in left}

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
