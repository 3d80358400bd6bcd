"""A repair and its evidence, in terms that a user can judge."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from islm_watch.rules.tree import RuleTree

Source: TypeAlias = Literal[
    "earlier version", "old rules", "wave", "semantic blocks", "known pages", "user"
]
Decision: TypeAlias = Literal["kept", "moved", "unsure", "lost"]

MAY_HAVE_MOVED = "may have moved"  # ends the summary of a question


class ColumnChoice(Struct, frozen=True):
    """A place on the new page that a field could be pointed at."""

    path: str
    regex: str | None
    samples: list[str]
    score: float  # the probability that it is the field; log-odds in a repair without `confidence`


class FieldEvidence(Struct, frozen=True):
    field: str
    decision: Decision
    before: list[str]  # sample values under the old rules
    after: list[str]
    score: float
    margin: float  # over the best column with other values
    reasons: list[str]
    alternatives: list[ColumnChoice] = []


class BlockMatch(Struct, frozen=True):
    """One semantic block of the new page, matched with the rule tree's."""

    match: Literal["full", "partial"]  # full: the old paths still hold
    values: dict[str, str | None]
    known: bool  # whether it is a record that was seen before


class ListChoice(Struct, frozen=True):
    """One of the lists in question, against the one that the repair reads."""

    rules: RuleTree
    record_count: int
    confidence: float
    samples: list[str]  # its first records, each by the field that names it
    more: list[str] = []  # the first few records that only this list has
    fewer: list[str] = []  # and those that it lacks


class Repair(Struct, frozen=True):
    state: Literal["applied", "pending"]  # pending: waits for the user
    cause: str  # why it began: the verdict, in words
    summary: str  # what it does
    from_version: int
    old_rules: RuleTree
    new_rules: RuleTree
    source: Source
    record_count: int
    fields: list[FieldEvidence]
    blocks: list[BlockMatch]  # the first few
    doubts: list[str] = []  # why it was not applied
    confidence: float | None = None  # that `new_rules` are right; None where no search found them
    lists: list[ListChoice] = []  # the one that `new_rules` read, and then its rivals

    def pending(self) -> "Repair":
        return replace(self, state="pending")

    def approved(self) -> "Repair":
        """The user has settled what was in doubt."""
        return replace(self, summary=self.summary.replace(MAY_HAVE_MOVED, "moved"))


def joined(notes: Iterable[str | None]) -> str:
    """Each clause once, though one note may hold another."""
    return "; ".join(dict.fromkeys(part for note in notes if note for part in note.split("; ")))


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def lost_in_words(names: Sequence[str]) -> str:
    return f"{listed(names)} can no longer be found on the page"
