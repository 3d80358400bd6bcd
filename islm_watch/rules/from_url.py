"""From the URL alone: the page's main list, else its product, else its text."""

from collections.abc import Sequence

from islm_watch.candidates.contour import Block
from islm_watch.errors import PageError, RuleError
from islm_watch.learn.product import product_rules
from islm_watch.mining.fields import choose_fields
from islm_watch.mining.lists import MinedList, find_lists
from islm_watch.page.selectors import select
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Page
from islm_watch.rules.from_keys import rules_from_keys
from islm_watch.rules.from_selectors import fit_path
from islm_watch.rules.from_url_prose import prose_rules
from islm_watch.rules.from_url_shell import refuse_empty_shell
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree

_MOST_OF_REGION = 0.6  # of its text; the rest is a heading and a "more" link


def rules_from_url(page: Page, spec: RuleSpec) -> RuleTree:
    """Raises `PageError` for a page with nothing to watch, such as an empty JavaScript shell."""
    records = spec.records and fit_path(spec.records, [page.root])
    if page.format != "html":
        return rules_from_keys(page, records)
    if records:
        return _given_records(page, records)
    if rules := _list_or_product(page, is_chosen=spec.within is not None):
        return rules
    refuse_empty_shell(page)
    if not visible_text(page.body):
        raise PageError("the page shows no text")
    return prose_rules(page, find_region=spec.within is None)


def list_rules(page: Page, records: str, blocks: Sequence[Block]) -> RuleTree:
    if page.format != "html":
        return rules_from_keys(page, records)
    fields = tuple(
        FieldRule(field.name, field.path, field.type, field.regex, volatile=field.volatile)
        for field in choose_fields(page, blocks)
    )
    return RuleTree(records, fields)


def _list_or_product(page: Page, *, is_chosen: bool) -> RuleTree | None:
    best = next(iter(find_lists(page)), None)
    is_main = best is not None and (best.is_main_content or (is_chosen and _fills(page, best)))
    main = best if is_main else None
    if product := product_rules(page):
        return product
    if main is not None and (rules := list_rules(page, main.records_path, main.blocks)).fields:
        return rules
    return None


def _fills(page: Page, found: MinedList) -> bool:
    """Whether linked records make up the region, which the user may have chosen in a sidebar."""
    tops = [top for block in found.blocks for top in block]
    linked = sum(next(top.iter("a"), None) is not None for top in tops)
    size = sum(len(visible_text(top)) for top in tops)
    return linked >= len(found) and size >= _MOST_OF_REGION * len(visible_text(page.body))


def _given_records(page: Page, records: str) -> RuleTree:
    heads = select(records, page.root)
    if not heads:
        refuse_empty_shell(page)
        raise RuleError("the `records` selector matches nothing on the page")
    # The selector names only the first element of a record that runs over several siblings.
    same = (
        found for found in find_lists(page) if len(found) == len(heads) and found.heads == heads
    )
    rules = list_rules(page, records, next((found.blocks for found in same), [(h,) for h in heads]))
    if not rules.fields:
        raise RuleError(f"the {len(heads)} blocks that `records` selects hold no text or link")
    return rules
