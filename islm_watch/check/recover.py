"""When verification objects: an outage, an empty list, an earlier design, or a repair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from islm_watch.check.conclude import Trusted
from islm_watch.check.model import Job, Learned, Outcome, Status
from islm_watch.page.tree import Page
from islm_watch.repair.case import Case
from islm_watch.repair.earlier import earlier_design
from islm_watch.repair.model import Repair
from islm_watch.repair.report import report_found, report_return
from islm_watch.repair.search import Found, search
from islm_watch.rules.extract import Extraction
from islm_watch.rules.typed import FORMATTED
from islm_watch.verify.frame import is_same_title, match_frame
from islm_watch.verify.model import Verdict
from islm_watch.verify.outage import Outage, find_outage, is_empty_list, is_notice
from islm_watch.verify.phrases import NO_ITEMS
from islm_watch.verify.verdict import in_words

_SHORTEST_LIST = 3  # records that make a thin page a page of data after all


@dataclass
class Recovery:
    job: Job
    active: Learned
    pages: Sequence[Page]
    current: Trusted  # the active rules on these pages, not trusted yet
    verdict: Verdict

    def outcome(self) -> Outcome:
        rules = self.active.version.rules
        if (
            not self.verdict.findings
            and self._may_be_foreign()
            and self._outage
            and self._is_down(self._outage)
        ):
            return self._untrusted("unavailable", self._outage.reason)
        if not self.verdict.findings and not rules.lost_fields:
            return self._as_it_is()
        if (
            rules.records
            and self._has_no_records()
            and is_empty_list(self.pages[0], self.active.profile.frame)
        ):
            self.current = Trusted(
                self.job, self.pages[0], Extraction(rules, self.current.extraction.pages)
            )
            self.verdict = Verdict([], self.verdict.observed)
            return self._as_it_is()
        return self._by_earlier_version() or self._by_search()

    @cached_property
    def _case(self) -> Case:
        memory, extraction = self.job.memory, self.current.extraction
        known = [*memory.records, *memory.gone]
        version, profile = self.active.version, self.active.profile
        return Case(version, profile, known, self.pages, extraction, self.verdict, self.job.spec)

    @cached_property
    def _outage(self) -> Outage | None:
        page, frame = self.pages[0], self.active.profile.frame
        outage = find_outage(page, frame)
        has_list = self.active.version.rules.records and self.current.extraction.rows
        if outage and has_list and not outage.is_announced and match_frame(frame, page).is_usual:
            return None
        return outage

    def _has_no_records(self) -> bool:
        """A table may say that it is empty in a row of its own."""
        rows = self.current.extraction.rows
        if len(rows) != 1 or self.current.pairs:
            return not rows
        texts = [str(value) for value in rows[0].values() if value]
        return len(set(texts)) == 1 and (not self.verdict.passed or bool(NO_ITEMS.search(texts[0])))

    def _is_down(self, outage: Outage) -> bool:
        """For a page that the rules read without a fault."""
        rules = self.active.version.rules
        is_specific = any(rule.type not in ("text", "url") for rule in rules.fields)
        return outage.is_announced or not is_specific

    def _may_be_foreign(self) -> bool:
        """Prose, a heading or a row of links can be read off an error page as well."""
        rules, frame = self.active.version.rules, self.active.profile.frame
        known, rows = self.job.memory.records, self.current.extraction.rows
        same = sum(rows[index] == record.raw for index, record in self.current.pairs.items())
        if rules.text:
            return 2 * same < len(known)
        if same or (self.current.pairs and not rules.is_single):
            return False
        if rules.is_single and all(rule.type == "text" for rule in rules.fields):
            return not is_same_title(frame, self.pages[0]) or any(
                map(is_notice, map(str, rows[0].values()))
            )
        return not is_same_title(frame, self.pages[0])

    def _by_earlier_version(self) -> Outcome | None:
        """Sites roll back, and some flip between two designs."""
        memory = self.job.memory
        for earlier in memory.earlier:
            version = earlier.version
            if (
                version.spec_digest != self.job.spec.digest
                or version.rules.fingerprint in memory.rejected
            ):
                continue
            if extraction := earlier_design(self._case, version.rules, earlier.profile):
                trusted = Trusted(self.job, self.pages[0], extraction, redesigned=True)
                repair = report_return(self._case, extraction, trusted.pairs, version.number)
                held = self._held_back(repair)
                return held or trusted.under_version(
                    version.number, earlier.profile, self.verdict, repair
                )
        return None

    def _by_search(self) -> Outcome:
        found = search(self._case) if self._is_worth_searching() else None
        if self._outage and not (found and self._shows_the_data(found, self._outage)):
            return self._untrusted("unavailable", self._outage.reason)
        if found is None:
            return (
                self._broken("no repair was found") if self.verdict.findings else self._as_it_is()
            )
        if self._changes_nothing(found):
            return self._as_it_is()
        trusted = Trusted(self.job, self.pages[0], found.extraction, redesigned=True)
        repair = report_found(self._case, found, trusted.pairs)
        return self._held_back(repair) or trusted.under_new_version("repair", self.verdict, repair)

    def _is_worth_searching(self) -> bool:
        is_down = self._outage is not None and self._outage.is_announced
        return not is_down or self._case.recogniser.count > 0

    def _shows_the_data(self, found: Found, outage: Outage) -> bool:
        """What is found on a page that looks like an outage is a stranger's until shown otherwise."""
        rules, recognised = found.extraction.rules, found.proposal.recognised
        is_whole = not found.doubts and not rules.lost_fields
        if outage.is_announced:
            return is_whole and 2 * recognised > len(
                rules.fields if rules.is_single else found.extraction.rows
            )
        if rules.is_single:
            is_item = is_whole and len(rules.fields) > 2
            return recognised > 0 or self._changes_nothing(found) or is_item
        is_specific = len(rules.fields) > 2 or any(rule.type in FORMATTED for rule in rules.fields)
        is_list = is_whole and len(found.extraction.rows) >= _SHORTEST_LIST and is_specific
        return recognised > 0 or self._changes_nothing(found) or is_list

    def _changes_nothing(self, found: Found) -> bool:
        old, new = self.current.extraction, found.extraction
        return not found.doubts and new.rows == old.rows and new.rules.fields == old.rules.fields

    def _held_back(self, repair: Repair) -> Outcome | None:
        """A watch that only lacks a field goes on as it is, rather than stop for the user."""
        is_rejected = repair.new_rules.fingerprint in self.job.memory.rejected
        if not is_rejected and not repair.doubts and self.job.repair == "auto":
            return None
        if not self.verdict.findings and (is_rejected or repair.doubts or self.job.repair == "off"):
            return self._as_it_is()
        if is_rejected:
            return self._broken("the only repair found is one that you rejected")
        if self.job.repair == "off":
            return self._broken("repair is off")
        return self._broken(
            "; ".join(["a repair awaits approval", *repair.doubts]), repair.pending()
        )

    def _as_it_is(self) -> Outcome:
        number, profile = self.active.version.number, self.active.profile
        return self.current.under_version(number, profile, self.verdict)

    def _broken(self, ending: str, repair: Repair | None = None) -> Outcome:
        cause = repair.cause if repair else in_words(self.verdict.findings)
        return self._untrusted("broken", f"{cause}; {ending}", repair)

    def _untrusted(self, status: Status, reason: str, repair: Repair | None = None) -> Outcome:
        return Outcome(
            status, reason, self.active.version.number, verdict=self.verdict, repair=repair
        )
