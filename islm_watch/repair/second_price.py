"""A rule still finds a price, and a second one has appeared. Is it a sale, or a reused class?"""

from islm_watch.repair.assignment import Choice
from islm_watch.repair.case import Case
from islm_watch.repair.fit import Fit
from islm_watch.repair.weights import CONVINCING, FIELD_MARGIN, SHOWS_KNOWN
from islm_watch.verify.checks import out_of_range

_OUT_OF_REACH = 8.0  # a figure that scores this far below the old path is no rival
_BEFORE_A_SALE = frozenset({"regular", "list", "normal", "standard", "base", "retail"})


def settle_second_price(case: Case, choice: Choice) -> Choice:
    """Scores alone would side with the class's name, or with the known values, too readily."""
    fits = [fit for fit in (choice.fit, *choice.rivals) if fit and not fit.signals["other role"]]
    old = next((fit for fit in fits if fit.is_old_path), None)
    if choice.old.type != "price" or old is None or not case.is_suspect(choice.old.name):
        return choice
    if old.signals["relabelled"] or not old.signals["typed"]:
        return choice
    others = [
        fit
        for fit in fits
        if fit is not old and fit.score >= max(CONVINCING, old.score - _OUT_OF_REACH)
    ]
    is_far_off = out_of_range(case.learned(choice.old.name), old.seen)
    known = next((fit for fit in others if _shows_known(fit) and not _shows_known(old)), None)
    if known and _BEFORE_A_SALE & known.seen.markup.keys() and not is_far_off:
        return _instead(choice, old, FIELD_MARGIN)
    if known:
        return _instead(choice, known, FIELD_MARGIN if is_far_off else 0.0)
    is_comparable = "known" in old.signals or not case.rules.is_single  # else it is another item
    in_range = (fit for fit in others if not out_of_range(case.learned(choice.old.name), fit.seen))
    usual = next(in_range, None) if is_far_off and is_comparable else None
    return _instead(choice, usual, 0.0) if usual else choice


def _shows_known(fit: Fit) -> bool:
    return fit.signals.get("known", 0) >= SHOWS_KNOWN and fit.signals["familiar"] > 0.5


def _instead(choice: Choice, fit: Fit, margin: float) -> Choice:
    rivals = [other for other in (choice.fit, *choice.rivals) if other and other is not fit]
    return Choice(choice.old, fit, margin, rivals)
