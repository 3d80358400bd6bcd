"""Find a followed field again after a redesign: it is where known records' pages show its value."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from islm_watch.identity import Record, bare_text, plain_text
from islm_watch.learn.across_pages import Column, Columns, Way, holding
from islm_watch.page.cells import read_cells
from islm_watch.page.tree import Page
from islm_watch.repair.model import ColumnChoice, Decision, FieldEvidence, Repair
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED, readable_count, with_format
from islm_watch.values.read import read_value
from islm_watch.verify.model import FieldProfile, Finding, Profile
from islm_watch.wording import counted

_SAMPLES = 3
_LONGEST_FIGURE = 60  # characters of a text that may be a known figure or date in another form
_TELLING = 4  # characters of a value that no other column would show by chance


class Witness(NamedTuple):
    """A record's page. It is evidence on the fields whose values the record knows."""

    page: Page
    columns: Columns
    record: Record
    objections: list[Finding]  # to the rules in force


class Judgement(Struct, frozen=True):
    decision: Decision
    rule: FieldRule
    reason: str
    before: list[str] = []
    after: list[str] = []
    rivals: list[ColumnChoice] = []
    support: float = 0.0  # the share of the witnesses that bear it out


class _Fit(NamedTuple):
    rule: FieldRule
    column: Column
    texts: list[str | None]  # on each page
    agreeing: int  # witnesses on which it reads the known value
    has_label: bool  # the field's own


class PageRepair:
    def __init__(self, pages: Sequence[Witness], profile: Profile, locale: str | None) -> None:
        self._pages, self._profile, self._locale = pages, profile, locale

    def judge(self, rules: Sequence[FieldRule], suspects: Collection[str]) -> list[Judgement]:
        """Once one field has moved, the others are looked at too, and none may just be absent."""
        first = [self._judge(rule, is_redesign=False) for rule in rules if rule.name in suspects]
        if not any(one.decision in ("moved", "unsure", "lost") for one in first):
            return first
        return [self._judge(rule, is_redesign=True) for rule in rules]

    def _judge(self, rule: FieldRule, *, is_redesign: bool) -> Judgement:
        known = [one for one in self._pages if one.record.raw.get(rule.name)]
        before = [str(one.record.raw[rule.name]) for one in known][:_SAMPLES]
        old = self._fit(
            replace(rule, lost=False), Column(Way.MARK, rule.path, rule.regex), refit=False
        )
        if self._still_holds(old, rule, known):
            decision: Decision = "moved" if rule.lost else "kept"
            return Judgement(
                decision,
                old.rule,
                "its rule reads it as before",
                before,
                _samples(old),
                support=1.0,
            )
        fits = sorted(self._candidates(rule, known), key=_merit)
        if fits:
            return self._chosen(fits, known, before)
        had_values = bool(self._learned(rule).kinds or known)
        is_gone = (
            len(known) > 1
            or rule.lost
            or (is_redesign and had_values and bool(known or not any(old.texts)))
        )
        is_gone |= (
            not known
            and had_values
            and len(self._pages) > 2
            and self._learned(rule).least_fill > 0.5
        )
        if is_gone:
            return Judgement(
                "kept" if rule.lost else "lost",
                replace(rule, lost=True),
                "no page shows it",
                before,
            )
        return Judgement("kept", rule, "nothing says that it has moved", before)

    def _learned(self, rule: FieldRule) -> FieldProfile:
        return self._profile.fields.get(rule.name, FieldProfile())

    def _still_holds(self, old: _Fit, rule: FieldRule, known: Sequence[Witness]) -> bool:
        """Other values in the usual place and under the usual label are news, not a move."""
        if 2 * old.agreeing > len(known):
            return True
        usual = [
            one
            for one, text in zip(self._pages, old.texts, strict=True)
            if text and not any(finding.field == rule.name for finding in one.objections)
        ]
        if rule.lost:
            return False
        return 2 * sum(one in usual for one in known) > len(known) if known else bool(usual)

    def _candidates(self, rule: FieldRule, known: Sequence[Witness]) -> list[_Fit]:
        columns: Counter[Column] = Counter()
        for one in known:
            raw = one.record.raw[rule.name]
            found = {
                c for c, _ in holding(one.columns, str(raw[0] if isinstance(raw, list) else raw))
            }
            if rule.type in FORMATTED:
                found |= {c for c, text in one.columns.items() if _may_be(text, str(raw), rule)}
            columns.update(found)
        labelled = {c for one in self._pages for c in one.columns if self._has_label(rule, c)}
        likely = {column for column, count in columns.items() if 2 * count >= len(known)}
        fits = (self._fit(rule, column, refit=True) for column in likely | labelled)
        return [
            fit
            for fit in fits
            if _is_readable(fit) and (fit.has_label or 2 * fit.agreeing >= len(known) > 0)
        ]

    def _has_label(self, rule: FieldRule, column: Column) -> bool:
        names = (self._learned(rule).annotation or "", rule.name)
        return bool(column.label) and bare_text(column.label) in map(bare_text, names)

    def _fit(self, rule: FieldRule, column: Column, *, refit: bool) -> _Fit:
        new = replace(rule, path=column.path, regex=column.regex, lost=False)
        reads = [
            read_cells(p.page.root, new.path, new.type, new.regex, p.page.base_url)
            for p in self._pages
        ]
        texts = [cells[0].text if cells else None for cells in reads]
        if refit and rule.type in FORMATTED:
            new = with_format(new, list(filter(None, texts)), self._pages[0].page, self._locale)
        agreeing = sum(
            _is_known([cell.text for cell in cells], new, one.record)
            for cells, one in zip(reads, self._pages, strict=True)
        )
        return _Fit(new, column, texts, agreeing, self._has_label(rule, column))

    def _chosen(
        self, fits: Sequence[_Fit], known: Sequence[Witness], before: list[str]
    ) -> Judgement:
        best = fits[0]
        rivals = [
            fit for fit in fits if _merit(fit)[:3] == _merit(best)[:3] and _disagree(fit, best)
        ]
        values = {plain_text(str(one.record.raw[best.rule.name])) for one in known}
        is_telling = best.agreeing > 1 < len(values) or (
            best.agreeing and min(map(len, values)) >= _TELLING
        )
        is_borne_out = 2 * best.agreeing > len(known)
        is_sure = (is_borne_out and (is_telling or best.has_label)) or (
            best.has_label and not known
        )
        reasons = []
        if known:
            reasons.append(
                f"it shows the known value on {best.agreeing} of {counted(len(known), 'page')}"
            )
        if best.has_label:
            reasons.append(f"it is labelled {best.column.label!r}")
        others = [fit for fit in fits if _disagree(fit, best)][:_SAMPLES]
        support = best.agreeing / len(known) if known else 0.0
        return Judgement(
            "moved" if is_sure and not rivals else "unsure",
            best.rule,
            ", and ".join(reasons),
            before,
            _samples(best),
            [
                ColumnChoice(
                    f.rule.path, f.rule.regex, _samples(f), f.agreeing / max(1, len(known))
                )
                for f in others
            ],
            support,
        )


def _merit(fit: _Fit) -> tuple[object, ...]:
    is_cut = fit.column.regex is not None and fit.column.way in (Way.MARK, Way.POSITION)
    loose = fit.column.way == Way.POSITION
    return (
        -fit.agreeing,
        not fit.has_label,
        loose,
        is_cut,
        fit.column.way,
        len(fit.rule.path),
        fit.rule.path,
    )


def _disagree(one: _Fit, other: _Fit) -> bool:
    pairs = zip(one.texts, other.texts, strict=True)
    return any(a and b and _value(a, one.rule) != _value(b, other.rule) for a, b in pairs)


def _value(text: str, rule: FieldRule) -> object:
    is_typed = rule.type in (*FORMATTED, "availability")
    value = read_value(text, rule.type, rule.format, ANY_MOMENT).value if is_typed else None
    return plain_text(text) if value is None else value


def _is_known(texts: list[str], rule: FieldRule, record: Record) -> bool:
    raw, value = record.raw.get(rule.name), record.values.get(rule.name)
    if not texts or not raw:
        return False
    if isinstance(raw, list):
        return sorted(map(plain_text, texts)) == sorted(plain_text(str(text)) for text in raw)
    return plain_text(texts[0]) == plain_text(str(raw)) or _value(texts[0], rule) == value


def _may_be(text: str, known: str, rule: FieldRule) -> bool:
    """A cheap test before a column is read in earnest."""
    digits, wanted = ("".join(filter(str.isdigit, t)) for t in (text, known))
    is_alike = rule.type == "date" or digits.strip("0") == wanted.strip("0")
    return len(text) <= _LONGEST_FIGURE and bool(digits) and is_alike


def _is_readable(fit: _Fit) -> bool:
    texts = list(filter(None, fit.texts))
    return bool(texts) and (
        fit.rule.type not in FORMATTED or 2 * readable_count(fit.rule, texts) >= len(texts)
    )


def _samples(fit: _Fit) -> list[str]:
    return list(filter(None, fit.texts))[:_SAMPLES]


def report(
    judgements: Sequence[Judgement],
    cause: str,
    version: int,
    old: RuleTree,
    new: RuleTree,
    records: int,
) -> Repair:
    def named(*decisions: str) -> str:
        return ", ".join(one.rule.name for one in judgements if one.decision in decisions)

    summary = f"found {named('moved', 'unsure')} again on the records' pages"
    evidence = [
        FieldEvidence(
            j.rule.name, j.decision, j.before, j.after, j.support, 0.0, [j.reason], j.rivals
        )
        for j in judgements
    ]
    doubts = (
        [f"the known pages do not settle where {named('unsure')} is"] if named("unsure") else []
    )
    return Repair(
        "applied", cause, summary, version, old, new, "known pages", records, evidence, [], doubts
    )
