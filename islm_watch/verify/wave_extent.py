"""Does the wave hold more records than the rule took?"""

from collections.abc import Iterator
from itertools import islice

from islm_watch.candidates.hints import markup_words, stable_classes
from islm_watch.candidates.markup import words_around
from islm_watch.page.cells import read_cells
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import FieldRule
from islm_watch.verify.model import Shares, normalised

_MOST_LOOKED_AT = 60
_ALWAYS_FILLED = 0.9
_ALIKE = 0.7  # Dice similarity of two blocks' tag sets
_ADVERT_WORDS = frozenset(
    {"ad", "ads", "advert", "advertisement", "sponsored", "promo", "promoted"}
)
_TAGS_READ = 60
_CONTAINER_LEVELS = 3


def passed_over(extraction: Extraction) -> list[Element]:
    """Blocks beside the records, or marked up as they are, that hold a record as well."""
    if extraction.rules.records is None or not extraction.heads:
        return []
    found: list[Element] = []
    for page in extraction.pages:
        heads = extraction.heads_on(page)
        if heads and (others := neighbours(page, heads)):
            model, usual = _tags(heads[len(heads) // 2]), _usual_fields(extraction)
            found += [o for o in others if _is_record(o, model, usual, page)]
    return found


def is_advert(block: Element) -> bool:
    return not _ADVERT_WORDS.isdisjoint(markup_words(block))


def list_markup(heads: list[Element]) -> Shares:
    """The words that name a record and, ever more faintly, what it stands in."""
    weights: dict[str, float] = {}
    for head in heads[:: len(heads) // 3 + 1]:
        levels = (head, *islice(head.iterancestors(), _CONTAINER_LEVELS))
        for level, element in enumerate(levels, 1):
            for word in words_around(element) | ({f"<{tag_of(head)}>"} if level == 1 else set()):
                weights[word] = weights.get(word, 0) + 1 / level
    return normalised(weights)


def neighbours(page: Page, heads: list[Element]) -> list[Element]:
    return list(islice(_neighbours(page, heads), _MOST_LOOKED_AT))


def _neighbours(page: Page, heads: list[Element]) -> Iterator[Element]:
    taken = set(heads)
    parents = {head.getparent() for head in heads}
    classes, parent = heads[0].get("class"), heads[0].getparent()
    parent_classes = () if parent is None else stable_classes(parent)
    is_alike = dict.fromkeys(parents, True)
    for element in page.root.iter(tag_of(heads[0])):
        if element in taken or (above := element.getparent()) is None:
            continue
        if above not in is_alike:
            is_alike[above] = bool(parent_classes) and stable_classes(above) == parent_classes
        if is_alike[above] or (classes and element.get("class") == classes):
            yield element


def _usual_fields(extraction: Extraction) -> list[FieldRule]:
    least = _ALWAYS_FILLED * len(extraction.rows)
    return [f for f in extraction.rules.live_fields if len(extraction.texts(f.name)) >= least]


def _is_record(block: Element, model: set[object], usual: list[FieldRule], page: Page) -> bool:
    if is_advert(block):
        return False
    tags = _tags(block)
    if 2 * len(tags & model) < _ALIKE * (len(tags) + len(model)):
        return False
    filled = sum(bool(read_cells(block, f.path, f.type, f.regex, page.base_url)) for f in usual)
    return 2 * filled > len(usual)


def _tags(block: Element) -> set[object]:
    return {element.tag for element in islice(block.iter(), _TAGS_READ)}
