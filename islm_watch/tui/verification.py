"""Each field's data features, what was learned beside one run, what failed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content

from islm_watch.service.live import Evidence, WatchRow
from islm_watch.tui.charts import share_bar
from islm_watch.tui.layout import Column, hanging, side_by_side, table
from islm_watch.tui.text import NOTHING, cell, fit, line
from islm_watch.tui.theme import ACCENT, BAD, GOOD, INFO, MUTED, STRONG, WARN
from islm_watch.tui.widgets.dialog import confirm
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Caption, Fitted
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.work import background
from islm_watch.verify.model import FieldProfile, Finding, Profile, Shares, Verdict
from islm_watch.wording import counted

WHOLE_LIST = "(the list)"
_ACCEPTING = (
    "What the rules read from the page is stored as right, and learned from. "
    "Do this when the site's content really changed, and the rules still fit."
)
COLUMNS = [Column("Field"), Column("Result"), Column("H link"), Column("A label"), Column("I type")]
COMMONEST = 4  # entries of a distribution, from each side
WIDEST_BAR = 30
NOTABLE_SHIFT = 0.25  # only marks a row for the eye; the findings say what failed

Row = list[Content]


@dataclass
class Verification:
    """Its subjects are the list as a whole, then each field."""

    learned: Profile | None = None
    verdict: Verdict | None = None
    lost: Sequence[str] = ()
    note: str = ""  # which run this is, where that is not plain

    @property
    def subjects(self) -> list[str]:
        profiles = [p for p in (self.learned, self.verdict and self.verdict.observed) if p]
        names = [*(name for profile in profiles for name in profile.fields), *self.lost]
        return [WHOLE_LIST, *dict.fromkeys(names)] if profiles else []

    @property
    def first_of_note(self) -> str:
        """What failed, else what is in doubt, else the first field."""
        flagged = [subject for subject in self.subjects if self.findings(subject)]
        flagged.sort(key=lambda subject: all(f.severity != "fail" for f in self.findings(subject)))
        return next(iter(flagged + self.subjects[1:]), WHOLE_LIST)

    def findings(self, subject: str) -> list[Finding]:
        field = None if subject == WHOLE_LIST else subject
        return [f for f in (self.verdict.findings if self.verdict else ()) if f.field == field]

    def sides(self, name: str) -> tuple[FieldProfile | None, FieldProfile | None]:
        """What was learned of a field, and what this run saw."""
        return (
            self.learned.fields.get(name) if self.learned else None,
            self.verdict.observed.fields.get(name) if self.verdict else None,
        )


def verification_of(evidence: Evidence, row: WatchRow | None = None) -> Verification:
    """`row` is the watch as it is now, where the evidence is its latest."""
    learned, verdict, lost, stored = evidence
    note, is_unjudged = "", not verdict or verdict.passed
    if stored:
        version = stored.repair.from_version
        note = f"The run that led to repair {stored.id}, as rules v{version} read it."
    elif row and (row.status == "unavailable" or (row.failures and is_unjudged)):
        note = f"The last check did not get this far: {row.reason}"
    elif learned and not verdict:
        note = "Learned from the first check. The next page that differs is verified against it."
    return Verification(learned, verdict, lost, note)


class VerificationView(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self._verification = Verification()
        self._subjects = Grid[str](COLUMNS, self._cells, str, id="features")
        self._subjects.border_title = "Fields"
        self._subjects.empty = "Nothing has been learned yet: no check has succeeded."
        self._detail = VerticalScroll(Fitted(), classes="panel")

    def compose(self) -> ComposeResult:
        yield Caption()
        yield Container(self._subjects, self._detail, classes="split")

    def present(self, verification: Verification) -> None:
        is_first = not self._subjects.items
        self._verification = verification
        self.query_one(Caption).say(line(verification.note))
        self._subjects.show(verification.subjects)
        if is_first:
            self._subjects.point_at(verification.first_of_note)
        self._show_detail()

    @on(Grid.Moved)
    def _show_detail(self) -> None:
        subject = self._subjects.current
        self._detail.display = subject is not None
        if subject is not None:
            self._detail.border_title = line(f"{subject}: learned, and this run")
            self.query_one(Fitted).show(partial(subject_report, self._verification, subject))

    def _cells(self, subject: str) -> list[Content]:
        return subject_cells(self._verification, subject)


class VerificationPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "accept", "Accept as right", tooltip="Say that the flagged data is right")
    ]

    def compose(self) -> ComposeResult:
        yield VerificationView()

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        verification = verification_of(await self.hub.read.last_evidence(row), row)
        self.query_one(VerificationView).present(verification)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self.row
        is_flagged = bool(row and row.rule_version and row.status in ("broken", "degraded"))
        return action != "accept" or is_flagged

    def action_accept(self) -> None:
        if row := self.row:
            accept = partial(self.hub.operations.accept, row.name)
            then = partial(self.hub.perform, f"Accepting {row.name}", accept)
            confirm(self, f"Accept the data of {row.name}?", _ACCEPTING, "Accept", then)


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
