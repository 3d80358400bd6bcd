"""A watch's first check, and the first after its rules were edited."""

from collections.abc import Sequence

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.model import Job, Outcome
from islm_watch.errors import PageError, RuleError
from islm_watch.page.tree import Page
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.learn import learn_rules, origin_of
from islm_watch.verify.outage import find_outage, says_it_is_empty

_CONVINCING_LIST = 3  # records that the user's own selectors or examples find


def first_check(job: Job, pages: Sequence[Page], *, is_baseline: bool = True) -> Outcome:
    outage = find_outage(pages[0])
    try:
        extraction = extract(pages, learn_rules(pages, job.spec))
        _require_data(extraction, pages[0])
    except RuleError as error:
        if outage:
            raise PageError(outage.reason) from error
        raise
    origin = origin_of(job.spec)
    is_asked_for = origin == "example" or (origin == "selectors" and _is_found(extraction))
    if outage and not is_asked_for and (outage.is_announced or not _is_long_list(extraction)):
        raise PageError(outage.reason)
    if (
        outage
        and outage.is_announced
        and origin == "selectors"
        and extraction.rules.is_single
        and _only_text(extraction)
    ):
        raise PageError(outage.reason)
    outcome = Trusted(job, pages[0], extraction, redesigned=True).under_new_version(origin)
    return replace(outcome, changes=[], baseline=True) if is_baseline else outcome


def _require_data(extraction: Extraction, page: Page) -> None:
    rules = extraction.rules
    if not extraction.rows:
        if rules.records and not extraction.skipped and says_it_is_empty(page):
            return
        what = (
            "the fields' selectors find" if extraction.skipped else "the `records` selector finds"
        )
        raise RuleError("the page has no text" if rules.text else f"{what} nothing on the page")


def _is_found(extraction: Extraction) -> bool:
    return bool(extraction.rows) and not extraction.rules.text


def _only_text(extraction: Extraction) -> bool:
    return all(rule.type == "text" for rule in extraction.rules.fields)


def _is_long_list(extraction: Extraction) -> bool:
    return extraction.rules.records is not None and len(extraction.rows) >= _CONVINCING_LIST
