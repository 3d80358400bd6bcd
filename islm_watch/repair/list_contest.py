"""Rank the candidate lists, and settle how far the best one goes."""

from collections.abc import Iterable
from dataclasses import replace

from islm_watch.page.text import is_hidden
from islm_watch.page.tree import Element
from islm_watch.repair.case import Case
from islm_watch.repair.list_candidates import Candidates, ListCandidate, wholly_known_list
from islm_watch.repair.list_reading import Reading, outward_signals, read_roughly
from islm_watch.repair.weights import FIELD_CAP, LIST_MARGIN, OF_A_LIST, weigh
from islm_watch.verify.wave_extent import is_advert

_FEW_VARIANTS = 1.35  # how much longer a list gets by its lead story and its featured cards
_WITHIN_REACH = 3.0  # of the leader's score, or of its fields' mean score
_AS_GOOD = 1.0  # of the fields' mean score


def read_candidates(case: Case) -> list[Reading]:
    """Best first. The leader's own records seed a second round."""
    known = None if case.is_suspect(None) else wholly_known_list(case)
    old = read_roughly(case, known, known.recognised) if known else None
    if old and _is_beyond_contest(case, old):
        return [old]
    candidates = Candidates(case)
    first = list(candidates.first_round())
    contest = _Contest(case, max((candidate.recognised for candidate in first), default=0), old)
    contest.enter(first)
    if contest.readings and not _is_settled(case, contest.readings[0]):
        leader = contest.readings[0]
        seeds = [c.element for c in leader.cells[leader.naming] if c and c.element is not None]
        contest.enter([*candidates.among(set(seeds)), *candidates.around(seeds)])
        contest.take_in_variants()
        contest.complete_leader(candidates)
    return contest.readings


def _is_beyond_contest(case: Case, old: Reading) -> bool:
    """No other list can beat the old one where that still gives the known records' values."""
    shown = (_shows_known(old, rule.name) for rule in case.rules.fields)
    return bool(old.cells) and _is_settled(case, old) and all(shown)


def _shows_known(reading: Reading, name: str) -> bool:
    values = (record.raw.get(name) for record in reading.candidate.records if record)
    known = {value for value in values if isinstance(value, str)}
    return 2 * len(known & reading.values(name)) >= len(known)


def _is_settled(case: Case, leader: Reading) -> bool:
    """The old rule still takes its records, and only fields have moved."""
    is_whole = not leader.signals["fields missing"] and not leader.signals["strangers"]
    return leader.candidate.is_old_rule and is_whole and not case.is_suspect(None)


class _Contest:
    def __init__(self, case: Case, most_known: int, old: Reading | None) -> None:
        self._case, self._most_known = case, most_known
        self._old = old  # the old rule's list, if it has been read already
        self.readings: list[Reading] = []  # best first

    def enter(self, candidates: Iterable[ListCandidate]) -> None:
        """The likeliest are read first, so that those without a chance need not be."""
        priors = {candidate: self._prior(candidate) for candidate in candidates}
        for candidate in sorted(priors, key=lambda c: (-priors[c], len(c.blocks[0]))):
            is_worth_reading = self._has_a_chance(candidate, priors[candidate])
            if is_worth_reading and (reading := self._read(candidate)):
                self.readings = sorted([*self.readings, reading], key=lambda r: -r.score)

    def take_in_variants(self) -> None:
        """Cards that hold every field are records, though they spoil the list's looks."""
        leader = self.readings[0]
        was_choosy = leader.candidate.is_old_rule or self._case.profile.passed_over
        is_better = _adds_known if was_choosy else _adds_variants
        wider = [
            r for r in self.readings if (more := _added(r, leader)) and is_better(r, leader, more)
        ]
        if wider:
            self._promote(max(wider, key=lambda reading: len(reading.kept)))

    def complete_leader(self, candidates: Candidates) -> None:
        """A list does not end in the middle of like blocks that hold records as well."""
        leader = self.readings[0]
        blocks = [leader.candidate.blocks[index] for index in leader.kept]
        for candidate in () if leader.candidate.is_old_rule else candidates.completed(blocks):
            whole = self._read(candidate)
            if whole and whole.cells.keys() == leader.cells.keys():
                added = set(whole.heads) - set(leader.heads)
                is_header_row = added == {whole.heads[0]}
                if 0 < len(added) <= len(leader.heads) and not is_header_row:
                    self._promote(whole)

    def _promote(self, whole: Reading) -> None:
        inside = set(whole.heads)
        promoted = replace(whole, signals=self.readings[0].signals)
        self.readings = [promoted, *(r for r in self.readings if not inside.issuperset(r.heads))]

    def _prior(self, candidate: ListCandidate) -> float:
        count = len(candidate.blocks)
        return weigh(outward_signals(self._case, candidate, count, self._most_known), OF_A_LIST)

    def _read(self, candidate: ListCandidate) -> Reading | None:
        if candidate.is_old_rule and (old := self._old):
            count = max(1, len(old.kept))
            outward = outward_signals(self._case, candidate, count, self._most_known)
            reading = replace(old, candidate=candidate, signals=old.signals | outward)
        else:
            reading = read_roughly(self._case, candidate, self._most_known)
        return reading if reading.kept and reading.cells else None

    def _has_a_chance(self, candidate: ListCandidate, prior: float) -> bool:
        if not self.readings:
            return True
        best = self.readings[0]
        if candidate.recognised > best.candidate.recognised > 0 and self._case.is_cut_short:
            return True
        complete = (r for r in self.readings if len(r.cells) == len(self._case.rules.fields))
        if not candidate.is_old_rule and any(
            r.candidate.heads == candidate.heads for r in complete
        ):
            return False  # the same records with more siblings have nothing to add
        fields = min(FIELD_CAP, best.signals["fields"] + _WITHIN_REACH)
        return prior + OF_A_LIST["fields"] * fields > best.score - LIST_MARGIN


def _added(wider: Reading, leader: Reading) -> set[Element]:
    """Nothing, unless it holds all of the leader's records."""
    ours, theirs = set(leader.heads), set(wider.heads)
    return theirs - ours if ours <= theirs else set()


def _adds_known(wider: Reading, leader: Reading, added: set[Element]) -> bool:
    """Where the old rule left cards out on purpose, only known records are taken back."""
    regained = wider.candidate.recognised - leader.candidate.recognised
    return wider.cells.keys() == leader.cells.keys() and 2 * regained > len(added)


def _adds_variants(wider: Reading, leader: Reading, added: set[Element]) -> bool:
    is_few = len(wider.kept) <= _FEW_VARIANTS * len(leader.kept)
    if not is_few or leader.score - wider.score >= _WITHIN_REACH:
        return False
    return wider.candidate.recognised > leader.candidate.recognised or (
        wider.cells.keys() == leader.cells.keys()
        and wider.signals["gaps"] <= leader.signals["gaps"]
        and wider.signals["fields"] >= leader.signals["fields"] - _AS_GOOD
        # In a table the odd rows are headers and totals.
        and not any(head.tag == "tr" or is_advert(head) or is_hidden(head) for head in added)
    )
