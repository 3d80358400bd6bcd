"""Find the watched list on a redesigned page, and say whether another would do as well."""

from islm_watch.candidates.paths import records_path
from islm_watch.repair.case import Case
from islm_watch.repair.list_contest import read_candidates
from islm_watch.repair.list_reading import Reading, read_closely
from islm_watch.repair.proposal import Proposal
from islm_watch.repair.weights import CONVINCING_LIST, LIST_MARGIN, OF_A_LIST
from islm_watch.verify.frame import share_in_frame

_CONTINUITY = ("known records", "markup", "other count")  # the signals of being like the old list
_CLEAR_NO = 3  # how many times over the leader must make up for a rival's lead in those
_MANY_FIELDS = 0.3  # of the usual ones; a list that lacks so many more is no rival
_OF_THE_FRAME = 0.7  # of a list's names stood around the old list, so it is a menu
_SAME_LIST = 0.93  # of the records in common
_SHORTEST_UNKNOWN = 3  # records; any two things can look alike


def repair_list(case: Case) -> Proposal | None:
    readings = read_candidates(case)
    if not readings:
        return None
    best = next((r for r in readings if _is_old_rule_for(r, readings[0])), readings[0])
    if not _is_convincing(case, best):
        return None
    candidate = best.candidate
    is_whole = len(best.kept) == len(candidate.blocks) or best.heads == case.extraction.heads
    is_old = candidate.is_old_rule and is_whole
    path = case.rules.records if is_old else records_path(case.page, best.heads)
    is_settled = candidate.is_old_rule and not case.is_cut_short  # it takes what it always took
    rivals = [] if is_settled else [rival for rival in readings if _is_rival(rival, best)]
    doubts = [_rival_in_words(best, rival) for rival in rivals[:1]]
    return Proposal(path, read_closely(case, best), candidate.source, candidate.recognised, doubts)


def _is_old_rule_for(reading: Reading, leader: Reading) -> bool:
    is_same = reading.heads == leader.heads and reading.cells.keys() == leader.cells.keys()
    return reading.candidate.is_old_rule and is_same


def _is_convincing(case: Case, reading: Reading) -> bool:
    """Where nothing is recognised, some list is always the best; it must also be a good one."""
    if reading.candidate.recognised or reading.candidate.is_old_rule:
        return True
    if reading.signals["fields missing"] and (len(reading.cells) == 1 or _is_menu(case, reading)):
        return False
    is_long_enough = len(reading.kept) >= min(_SHORTEST_UNKNOWN, case.profile.count)
    return is_long_enough and reading.score >= CONVINCING_LIST


def _is_menu(case: Case, reading: Reading) -> bool:
    texts = [f.name for f in case.rules.fields if f.type == "text" and f.name in reading.cells]
    shares = (share_in_frame(case.profile.frame, reading.values(name)) for name in texts[:1])
    return any(share > _OF_THE_FRAME for share in shares)


def _is_rival(other: Reading, best: Reading) -> bool:
    """Mining says which list looks best; one that is more like the old list needs a clear no."""
    if other.signals["fields missing"] - best.signals["fields missing"] > _MANY_FIELDS:
        return False
    leads = (OF_A_LIST[name] * (other.signals[name] - best.signals[name]) for name in _CONTINUITY)
    margin = LIST_MARGIN + _CLEAR_NO * sum(max(0.0, lead) for lead in leads)
    return best.score - other.score < margin and not _same_records(best, other)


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
