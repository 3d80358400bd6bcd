"""Search for new rules, and decide by one error budget: apply, go on without a field, or ask."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import prod

from msgspec.structs import replace

from islm_watch.candidates.lists import Candidate
from islm_watch.candidates.paths import common_ancestor, only_path
from islm_watch.page.selectors import select
from islm_watch.repair.case import Case
from islm_watch.repair.model import Source
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.filters import filters_of, without_filters
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.scoring.assign import Choice, placed_rule
from islm_watch.scoring.columns import NAMING
from islm_watch.scoring.model import BUDGET, probabilities
from islm_watch.scoring.search import Answer, Search
from islm_watch.scoring.tables import Reading, read_list, read_old_list, read_page
from islm_watch.verify.checks import is_expected, out_of_range, verify
from islm_watch.verify.known import misses_known_text

_WORTH_ASKING = 0.15  # a field or a list that is less likely than this is not there
_MISSED = 0.05  # of the known records
_MEANING = ("known", "usual values", "label", "old path")  # evidence of what a column says


@dataclass
class Found:
    extraction: Extraction  # by the new rules
    source: Source
    recognised: int  # known records among the new ones; of a one-record page, known values
    confidence: float
    doubts: list[str] = field(default_factory=list)  # none where it may take effect
    reading: Reading | None = None
    answers: Sequence[Answer] = ()  # the lists in question, its own first
    # The rules with the doubtful fields taken up, where the watch can go on without those.
    question: "Found | None" = None


def search(case: Case) -> Found | None:
    """None where nothing on the page is enough like the watched data."""
    if case.rules.text:
        return _new_region(case)
    if case.rules.is_single:
        return _Budget(case, read_page(case.sought), None, 1.0).decide()
    if reading := read_old_list(case.sought):
        return _Budget(case, reading, case.rules.records, 1.0).decide()
    lists = Search(case.sought)
    answers = lists.answers()
    if not answers or sum(answer.confidence for answer in answers) < _WORTH_ASKING:
        return None
    best = answers[0].contender.candidate
    assert best is not None
    reading, path = read_list(case.sought, best), records_of(case, best)
    # Lists that differ only in what the user's filter leaves out are one.
    rivals = answers[1:3] if filters_of(case.spec.records or "") else []
    same = [one for one in rivals if _selects_the_same(case, path, one.contender.candidate)]
    answers[0].confidence += sum(one.confidence for one in same)
    answers = [one for one in answers if one not in same]
    return _Budget(case, reading, path, answers[0].confidence, best.origin, answers).decide()


def _selects_the_same(case: Case, path: str, other: Candidate | None) -> bool:
    root = case.page.root
    return other is not None and select(path, root) == select(records_of(case, other), root)


def records_of(case: Case, candidate: Candidate) -> str:
    """The old rule stays if it selects the same records. A new one keeps the user's filters."""
    old = case.rules.records
    if old and select(old, case.page.root) == candidate.heads:
        return old
    path = candidate.records_path
    for condition in filters_of(case.spec.records or ""):
        narrower = f"({path})[{condition}]" if " | " in path else f"{path}[{condition}]"
        left_out = set(candidate.heads).difference(select(narrower, case.page.root))
        blocks = [block for block in candidate.blocks if block[0] in left_out]
        known = [record for record in case.sought.records_of(blocks) if record]
        # One that was written for the old markup rules out the known records, or all.
        if len(left_out) < len(candidate) and 2 * len(known) <= case.recognised:
            path = narrower
    return path


@dataclass
class _Budget:
    case: Case
    reading: Reading
    records: str | None
    of_list: float  # the probability that these are the watch's records
    source: Source = "old rules"
    answers: Sequence[Answer] = ()

    def decide(self) -> Found | None:
        case = self.case
        chosen = [choice for choice in self.reading.choices if self._is_there(choice)]
        if not self._is_enough(chosen):
            return None
        whole = self._found(chosen)
        unsound = dict(self._objections(whole.extraction, chosen))
        sure = self._within_budget([c for c in chosen if c.field.name not in unsound])
        doubtful = [c.field.name for c in chosen if c not in sure and not case.is_spare(c.field)]
        about_fields = [
            unsound.get(name, f"it is unclear where {name} stands") for name in doubtful
        ]
        about_page = [*self._doubts_of_list(), *self._doubts_of_page(sure), *self._lost_filters()]
        if not whole.extraction.rows:
            return None
        if about_page or not self._identifies(sure):
            whole.doubts = [*about_page, *about_fields] or ["too little of the record is sure"]
            return whole
        if len(sure) == len(chosen):
            return whole
        found = self._found(sure, whole.extraction.rules)
        if doubtful:
            found.question = self._found(
                [c for c in chosen if c in sure or c.field.name in doubtful]
            )
            found.question.doubts = about_fields
        return found

    def _is_there(self, choice: Choice) -> bool:
        """An unnamed column has no meaning but its values, and is never given another."""
        if choice.best is None or choice.confidence < _WORTH_ASKING:
            return False
        features = choice.best.features
        return not self.case.is_unnamed(choice.field) or any(
            features.get(name, 0) > 0.5 for name in _MEANING
        )

    def _is_enough(self, chosen: Sequence[Choice]) -> bool:
        """At least half of the usual fields; fewer are more likely some other list's."""
        usual = [c for c in self.reading.choices if self._is_usual(c.field)] or self.reading.choices
        return 2 * sum(choice in chosen for choice in usual) >= len(usual) > 0

    def _is_usual(self, rule: FieldRule) -> bool:
        learned = self.case.sought.learned(rule.name)
        return is_expected(learned) and not rule.lost and not self.case.is_minor(rule)

    def _within_budget(self, chosen: list[Choice]) -> list[Choice]:
        """Less the least sure, until the rest are sure together. Minor fields stand alone."""
        minor = [choice for choice in chosen if self.case.is_minor(choice.field)]
        asked = sorted((c for c in chosen if c not in minor), key=lambda c: -c.confidence)
        while asked and self.of_list * prod(c.confidence for c in asked) < 1 - BUDGET:
            if self.of_list < 1 - BUDGET and asked[-1].confidence >= 1 - BUDGET:
                break  # the list is in question, whatever becomes of its fields
            asked.pop()
        return asked + [choice for choice in minor if choice.confidence >= 1 - BUDGET]

    def _identifies(self, sure: Sequence[Choice]) -> bool:
        """Whether these fields tell the records apart, as far as any did."""
        sought = self.case.sought
        naming = {
            rule.name
            for rule in sought.fields
            if rule.type in ("text", "url") and not rule.lost and not rule.volatile
            if sought.learned(rule.name).unique >= NAMING or rule.name in self.case.rules.key
        }
        names = {choice.field.name for choice in sure}
        return bool(names & naming if naming and self.records else names)

    def _doubts_of_list(self) -> Iterator[str]:
        if self.of_list >= 1 - BUDGET:
            return
        best, *rivals = (answer.contender for answer in self.answers)
        if not rivals or self.answers[1].confidence < 1 - sum(a.confidence for a in self.answers):
            yield "it is unclear whether this is the watched list"
        elif set(best.names.values()).isdisjoint(rivals[0].names.values()):
            yield f"another list on the page, of {rivals[0].count} records, fits about as well"
        else:
            yield f"it is unclear where the list ends: {best.count} records, or {rivals[0].count}"

    def _lost_filters(self) -> Iterator[str]:
        """A filter that left items out must still do so, unless the list shows no new item."""
        case, path = self.case, self.records or ""
        filters = filters_of(case.spec.records or "")
        if filters and path != case.rules.records and case.profile.passed_over:
            taken, offered = (len(select(p, case.page.root)) for p in (path, without_filters(path)))
            is_at_work = taken < offered and all(condition in path for condition in filters)
            if not is_at_work and taken > self.reading.recognised:
                yield "the filter in your `records` selector does not fit the new design"

    def _doubts_of_page(self, sure: Sequence[Choice]) -> Iterator[str]:
        case = self.case
        missed = [c for c in self.reading.choices if c not in sure and self._is_usual(c.field)]
        if missed and case.rules.is_single and not case.is_same_item:
            yield "the page seems to be about something else"

    def _objections(self, new: Extraction, chosen: Sequence[Choice]) -> Iterator[tuple[str, str]]:
        """Repaired rules are verified like any others, and must read what is known to be there."""
        case = self.case
        moved = {c.field.name for c in chosen if c.best and not c.best.is_old_path}
        pairs = pair_records(new, case.sought.known, redesigned=True) if moved else {}
        for finding in verify(new, case.profile, pairs, []).failures if moved else ():
            if finding.field in moved:
                yield finding.field, finding.message
        yield from (
            (c.field.name, told) for c in chosen if (told := self._taken_over(c) or _still_open(c))
        )
        for rule in () if case.rules.is_single else (choice.field for choice in chosen):
            missed = sum(
                misses_known_text(rule, known, new.rows[row][rule.name], new.heads[row])
                for row, known in pairs.items()
            )
            if missed > _MISSED * len(pairs):
                told = f"the new rules miss {rule.name} in {missed} of {len(pairs)} known records"
                yield rule.name, told

    def _taken_over(self, choice: Choice) -> str | None:
        """An old path that verification doubts twice over may now lead to something else."""
        best, name = choice.best, choice.field.name
        doubted = (finding.field for finding in self.case.verdict.findings)
        if best is None or not best.is_old_path or name not in doubted:
            return None
        features, learned = best.features, self.case.sought.learned(name)
        if features.get("none known") and (features["other label"] or features["other kind"] > 0.5):
            return f"{name} has another label or type, and another value in every known record"
        figures = (o for o in choice.options if o.features["typed"] > 0.5 and o.column.fill > 0.5)
        usual = (
            o for o in figures if not out_of_range(learned, o.seen) and not o.features["other role"]
        )
        if choice.field.type == "price" and out_of_range(learned, best.seen) and any(usual):
            return f"{name} has left its range, and a figure of the usual size stands beside it"
        return None

    def _found(self, chosen: Sequence[Choice], whole: RuleTree | None = None) -> Found:
        """`whole` has the paths of these fields already."""
        case, evidence = self.case, self.reading.evidence
        placed = {rule.name: rule for rule in whole.fields} if whole else {}
        rules = {
            c.field.name: placed.get(c.field.name) or placed_rule(evidence, c.best)
            for c in chosen
            if c.best
        }
        is_redesign = self.records != case.rules.records or any(
            choice.best and not choice.best.is_old_path for choice in chosen
        )
        fields = [rules.get(f.name) or self._without(f, is_redesign) for f in case.rules.fields]
        kept = [f for f in fields if not (is_redesign and f.lost and case.is_spare(f))]
        key = tuple(name for name in case.rules.key if any(f.name == name for f in kept))
        tree = replace(
            case.rules, records=self.records, fields=tuple(kept), key=key, within=case.within
        )
        asked = (choice.confidence for choice in chosen if not case.is_minor(choice.field))
        values = sum(c.best.features.get("known", 0) > 0.5 for c in chosen if c.best)
        recognised = values if case.rules.is_single else self.reading.recognised
        confidence = self.of_list * prod(asked)
        source = "semantic blocks" if case.rules.is_single and is_redesign else self.source
        extraction = extract(case.pages, tree)
        return Found(extraction, source, recognised, confidence, [], self.reading, self.answers)

    def _without(self, rule: FieldRule, is_redesign: bool) -> FieldRule:
        """A field may simply have fewer values today, or none: a sale has ended."""
        findings = [finding for finding in self.case.verdict.findings if finding.field == rule.name]
        is_only_emptier = all(f.feature == "fill" and f.severity == "doubt" for f in findings)
        choice = next((c for c in self.reading.choices if c.field.name == rule.name), None)
        is_elsewhere = choice and self._is_there(choice) and not self.case.is_minor(rule)
        stays = is_only_emptier and not is_redesign and not is_elsewhere
        return rule if stays else replace(rule, lost=True)


def _still_open(choice: Choice) -> str | None:
    """While a field is lost its known values fade, and that alone must not settle a doubt."""
    best = choice.best
    if best is None or not choice.field.lost or best.features.get("known"):
        return None
    others = (rival for rival, _ in choice.rivals if not rival.shares_slot_with(best))
    scores = (rival.score for rival in others if rival.features.get("taken", 0) < 0.5)
    has_rival = any(probabilities([score])[0] >= 1 - BUDGET for score in scores)
    return f"{choice.field.name} could be either of two columns" if has_rival else None


def _new_region(case: Case) -> Found | None:
    """The region is gone. Its successor is the smallest element that holds the known paragraphs."""
    holders = [seed.element for seed in case.sought.seeds]
    if case.extraction.rows or 2 * case.recognised < max(2, case.profile.count):
        return None
    region = common_ancestor(holders)
    extraction = extract(case.pages, replace(case.rules, within=only_path(case.page, region)))
    is_larger = len(extraction.rows) > 2 * case.profile.count
    doubts = ["the new region holds far more text than the old one"] if is_larger else []
    share = case.recognised / max(case.profile.count, len(extraction.rows))
    return Found(extraction, "semantic blocks", case.recognised, min(1.0, share), doubts)
