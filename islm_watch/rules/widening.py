"""Widen a path for a few odd records: a name without its link, or a price in a sale."""

import re
from itertools import islice

from msgspec.structs import replace

from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.markup import FORMER, PLAIN, role_of
from islm_watch.page.cells import Cell
from islm_watch.page.selectors import has_class, select
from islm_watch.page.text import collapse
from islm_watch.page.tree import Element
from islm_watch.rules.extract import Extraction, extract
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.values.kind import text_kind

_LINK_STEP = re.compile(r"^(.*[^./])/a(?:\[\d+\])?$")
_BY_POSITION = re.compile(r"[\w./\[\]]*\[\d+\][\w./\[\]]*")
_CLASS_NAME = re.compile(r"[\w-]+")
_MOST_GAPS, _MOST_ELEMENTS = 20, 200  # records that are looked into; and of each, elements


def widened(extraction: Extraction, spec: RuleSpec, *, may_repair: bool) -> RuleTree:
    """The rules, with paths that also read what a record lacks, and all else as before."""
    rules = extraction.rules if spec.has_paths else _with_unlinked_names(extraction)
    is_free = may_repair or not spec.has_paths
    return _with_sale_prices(extraction) if is_free and rules == extraction.rules else rules


def _with_sale_prices(extraction: Extraction) -> RuleTree:
    rules, rows = extraction.rules, extraction.rows
    rule = next((f for f in rules.live_fields if f.type == "price"), None)
    if rule is None or rules.records is None or rule.regex or rule.many:
        return rules
    priced = [index for index, row in enumerate(rows) if row[rule.name]]
    if 2 * len(priced) <= len(rows):
        return rules
    gaps = (head for head, row in zip(extraction.heads, rows, strict=True) if not row[rule.name])
    found = next(filter(None, map(_sale_paths, islice(gaps, _MOST_GAPS))), [])
    paths = [f"{rule.path} | self::*[not({rule.path})]/{path}" for path in found]
    wider = _repointed(extraction, rule, paths, priced)
    return replace(rules, fields=tuple(wider if one is rule else one for one in rules.fields))


def _sale_paths(head: Element) -> list[str]:
    """To the record's only price to pay, where it stands beside a former one."""
    inside = islice(head.iterdescendants(), _MOST_ELEMENTS)
    cells = (Cell(collapse(e.text), e) for e in inside if e.text and not len(e))
    roles = [(role_of(c, frozenset({head})), c) for c in cells if text_kind(c.text) == "price"]
    paid = [cell.element for role, cell in roles if role == PLAIN]
    if len(paid) != 1 or all(role != FORMER for role, _ in roles):
        return []
    return [path for path in _by_class(paid[0]) if select(path, head) == paid]


def _with_unlinked_names(extraction: Extraction) -> RuleTree:
    """A name that was always a link may come without one, and is still the record's name."""
    rules = extraction.rules
    name = next((rule for rule in rules.live_fields if rule.type == "text"), None)
    if name is None or all(row[name.name] for row in extraction.rows):
        return rules
    named = [index for index, row in enumerate(extraction.rows) if row[name.name]]
    link = extraction.hits[named[0]][name.name][0].element if named else None
    if link is None or link.tag != "a":
        return rules
    holder = _LINK_STEP.findall(name.path)
    wider = _repointed(extraction, name, [*holder, *_by_class(link)], named)
    if wider is name:
        return rules
    fields = {name.name: wider}
    # What stands in for the link may shift the positions by which other fields are found.
    for rule in rules.live_fields:
        cells = [cell for index in named for cell in extraction.hits[index][rule.name]]
        if rule is not name and cells and _BY_POSITION.fullmatch(rule.path):
            fields[rule.name] = _repointed(extraction, rule, _by_class(cells[0].element), named)
    return replace(rules, fields=tuple(fields.get(rule.name, rule) for rule in rules.fields))


def _repointed(
    extraction: Extraction, rule: FieldRule, paths: list[str], named: list[int]
) -> FieldRule:
    """The rule with the first of these paths that reads otherwise, but not in the `named` rows."""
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
    return [f".//*[{has_class(name)}]" for name in classes]
