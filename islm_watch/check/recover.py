"""When verification objects: an outage, an empty list, an earlier design, or a repair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.grounds import Grounds, Weight
from islm_watch.check.model import Job, Learned, Outcome, Status
from islm_watch.lexicon.notices import NO_ITEMS
from islm_watch.page.tree import Page
from islm_watch.repair.case import Case
from islm_watch.repair.evidence import report_found, report_question, report_return
from islm_watch.repair.model import Repair
from islm_watch.repair.search import Found, search
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.tree import RuleVersion
from islm_watch.rules.typed import FORMATTED
from islm_watch.verify.checks import in_words, verify
from islm_watch.verify.frame import is_same_title, match_frame
from islm_watch.verify.layout import without_strays
from islm_watch.verify.model import Profile, Verdict
from islm_watch.verify.outage import Outage, find_outage, is_empty_list, is_notice

_SHORTEST_LIST = 3  # records that make a thin page a page of data after all
_SPECIFIC = 3  # fields that would not all be found on a stranger's page by chance


@dataclass
class Recovery:
    job: Job
    active: Learned
    pages: Sequence[Page]
    current: Trusted  # the active rules on these pages, not trusted yet
    verdict: Verdict

    def outcome(self) -> Outcome:
        if self.verdict.findings and self._absence.is_empty_list():
            return self._as_empty()
        if self._weight == "none":
            if outage := self._absence.unnoticed_outage():
                return self._untrusted("unavailable", outage.reason)
            if not self.job.missed_fields(self.active.version.rules):
                return self._as_it_is()
        return self._by_earlier_version() or self._by_search()

    @cached_property
    def _grounds(self) -> Grounds:
        return Grounds(self.current, self.active.profile, self.verdict)

    @cached_property
    def _weight(self) -> Weight:
        """On a page that looks like an outage, nothing odd is taken for news."""
        is_suspect = (
            self.verdict.findings and self._absence.is_unfamiliar() and self._absence.outage
        )
        return "firm" if is_suspect else self._grounds.weight

    @cached_property
    def _case(self) -> Case:
        memory, extraction = self.job.memory, self.current.extraction
        known = [*memory.records, *memory.gone]
        version, profile = self.active.version, self.active.profile
        spec, extras = self.job.spec, self.job.extras(version.rules)
        settled = self._grounds.settled
        return Case(
            version, profile, known, self.pages, extraction, self.verdict, spec, extras, settled
        )

    @cached_property
    def _absence(self) -> "Absence":
        return Absence(self.current, self.active.profile, self.verdict)

    def _by_earlier_version(self) -> Outcome | None:
        """Sites roll back, and some flip between two designs."""
        for earlier in filter(self._may_return_to, self.job.memory.earlier):
            extraction = self._read_by(earlier)
            if extraction and not self._grounds.objections(extraction):
                return self._return_to(earlier, extraction)
        return None

    def _read_by(self, earlier: Learned) -> Extraction | None:
        """What an earlier version reads, unless its own verification would call for a repair."""
        rules, now = earlier.version.rules, self.current.extraction
        if set(rules.lost_fields) - set(now.rules.lost_fields) and self.verdict.passed:
            return None  # mere doubts are no reason to give up a field
        if now.rules.lost_fields and rules.without(now.rules.lost_fields) == now.rules:
            return None  # it is the same design, and the search weighs whether a field is back
        extraction = extract(self.pages, rules)
        if not extraction.rows or (extraction.rows, rules.fields) == (now.rows, now.rules.fields):
            return None
        read = Trusted(self.job, self.pages[0], extraction, redesigned=True)
        verdict = verify(extraction, earlier.profile, read.pairs, [])
        is_sound = verdict.passed and Grounds(read, earlier.profile, verdict).weight != "firm"
        return extraction if is_sound else None

    def _return_to(self, earlier: Learned, extraction: Extraction) -> Outcome:
        """The first return is a repair. After it, a flip between known designs is no news."""
        number, profile = earlier.version.number, replace(earlier.profile, is_returned_to=True)
        trusted = Trusted(self.job, self.pages[0], extraction, redesigned=True)
        repair = report_return(self._case, extraction, trusted.pairs, number)
        is_flip = earlier.profile.is_returned_to or self.active.profile.is_returned_to
        if (not is_flip or self.job.repair == "off") and (held := self._held_back(repair)):
            return held
        outcome = trusted.under_version(number, profile, self.verdict, None if is_flip else repair)
        return replace(outcome, profile=outcome.profile or profile)

    def _may_return_to(self, earlier: Learned) -> bool:
        is_rejected = earlier.version.rules.fingerprint in self.job.memory.rejected
        return earlier.version.spec_digest == self.job.spec.digest and not is_rejected

    def _by_search(self) -> Outcome:
        outage = self._absence.outage
        found = search(self._case)
        if found and without_strays(found.extraction, self.active.profile):
            return (
                self._broken("the only value found is another item's")
                if self._weight == "firm"
                else self._as_it_is()
            )
        is_unchanged = found is not None and self._changes_nothing(found)
        if outage and not (
            found and self._absence.is_disproved_by(found, is_unchanged=is_unchanged)
        ):
            return self._untrusted("unavailable", outage.reason)
        if found is None and self._weight == "firm":
            return self._broken("no repair was found")
        if found and is_unchanged and self.job.repair != "off":
            return self._with_question(self._as_it_is(), found, self.active.version)
        if found is None or is_unchanged or not self._is_called_for(found):
            return self._as_it_is()
        if found.question and self.job.repair == "ask":
            found = found.question  # the user is asked anyway, and may as well be asked it all
        trusted = Trusted(self.job, self.pages[0], found.extraction, redesigned=True)
        repair = report_found(self._case, found, trusted.pairs)
        repair = replace(repair, doubts=repair.doubts + self._grounds.objections(found.extraction))
        if held := self._held_back(repair):
            return held
        outcome = trusted.under_new_version("repair", self.verdict, repair)
        assert outcome.new_version is not None
        return self._with_question(outcome, found, outcome.new_version)

    def _with_question(self, outcome: Outcome, found: Found, version: RuleVersion) -> Outcome:
        """The watch goes on without a doubtful field, which each later page weighs again."""
        asked = found.question
        if asked is None or asked.extraction.rules.fingerprint in self.job.memory.rejected:
            return outcome
        pairs = Trusted(self.job, self.pages[0], asked.extraction, redesigned=True).pairs
        question = report_question(self._case, asked, pairs, version)
        reason = outcome.reason if outcome.repair else "; ".join(question.doubts)
        return replace(outcome, question=question, reason=reason)

    def _is_called_for(self, found: Found) -> bool:
        return self._weight == "firm" or self._grounds.gains_by(found.extraction)

    def _changes_nothing(self, found: Found) -> bool:
        old, new = self.current.extraction, found.extraction
        return not found.doubts and new.rows == old.rows and new.rules.fields == old.rules.fields

    def _held_back(self, repair: Repair) -> Outcome | None:
        """Without firm grounds the watch goes on as it is, rather than stop for the user."""
        is_rejected = repair.new_rules.fingerprint in self.job.memory.rejected
        if not is_rejected and not repair.doubts and self.job.repair == "auto":
            return None
        if self._weight != "firm" and (is_rejected or repair.doubts or self.job.repair == "off"):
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

    def _as_empty(self) -> Outcome:
        nothing = Extraction(self.active.version.rules, self.current.extraction.pages)
        trusted = Trusted(self.job, self.pages[0], nothing)
        verdict = Verdict([], Profile())
        return trusted.under_version(self.active.version.number, self.active.profile, verdict)

    def _broken(self, ending: str, repair: Repair | None = None) -> Outcome:
        cause = repair.cause if repair else in_words(self.verdict.findings)
        return self._untrusted("broken", f"{cause}; {ending}", repair)

    def _untrusted(self, status: Status, reason: str, repair: Repair | None = None) -> Outcome:
        return Outcome(
            status, reason, self.active.version.number, verdict=self.verdict, repair=repair
        )


@dataclass
class Absence:
    current: Trusted  # the active rules on the page, not trusted yet
    profile: Profile
    verdict: Verdict

    @cached_property
    def outage(self) -> Outage | None:
        """A list that still stands in its frame outweighs a stray phrase, but not a headline."""
        page, extraction = self.current.page, self.current.extraction
        if self.verdict.passed and self.is_full(extraction):
            return None
        outage = find_outage(page, self.profile.frame)
        has_list = extraction.rules.records and extraction.rows
        is_stray = outage and has_list and not outage.is_announced
        return None if is_stray and match_frame(self.profile.frame, page).is_usual else outage

    def is_full(self, extraction: Extraction) -> bool:
        """A page that gives half as much data as usual is no outage, whatever else it says."""
        fields = extraction.rules.fields
        texts = [rule.name for rule in fields if rule.type not in ("url", "image")]
        learned = [self.profile.fields[name] for name in texts if name in self.profile.fields]
        usual = self.profile.count * sum(field.fill * field.length for field in learned)
        read = sum(len(text) for name in texts for text in extraction.texts(name))
        is_list = extraction.rules.records and len(extraction.rows) >= _SHORTEST_LIST
        return bool(is_list) and len(fields) > 1 and 2 * read >= usual > 0

    def unnoticed_outage(self) -> Outage | None:
        """Prose, a heading or a row of links can be read off an error page without a fault."""
        outage = self.outage if self.is_unfamiliar() else None
        is_typed = any(f.type not in ("text", "url") for f in self.current.extraction.rules.fields)
        return outage if outage and (outage.is_announced or not is_typed) else None

    def is_empty_list(self) -> bool:
        is_list = self.current.extraction.rules.records is not None
        return (
            is_list
            and self._has_no_records()
            and is_empty_list(self.current.page, self.profile.frame)
        )

    def is_disproved_by(self, found: Found, *, is_unchanged: bool) -> bool:
        """What is found on a page that looks like an outage is a stranger's, unless it is known."""
        rules, rows = found.extraction.rules, found.extraction.rows
        recognised = found.recognised
        is_whole = not found.doubts and not rules.lost_fields
        is_item = rules.is_single and len(rules.live_fields) > 1 and not rules.lost_fields
        is_announced = self.outage and self.outage.is_announced
        if found.confidence > 0.5 and (
            self.is_full(found.extraction) or (is_item and not is_announced)
        ):
            return True
        if is_announced:
            return is_whole and 2 * recognised > len(rules.fields if rules.is_single else rows)
        is_specific = len(rules.fields) >= _SPECIFIC
        if not rules.is_single:
            is_typed = any(rule.type in FORMATTED for rule in rules.fields)
            is_specific = (is_specific or is_typed) and len(rows) >= _SHORTEST_LIST
        return recognised > 0 or is_unchanged or (is_whole and is_specific)

    def _has_no_records(self) -> bool:
        """A table may say that it is empty in a row of its own."""
        rows = self.current.extraction.rows
        if len(rows) != 1 or self.current.pairs:
            return not rows
        texts = [str(value) for value in rows[0].values() if value]
        return len(set(texts)) == 1 and (not self.verdict.passed or bool(NO_ITEMS.search(texts[0])))

    def is_unfamiliar(self) -> bool:
        rules, rows, pairs = (
            self.current.extraction.rules,
            self.current.extraction.rows,
            self.current.pairs,
        )
        same = sum(rows[index] == record.raw for index, record in pairs.items())
        if rules.text:
            return 2 * same < len(self.current.job.memory.records)
        if same or (pairs and not rules.is_single):
            return False
        is_words = rules.is_single and rows and all(rule.type == "text" for rule in rules.fields)
        says_so = is_words and any(is_notice(str(text)) for text in rows[0].values())
        return says_so or not is_same_title(self.profile.frame, self.current.page)
