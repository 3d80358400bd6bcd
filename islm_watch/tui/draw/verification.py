"""A watch's profile and its last verdict, by subject: the list as a whole, then each field."""

from dataclasses import dataclass

from textual.content import Content

from islm_watch.tui.draw.columns import Column
from islm_watch.tui.draw.profile_report import features, finding_lines, profile_report, result_badge
from islm_watch.tui.text import line
from islm_watch.tui.theme import GOOD, MUTED, STRONG, WARN
from islm_watch.tui.words import counted
from islm_watch.verify.model import FieldProfile, Finding, Profile, Verdict

WHOLE_LIST = "the whole list"
COLUMNS = [Column("Field"), Column("Result"), Column("H link"), Column("A label"), Column("I type")]


@dataclass
class Verification:
    learned: Profile | None
    verdict: Verdict | None

    @property
    def subjects(self) -> list[str]:
        profiles = [p for p in (self.learned, self.verdict and self.verdict.observed) if p]
        names = dict.fromkeys(name for profile in profiles for name in profile.fields)
        return [WHOLE_LIST, *names] if profiles else []

    @property
    def first_of_note(self) -> str:
        """What failed, else the first field."""
        fields = self.subjects[1:]
        flagged = [subject for subject in self.subjects if self._findings(subject)]
        return next(iter(flagged + fields), WHOLE_LIST)

    def cells(self, subject: str) -> list[Content]:
        result = result_badge(self._findings(subject)) if self.verdict else line("· learned", MUTED)
        if subject == WHOLE_LIST:
            return [line(subject, "italic"), result, *[Content()] * 3]
        learned, observed = self._sides(subject)
        pairs = zip(features(learned or observed), features(observed or learned), strict=True)
        moves = [line(old) if old == new else line(f"{old} → {new}", WARN) for old, new in pairs]
        return [line(subject, STRONG), result, *moves]

    def report(self, subject: str, width: int) -> list[Content]:
        if subject == WHOLE_LIST:
            return self._list_report(width)
        findings = finding_lines(self._findings(subject), width)
        gap = [Content()] if findings else []
        return [*findings, *gap, *profile_report(*self._sides(subject), width)]

    def _list_report(self, width: int) -> list[Content]:
        lines = []
        if learned := self.learned:
            runs, usual = counted(learned.runs, "verified run"), round(learned.count)
            lines.append(line(f"Learned from {runs}: usually {counted(usual, 'record')}."))
        if verdict := self.verdict:
            lines += [
                line(f"This run: {counted(round(verdict.observed.count), 'record')}."),
                Content(),
            ]
            lines += finding_lines(verdict.findings, width) or [
                line("✓ Every feature is as learned.", GOOD)
            ]
        return lines

    def _findings(self, subject: str) -> list[Finding]:
        field = None if subject == WHOLE_LIST else subject
        return [f for f in (self.verdict.findings if self.verdict else ()) if f.field == field]

    def _sides(self, name: str) -> tuple[FieldProfile | None, FieldProfile | None]:
        return (
            self.learned.fields.get(name) if self.learned else None,
            self.verdict.observed.fields.get(name) if self.verdict else None,
        )
