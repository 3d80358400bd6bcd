"""One check: parse, extract, verify, repair if need be, and compare."""

from collections.abc import Sequence

from islm_watch.check.model import Job, Outcome
from islm_watch.check.pages import Trees
from islm_watch.check.quick import quick_check
from islm_watch.errors import PageError, RuleError
from islm_watch.page.tree import Page


def run_check(job: Job) -> Outcome:
    """Whatever is wrong with the page or the rules comes back as a status, never as an error."""
    if job.follow or job.memory.reach.following:
        from islm_watch.check.follow import check_and_follow

        return check_and_follow(job, _check_addresses)
    return _check_addresses(job)


def _check_addresses(job: Job) -> Outcome:
    if job.addresses or job.memory.reach.addresses:
        from islm_watch.check.addresses import check_addresses

        return check_addresses(job, _check_list)
    return _check_list(job)


def _check_list(job: Job) -> Outcome:
    active = job.memory.active
    number = active.version.number if active else None
    trees = Trees(job)
    try:
        return quick_check(job, trees) or _full_check(job, trees.full)
    except PageError as error:
        return Outcome("unavailable", str(error), number)
    except RuleError as error:
        return Outcome("broken", str(error), number)


def _full_check(job: Job, pages: Sequence[Page]) -> Outcome:
    from islm_watch.check.full import full_check  # mining and repair are slow to import
    from islm_watch.check.mend import mended_check

    active = job.memory.active
    if job.in_trouble and active and active.version.spec_digest != job.spec.digest:
        return mended_check(job, pages, active.version.rules)
    return full_check(job, pages)
