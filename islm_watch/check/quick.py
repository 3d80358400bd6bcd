"""An ordinary check, on the quick parser's tree. Whatever is not plainly ordinary is passed on."""

from islm_watch.check.conclude import Trusted
from islm_watch.check.model import Job, Outcome
from islm_watch.check.pages import fast_pages
from islm_watch.rules.extract import extract
from islm_watch.rules.typed import with_better_formats
from islm_watch.verify.verdict import verify


def quick_check(job: Job) -> Outcome | None:
    """The quick parser is trusted only with what it cannot have got wrong unnoticed."""
    active = job.memory.active
    if job.adopt or active is None or active.version.spec_digest != job.spec.digest:
        return None
    rules = active.version.rules
    pages = fast_pages(job) if active.profile.fast_tree and not rules.lost_fields else None
    if pages is None:
        return None
    current = Trusted(job, pages[0], extract(pages, rules))
    verdict = verify(current.extraction, active.profile, current.pairs, job.memory.records)
    if verdict.findings or with_better_formats(current.extraction, job.spec.locale) != rules:
        return None
    outcome = current.under_version(active.version.number, active.profile, verdict)
    texts = {rule.name for rule in rules.fields if rule.type not in ("price", "number")}
    is_safe = all(c.kind == "changed" and texts.isdisjoint(c.old) for c in outcome.changes)
    return outcome if is_safe else None
