"""One field's learned features beside those of the last run."""

from typing import Any

from textual.content import Content

from islm_watch.tui.draw.bars import share_bar
from islm_watch.tui.draw.columns import Column, hanging, table
from islm_watch.tui.text import NOTHING, cell, fit, line
from islm_watch.tui.theme import ACCENT, BAD, GOOD, INFO, MUTED, STRONG, WARN
from islm_watch.verify.model import FieldProfile, Finding, Shares

COMMONEST = 4  # entries of a distribution, from each side
WIDEST_BAR = 30
NOTABLE_SHIFT = 0.25  # only marks a row for the eye; the findings say what failed

Row = list[Content]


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
