"""Find the watched list on a redesigned page."""

from collections.abc import Iterable
from dataclasses import replace

from islm_watch.mining.paths import records_path
from islm_watch.page.text import is_hidden
from islm_watch.repair.case import Case
from islm_watch.repair.list_candidates import Candidates, ListCandidate
from islm_watch.repair.list_reading import Reading, outward_signals, read_closely, read_roughly
from islm_watch.repair.proposal import Proposal
from islm_watch.repair.weights import CONVINCING_LIST, FIELD_CAP, LIST_MARGIN, OF_A_LIST, weigh
from islm_watch.verify.frame import share_in_frame
from islm_watch.verify.wave_extent import is_advert

_CONTINUITY = ("known records", "markup", "other count")
_CLEAR_NO = 3
_OF_THE_FRAME = 0.7
_MANY_FIELDS = 0.3  # of the usual ones
_FEW_VARIANTS = 1.35  # how much longer a list gets by its lead story and its featured cards
_SAME_LIST = 0.93  # of the records in common
_SHORTEST_UNKNOWN = 3
_BETTER_FIELDS = 3.0  # how far another list's fields might still outscore the leader's


def repair_list(case: Case) -> Proposal | None:
    readings = read_candidates(case)
    if not readings:
        return None
    best = next(
        (
            r
            for r in readings
            if r.candidate.is_old_rule
            and r.heads == readings[0].heads
            and r.cells.keys() == readings[0].cells.keys()
        ),
        readings[0],
    )
    if not _is_convincing(case, best):
        return None
    close = (r for r in readings if best.score - r.score < _margin_over(r, best))
    doubts = [_rival_in_words(best, rival) for rival in close if not _same_records(best, rival)]
    if best.candidate.is_old_rule and not case.is_cut_short:
        doubts = []  # the rule that was verified still takes what it took
    is_whole = len(best.kept) == len(best.candidate.blocks) or best.heads == case.extraction.heads
    is_old = best.candidate.is_old_rule and is_whole
    path = case.rules.records if is_old else records_path(case.page, best.heads)
    choices = read_closely(case, best)
    return Proposal(path, choices, best.candidate.source, best.candidate.recognised, doubts[:1])


def read_candidates(case: Case) -> list[Reading]:
    """Best first. The leader's own records seed a second round, to settle how far the list goes."""
    candidates = Candidates(case)
    first = list(candidates.first_round())
    contest = _Contest(case, max((candidate.recognised for candidate in first), default=0))
    contest.enter(first)
    if contest.readings:
        leader = contest.readings[0]
        seeds = [c.element for c in leader.cells[leader.naming] if c and c.element is not None]
        contest.enter([*candidates.among(set(seeds)), *candidates.around(seeds)])
        contest.take_in_variants()
        contest.complete_leader(candidates)
    return contest.readings


class _Contest:
    def __init__(self, case: Case, most_known: int) -> None:
        self._case, self._most_known = case, most_known
        self.readings: list[Reading] = []  # best first

    def enter(self, candidates: Iterable[ListCandidate]) -> None:
        """The likeliest are read first, so that those without a chance need not be."""
        priors = {
            c: weigh(outward_signals(self._case, c, len(c.blocks), self._most_known), OF_A_LIST)
            for c in candidates
        }
        for candidate in sorted(priors, key=lambda c: (-priors[c], len(c.blocks[0]))):
            if self._has_a_chance(candidate, priors[candidate]) and (
                reading := self._read(candidate)
            ):
                self.readings = sorted([*self.readings, reading], key=lambda r: -r.score)

    def take_in_variants(self) -> None:
        """A few more cards that hold every field are records, though they spoil the list's looks."""
        leader = self.readings[0]
        was_choosy = leader.candidate.is_old_rule or self._case.profile.passed_over
        adds = _adds_known if was_choosy else _adds_variants
        wider = [reading for reading in self.readings[1:] if adds(reading, leader)]
        if wider:
            self._promote(max(wider, key=lambda reading: len(reading.kept)))

    def _promote(self, whole: Reading) -> None:
        inside = set(whole.heads)
        promoted = replace(whole, signals=self.readings[0].signals)
        self.readings = [promoted, *(r for r in self.readings if not inside.issuperset(r.heads))]

    def complete_leader(self, candidates: Candidates) -> None:
        """A list does not end in the middle of like blocks that hold records as well."""
        leader = self.readings[0]
        blocks = [leader.candidate.blocks[index] for index in leader.kept]
        for candidate in () if leader.candidate.is_old_rule else candidates.completed(blocks):
            whole = self._read(candidate)
            if whole is None or whole.cells.keys() != leader.cells.keys():
                continue
            added = set(whole.heads) - set(leader.heads)
            if 0 < len(added) <= len(leader.heads) and added != {
                whole.heads[0]
            }:  # not a header row
                self._promote(whole)

    def _read(self, candidate: ListCandidate) -> Reading | None:
        reading = read_roughly(self._case, candidate, self._most_known)
        return reading if reading.kept and reading.cells else None

    def _has_a_chance(self, candidate: ListCandidate, prior: float) -> bool:
        if not self.readings:
            return True
        best = self.readings[0]
        is_read = (
            r.candidate.heads == candidate.heads and len(r.cells) == len(self._case.rules.fields)
            for r in self.readings
        )
        if candidate.recognised > best.candidate.recognised > 0 and self._case.is_cut_short:
            return True
        if not candidate.is_old_rule and any(is_read):
            return False  # the same records with more siblings have nothing to add
        fields = min(FIELD_CAP, best.signals["fields"] + _BETTER_FIELDS)
        return prior + OF_A_LIST["fields"] * fields > best.score - LIST_MARGIN


def _adds_known(wider: Reading, leader: Reading) -> bool:
    """Where the old rule left cards out on purpose, only known records are taken back."""
    added = set(wider.heads) - set(leader.heads)
    is_superset = len(leader.kept) + len(added) == len(wider.kept)
    regained = wider.candidate.recognised - leader.candidate.recognised
    return is_superset and wider.cells.keys() == leader.cells.keys() and 2 * regained > len(added)


def _adds_variants(wider: Reading, leader: Reading) -> bool:
    added = set(wider.heads) - set(leader.heads)
    is_superset = len(leader.kept) + len(added) == len(wider.kept)
    knows_more = wider.candidate.recognised > leader.candidate.recognised
    if is_superset and knows_more and leader.score - wider.score < _BETTER_FIELDS:
        return len(wider.kept) <= _FEW_VARIANTS * len(leader.kept)
    return (
        len(leader.kept) + len(added) == len(wider.kept) <= _FEW_VARIANTS * len(leader.kept)
        and wider.cells.keys() == leader.cells.keys()
        and wider.signals["gaps"] <= leader.signals["gaps"]
        and wider.signals["fields"] >= leader.signals["fields"] - 1
        and leader.score - wider.score < _BETTER_FIELDS
        and all(head.tag != "tr" for head in added)  # in a table they are headers and totals
        and not any(is_advert(head) or is_hidden(head) for head in added)
        and bool(added)
    )


def _margin_over(rival: Reading, best: Reading) -> float:
    """Mining says which list looks best; a rival that is more like the old list needs a clear no."""
    if rival.signals["fields missing"] - best.signals["fields missing"] > _MANY_FIELDS:
        return 0.0
    leads = (OF_A_LIST[name] * (rival.signals[name] - best.signals[name]) for name in _CONTINUITY)
    return LIST_MARGIN + _CLEAR_NO * sum(max(0.0, lead) for lead in leads)


def _is_convincing(case: Case, reading: Reading) -> bool:
    """Where nothing is recognised, some list is always the best; it must also be a good one."""
    if reading.candidate.recognised or reading.candidate.is_old_rule:
        return True
    names = (
        reading.values(r.name)
        for r in case.rules.fields
        if r.type == "text" and r.name in reading.cells
    )
    if (
        share_in_frame(case.profile.frame, next(names, set())) > _OF_THE_FRAME
        and reading.signals["fields missing"]
    ):
        return False  # a menu that was there all along
    is_enough = len(reading.cells) > 1 or not reading.signals["fields missing"]
    return (
        is_enough
        and len(reading.kept) >= min(_SHORTEST_UNKNOWN, case.profile.count)
        and reading.score >= CONVINCING_LIST
    )


def _same_records(one: Reading, other: Reading) -> bool:
    for name in one.cells:
        ours, theirs = one.values(name), other.values(name)
        tells_apart = name == one.naming or len(ours) > _SAME_LIST * len(one.kept)
        if tells_apart and len(ours & theirs) >= _SAME_LIST * len(ours | theirs):
            return True
    return False


def _rival_in_words(best: Reading, rival: Reading) -> str:
    if best.values(best.naming) & rival.values(best.naming):
        return f"it is unclear where the list ends: {len(best.kept)} records, or {len(rival.kept)}"
    return f"another list on the page, of {len(rival.kept)} records, fits about as well"
