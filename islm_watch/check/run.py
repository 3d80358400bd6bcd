"""One check: parse, extract, verify, repair if need be, and compare."""

from collections.abc import Sequence

from islm_watch.check.conclude import Trusted
from islm_watch.check.first import first_check
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.check.pages import fast_pages, full_pages
from islm_watch.check.recover import Recovery
from islm_watch.errors import PageError, RuleError
from islm_watch.page.tree import Page
from islm_watch.rules.extract import extract
from islm_watch.rules.tree import RuleTree
from islm_watch.rules.typed import with_better_formats
from islm_watch.verify.frame import is_same_title
from islm_watch.verify.model import Verdict
from islm_watch.verify.verdict import verify


def run_check(job: Job) -> Outcome:
    """Whatever is wrong with the page or the rules comes back as a status, never as an error."""
    active = job.memory.active
    number = active.version.number if active else None
    try:
        if job.adopt is not None:
            return _adopt(job, job.adopt)
        if active is None or active.version.spec_digest != job.spec.digest:
            return first_check(job, full_pages(job))
        return _quick_check(job, active) or _full_check(job, active)
    except PageError as error:
        return Outcome("unavailable", str(error), number)
    except RuleError as error:
        return Outcome("broken", str(error), number)


def _quick_check(job: Job, active: Learned) -> Outcome | None:
    """The quick parser is trusted only with what it cannot have got wrong unnoticed."""
    pages = (
        fast_pages(job)
        if active.profile.fast_tree and not active.version.rules.lost_fields
        else None
    )
    if pages is None:
        return None
    current, verdict = _examine(job, active, pages)
    if _needs_a_closer_look(job, active, current, verdict):
        return None
    outcome = current.under_version(active.version.number, active.profile, verdict)
    texts = {
        rule.name for rule in active.version.rules.fields if rule.type not in ("price", "number")
    }
    is_safe = all(
        c.slid_off or (c.kind == "changed" and texts.isdisjoint(c.old)) for c in outcome.changes
    )
    return outcome if is_safe and len(outcome.records) == len(job.memory.records) else None


def _full_check(job: Job, active: Learned) -> Outcome:
    pages = full_pages(job)
    if not active.profile.count:  # the list has been empty so far, so there is nothing to verify by
        return _after_an_empty_start(job, active, pages)
    current, verdict = _examine(job, active, pages)
    if (
        not _needs_a_closer_look(job, active, current, verdict)
        and not active.version.rules.lost_fields
    ):
        return current.under_version(active.version.number, active.profile, verdict)
    rules = with_better_formats(current.extraction, job.spec.locale)
    if rules != active.version.rules and not verdict.findings:
        return Trusted(job, pages[0], extract(pages, rules), redesigned=True).under_new_version(
            active.version.origin, verdict
        )
    return Recovery(job, active, pages, current, verdict).outcome()


def _examine(job: Job, active: Learned, pages: Sequence[Page]) -> tuple[Trusted, Verdict]:
    current = Trusted(job, pages[0], extract(pages, active.version.rules))
    return current, verify(current.extraction, active.profile, current.pairs, job.memory.records)


def _needs_a_closer_look(job: Job, active: Learned, current: Trusted, verdict: Verdict) -> bool:
    rules = active.version.rules
    if verdict.findings or with_better_formats(current.extraction, job.spec.locale) != rules:
        return True
    # Prose, or a few texts, can be read off an error page as well as off the real one.
    is_unrecognised = len(current.pairs) * 2 < len(job.memory.records) or rules.is_single
    return (
        rules.records is None
        and is_unrecognised
        and (rules.text or not is_same_title(active.profile.frame, current.page))
    )


def _after_an_empty_start(job: Job, active: Learned, pages: Sequence[Page]) -> Outcome:
    """The first records teach the types and the key, and are news."""
    outcome = first_check(job, pages, is_baseline=False)
    return outcome if outcome.records else Outcome("ok", rule_version=active.version.number)


def _adopt(job: Job, rules: RuleTree) -> Outcome:
    pages = full_pages(job)
    extraction = extract(pages, with_better_formats(extract(pages, rules), job.spec.locale))
    if not extraction.rows and rules.records is None:
        raise RuleError("these rules find nothing on the page")
    known = [learned.version for learned in (job.memory.active, *job.memory.earlier) if learned]
    same = next((version for version in known if version.rules == extraction.rules), None)
    is_active = same is not None and same is known[0]
    trusted = Trusted(job, pages[0], extraction, redesigned=not is_active)
    return trusted.relearned(same.number) if same else trusted.under_new_version("repair")
