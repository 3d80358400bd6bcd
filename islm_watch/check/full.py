"""A check on the browser's tree, with a second opinion wherever verification wants one."""

from collections.abc import Sequence

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.first import first_check
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.check.pages import full_pages
from islm_watch.check.recover import Recovery
from islm_watch.errors import RuleError
from islm_watch.page.tree import Page
from islm_watch.rules.extract import extract
from islm_watch.rules.learn import with_unseen_fields
from islm_watch.rules.tree import RuleTree
from islm_watch.rules.typed import with_better_formats
from islm_watch.verify.checks import verify
from islm_watch.verify.layout import without_strays
from islm_watch.verify.outage import find_outage, is_empty_list, says_it_is_empty


def full_check(job: Job) -> Outcome:
    """Raises `PageError` and `RuleError`."""
    pages, active = full_pages(job), job.memory.active
    if job.adopt is not None:
        return _adopt(job, pages, job.adopt)
    if active is None or active.version.spec_digest != job.spec.digest:
        return first_check(job, pages)
    if not active.profile.count:
        return _after_an_empty_start(job, pages, active)
    outcome = _verified(job, pages, active)
    return hole_in_list(job, pages, outcome) or outcome


def _verified(job: Job, pages: Sequence[Page], active: Learned) -> Outcome:
    version = active.version
    if (settled := _with_first_values(job, pages, active)) != version.rules:
        trusted = Trusted(job, pages[0], extract(pages, settled))
        verdict = verify(trusted.extraction, active.profile, trusted.pairs, job.memory.records)
        if not verdict.findings:
            return trusted.under_new_version(version.origin, verdict)
    current = Trusted(job, pages[0], extract(pages, version.rules))
    strays = without_strays(current.extraction, active.profile)
    verdict = verify(current.extraction, active.profile, current.pairs, job.memory.records)
    verdict = replace(verdict, findings=[f for f in verdict.findings if f.field not in strays])
    refitted = with_better_formats(current.extraction, job.spec.locale)
    if refitted != version.rules and not verdict.findings:
        trusted = Trusted(job, pages[0], extract(pages, refitted), redesigned=True)
        return trusted.under_new_version(version.origin, verdict)
    return Recovery(job, active, pages, current, verdict).outcome()


def _with_first_values(job: Job, pages: Sequence[Page], active: Learned) -> RuleTree:
    """A field that has never had a value learns its type from its first ones."""
    rules, learned = active.version.rules, active.profile.fields
    unseen = [f for f in job.spec.fields if f.name not in learned or not learned[f.name].kinds]
    return with_unseen_fields(pages, rules, unseen, job.spec.locale) if unseen else rules


def _after_an_empty_start(job: Job, pages: Sequence[Page], active: Learned) -> Outcome:
    """The first records teach the types and the key, and are news."""
    outcome = first_check(job, pages, is_baseline=False)
    return outcome if outcome.records else Outcome("ok", rule_version=active.version.number)


def _adopt(job: Job, pages: Sequence[Page], rules: RuleTree) -> Outcome:
    extraction = extract(pages, with_better_formats(extract(pages, rules), job.spec.locale))
    if not extraction.rows and rules.records is None:
        raise RuleError("these rules find nothing on the page")
    known = [learned.version for learned in (job.memory.active, *job.memory.earlier) if learned]
    same = next((version for version in known if version.rules == extraction.rules), None)
    is_active = same is not None and same is known[0]
    trusted = Trusted(job, pages[0], extraction, redesigned=not is_active)
    return trusted.relearned(same.number) if same else trusted.under_new_version("repair")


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
