"""A later page that gives no records is the end of the list, or else a hole in it."""

from collections.abc import Sequence

from islm_watch.check.model import Job, Outcome
from islm_watch.page.tree import Page
from islm_watch.rules.extract import extract
from islm_watch.rules.tree import RuleTree
from islm_watch.verify.outage import find_outage, is_empty_list, says_it_is_empty


def hole_in_list(job: Job, pages: Sequence[Page], outcome: Outcome) -> Outcome | None:
    """What replaces a trusted outcome in which a page's records would pass for removed."""
    active = job.memory.active
    if len(pages) == 1 or not outcome.records or active is None:
        return None
    rules, frame = _rules_of(job, outcome), (outcome.profile or active.profile).frame
    if rules.records is None:
        return None
    filled = [bool(extract([page], rules).rows) for page in pages]
    has_shrunk = len(outcome.records) < len(job.memory.records) and not outcome.baseline
    for number, page in enumerate(pages, 1):
        if filled[number - 1] or not (has_shrunk or any(filled[number:])):
            continue
        outage = find_outage(page, frame)
        is_empty = is_empty_list(page, frame) or says_it_is_empty(page)
        if is_empty and not (outage and outage.is_announced):
            continue
        if outage:
            return Outcome("unavailable", f"page {number}: {outage.reason}", active.version.number)
        reason = f"the rules find no records on page {number}, which is not an empty list"
        return Outcome("broken", reason, active.version.number)
    return None


def _rules_of(job: Job, outcome: Outcome) -> RuleTree:
    known = (learned.version for learned in (job.memory.active, *job.memory.earlier) if learned)
    version = outcome.new_version or next(v for v in known if v.number == outcome.rule_version)
    return version.rules
