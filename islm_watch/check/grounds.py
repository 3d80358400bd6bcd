"""Which of verification's findings are grounds for a repair, and which rules a repair may move.

Moving a rule needs evidence that the page moved. Where the markup is as it was, a surprising
value is news or a doubt. What a user's filter leaves out is meant to be left out, and a column
that nobody asked for raises no alarm.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.page.tree import Element
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.filters import unfiltered
from islm_watch.rules.pairing import pair_records
from islm_watch.verify.checks import is_expected, verify
from islm_watch.verify.known import still_shows
from islm_watch.verify.layout import has_new_parts, is_laid_out_as_before, lineages_of, place_of
from islm_watch.verify.model import MASS, Finding, Profile, Verdict, split
from islm_watch.verify.wave_extent import passed_over

# firm: the watch stops unless a search explains it. slight: a search may help, but never stops it.
Weight: TypeAlias = Literal["firm", "slight", "none"]

_SWAP = 2  # fields, at the least, that look odd when columns change places
_OF_ANOTHER_KIND = ("type", "pattern", "characters", "uniqueness", "length")


@dataclass
class Grounds:
    current: Trusted  # the active rules on the page, not trusted yet
    profile: Profile
    verdict: Verdict

    @cached_property
    def weight(self) -> Weight:
        weights = {self._weigh(finding) for finding in self.verdict.findings}
        if "firm" in weights or self._may_have_swapped():
            return "firm"
        return "slight" if "slight" in weights else "none"

    @cached_property
    def settled(self) -> frozenset[str]:
        """The fields that stand in their usual markup under their usual label: none may move."""
        findings, extraction = self.verdict.findings, self.current.extraction
        if any(self._weigh(f) == "firm" for f in findings if f.field is None):
            return frozenset()
        unlabelled = {name for name, field in self.profile.fields.items() if not field.annotation}
        displaced = {f.field for f in findings if f.displaced and f.field in unlabelled}
        moved = {f.field for f in findings if f.feature in ("annotation", "role")}
        moved |= displaced if len(displaced) >= _SWAP else set()
        return frozenset(
            name
            for name, learned in self.profile.fields.items()
            if name not in moved and name in self.verdict.observed.fields
            if is_laid_out_as_before(extraction, name, learned) and not self._has_new_gaps(name)
        )

    def objections(self, found: Extraction) -> list[str]:
        """Why rules that a search has found may not take effect without the user."""
        read = self.current.extraction
        doubts = [
            f"{rule.name} would move, though its markup is as it was"
            for rule in found.rules.live_fields
            if rule.name in self.settled - self._extras
            if not set(read.texts(rule.name)) <= set(found.texts(rule.name))
        ]
        unwanted = set(map(place_of, self._filtered_out)) if self._filter_explains else set()
        if unwanted and (taken := unwanted.intersection(map(place_of, found.heads))):
            doubts.append(f"it would take in {len(taken)} items that your rules leave out")
        return doubts

    def gains_by(self, found: Extraction) -> bool:
        """On slight grounds, a repair must read more than the present rules do."""

        def values(extraction: Extraction) -> int:
            return sum(value is not None for row in extraction.rows for value in row.values())

        return values(found) > values(self.current.extraction)

    @cached_property
    def _extras(self) -> frozenset[str]:
        return self.current.job.extras(self.current.extraction.rules)

    def _weigh(self, finding: Finding) -> Weight:
        if finding.field is None:
            return self._weigh_list(finding)
        if finding.field in self._extras:
            return self._weigh_extra(finding, finding.field)
        if finding.severity == "fail":
            return "firm"
        if finding.feature == "fill":
            return self._weigh_gaps(finding.field)
        if finding.field not in self.settled:
            return "firm"
        if self._is_another_kind(finding.field):
            return "firm"
        # A figure in a labelled column may well move on to the next one: "last week".
        is_list = self.current.extraction.rules.records is not None
        is_labelled = self.profile.fields[finding.field].annotation
        return "firm" if finding.displaced and is_list and not is_labelled else "none"

    def _is_another_kind(self, name: str) -> bool:
        """A whole column of names has turned into figures, or one of figures into sentences."""
        extraction = self.current.extraction
        odd = {finding.feature for finding in self.verdict.findings if finding.field == name}
        is_figure = extraction.rules.types.get(name) in ("price", "number")
        is_other = "type" in odd or (is_figure and {"pattern", "length"} <= odd)
        return is_other and len(extraction.cells(name)) >= MASS

    def _weigh_list(self, finding: Finding) -> Weight:
        if finding.feature == "place":
            return "firm"
        if self._filter_explains:
            return "none"
        if finding.feature == "extent":
            return "none" if self._passes_over_the_usual else "firm"
        return "firm" if finding.severity == "fail" else "slight"

    def _weigh_extra(self, finding: Finding, name: str) -> Weight:
        """Under another header, a table's column would show its neighbour's values."""
        extraction = self.current.extraction
        elements = [cell.element for cell in extraction.cells(name)[:1]]
        if finding.feature == "annotation" and any(map(_is_in_table, elements)):
            return "firm"
        is_gone = finding.feature == "fill" and finding.severity == "fail"
        is_useful = any(rule.name == name and not rule.extra for rule in extraction.rules.fields)
        return "slight" if is_gone and is_useful else "none"

    def _has_new_gaps(self, name: str) -> bool:
        """Values that went elsewhere still show, or have left new markup in their records."""
        extraction, pairs = self.current.extraction, self.current.pairs
        rows = enumerate(extraction.rows)
        news = (i for i, row in rows if not row[name] and (i not in pairs or pairs[i].raw != row))
        lacking = {i: extraction.heads[i] for i in news}
        had = ((head, pairs[i].raw.get(name)) for i, head in lacking.items() if i in pairs)
        if any(isinstance(text, str) and still_shows(head, text) for head, text in had):
            return True
        return has_new_parts(list(lacking.values()), self.profile)

    def _weigh_gaps(self, name: str) -> Weight:
        if not self._has_new_gaps(name):
            return "none"
        is_asked_for = bool(self.current.job.spec.fields)
        return "firm" if is_asked_for or is_expected(self.profile.fields[name]) else "slight"

    def _may_have_swapped(self) -> bool:
        """Unlabelled columns can change places and leave the markup as it was."""
        odd = {f.field for f in self.verdict.findings if f.feature in _OF_ANOTHER_KIND}
        unlabelled = {name for name, field in self.profile.fields.items() if not field.annotation}
        is_list = self.current.extraction.rules.records is not None
        return is_list and not self.current.pairs and len(odd & unlabelled - self._extras) >= _SWAP

    @cached_property
    def _passes_over_the_usual(self) -> bool:
        """Records have moved to a list that was always left out, such as the closed ones."""
        others = split(lineages_of(passed_over(self.current.extraction)))
        has_blanks = self.verdict.observed.skipped > self.profile.skipped
        return bool(others) and set(others) <= set(split(self.profile.others)) and not has_blanks

    @cached_property
    def _whole_list(self) -> Extraction:
        read = self.current.extraction
        scoped = replace(read.rules, within=None, exclude=())  # as these pages are already
        rules = unfiltered(scoped)
        spec = self.current.job.spec
        is_users = spec.records or any(field.required for field in spec.fields)
        if not is_users or rules == scoped:
            return read
        whole = extract(read.pages, rules)
        whole.skipped = 0  # a path that has lost its only condition takes menus and the like too
        return whole

    @cached_property
    def _filtered_out(self) -> set[Element]:
        return set(self._whole_list.heads) - set(self.current.extraction.heads)

    @cached_property
    def _filter_explains(self) -> bool:
        """Without the user's filter, the list would be as whole as ever."""
        whole, read = self._whole_list, self.current.extraction
        if not self._filtered_out or read.rules.records is None:
            return False
        known = self.current.job.memory.records
        pairs = pair_records(whole, known)
        required = {rule.name for rule in read.rules.fields if rule.required}
        findings = verify(whole, self.profile, pairs, known).findings
        if any(f.feature == "extent" or (f.displaced and f.field in required) for f in findings):
            return False
        if read.rows:
            return True
        # With nothing left, a class that the filter asks for may have been renamed.
        is_readable = not any(f.severity == "fail" and f.field not in required for f in findings)
        is_plain = len(known) < MASS or "not(" in read.rules.records
        return is_readable and (is_plain or not has_new_parts(whole.heads, self.profile))


def _is_in_table(element: Element | None) -> bool:
    return element is not None and any(e.tag == "td" for e in (element, *element.iterancestors()))
