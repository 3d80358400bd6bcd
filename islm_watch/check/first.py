"""A watch's first check, and the first after its rules were edited."""

from collections.abc import Sequence

from msgspec.structs import replace

from islm_watch.check.conclude import Trusted
from islm_watch.check.model import Job, Outcome
from islm_watch.errors import PageError, RuleError
from islm_watch.learn.from_spec import learn_and_read, origin_of
from islm_watch.learn.product import price_left_out
from islm_watch.page.tree import Page
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.tree import Origin
from islm_watch.verify.outage import Outage, find_outage, is_notice, says_it_is_empty

_CONVINCING_LIST = 3  # records that make a thin page a page of data


def first_check(job: Job, pages: Sequence[Page], *, is_baseline: bool = True) -> Outcome:
    origin = origin_of(job.spec)
    asked = [name for name in ("price", "availability") if job.names(name)]
    try:
        extraction = learn_and_read(pages, job.spec, asked)
        _require_data(extraction, pages[0])
    except RuleError as error:
        if outage := find_outage(pages[0]):
            raise PageError(outage.reason) from error
        raise
    outage = None if _is_what_was_asked_for(extraction, origin) else find_outage(pages[0])
    if outage and not _is_data_after_all(extraction, origin, outage):
        raise PageError(outage.reason)
    unseen = [rule.name for rule in extraction.rules.fields if not extraction.cells(rule.name)]
    if unseen and extraction.rules.is_single:
        extraction = extract(pages, extraction.rules.without(unseen))
    outcome = Trusted(job, pages[0], extraction, redesigned=True).under_new_version(origin)
    if unseen and extraction.rows:
        outcome = replace(outcome, reason=f"nothing was found for {', '.join(unseen)}")
    if origin == "mined" and (note := price_left_out(pages[0], extraction.rules)):
        outcome = replace(outcome, reason=note)
    return replace(outcome, changes=[], baseline=True) if is_baseline else outcome


def _require_data(extraction: Extraction, page: Page) -> None:
    rules = extraction.rules
    if extraction.rows or (rules.records and not extraction.skipped and says_it_is_empty(page)):
        return
    what = "the fields' selectors find" if extraction.skipped else "the `records` selector finds"
    raise RuleError("the page has no text" if rules.text else f"{what} nothing on the page")


def _is_what_was_asked_for(extraction: Extraction, origin: Origin) -> bool:
    """Rules that the user wrote for the real page would hardly all fit an outage page as well."""
    fields = extraction.rules.fields
    is_specific = len(fields) > 1 or any(rule.type != "text" for rule in fields)
    all_fit = all(extraction.cells(rule.name) for rule in fields)
    return origin == "example" or (origin == "selectors" and is_specific and all_fit)


def _is_data_after_all(extraction: Extraction, origin: Origin, outage: Outage) -> bool:
    rules = extraction.rules
    if outage.is_announced:
        return False
    if rules.is_product and origin == "mined":  # a shop's small print uses the same phrases
        return any(extraction.cells(rule.name) for rule in rules.fields if rule.type == "price")
    if rules.is_single and origin == "selectors":
        return not any(is_notice(text) for f in rules.fields for text in extraction.texts(f.name))
    return rules.records is not None and len(extraction.rows) >= _CONVINCING_LIST
