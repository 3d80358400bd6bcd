"""Examples that belong to no list: the page is one record."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from islm_watch.candidates.hints import UTILITY, hints_of, markup_words, words_of
from islm_watch.candidates.markup import is_aside, steps_up
from islm_watch.candidates.paths import element_path, records_path
from islm_watch.mining.columns import readings_of, source_of
from islm_watch.page.cells import keep_part
from islm_watch.page.tree import Element, Page
from islm_watch.rules.from_example_cut import patterns_for
from islm_watch.rules.from_example_many import like_siblings
from islm_watch.rules.from_example_match import Example, Hits, Match
from islm_watch.rules.tree import FieldRule

_PLACES_WEIGHED = 40  # of one example; a short number may stand in hundreds
_MATCH_COST = {Match.SAME: 0.0, Match.TRIMMED: 0.3, Match.VALUE: 1.5, Match.PART: 1.5}
_ASIDE_COST = 3.0
_SUFFIX_COST = {"element": 0.0, "link": 0.0, "image": 0.0, "text node": 0.5, "attribute": 2.0}
_STEP_COST = 0.1  # for each level between a value and the page's other values


class Place(NamedTuple):
    element: Element
    suffix: str  # what the path adds to read the value
    text: str
    match: Match


def one_record_fields(page: Page, hits: Mapping[Example, Hits]) -> dict[Example, FieldRule]:
    """A value may stand in several places; the one among the page's content and the rest wins."""
    heading = next(page.body.iter("h1"), None)
    places = {example: list(_places(example, found)) for example, found in hits.items()}
    rarest = min(places, key=lambda example: len(places[example]))
    anchor = min(places[rarest], key=lambda place: _cost(place, rarest, heading, heading)).element
    return {
        example: _rule(page, example, min(found, key=lambda p: _cost(p, example, heading, anchor)))
        for example, found in places.items()
    }


def _places(example: Example, hits: Hits) -> Iterator[Place]:
    for element in sorted(hits, key=lambda element: -hits[element])[:_PLACES_WEIGHED]:
        for suffix, text in readings_of(element):
            if text and (match := example.match_reading(suffix, text)):
                yield Place(element, suffix, text, match)


def _cost(place: Place, example: Example, heading: Element | None, anchor: Element | None) -> float:
    element = place.element
    is_named = element.tag == "h1" or any(hook.cost < UTILITY for hook in hints_of(element))
    return (
        _MATCH_COST[place.match]
        + _SUFFIX_COST[source_of(place.suffix)]
        + _ASIDE_COST * is_aside(element, heading)
        + _STEP_COST * (0 if anchor is None else steps_up(anchor, element))
        + (place.match == Match.PART) * min(1.0, len(place.text) / 200)
        - 0.4 * is_named
        - 0.8 * (element.tag == "h1")
        - 0.4 * bool(markup_words(element) & words_of(example.field.name))
    )


def _rule(page: Page, example: Example, place: Place) -> FieldRule:
    field, source = example.field, source_of(place.suffix)
    if field.many and len(group := like_siblings(place.element)) > 1:
        path = f"({records_path(page, group)})"
    else:
        path = element_path(page, place.element)
    path += "" if source == "image" else place.suffix
    regex = field.regex
    if not regex and place.match == Match.PART and (span := example.span_in(place.text)):
        fallback = f"({re.escape(place.text[slice(*span)])})"
        regex = next(iter(patterns_for(place.text, span, example.kind)), fallback)
    text = keep_part(place.text, regex) if regex else place.text
    return FieldRule(field.name, path, example.type_in(source, [text]), regex)
