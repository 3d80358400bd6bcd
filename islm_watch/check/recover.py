"""When verification objects: an outage, an empty list, an earlier design, or a repair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from islm_watch.check.conclude import Trusted
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.page.tree import Page
from islm_watch.repair.case import Case
from islm_watch.repair.evidence import (
    Samples,
    block_matches,
    field_evidence,
    plain_evidence,
    summary,
)
from islm_watch.repair.model import FieldEvidence, Repair, Source
from islm_watch.repair.search import Found, search
from islm_watch.rules.extract import Extraction, extract
from islm_watch.verify.model import Verdict
from islm_watch.verify.outage import Outage, find_outage, is_empty_list
from islm_watch.verify.verdict import in_words, verify


@dataclass
class Recovery:
    job: Job
    active: Learned
    pages: Sequence[Page]
    current: Trusted  # the active rules on these pages, not trusted yet
    verdict: Verdict

    def outcome(self) -> Outcome:
        rules, rows = self.active.version.rules, self.current.extraction.rows
        if not rows and rules.records and is_empty_list(self.pages[0], self.active.profile.frame):
            return self._as_it_is(Verdict([], self.verdict.observed))
        if earlier := self._earlier_version():
            return earlier
        found = None if rules.text else search(self._case)
        if self._outage and not self._shows_known_data(found):
            return self._untrusted("unavailable", self._outage.reason)
        if found is None:
            is_harmless = self.verdict.passed and (rules.text or not self.verdict.findings)
            return (
                self._as_it_is(self.verdict) if is_harmless else self._broken("no repair was found")
            )
        if self._changes_nothing(found):
            return self._as_it_is(self.verdict)
        return self._repaired(found)

    @cached_property
    def _case(self) -> Case:
        memory, learned = self.job.memory, self.active
        known = [*memory.records, *memory.gone]
        return Case(
            learned.version.rules,
            learned.profile,
            known,
            self.pages,
            self.current.extraction,
            self.verdict,
            self.job.spec.locale,
        )

    @cached_property
    def _outage(self) -> Outage | None:
        return find_outage(self.pages[0], self.active.profile.frame)

    def _shows_known_data(self, found: Found | None) -> bool:
        """A list on a page that looks like an outage is a stranger's until shown otherwise."""
        assert self._outage is not None
        if found is None:
            return False
        if self._outage.is_announced or self._case.rules.is_single:
            return found.proposal.recognised >= min(
                2, len(self._case.rules.fields), len(self._case.known) + self._case.rules.is_single
            )
        return (
            found.proposal.recognised > 0
            or self._changes_nothing(found)
            or (
                len(found.extraction.rows) > 2
                and not found.doubts
                and not found.extraction.rules.lost_fields
            )
        )

    def _changes_nothing(self, found: Found) -> bool:
        old, new = self.current.extraction, found.extraction
        return (
            not found.doubts
            and new.rows == old.rows
            and new.rules.lost_fields == old.rules.lost_fields
        )

    def _earlier_version(self) -> Outcome | None:
        """Sites roll back, and some flip between two designs."""
        for earlier in self.job.memory.earlier:
            version, rules = earlier.version, earlier.version.rules
            if (
                version.spec_digest != self.job.spec.digest
                or rules.fingerprint in self.job.memory.rejected
                or rules.lost_fields
            ):
                continue
            trusted = Trusted(self.job, self.pages[0], extract(self.pages, rules), redesigned=True)
            if trusted.extraction.rows == self.current.extraction.rows:
                continue
            verdict = verify(trusted.extraction, earlier.profile, {}, [])
            if not verdict.findings:
                reason = f"version {version.number} reads the page, and passes its own verification"
                fields = plain_evidence(
                    self.active.version.rules, rules, self._samples(trusted), reason
                )
                words = f"the site is back to the design of rule version {version.number}"
                repair = self._repair(trusted, fields, "earlier version", words, [])
                return self._held_back(repair) or trusted.under_version(
                    version.number, earlier.profile, self.verdict, repair
                )
        return None

    def _repaired(self, found: Found) -> Outcome:
        trusted = Trusted(self.job, self.pages[0], found.extraction, redesigned=True)
        samples, profile = self._samples(trusted), self.active.profile
        fields = [
            field_evidence(c, self._case.learned(c.old.name), samples)
            for c in found.proposal.choices
        ]
        was = next((word[1:-1] for word in profile.markup if word.startswith("<")), "")
        words = summary(self.active.version.rules, found.extraction, fields, was)
        repair = self._repair(trusted, fields, found.proposal.source, words, found.doubts)
        return self._held_back(repair) or trusted.under_new_version("repair", self.verdict, repair)

    def _held_back(self, repair: Repair) -> Outcome | None:
        """A watch that only lacks a field goes on as it is, rather than wait for the user."""
        is_rejected = repair.new_rules.fingerprint in self.job.memory.rejected
        if not is_rejected and repair.state == "applied" and self.job.repair != "off":
            return None
        if not self.verdict.findings and (is_rejected or repair.doubts or self.job.repair == "off"):
            return self._as_it_is(self.verdict)
        if is_rejected:
            return self._broken("the only repair found is one that you rejected")
        if self.job.repair == "off":
            return self._broken("repair is off")
        waiting = "; ".join(["a repair awaits approval", *repair.doubts])
        return self._untrusted("broken", f"{self._cause}; {waiting}", repair)

    def _repair(
        self,
        trusted: Trusted,
        fields: list[FieldEvidence],
        source: Source,
        words: str,
        doubts: list[str],
    ) -> Repair:
        extraction: Extraction = trusted.extraction
        return Repair(
            state="pending" if doubts or self.job.repair == "ask" else "applied",
            cause=self._cause,
            summary=words,
            from_version=self.active.version.number,
            old_rules=self.active.version.rules,
            new_rules=extraction.rules,
            source=source,
            record_count=len(extraction.rows),
            fields=fields,
            blocks=block_matches(extraction, trusted.pairs, self.current.extraction),
            doubts=doubts,
        )

    @property
    def _cause(self) -> str:
        return in_words(self.verdict.findings) or "a lost field is on the page again"

    def _samples(self, trusted: Trusted) -> Samples:
        return Samples(trusted.extraction, trusted.pairs, self._case.known)

    def _as_it_is(self, verdict: Verdict) -> Outcome:
        return self.current.under_version(self.active.version.number, self.active.profile, verdict)

    def _broken(self, ending: str) -> Outcome:
        return self._untrusted("broken", f"{self._cause}; {ending}")

    def _untrusted(self, status: str, reason: str, repair: Repair | None = None) -> Outcome:
        return Outcome(
            status, reason, self.active.version.number, verdict=self.verdict, repair=repair
        )
