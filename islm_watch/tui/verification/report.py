"""A verification in text: its subjects as table rows, and each one's features in detail."""

from functools import partial
from typing import Any

from textual.content import Content

from islm_watch.tui.charts import share_bar
from islm_watch.tui.layout import Column, hanging, side_by_side, table
from islm_watch.tui.text import NOTHING, cell, fit, line
from islm_watch.tui.theme import ACCENT, BAD, GOOD, INFO, MUTED, STRONG, WARN
from islm_watch.tui.verification.model import WHOLE_LIST, Verification
from islm_watch.verify.model import FieldProfile, Finding, Shares
from islm_watch.wording import counted

COLUMNS = [Column("Field"), Column("Result"), Column("H link"), Column("A label"), Column("I type")]
COMMONEST = 4  # entries of a distribution, from each side
WIDEST_BAR = 30
NOTABLE_SHIFT = 0.25  # only marks a row for the eye; the findings say what failed

Row = list[Content]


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


def finding_lines(findings: list[Finding], width: int) -> list[Content]:
    lines = []
    for finding in sorted(findings, key=lambda finding: finding.severity != "fail"):
        lines += hanging(fit(result_badge([finding]), 10), line(finding.message), width)
    return lines


def result_badge(findings: list[Finding]) -> Content:
    if any(finding.severity == "fail" for finding in findings):
        return line("✗ failed", BAD)
    return line("▲ doubt", WARN) if findings else line("✓ passed", GOOD)


def features(profile: FieldProfile | None) -> tuple[str, str, str]:
    """H, A and I, each in a word or two."""
    if profile is None:
        return "–", "–", "–"
    kind = max(profile.kinds, key=profile.kinds.__getitem__, default="–")
    return "link" if profile.hyperlink >= 0.5 else "no", profile.annotation or "–", kind


def profile_report(
    learned: FieldProfile | None, observed: FieldProfile | None, width: int
) -> list[Content]:
    sides = _Sides(learned, observed, max(10, min(WIDEST_BAR, (width - 30) // 2)))
    rows = [
        sides.share("H  is a link", "hyperlink"),
        sides.texts("A  label", sides.of("annotation")),
        *sides.distribution("I  type", "kinds"),
        sides.share("Filled", "fill"),
        sides.share("Unique", "unique"),
        sides.texts("Length", [_length(side) for side in sides.both]),
        *([sides.texts("Range", ranges)] if any(ranges := [*map(_range, sides.both)]) else []),
        *sides.distribution("Marked as", "roles"),
        *sides.distribution("Pattern", "patterns"),
        *sides.distribution("Characters", "characters"),
        *sides.distribution("Markup", "markup"),
    ]
    bars = [Column(title, sides.bar_width) for title in ("Learned", "This run")]
    return table([Column("Feature"), Column("", 8), *bars, Column("")], rows, width)


def _length(profile: FieldProfile | None) -> str | None:
    return f"{profile.length:.0f} characters" if profile else None


def _range(profile: FieldProfile | None) -> str | None:
    if profile is None or profile.low is None or profile.high is None:
        return None
    return f"{profile.low:,.10g} to {profile.high:,.10g}"


class _Sides:
    """Rows that compare two profiles, either of which may be missing."""

    def __init__(
        self, learned: FieldProfile | None, observed: FieldProfile | None, bar_width: int
    ) -> None:
        self.both = (learned, observed)
        self.bar_width = bar_width

    def of(self, feature: str) -> list[Any]:
        return [getattr(side, feature, None) for side in self.both]

    def texts(self, title: str, texts: list[str | None]) -> Row:
        return [_title(title), Content(), *map(cell, texts), Content()]

    def share(self, title: str, feature: str) -> Row:
        return self._bars(title, "", self.of(feature))

    def distribution(self, title: str, feature: str) -> list[Row]:
        spreads: list[Shares | None] = self.of(feature)
        names = dict.fromkeys(name for spread in spreads for name in _commonest(spread or {}))
        return [
            self._bars(
                "" if index else title,
                name,
                [None if spread is None else spread.get(name, 0.0) for spread in spreads],
            )
            for index, name in enumerate(names)
        ]

    def _bars(self, title: str, name: str, shares: list[float | None]) -> Row:
        bars = [
            NOTHING if share is None else share_bar(share, self.bar_width, style)
            for share, style in zip(shares, (INFO, ACCENT), strict=True)
        ]
        before, now = shares
        moved = before is not None and now is not None and abs(before - now) >= NOTABLE_SHIFT
        return [_title(title), line(name, MUTED), *bars, line("≠" if moved else "", WARN)]


def _title(title: str) -> Content:
    return Content.styled(title, STRONG) if title else Content()


def _commonest(shares: Shares) -> list[str]:
    return sorted(shares, key=shares.__getitem__, reverse=True)[:COMMONEST]
