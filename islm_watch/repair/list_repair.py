"""Find the watched list on a redesigned page."""

from collections.abc import Iterable

from islm_watch.mining.paths import records_path
from islm_watch.repair.case import Case
from islm_watch.repair.list_candidates import Candidates, ListCandidate
from islm_watch.repair.list_reading import Reading, read_closely, read_roughly
from islm_watch.repair.proposal import Proposal
from islm_watch.repair.weights import CONVINCING_LIST, LIST_MARGIN

_SAME_LIST = 0.93  # of the records in common
_SHORTEST_UNKNOWN = 3
_ENOUGH_KNOWN = 3  # known records on the page, from which a list without any is not worth reading


def repair_list(case: Case) -> Proposal | None:
    readings = read_candidates(case)
    if not readings:
        return None
    best = readings[0]
    if not _is_convincing(case, best):
        return None
    close = (r for r in readings[1:] if best.score - r.score < LIST_MARGIN)
    doubts = [_rival_in_words(best, rival) for rival in close if not _same_records(best, rival)]
    if best.signals["old rule"] and not case.is_cut_short:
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
    most_known = max((candidate.recognised for candidate in first), default=0)
    if most_known >= _ENOUGH_KNOWN:
        first = [c for c in first if c.recognised or c.is_old_rule or not c.behind]
    readings = _read_all(case, first, most_known)
    if readings:
        leader = max(readings, key=lambda reading: reading.score)
        seeds = [
            cell.element
            for cell in leader.cells[leader.naming]
            if cell and cell.element is not None
        ]
        more = [*candidates.among(set(seeds)), *candidates.around(seeds)]
        readings += _read_all(case, more, most_known)
        readings = _with_leader_completed(case, candidates, readings, most_known)
    return sorted(readings, key=lambda reading: -reading.score)


def _with_leader_completed(
    case: Case, candidates: Candidates, readings: list[Reading], most_known: int
) -> list[Reading]:
    """A list does not end in the middle of like blocks that hold records as well."""
    leader = max(readings, key=lambda reading: reading.score)
    if leader.candidate.is_old_rule:
        return readings
    blocks = [leader.candidate.blocks[index] for index in leader.kept]
    for whole in _read_all(case, candidates.completed(blocks), most_known):
        added = set(whole.heads) - set(leader.heads)
        is_header = added == {whole.heads[0]}
        if (
            added
            and not is_header
            and len(added) <= len(leader.heads)
            and whole.cells.keys() == leader.cells.keys()
        ):
            whole.signals = leader.signals
            return [whole, *(r for r in readings if not set(r.heads) <= set(whole.heads))]
    return readings


def _read_all(case: Case, candidates: Iterable[ListCandidate], most_known: int) -> list[Reading]:
    readings = (read_roughly(case, candidate, most_known) for candidate in candidates)
    return [reading for reading in readings if reading.kept and reading.cells]


def _is_convincing(case: Case, reading: Reading) -> bool:
    """Where nothing is recognised, some list is always the best; it must also be a good one."""
    if reading.candidate.recognised or reading.candidate.is_old_rule:
        return True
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
