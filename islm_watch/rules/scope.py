"""`within` and `exclude`: the part of a page that a watch looks at."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

from islm_watch.page.selectors import select
from islm_watch.page.table_tree import ROW
from islm_watch.page.tree import Element, Page
from islm_watch.rules.tree import RuleTree


def narrow(page: Page, within: str | None, exclude: Sequence[str] = ()) -> Page:
    """A copy with the rest emptied, not removed, so that every position stays as it was."""
    if within is None and not exclude:
        return page
    narrowed = replace(page, root=deepcopy(page.root))
    unwanted = [element for path in exclude for element in select(path, narrowed.root)]
    if within is not None:
        _keep_only(select(within, narrowed.root), narrowed.body)
    for element in unwanted:
        element.clear(keep_tail=True)
    return narrowed


def in_scope(page: Page, rules: RuleTree) -> Page:
    """A PDF's text repeats its table, and would be a second list beside it."""
    page = narrow(page, rules.within, rules.exclude)
    has_text = page.format == "pdf" and page.body is not page.root
    heads = select(rules.records, page.root) if has_text and rules.records else []
    if heads and heads[0].tag == ROW:
        page = replace(page, root=deepcopy(page.root))
        page.root.remove(page.body)
    return page


def is_emptied(element: Element) -> bool:
    return not len(element) and not element.text and not element.attrib


def _keep_only(regions: list[Element], body: Element) -> None:
    kept = set(regions)
    above = {ancestor for region in regions for ancestor in region.iterancestors()}
    pending = [] if kept.intersection((body, *body.iterancestors())) else [body]
    while pending:
        element = pending.pop()
        element.text = None
        for child in element:
            child.tail = None
            if child in above and child not in kept:
                pending.append(child)
            elif child not in kept:
                child.clear()
