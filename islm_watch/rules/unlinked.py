"""A name that was always a link may come without one, and is still the record's name."""

import re

from msgspec.structs import replace

from islm_watch.candidates.hints import stable_classes
from islm_watch.page.tree import Element
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.tree import FieldRule, RuleTree

_LINK_STEP = re.compile(r"^(.*[^./])/a(?:\[\d+\])?$")
_BY_POSITION = re.compile(r"[\w./\[\]]*\[\d+\][\w./\[\]]*")
_CLASS_NAME = re.compile(r"[\w-]+")


def with_unlinked_names(extraction: Extraction) -> RuleTree:
    """The rules, with new paths that read the records without a name, and all others as before."""
    rules = extraction.rules
    name = next((rule for rule in rules.live_fields if rule.type == "text"), None)
    if name is None or all(row[name.name] for row in extraction.rows):
        return rules
    named = [index for index, row in enumerate(extraction.rows) if row[name.name]]
    link = extraction.hits[named[0]][name.name][0].element if named else None
    if link is None or link.tag != "a":
        return rules
    holder = _LINK_STEP.findall(name.path)
    widened = _repointed(extraction, name, [*holder, *_by_class(link)], named)
    if widened is name:
        return rules
    fields = {name.name: widened}
    # What stands in for the link may shift the positions by which other fields are found.
    for rule in rules.live_fields:
        cells = [cell for index in named for cell in extraction.hits[index][rule.name]]
        if rule is not name and cells and _BY_POSITION.fullmatch(rule.path):
            fields[rule.name] = _repointed(extraction, rule, _by_class(cells[0].element), named)
    return replace(rules, fields=tuple(fields.get(rule.name, rule) for rule in rules.fields))


def _repointed(
    extraction: Extraction, rule: FieldRule, paths: list[str], named: list[int]
) -> FieldRule:
    """The rule with the first of these paths that reads otherwise only in the nameless records."""
    texts = [row[rule.name] for row in extraction.rows]
    for path in paths:
        other = replace(rule, path=path)
        fields = tuple(other if one is rule else one for one in extraction.rules.fields)
        rows = extract(extraction.pages, replace(extraction.rules, fields=fields)).rows
        read = [row[rule.name] for row in rows]
        if len(read) == len(texts) and read != texts and all(read[i] == texts[i] for i in named):
            return other
    return rule


def _by_class(element: Element | None) -> list[str]:
    classes = () if element is None else filter(_CLASS_NAME.fullmatch, stable_classes(element))
    return [f".//*[contains(concat(' ',normalize-space(@class),' '),' {c} ')]" for c in classes]
