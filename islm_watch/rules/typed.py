"""From the texts that rules found to typed values."""

import re
from datetime import datetime

from msgspec.structs import replace

from islm_watch.identity import Raw, Values
from islm_watch.page.tree import Page
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import NO_FORMAT, FieldRule, RuleTree
from islm_watch.values.infer import learn_format
from islm_watch.values.model import FieldType, Reading
from islm_watch.values.read import read_value

FORMATTED: frozenset[FieldType] = frozenset({"number", "price", "date"})
ANY_MOMENT = datetime(2000, 1, 1)  # whether a text can be read does not depend on the time
_JSON_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_MISSING = Reading(None)


def typed_values(row: Raw, rules: RuleTree, now: datetime) -> Values:
    values: Values = {}
    for rule in rules.fields:
        raw = row[rule.name]
        if isinstance(raw, list):
            readings = [read_value(text, rule.type, rule.format, now) for text in raw]
            values[rule.name] = [reading.value for reading in readings]
            first = readings[0]
        else:
            first = read_value(raw, rule.type, rule.format, now) if raw else _MISSING
            values[rule.name] = first.value
        if rule.type == "price":
            values.setdefault(f"{rule.name}_currency", first.currency)
    return values


def readable_count(rule: FieldRule, texts: list[str]) -> int:
    return sum(reading.value is not None for reading in _read(rule, texts))


def with_format(rule: FieldRule, texts: list[str], page: Page, locale: str | None) -> FieldRule:
    learned = learn_format(rule.type, texts, page.language, locale)
    learned = replace(learned, currency=rule.format.currency)
    if page.kind == "json" and rule.type != "date" and all(map(_JSON_NUMBER.fullmatch, texts)):
        learned = replace(learned, decimal=".")
    return replace(rule, format=learned if rule.type in FORMATTED else NO_FORMAT)


def with_better_formats(
    extraction: Extraction, locale: str | None, *, afresh: bool = False
) -> RuleTree:
    """The rules, with a field's format learned anew where that reads more of its values.

    `afresh`, for a page in a new language: also where it reads as many, but otherwise.
    """
    fields = list(extraction.rules.fields)
    for index, rule in enumerate(fields):
        texts = extraction.texts(rule.name) if rule.type in FORMATTED else []
        if (readable := readable_count(rule, texts)) < len(texts) or (afresh and texts):
            refitted = with_format(rule, texts, extraction.pages[0], locale)
            gain = readable_count(refitted, texts) - readable
            if gain > 0 or (afresh and not gain and _read(refitted, texts) != _read(rule, texts)):
                fields[index] = refitted
    return replace(extraction.rules, fields=tuple(fields))


def _read(rule: FieldRule, texts: list[str]) -> list[Reading]:
    return [read_value(text, rule.type, rule.format, ANY_MOMENT) for text in texts]
