"""Find the watched list on a redesigned page."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log

from islm_watch.mining.columns import align_columns
from islm_watch.mining.paths import records_path
from islm_watch.page.tree import Element
from islm_watch.repair.assignment import Choice, assign
from islm_watch.repair.case import Case
from islm_watch.repair.fit import Fit, Table
from islm_watch.repair.list_candidates import Candidates, ListCandidate
from islm_watch.repair.proposal import Proposal
from islm_watch.repair.signals import Signals
from islm_watch.repair.weights import IN_A_LIST, LIST_MARGIN, OF_A_LIST, weigh
from islm_watch.rules.typed import FORMATTED, readable_count
from islm_watch.verify.field_checks import is_expected
from islm_watch.verify.shares import cosine
from islm_watch.verify.wave_extent import list_markup

_SAME_LIST = 0.93  # of the records in common
_FIELD_CAP = 12.0  # more evidence for one field does not make a better list


@dataclass(eq=False)
class Reading:
    """One candidate, with the fields assigned and the blocks that are no records left out."""

    candidate: ListCandidate
    choices: list[Choice]
    kept: list[int]
    signals: Signals

    @cached_property
    def score(self) -> float:
        return weigh(self.signals, OF_A_LIST)

    @cached_property
    def fits(self) -> list[Fit]:
        return [choice.fit for choice in self.choices if choice.fit]

    @cached_property
    def heads(self) -> list[Element]:
        return [self.candidate.heads[index] for index in self.kept]

    @cached_property
    def naming(self) -> Fit:
        """The column that best tells its records apart."""
        return max(
            self.fits,
            key=lambda f: (f.seen.unique * f.seen.fill > 0.7, f.rule.type == "text", f.score),
        )

    def values(self, name: str) -> set[str | None]:
        texts = next((fit.column.texts for fit in self.fits if fit.rule.name == name), None)
        return {texts[index] for index in self.kept} if texts else set()


def repair_list(case: Case) -> Proposal | None:
    readings = read_candidates(case)
    if not readings:
        return None
    best = readings[0]
    doubts = [
        _rival_in_words(best, r)
        for r in readings[1:]
        if best.score - r.score < LIST_MARGIN and not _same_records(best, r)
    ]
    is_old = "old rule" in best.signals and (
        len(best.kept) == len(best.candidate.blocks) or best.heads == case.extraction.heads
    )
    path = case.rules.records if is_old else records_path(case.page, best.heads)
    return Proposal(
        path, best.choices, best.candidate.source, best.candidate.recognised, doubts[:1]
    )


def read_candidates(case: Case) -> list[Reading]:
    """Best first. The leader's own records seed a second round, to settle how far the list goes."""
    candidates = Candidates(case)
    readings = _read_all(case, candidates, candidates.first_round())
    if readings:
        leader = max(readings, key=lambda reading: reading.score)
        seeds = [cell.element for cell in leader.naming.column.filled if cell.element is not None]
        readings += _read_all(
            case, candidates, [*candidates.among(set(seeds)), *candidates.around(seeds)]
        )
    return sorted(readings, key=lambda reading: -reading.score)


def _read_all(case: Case, candidates: Candidates, lists: Iterable[ListCandidate]) -> list[Reading]:
    readings = (_read(case, candidate, candidates.recogniser.count) for candidate in lists)
    return [reading for reading in readings if reading.kept and reading.fits]


def _read(case: Case, candidate: ListCandidate, known_on_page: int) -> Reading:
    columns = align_columns(case.page, candidate.blocks)
    choices = assign(Table(case, candidate.heads, candidate.records, columns, IN_A_LIST))
    kept = _real_records(case, choices, len(candidate.blocks))
    count = max(1, len(kept))
    scores = [min(_FIELD_CAP, c.fit.score) if c.fit else 0.0 for c in choices]
    signals = {
        "fields": sum(scores) / max(1, len(scores)),
        "behind": candidate.behind,
        "size": log(count),
        "other count": abs(log(count / max(1.0, case.profile.count))),
        "known records": candidate.recognised / max(1, known_on_page),
        "markup": cosine(case.profile.markup, list_markup(candidate.heads)),
    }
    if candidate.is_old_rule:
        signals["old rule"] = 1.0
    return Reading(candidate, choices, kept, signals)


def _real_records(case: Case, choices: list[Choice], count: int) -> list[int]:
    """Header rows, headings and adverts lack most of what every record has."""
    fits = [c.fit for c in choices if c.fit and is_expected(case.learned(c.old.name))]

    def has(fit: Fit, index: int) -> bool:
        text = fit.column.texts[index]
        return text is not None and (
            fit.rule.type not in FORMATTED
            or any(map(str.isdigit, text))
            or bool(readable_count(fit.rule, [text]))
        )

    return [i for i in range(count) if not fits or 2 * sum(has(fit, i) for fit in fits) > len(fits)]


def _same_records(one: Reading, other: Reading) -> bool:
    for fit in one.fits:
        if fit is one.naming or fit.seen.unique * fit.seen.fill > 0.9:
            ours, theirs = one.values(fit.rule.name), other.values(fit.rule.name)
            if len(ours & theirs) >= _SAME_LIST * len(ours | theirs):
                return True
    return False


def _rival_in_words(best: Reading, rival: Reading) -> str:
    name = best.naming.rule.name
    if best.values(name) & rival.values(name):
        return f"it is unclear where the list ends: {len(best.kept)} records, or {len(rival.kept)}"
    return f"another list on the page, of {len(rival.kept)} records, fits about as well"
