"""Turn a trusted extraction into an outcome: records, changes, rule version and profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from islm_watch.changes import Comparison
from islm_watch.check.fingerprint import take_fingerprint
from islm_watch.check.model import Job, Outcome, Status
from islm_watch.check.noise import Noise
from islm_watch.check.pages import is_closed, is_framed_as_before
from islm_watch.identity import Change, Pairs, Record
from islm_watch.page.tree import Page
from islm_watch.repair.model import Repair, lost_in_words
from islm_watch.rules.extract import Extraction
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.sameness import Sameness
from islm_watch.rules.tree import Origin, RuleVersion
from islm_watch.verify.frame import begins_as_usual, frame_digests, learn_frame, notes_on
from islm_watch.verify.model import Fingerprint, Frame, Habit, Profile, Verdict
from islm_watch.verify.profile import learn, observe

_FRAME_EVERY = 20  # learning runs; the frame drifts slowly and costs a walk over the whole page


@dataclass
class Trusted:
    job: Job
    page: Page  # the whole first page
    extraction: Extraction
    redesigned: bool = False
    taken: Fingerprint | None = None  # where the caller has it already

    @cached_property
    def pairs(self) -> Pairs:
        memory = self.job.memory
        return pair_records(
            self.extraction,
            memory.records,
            memory.gone,
            redesigned=self.redesigned,
            own_key=bool(self.job.spec.key),
        )

    def under_new_version(
        self, origin: Origin, verdict: Verdict | None = None, repair: Repair | None = None
    ) -> Outcome:
        job = self.job
        name = None if self.page.format in ("html", "json") else self.page.format
        rules = replace(self.extraction.rules, format=name)
        version = RuleVersion(job.memory.last_version + 1, rules, origin, job.spec.digest)
        outcome = self._outcome(version.number, verdict, repair)
        return replace(outcome, new_version=version, profile=self._fresh_profile())

    def under_version(
        self, number: int, profile: Profile, verdict: Verdict, repair: Repair | None = None
    ) -> Outcome:
        """A run that shows the same records as the last one has nothing to teach."""
        outcome = self._outcome(number, verdict, repair)
        # A list that is doubted leaves no fingerprint, and so is measured again on the next page.
        taken = (
            Fingerprint() if verdict.findings else self.taken or take_fingerprint(self.extraction)
        )
        is_framed = is_framed_as_before(self.job, self.page, profile.frame)
        is_same = outcome.records == self.job.memory.records and not self.redesigned
        if is_same and not verdict.findings and is_framed:
            if taken == profile.fingerprint:
                return outcome
            return replace(outcome, profile=replace(profile, fingerprint=taken))
        learned = learn(profile, observe(self.extraction) if self.redesigned else verdict.observed)
        is_due = learned.runs > profile.runs and learned.runs % _FRAME_EVERY == 0
        if self.extraction.rows and (is_due or verdict.findings or not is_framed):
            learned = replace(learned, frame=self._frame(profile.frame))
        return replace(outcome, profile=self._stamped(replace(learned, fingerprint=taken)))

    def relearned(self, number: int) -> Outcome:
        """The user says that this is what the data looks like now."""
        outcome = self._outcome(number, None, None)
        profile, extraction = self._fresh_profile(), self.extraction
        empty = [
            rule.name for rule in extraction.rules.live_fields if not extraction.cells(rule.name)
        ]
        optional = {
            n: replace(profile.fields[n], fill=0.0, least_fill=0.0)
            for n in empty
            if n in profile.fields
        }
        active = self.job.memory.active
        is_return = active is not None and active.version.number != number
        profile = replace(profile, fields=profile.fields | optional, is_returned_to=is_return)
        if not extraction.rows:
            notes = frame_digests(notes_on(self.page, profile.frame))
            profile = replace(profile, empty_notes=notes)
        return replace(outcome, profile=profile)

    @cached_property
    def _compared(self) -> tuple[list[Record], list[Change], dict[str, Habit]]:
        job, memory, rules = self.job, self.job.memory, self.extraction.rules
        sameness = Sameness(job.now, self._before.read_at, self.page.language)
        comparison = Comparison(
            rules,
            memory.records,
            memory.gone,
            sameness,
            job.ignore,
            self.redesigned,
            self._returning(),
        )
        records = comparison.records(self.extraction.rows, self.pairs)
        noise = Noise(job, rules, sameness, len(records))
        return records, *noise.sift(comparison.changes(records, self.pairs))

    def _outcome(self, number: int, verdict: Verdict | None, repair: Repair | None) -> Outcome:
        job, rules = self.job, self.extraction.rules
        records, changes, _ = self._compared
        lost = job.missed_fields(rules)
        status: Status = "degraded" if lost else "repaired" if repair else "ok"
        return Outcome(
            status,
            reason=repair.summary if repair else lost_in_words(lost) if lost else None,
            rule_version=number,
            lost_fields=lost,
            records=records,
            changes=changes,
            verdict=verdict,
            repair=repair,
        )

    @property
    def _before(self) -> Profile:
        active = self.job.memory.active
        return active.profile if active else Profile()

    def _is_lost_before(self, name: str) -> bool:
        active = self.job.memory.active
        return active is not None and name in active.version.rules.lost_fields

    def _returning(self) -> dict[str, dict[str, Record]]:
        """The last values of the fields that are back. A single record's first value is news."""
        rules, withheld = self.extraction.rules, self._before.withheld
        names = (rule.name for rule in rules.live_fields if self._is_lost_before(rule.name))
        return {n: withheld.get(n, {}) for n in names if n in withheld or not rules.is_single}

    def _stamped(self, profile: Profile) -> Profile:
        """With what the next comparison needs, whichever rule version makes it."""
        known, before = self.job.memory.records, self._before.withheld
        last = {
            name: before.get(name, {}) if self._is_lost_before(name) else _values_of(name, known)
            for name in self.extraction.rules.lost_fields
        }
        withheld = {name: values for name, values in last.items() if values}
        return replace(profile, read_at=self.job.now, withheld=withheld, habits=self._compared[2])

    def _frame(self, before: Frame) -> Frame:
        """A page that was cut off after its list teaches nothing of how the pages end."""
        closed = all(map(is_closed, self.job.documents))
        if before.is_closed and not closed and begins_as_usual(before, self.page):
            return before
        return replace(learn_frame(self.extraction, self.page), is_closed=closed)

    def _fresh_profile(self) -> Profile:
        """A lost field keeps its profile, by which it is recognised when it returns."""
        seen, before = self._stamped(observe(self.extraction)), self._before
        if not seen.count:
            return before
        absent = {r.name for r in self.extraction.rules.fields if not self.extraction.cells(r.name)}
        kept = {name: field for name, field in before.fields.items() if name in absent}
        return replace(
            seen,
            fields=seen.fields | kept,
            frame=self._frame(Frame()),
            fingerprint=take_fingerprint(self.extraction),
        )


def _values_of(name: str, records: Sequence[Record]) -> dict[str, Record]:
    names = (name, f"{name}_currency")
    return {
        r.key: Record("", {name: r.raw.get(name)}, {n: r.values[n] for n in names if n in r.values})
        for r in records
    }
