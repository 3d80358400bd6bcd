"""The job that goes into a check and the outcome that comes out. Both are serialisable."""

import re
from datetime import datetime
from typing import Literal, TypeAlias

from msgspec import Struct

from islm_watch.check.reach import Follow, Progress, Reach
from islm_watch.identity import Change, Record
from islm_watch.page.document import Document
from islm_watch.repair.model import Repair
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree, RuleVersion
from islm_watch.verify.model import Profile, Verdict

Status: TypeAlias = Literal["ok", "repaired", "degraded", "broken", "unavailable"]
RepairMode: TypeAlias = Literal["auto", "ask", "off"]

TRUSTED: frozenset[Status] = frozenset({"ok", "repaired", "degraded"})
EARLIER_VERSIONS = 4  # how many a job carries: enough for a site that flips between designs
RECENTLY_GONE = 200  # how many removed records a job carries; the store knows the rest by key

_LEADING = 3  # mining puts the most telling fields first
_MAIN_NAMES = ("title", "name", "link", "price", "date", "availability")


class Learned(Struct, frozen=True):
    """A rule version, with what its verified runs taught."""

    version: RuleVersion
    profile: Profile


class Memory(Struct, frozen=True):
    """What a check needs from earlier ones. Empty for a new watch."""

    active: Learned | None = None
    earlier: list[Learned] = []  # newest first, without those that were rolled back
    last_version: int = 0  # the highest number ever given
    rejected: list[str] = []  # fingerprints of rule trees that the user turned down
    records: list[Record] = []  # the current list, in page order
    gone: list[Record] = []  # newest first
    reach: Reach = Reach()

    @property
    def versions(self) -> list[Learned]:
        return [learned for learned in (self.active, *self.earlier) if learned]


class Job(Struct, frozen=True):
    documents: list[Document]  # the pages of one list, in order
    now: datetime  # in the watch's time zone, for relative dates
    spec: RuleSpec = RuleSpec()
    memory: Memory = Memory()
    ignore: tuple[str, ...] = ()
    repair: RepairMode = "auto"
    # Rules that the user vouches for (approve, accept, correct): used without verification.
    adopt: RuleTree | None = None
    most_pages: int = 1  # that the watch may read
    conditions: str = ""  # the text of its alerts' conditions: a field named there is asked for
    in_trouble: bool = False  # so edited rules are a mending, and start no new baseline
    follow: Follow | None = None
    addresses: dict[str, str | None] = {}  # of a watch with several; each with why it failed

    def extras(self, rules: RuleTree) -> frozenset[str]:
        """The columns that mining took along and nobody asked for."""
        if self.spec.fields or rules.text:  # a watch by example gets its records' link unasked
            unasked = (f.name for f in rules.fields if f.extra and not self.names(f.name))
            return frozenset(unasked)
        return frozenset(
            rule.name
            for place, rule in enumerate(rules.fields)
            if rule.name not in rules.key and not self.names(rule.name)
            if rule.extra
            or not (place == 0 or rule.name in _MAIN_NAMES or self._leads(rule, place))
        )

    def names(self, field: str) -> bool:
        """Whether an alert's condition does."""
        return field in re.findall(r"\w+", self.conditions)

    def is_labelled(self, field: str) -> bool:
        learned = self.memory.active.profile.fields.get(field) if self.memory.active else None
        return bool(learned and learned.annotation)

    def _leads(self, rule: FieldRule, place: int) -> bool:
        """One of the first columns, which holds figures or has a header."""
        is_telling = rule.type in ("number", "price") or self.is_labelled(rule.name)
        return place < _LEADING and is_telling and not rule.volatile

    def missed_fields(self, rules: RuleTree) -> list[str]:
        """The lost fields, bar those that stood behind the useful ones."""
        spare = self.extras(rules).intersection(rule.name for rule in rules.fields if rule.extra)
        return [name for name in rules.lost_fields if name not in spare]


class Outcome(Struct, frozen=True):
    """Unless the status is trusted, there are no records, changes, version or profile."""

    status: Status
    reason: str | None = None
    rule_version: int | None = None  # the active one after this check; may be an earlier one
    lost_fields: list[str] = []
    records: list[Record] = []  # the whole current list
    changes: list[Change] = []
    baseline: bool = False  # the first trusted check, or the first after the rules were edited
    new_version: RuleVersion | None = None
    profile: Profile | None = None  # of `rule_version`; None where there is nothing to rewrite
    verdict: Verdict | None = None  # on the rules that the check began with
    repair: Repair | None = None
    # A pending repair that would take up a doubtful field; meanwhile the watch goes on without it.
    question: Repair | None = None
    reach: Reach | None = None  # None where there is nothing to rewrite
    wanted: list[str] = []  # records' pages that `check.follow.with_record_pages` would read
    progress: Progress | None = None

    @property
    def trusted(self) -> bool:
        return self.status in TRUSTED


def remember(memory: Memory, outcome: Outcome) -> Memory:
    if not outcome.trusted:
        return memory
    known = memory.versions
    if outcome.new_version:
        active = Learned(outcome.new_version, outcome.profile or Profile())
    else:
        before = next(one for one in known if one.version.number == outcome.rule_version)
        active = Learned(before.version, outcome.profile or before.profile)
    number = active.version.number
    present = {record.key for record in outcome.records}
    gone = [record for record in (*memory.records, *memory.gone) if record.key not in present]
    return Memory(
        active=active,
        earlier=[one for one in known if one.version.number != number][:EARLIER_VERSIONS],
        last_version=max(memory.last_version, number),
        rejected=memory.rejected,
        records=outcome.records,
        gone=gone[:RECENTLY_GONE],
        reach=outcome.reach or memory.reach,
    )
