"""Tell a list of records from one that only happens to hold the examples."""

from collections.abc import Mapping
from itertools import islice

from islm_watch.candidates.labels import label_element
from islm_watch.candidates.markup import is_aside
from islm_watch.mining.lists import MinedList
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_list import Fit
from islm_watch.rules.from_example_match import Example, Hits, Match

_LEAST_QUALITY = 0.5  # below it, the blocks are unlike parts of the layout
_FEW = 4  # blocks; so few resemble each other by chance, and must match on nearly every field
_LEAST_COVERAGE_OF_FEW = 0.6


def is_believable(page: Page, hits: Mapping[Example, Hits], found: MinedList, fit: Fit) -> bool:
    """False for columns of the layout, a breadcrumb, a table of details or related items."""
    coverages = [choice.coverage for choice in fit.choices.values()]
    if fit.quality < _LEAST_QUALITY or _is_table_of_details(fit):
        return False
    if len(found) <= _FEW and sum(coverages) < _LEAST_COVERAGE_OF_FEW * len(coverages):
        return False
    is_headed = any(element.tag == "h1" for matches in hits.values() for element in matches)
    if len(found) <= _FEW and is_headed and min(coverages) < _LEAST_COVERAGE_OF_FEW:
        return False  # the page's headline, and another heading further down
    heading = _only_heading(page)
    if heading is not None and any(_names(heading, matches) for matches in hits.values()):
        return found.is_main_content and len(found) > _FEW  # its first record may be featured
    if len(hits) > 1 or found.is_main_content:
        return True
    return not _also_stands_apart(next(iter(hits.values())), found, heading)


def are_of_different_records(hits: Mapping[Example, Hits], main: MinedList) -> bool:
    """Whether the examples are unlike fields, found only in different linked records of the list.

    Read as one record, they would follow their places in the list and not their items.
    """
    if not main.is_main_content or not all(any(t.findall(".//a") for t in b) for b in main.blocks):
        return False
    row_of = {inner: row for row, b in enumerate(main.blocks) for top in b for inner in top.iter()}
    if not all(element in row_of for found in hits.values() for element in found):
        return False
    rows = [{row_of[element] for element in found} for found in hits.values()]
    looks = {(e.tag, e.get("class")) for found in hits.values() for e in islice(found, 1)}
    return len(looks) > 1 and not set.intersection(*rows)


def _only_heading(page: Page) -> Element | None:
    """The page's own headline. Where every record has an `h1`, there is none."""
    headings = [heading for heading in page.body.iter("h1") if heading.find(".//a") is None]
    return headings[0] if len({visible_text(heading) for heading in headings}) == 1 else None


def _names(heading: Element, hits: Hits) -> bool:
    return any(hits.get(element, Match.NONE) > Match.VALUE for element in heading.iter())


def _also_stands_apart(hits: Hits, found: MinedList, heading: Element | None) -> bool:
    tops = {top for block in found.blocks for top in block}
    return any(
        match > Match.VALUE
        and tops.isdisjoint((element, *element.iterancestors()))
        and not is_aside(element, heading)
        for element, match in hits.items()
    )


def _is_table_of_details(fit: Fit) -> bool:
    """One example, in a column whose every value has a label of its own."""
    if len(fit.choices) > 1:
        return False
    (choice,) = fit.choices.values()
    elements = [cell.element for cell in choice.column.filled if cell.element is not None]
    labels = map(label_element, elements)
    return len({visible_text(label) for label in labels if label is not None}) == len(elements)
