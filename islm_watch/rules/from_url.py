"""From the URL alone: the page's main list, else its product, else its text."""

from collections.abc import Sequence

from islm_watch.errors import PageError, RuleError
from islm_watch.mining.block import Block
from islm_watch.mining.fields import choose_fields
from islm_watch.mining.lists import find_lists
from islm_watch.page.selectors import select
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Page
from islm_watch.rules.from_selectors import fit_path
from islm_watch.rules.from_url_prose import prose_rules
from islm_watch.rules.from_url_shell import refuse_empty_shell
from islm_watch.rules.product import product_rules
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree


def rules_from_url(page: Page, spec: RuleSpec) -> RuleTree:
    """Raises `PageError` for a page with nothing to watch, such as an empty JavaScript shell."""
    if spec.records is not None:
        return _given_records(page, fit_path(spec.records, [page.root]))
    if rules := _list_or_product(page):
        return rules
    refuse_empty_shell(page)
    if not visible_text(page.body):
        raise PageError("the page shows no text")
    return prose_rules(page, find_region=spec.within is None)


def list_rules(page: Page, records: str, blocks: Sequence[Block]) -> RuleTree:
    fields = tuple(
        FieldRule(field.name, field.path, field.type, field.regex, volatile=field.volatile)
        for field in choose_fields(page, blocks)
    )
    return RuleTree(records, fields)


def _list_or_product(page: Page) -> RuleTree | None:
    best = next(iter(find_lists(page)), None)
    main = best if best is not None and best.is_main_content else None
    if page.kind == "html" and (product := product_rules(page, main)):
        return product
    if main is not None and (rules := list_rules(page, main.records_path, main.blocks)).fields:
        return rules
    return None


def _given_records(page: Page, records: str) -> RuleTree:
    heads = select(records, page.root)
    if not heads:
        refuse_empty_shell(page)
        raise RuleError("the `records` selector matches nothing on the page")
    rules = list_rules(page, records, [(head,) for head in heads])
    if not rules.fields:
        raise RuleError(f"the {len(heads)} blocks that `records` selects hold no text or link")
    return rules
