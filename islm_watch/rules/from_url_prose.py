"""A page of prose is watched as text, inside its main region."""

from collections import Counter

from msgspec.structs import replace

from islm_watch.candidates.paths import element_path
from islm_watch.page.text import UNSHOWN
from islm_watch.page.tree import Element, Page
from islm_watch.rules.tree import FieldRule, RuleTree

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
