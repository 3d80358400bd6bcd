"""Learn from how they behave which of a mined list's columns are noise, and keep those quiet.

Noise is stored like any value, but is never a change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from msgspec.structs import replace

from islm_watch.check.model import Job
from islm_watch.identity import Change
from islm_watch.rules.sameness import Sameness
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.verify.model import MASS, Habit, digests, merged, split

_REMEMBERED = 40  # values that records have left
_RETURNS = 2  # checks in which values came back; once may be a slip that was put right
_RISES = 3  # checks in a row in which a figure only went up


@dataclass(frozen=True)
class Noise:
    job: Job
    rules: RuleTree
    sameness: Sameness
    count: int  # of the records

    def sift(self, changes: list[Change]) -> tuple[list[Change], dict[str, Habit]]:
        """The changes without the noise, and what is known of each column's habits after them."""
        active = self.job.memory.active
        habits = dict(active.profile.habits) if active else {}
        quiet: set[tuple[str, str]] = set()
        for rule in self._unasked():
            if edits := [change for change in changes if rule.name in change.old]:
                habit = habits[rule.name] = self._learn(rule, habits.get(rule.name, Habit()), edits)
                idle = edits if habit.is_noise else self._blanks(rule, edits)
                quiet |= {(change.key, rule.name) for change in idle}
        sifted = (_without(change, quiet) for change in changes) if quiet else changes
        return [change for change in sifted if change.old or change.kind != "changed"], habits

    def _unasked(self) -> list[FieldRule]:
        """The extras, and a list's date, which may be the time of its last bump."""
        if self.rules.records is None or self.job.spec.fields:
            return []
        extras = self.job.extras(self.rules)
        return [
            rule
            for rule in self.rules.live_fields
            if rule.name in extras or (rule.type == "date" and not self.job.names(rule.name))
        ]

    def _learn(self, rule: FieldRule, habit: Habit, edits: Sequence[Change]) -> Habit:
        if habit.is_noise:
            return habit
        left, come = (
            digests(f"{change.key} {side.get(rule.name)}" for change, side in pairs)
            for pairs in ([(c, c.old_raw) for c in edits], [(c, c.raw) for c in edits])
        )
        came_back = 2 * len(set(split(come)) & set(split(habit.left))) > len(edits)
        returns = habit.returns + 1 if came_back else 0
        rises = habit.rises + 1 if self._is_counting(rule, edits) else 0
        is_noise = (
            rule.type == "image"
            or any(self._is_timestamp(rule, change) for change in edits)
            or (returns >= _RETURNS and not self._is_a_state(rule))
            or rises >= _RISES
        )
        if is_noise:
            return Habit(is_noise=True)
        return Habit(False, returns, rises, merged(left, habit.left, _REMEMBERED))

    def _is_a_state(self, rule: FieldRule) -> bool:
        """Stock, and whatever stands under a header, may well go back and forth."""
        return rule.type in ("price", "availability") or self.job.is_labelled(rule.name)

    def _is_timestamp(self, rule: FieldRule, change: Change) -> bool:
        texts = (side.get(rule.name) for side in (change.old_raw, change.raw))
        return any(isinstance(t, str) and self.sameness.tells_an_age(rule, t) for t in texts)

    def _is_counting(self, rule: FieldRule, edits: Sequence[Change]) -> bool:
        """Under a header, a figure that grows is what the table is about."""
        steps = [(change.old[rule.name], change.values[rule.name]) for change in edits]
        return (
            rule.type == "number"
            and not rule.many
            and not self._is_a_state(rule)
            and all(
                isinstance(new, Decimal) and new % 1 == 0 and new > (old or 0) for old, new in steps
            )
        )

    def _blanks(self, rule: FieldRule, edits: Sequence[Change]) -> Sequence[Change]:
        """An extra may empty or fill unheard at any time; any other column only as a whole."""
        name = rule.name
        blanks = [c for c in edits if _is_blank(c.old_raw.get(name)) or _is_blank(c.raw[name])]
        is_whole = len(blanks) >= MASS and 2 * len(blanks) > self.count
        return blanks if rule.extra or is_whole else []


def _is_blank(text: object) -> bool:
    return not text or not any(map(str.isalnum, str(text)))


def _without(change: Change, quiet: set[tuple[str, str]]) -> Change:
    names = {name for name in change.old_raw if (change.key, name) in quiet}
    names |= {f"{name}_currency" for name in names}
    old = {name: value for name, value in change.old.items() if name not in names}
    old_raw = {name: text for name, text in change.old_raw.items() if name not in names}
    return replace(change, old=old, old_raw=old_raw)
