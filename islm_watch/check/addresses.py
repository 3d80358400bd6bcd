"""A watch with several addresses: each is checked against its own past, and the lists are merged.

So an outage, an empty search or a redesign of one address is judged as on any other watch.
"""

from collections.abc import Callable
from hashlib import blake2b

from msgspec.structs import replace

from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.check.nesting import in_force, narrowed, with_fields
from islm_watch.check.pages import full_pages, is_product_watch
from islm_watch.check.product import SecondReading
from islm_watch.check.reach import Address, failures_in_words
from islm_watch.errors import PageError, RuleError
from islm_watch.identity import Change, Record
from islm_watch.page.document import Document
from islm_watch.rules.extract import extract
from islm_watch.rules.tree import FieldRule
from islm_watch.verify.checks import verify
from islm_watch.verify.model import Profile
from islm_watch.verify.outage import find_outage, says_it_is_empty

Check = Callable[[Job], Outcome]

_LINK = FieldRule("link", "", "url", source="address")


def check_addresses(job: Job, check: Check) -> Outcome:
    inner = narrowed(job, "address")
    if inner.adopt:  # rules that the user vouches for are meant for the addresses in trouble
        trial = _Addresses(replace(inner, adopt=None, repair="off"), check).run()
        sound = {name for name, outcome in trial.outcomes.items() if outcome.status == "ok"}
        addresses = _Addresses(inner, check, sound if len(sound) < len(trial.outcomes) else set())
    else:
        addresses = _Addresses(inner, check)
    outcome = addresses.run().merged()
    if not outcome.trusted:
        return outcome
    rules = in_force(inner, outcome).version.rules
    if not rules.is_single or any(rule.name == _LINK.name for rule in rules.fields):
        return with_fields(job, outcome, "address", ())
    return _with_links(job, with_fields(job, outcome, "address", [_LINK]), addresses.owners)


class _Addresses:
    def __init__(self, job: Job, check: Check, sound: set[str] | None = None) -> None:
        self._job, self._check, self._sound = job, check, sound or set()
        memory = job.memory
        is_current = memory.active and memory.active.version.spec_digest == job.spec.digest
        self._known = memory.reach.addresses if is_current else {}
        self._records = {record.key: record for record in memory.records}
        self._new: Learned | None = None  # the one version that a check can add
        self._leader = memory.active if is_current else None  # what a new address is read with
        self._is_baseline = not is_current
        self.outcomes: dict[str, Outcome] = {}
        self.owners: dict[str, str] = {}  # by key, the first address that has the record

    def run(self) -> "_Addresses":
        """The fullest page teaches the rules, since another may be an empty search."""
        names = list(self._job.addresses or {"": None})
        sizes = {one.address or "": len(one.body) for one in reversed(self._job.documents)}
        for name in sorted(
            names, key=lambda n: 0 if n in self._known else 1 / (1 + sizes.get(n, 0))
        ):
            had_leader = self._leader is not None
            self.outcomes[name] = self._outcome_of(name)
            if self._leader and not had_leader:
                for earlier in [n for n in self.outcomes if n != name]:
                    self.outcomes[earlier] = self._outcome_of(earlier)
        self.outcomes = {name: self.outcomes[name] for name in names}
        return self

    def _outcome_of(self, name: str) -> Outcome:
        documents = [one for one in self._job.documents if (one.address or "") == name]
        if not documents:
            return Outcome("unavailable", self._job.addresses.get(name) or "it was not fetched")
        outcome = self._read(name, documents)
        if not outcome.trusted:
            return outcome
        has_successor = bool(self._job.addresses.keys() - {name, *self.outcomes})
        if self._leader is None and not outcome.records and has_successor:
            return Outcome("unavailable", "it has no records to learn from")
        if version := outcome.new_version:
            if self._new and self._new.version.rules != version.rules:
                return Outcome(
                    "unavailable", "it needs rules of its own, which the next check makes"
                )
            self._new = self._new or Learned(version, outcome.profile or Profile())
            self._leader = self._new
            outcome = replace(outcome, rule_version=self._new.version.number)
        return self._keyed(name, outcome)

    def _read(self, name: str, documents: list[Document]) -> Outcome:
        job, known = self._job, self._known.get(name)
        own = self._records_of(name)
        versions = [*([self._new] if self._new else []), *job.memory.versions]
        active = self._leader
        if known and job.memory.active:
            fitting = (one for one in versions if one.version.number == known.version)
            active = replace(next(fitting, job.memory.active), profile=known.profile)
        number = active.version.number if active else None
        others = {r.key: r for one in self.outcomes.values() for r in one.records}
        elsewhere = (
            self._records | others | {r.key: r for r in job.memory.gone if r.key not in others}
        )
        for record in own:
            elsewhere.pop(record.key, None)
        memory = replace(
            job.memory,
            active=active,
            earlier=[one for one in versions if one.version.number != number],
            records=own,
            gone=list(elsewhere.values()),
        )
        adopt = None if name in self._sound else job.adopt
        job = replace(job, documents=documents, memory=memory, adopt=adopt)
        return self._check(job) if known or adopt or not active else self._introduce(job, active)

    def _introduce(self, job: Job, leader: Learned) -> Outcome:
        """A new address has no past, so its page is held against what another one taught."""
        rules = leader.version.rules
        try:
            pages = full_pages(job)
            extraction = extract(pages, rules)
        except (PageError, RuleError):
            return self._check(job)
        outage = find_outage(pages[0])
        found = sum(bool(extraction.cells(rule.name)) for rule in rules.live_fields)
        if not found and not rules.is_single and says_it_is_empty(pages[0]):
            return Outcome("ok", rule_version=leader.version.number, profile=leader.profile)
        is_thin = 2 * found <= len(rules.live_fields)
        if outage and (is_thin or (outage.is_announced and rules.is_single)):
            return Outcome("unavailable", outage.reason)
        failures = verify(extraction, leader.profile, {}, []).failures
        if is_thin or any(finding.feature != "fill" for finding in failures):
            return self._check(job)
        if is_product_watch(job):
            rules = SecondReading(job, leader, pages).best_rules
        return self._check(replace(job, adopt=rules))

    def _records_of(self, name: str) -> list[Record]:
        known = self._known.get(name, Address(0, Profile(), []))
        records = self._records | {record.key: record for record in known.variants}
        return [records[key] for key in known.keys if key in self._records]

    def _keyed(self, name: str, outcome: Outcome) -> Outcome:
        """A page that is one record is known by its address."""
        if not (self._leader and self._leader.version.rules.is_single) or self._records_of(name):
            return outcome
        key = blake2b(name.encode(errors="replace"), digest_size=8).hexdigest()
        return replace(outcome, records=[replace(r, key=key) for r in outcome.records], changes=[])

    def merged(self) -> Outcome:
        read = {name: outcome for name, outcome in self.outcomes.items() if outcome.trusted}
        if not read:
            return self._all_failed()
        records: dict[str, Record] = {}
        addresses = {}
        for name, outcome in self.outcomes.items():
            own = outcome.records if outcome.trusted else self._records_of(name)
            for record in own:
                self.owners.setdefault(record.key, name)
                records.setdefault(record.key, record)
            variants = [record for record in own if record.raw != records[record.key].raw]
            if address := self._remembered(name, [record.key for record in own], variants):
                addresses[name] = address
        reach = replace(self._job.memory.reach, addresses=addresses)
        return replace(
            self._health(read),
            records=list(records.values()),
            changes=self._changes(read, records),
            baseline=self._is_baseline,
            reach=None if reach == self._job.memory.reach else reach,
        )

    def _remembered(self, name: str, keys: list[str], variants: list[Record]) -> Address | None:
        outcome, known = self.outcomes[name], self._known.get(name)
        if not outcome.trusted or outcome.rule_version is None:
            return known and replace(known, keys=keys, variants=variants)
        profile = outcome.profile or (known or self._leader or Address(0, Profile(), [])).profile
        return Address(outcome.rule_version, profile, keys, variants)

    def _changes(self, read: dict[str, Outcome], records: dict[str, Record]) -> list[Change]:
        changes: dict[str, Change] = {}
        for name, outcome in read.items() if not self._is_baseline else ():
            # A new address takes its baseline, unless it is an old one in a new spelling.
            old = sum(record.key in self._records for record in outcome.records)
            is_respelled = not self._known or bool(self._known.keys() - self.outcomes.keys())
            has_past = name in self._known or (is_respelled and 2 * old > len(outcome.records))
            for change in outcome.changes:
                if change.kind == "removed":
                    if change.key not in records:
                        changes.setdefault(change.key, change)
                elif change.key in self._records:
                    if change.old and self.owners[change.key] == name:
                        changes[change.key] = replace(change, kind="changed")
                elif has_past:
                    record = records[change.key]
                    whole = replace(change, values=record.values, raw=record.raw)
                    if change.kind == "added" or change.key not in changes:
                        changes[change.key] = whole
        return sorted(changes.values(), key=lambda change: change.kind == "removed")

    def _health(self, read: dict[str, Outcome]) -> Outcome:
        """The watch's version is that of the address that last needed another."""
        job = self._job
        moved = [o for o in read.values() if o.new_version] or [
            o for o in read.values() if o.repair or (job.adopt and o.profile)
        ]
        speaker = (moved or list(read.values()))[0]
        active = job.memory.active
        number = speaker.rule_version if moved or not active else active.version.number
        troubles = {
            name: outcome.reason or outcome.status
            for name, outcome in self.outcomes.items()
            if outcome.status not in ("ok", "repaired")
        }
        proposals = (
            o.question or (None if o.trusted else o.repair) for o in self.outcomes.values()
        )
        question = next(filter(None, proposals), None)
        return replace(
            speaker,
            status="degraded" if troubles else speaker.status,
            reason=failures_in_words(troubles, len(self.outcomes)) if troubles else speaker.reason,
            rule_version=number,
            lost_fields=list(dict.fromkeys(n for o in read.values() for n in o.lost_fields)),
            new_version=self._new and self._new.version,
            profile=speaker.profile if speaker.rule_version == number else None,
            question=question and replace(question, from_version=number or 0),
        )

    def _all_failed(self) -> Outcome:
        outcomes = self.outcomes.values()
        worst = max(outcomes, key=lambda one: (one.repair is not None, one.status == "broken"))
        reasons = {name: outcome.reason or "" for name, outcome in self.outcomes.items()}
        active = self._job.memory.active
        number = active.version.number if active else None
        return replace(worst, reason=failures_in_words(reasons, len(reasons)), rule_version=number)


def _with_links(job: Job, outcome: Outcome, owners: dict[str, str]) -> Outcome:
    """As the user wrote it: the address after a redirect may hold a token that keeps changing."""
    only = job.documents[0].url
    links = {key: {_LINK.name: name or only} for key, name in owners.items()}
    links = {r.key: {_LINK.name: r.raw.get(_LINK.name)} for r in job.memory.records} | links  # type: ignore[assignment]
    records = [
        Record(r.key, r.raw | links[r.key], r.values | links[r.key]) for r in outcome.records
    ]
    changes = [
        replace(c, raw=c.raw | links[c.key], values=c.values | links[c.key])
        for c in outcome.changes
    ]
    return replace(outcome, records=records, changes=changes)
