"""From the URL alone: the page's main list, else its product, else its text."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from islm_watch.candidates.contour import Block
from islm_watch.candidates.paths import element_path
from islm_watch.errors import PageError, RuleError
from islm_watch.learn.fields import choose_fields
from islm_watch.learn.from_selectors import fit_path
from islm_watch.learn.product import product_rules
from islm_watch.page.selectors import select
from islm_watch.page.text import UNSHOWN, visible_text
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.from_keys import rules_from_keys
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.scoring.ranking import MinedList, find_lists

_MOST_OF_REGION = 0.6  # of its text; the rest is a heading and a "more" link


def rules_from_url(page: Page, spec: RuleSpec, shown_only: Collection[str] = ()) -> RuleTree:
    """Raises `PageError` for a page with nothing to watch, such as an empty JavaScript shell."""
    records = spec.records and fit_path(spec.records, [page.root])
    if page.format != "html":
        return rules_from_keys(page, records)
    if records:
        return _given_records(page, records)
    if rules := _list_or_product(page, shown_only, is_chosen=spec.within is not None):
        return rules
    refuse_empty_shell(page)
    if not visible_text(page.body):
        raise PageError("the page shows no text")
    return prose_rules(page, find_region=spec.within is None)


def list_rules(page: Page, records: str, blocks: Sequence[Block]) -> RuleTree:
    if page.format != "html":
        return rules_from_keys(page, records)
    return RuleTree(records, tuple(field.rule for field in choose_fields(page, blocks)))


def _list_or_product(
    page: Page, shown_only: Collection[str], *, is_chosen: bool
) -> RuleTree | None:
    if product := product_rules(page, shown_only, is_region=is_chosen):
        return product
    best = next(iter(find_lists(page)), None)
    if best and (best.is_main_content or (is_chosen and _fills(page, best))):
        rules = list_rules(page, best.records_path, best.blocks)
        return rules if rules.fields else None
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


_MAIN_SHARE = 0.5  # of the page's prose, for a region that the markup itself calls main
_NEARLY_ALL = 0.85  # of it, for a region that is only found by its size
_NO_PROSE = UNSHOWN | {"a", "nav", "footer", "aside", "button", "select"}
_CONTAINERS = frozenset({"div", "main", "article", "section", "td", "form", "center"})


def prose_rules(page: Page, *, find_region: bool = True) -> RuleTree:
    rules = RuleTree(None, (FieldRule("text", ".", "text"),), text=True)
    if not find_region:
        return rules
    if (region := main_region(page)) is not page.body:
        return replace(rules, within=f"({element_path(page, region)})[1]")
    frame = [tag for tag in ("nav", "footer") if region.find(f".//{tag}") is not None]
    has_prose = _prose_sizes(region)[region] > 0
    return replace(rules, exclude=tuple(f"//{tag}" for tag in frame if has_prose))


def main_region(page: Page) -> Element:
    """It errs on the wide side: a paragraph added outside the region would go unreported."""
    sizes = _prose_sizes(page.body)
    total = sizes[page.body]
    for path in (".//main", ".//*[@role='main']", ".//article"):
        marked = page.body.findall(path)
        if len(marked) == 1 and sizes[marked[0]] >= _MAIN_SHARE * total > 0:
            return marked[0]
    heading = next(page.body.iter("h1"), None)
    around_heading = set() if heading is None else set(heading.iterancestors())
    region = holder = page.body
    while len(holder):
        inner = max(holder, key=lambda child: sizes[child])
        leaves_heading = heading is not None and heading.getparent() is holder
        if sizes[inner] < _NEARLY_ALL * total or not total or leaves_heading:
            break
        holder = inner
        if inner.tag in _CONTAINERS and (inner in around_heading or len(inner) > 1):
            region = inner
    return region


def _prose_sizes(body: Element) -> Counter[Element]:
    sizes: Counter[Element] = Counter()
    for element in reversed(list(body.iter())):
        if element.tag not in _NO_PROSE:
            inner = sum(sizes[child] + len((child.tail or "").strip()) for child in element)
            sizes[element] = len((element.text or "").strip()) + inner
    return sizes


_MOST_TEXT = 200  # characters, outside menus and footers
_FRAME = ("nav", "header", "footer")
_MOUNT = re.compile(r"_*(?:app|root|next|nuxt|gatsby|react|vue|svelte|mount)(?:$|[-_A-Z])")
_PLACEHOLDER = re.compile(r"javascript|^\W*(?:loading|please wait|wird geladen|chargement)", re.I)


def is_empty_shell(page: Page) -> bool:
    if page.kind != "html" or next(page.root.iter("script"), None) is None:
        return False
    text = visible_text(page.body)
    for part in page.body.iter(*_FRAME):
        text = text.replace(visible_text(part), "", 1).strip()
    if len(text) > _MOST_TEXT:
        return False
    return (
        not text or bool(_PLACEHOLDER.search(text)) or any(map(_is_empty_mount, page.body.iter()))
    )


def refuse_empty_shell(page: Page) -> None:
    if is_empty_shell(page):
        raise PageError(
            "the page is an empty shell that JavaScript fills in; "
            "load it in a browser with `render: true` (or --render), "
            "or watch the JSON that it asks for"
        )


def _is_empty_mount(element: Element) -> bool:
    is_mount = _MOUNT.match(element.get("id", "")) or tag_of(element) in ("app-root", "main")
    if not is_mount:
        return False
    text = visible_text(element)
    return not text or bool(_PLACEHOLDER.search(text))
