"""A verification's subjects as table rows, and each one in detail."""

from functools import partial

from textual.content import Content

from islm_watch.tui.draw.columns import Column
from islm_watch.tui.draw.profile_report import features, finding_lines, profile_report, result_badge
from islm_watch.tui.draw.sections import side_by_side
from islm_watch.tui.model.verification import WHOLE_LIST, Verification
from islm_watch.tui.text import line
from islm_watch.tui.theme import BAD, GOOD, MUTED, STRONG, WARN
from islm_watch.wording import counted

COLUMNS = [Column("Field"), Column("Result"), Column("H link"), Column("A label"), Column("I type")]


def subject_cells(verification: Verification, subject: str) -> list[Content]:
    result = _result(verification, subject)
    if subject == WHOLE_LIST:
        return [line(subject), result, *[Content()] * 3]
    learned, observed = verification.sides(subject)
    observed = observed if observed and observed.fill else None
    pairs = zip(features(learned or observed), features(observed or learned), strict=True)
    moves = [line(old) if old == new else line(f"{old} → {new}", WARN) for old, new in pairs]
    return [line(subject, STRONG), result, *moves]


def subject_report(verification: Verification, subject: str, width: int) -> list[Content]:
    if subject == WHOLE_LIST:
        return _list_report(verification, width)
    findings = verification.findings(subject)
    comparison = partial(profile_report, *verification.sides(subject))
    if not findings:
        return comparison(width)
    return side_by_side(lambda room: [*finding_lines(findings, room), Content()], comparison, width)


def _result(verification: Verification, subject: str) -> Content:
    """A field that gave no value has not passed, though nothing speaks against it."""
    findings, observed = verification.findings(subject), verification.sides(subject)[1]
    if subject in verification.lost:
        return line("✗ lost", BAD)
    if verification.verdict is None:
        return line("· learned", MUTED)
    if subject != WHOLE_LIST and not findings and not (observed and observed.fill):
        return line("– empty", MUTED)
    return result_badge(findings)


def _list_report(verification: Verification, width: int) -> list[Content]:
    lines = []
    if learned := verification.learned:
        runs, usual = counted(learned.runs, "verified run"), counted(round(learned.count), "record")
        lines.append(line(f"Learned from {runs}: usually {usual}."))
    if verdict := verification.verdict:
        lines += [line(f"This run: {counted(round(verdict.observed.count), 'record')}."), Content()]
        lines += finding_lines(verdict.findings, width) or [line("✓ Nothing is amiss.", GOOD)]
    return lines
