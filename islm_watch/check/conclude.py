"""Turn a trusted extraction into an outcome: records, changes, rule version and profile."""

from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from islm_watch.changes import Comparison
from islm_watch.check.fingerprint import markup_of
from islm_watch.check.model import Job, Outcome, Status
from islm_watch.check.pages import agreeing_fast_pages, is_closed, is_framed_as_before
from islm_watch.identity import Pairs
from islm_watch.page.tree import Page
from islm_watch.repair.model import Repair
from islm_watch.repair.wording import lost_in_words
from islm_watch.rules.extract import Extraction
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.tree import Origin, RuleVersion
from islm_watch.verify.frame import begins_as_usual, frame_digests, learn_frame, notes_on
from islm_watch.verify.model import Fingerprint, Frame, Profile, Verdict
from islm_watch.verify.profile import learn, observe

_FRAME_EVERY = 20  # learning runs; the frame drifts slowly and costs a walk over the whole page


@dataclass
class Trusted:
    job: Job
    page: Page  # the whole first page
    extraction: Extraction
    redesigned: bool = False

    @cached_property
    def pairs(self) -> Pairs:
        memory = self.job.memory
        return pair_records(
            self.extraction, memory.records, memory.gone, redesigned=self.redesigned
        )

    def under_new_version(
        self, origin: Origin, verdict: Verdict | None = None, repair: Repair | None = None
    ) -> Outcome:
        job = self.job
        version = RuleVersion(
            job.memory.last_version + 1, self.extraction.rules, origin, job.spec.digest
        )
        outcome = self._outcome(version.number, verdict, repair)
        return replace(outcome, new_version=version, profile=self._fresh_profile(outcome))

    def under_version(
        self, number: int, profile: Profile, verdict: Verdict, repair: Repair | None = None
    ) -> Outcome:
        """A run that shows the same records as the last one has nothing to teach."""
        outcome = self._outcome(number, verdict, repair)
        is_framed = is_framed_as_before(self.job, self.page, profile.frame)
        if outcome.records == self.job.memory.records and not verdict.findings and is_framed:
            return outcome
        learned = learn(profile, observe(self.extraction) if self.redesigned else verdict.observed)
        is_due = verdict.findings or not is_framed or learned.runs % _FRAME_EVERY == 0
        if self.extraction.rows and is_due:
            learned = replace(learned, frame=self._frame(profile.frame))
        return replace(outcome, profile=learned)

    def relearned(self, number: int) -> Outcome:
        """The user says that this is what the data looks like now."""
        outcome = self._outcome(number, None, None)
        profile, extraction = self._fresh_profile(outcome), self.extraction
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

    def _outcome(self, number: int, verdict: Verdict | None, repair: Repair | None) -> Outcome:
        job, rules = self.job, self.extraction.rules
        comparison = Comparison(
            rules, job.memory.records, job.memory.gone, job.now, job.ignore, self.redesigned
        )
        records = comparison.records(self.extraction.rows, self.pairs)
        lost = job.missed_fields(rules)
        status: Status = "degraded" if lost else "repaired" if repair else "ok"
        return Outcome(
            status,
            reason=repair.summary if repair else lost_in_words(lost) if lost else None,
            rule_version=number,
            lost_fields=lost,
            records=records,
            changes=comparison.changes(records, self.pairs),
            verdict=verdict,
            repair=repair,
        )

    def _frame(self, before: Frame) -> Frame:
        """A page that was cut off after its list teaches nothing of how the pages end."""
        closed = all(map(is_closed, self.job.documents))
        if before.is_closed and not closed and begins_as_usual(before, self.page):
            return before
        return replace(learn_frame(self.extraction, self.page), is_closed=closed)

    def _fresh_profile(self, outcome: Outcome) -> Profile:
        """A lost field keeps its profile, by which it is recognised when it returns."""
        seen, active = observe(self.extraction), self.job.memory.active
        before = active.profile if active else Profile()
        if not seen.count:
            return before
        absent = {r.name for r in self.extraction.rules.fields if not self.extraction.cells(r.name)}
        kept = {name: field for name, field in before.fields.items() if name in absent}
        fast = agreeing_fast_pages(self.job, self.extraction)
        markup = markup_of(fast, self.extraction.rules) if fast else None
        return replace(
            seen,
            fields=seen.fields | kept,
            frame=self._frame(Frame()),
            fingerprint=markup.fingerprint(outcome.records) if markup else Fingerprint(),
            fast_tree=fast is not None,
        )
