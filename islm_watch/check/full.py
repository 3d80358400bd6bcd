"""A check on the browser's tree, with a second opinion wherever verification wants one."""

from collections.abc import Sequence

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.first import first_check
from islm_watch.check.grounds import Grounds
from islm_watch.check.model import Job, Learned, Outcome
from islm_watch.check.pages import is_product_watch
from islm_watch.check.product import SecondReading
from islm_watch.check.recover import Recovery
from islm_watch.check.upgrade import in_own_format, with_cents_set_off
from islm_watch.check.witness import witnessed
from islm_watch.errors import RuleError
from islm_watch.learn.from_spec import with_unseen_fields
from islm_watch.page.tree import Page
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.from_keys import awaits_records
from islm_watch.rules.tree import RuleTree
from islm_watch.rules.typed import with_better_formats
from islm_watch.rules.widening import widened
from islm_watch.verify.checks import verify
from islm_watch.verify.layout import without_strays
from islm_watch.verify.model import Profile

_NO_RECORDS_YET = RuleTree("/*[false()]", ())


def full_check(job: Job, pages: Sequence[Page]) -> Outcome:
    """Raises `PageError` and `RuleError`."""
    active = job.memory.active
    job = with_cents_set_off(job, pages)
    if job.adopt is not None:
        return _adopt(job, pages, job.adopt)
    if active is None or active.version.spec_digest != job.spec.digest:
        return _first(job, pages, is_baseline=True)
    if not active.profile.count:
        return _after_an_empty_start(job, pages, active)
    outcome = _verified(job, pages, active)
    if is_product_watch(job) and pages[0].format == "html":
        outcome = SecondReading(job, active, pages).weighed_with(outcome)
    return in_own_format(job, witnessed(job, active, pages, outcome))


def _first(job: Job, pages: Sequence[Page], *, is_baseline: bool) -> Outcome:
    """A feed or an API's list may start empty, and is then watched for its first record."""
    try:
        return first_check(job, pages, is_baseline=is_baseline)
    except RuleError:
        if pages[0].kind == "html" or not awaits_records(pages[0]):
            raise
    nothing = Extraction(_NO_RECORDS_YET, list(pages))
    outcome = Trusted(job, pages[0], nothing).under_new_version("mined")
    reason = "the list is empty; its fields will be learned from its first records"
    return replace(outcome, reason=reason, changes=[], baseline=True, profile=Profile())


def _verified(job: Job, pages: Sequence[Page], active: Learned) -> Outcome:
    version = active.version
    if (settled := _with_first_values(job, pages, active)) != version.rules:
        trusted = Trusted(job, pages[0], extract(pages, settled))
        verdict = verify(trusted.extraction, active.profile, trusted.pairs, job.memory.records)
        if not verdict.findings:
            return trusted.under_new_version(version.origin, verdict)
    current = Trusted(job, pages[0], extract(pages, version.rules))
    wider = widened(current.extraction, job.spec, may_repair=job.repair == "auto")
    if wider != version.rules and (outcome := _unless_doubted(job, pages, active, wider)):
        return outcome
    strays = without_strays(current.extraction, active.profile)
    verdict = verify(current.extraction, active.profile, current.pairs, job.memory.records)
    verdict = replace(verdict, findings=[f for f in verdict.findings if f.field not in strays])
    refitted = _with_fitting_formats(job, current.extraction)
    is_refitted = refitted != version.rules and verdict.passed
    if is_refitted and (outcome := _unless_doubted(job, pages, active, refitted)):
        return outcome
    return Recovery(job, active, pages, current, verdict).outcome()


def _unless_doubted(
    job: Job, pages: Sequence[Page], active: Learned, rules: RuleTree
) -> Outcome | None:
    """Rules that only read more of the same need no repair, just a version of their own."""
    trusted = Trusted(job, pages[0], extract(pages, rules))
    verdict = verify(trusted.extraction, active.profile, trusted.pairs, job.memory.records)
    if Grounds(trusted, active.profile, verdict).weight != "none":
        return None
    return trusted.under_new_version(active.version.origin, verdict)


def _with_fitting_formats(job: Job, extraction: Extraction) -> RuleTree:
    was = job.memory.active.profile.frame.language if job.memory.active else None
    is_translated = was is not None and was != extraction.pages[0].language
    return with_better_formats(extraction, job.spec.locale, afresh=is_translated)


def _with_first_values(job: Job, pages: Sequence[Page], active: Learned) -> RuleTree:
    """A field that has never had a value learns its type from its first ones."""
    rules, learned = active.version.rules, active.profile.fields
    unseen = [f for f in job.spec.fields if f.name not in learned or not learned[f.name].kinds]
    return with_unseen_fields(pages, rules, unseen, job.spec.locale) if unseen else rules


def _after_an_empty_start(job: Job, pages: Sequence[Page], active: Learned) -> Outcome:
    """The first records teach the types and the key, and are news."""
    outcome = _first(job, pages, is_baseline=False)
    return outcome if outcome.records else Outcome("ok", rule_version=active.version.number)


def _adopt(job: Job, pages: Sequence[Page], rules: RuleTree) -> Outcome:
    extraction = extract(pages, _with_fitting_formats(job, extract(pages, rules)))
    if not extraction.rows and rules.records is None:
        raise RuleError("these rules find nothing on the page")
    known = [learned.version for learned in (job.memory.active, *job.memory.earlier) if learned]
    same = next((version for version in known if version.rules == extraction.rules), None)
    is_active = same is not None and same is known[0]
    trusted = Trusted(job, pages[0], extraction, redesigned=not is_active)
    return trusted.relearned(same.number) if same else trusted.under_new_version("repair")
