"""Verify an extraction three ways: its data, its known records and its structure."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from math import sqrt
from typing import Literal

from msgspec.structs import replace

from islm_watch.candidates.labels import SAMPLED_CELLS, fills_column, spread
from islm_watch.identity import Pairs, Record, bare_text
from islm_watch.page.cells import Cell
from islm_watch.page.text import visible_text
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import FieldRule
from islm_watch.values.kind import text_kind
from islm_watch.verify.known import check_known
from islm_watch.verify.layout import new_parts_in
from islm_watch.verify.model import (
    FieldProfile,
    Finding,
    Profile,
    Verdict,
    commonest,
    cosine,
    overlap,
)
from islm_watch.verify.profile import observe

_MORE_PASSED_OVER = 0.1  # of the records; an advert or two among fifty is no news
_SHRUNK = 0.5  # of the usual count; it may be real, so it is only a doubt
_SAME_PLACE = 0.5  # cosine of the words around the list; a new page frame stays above it
_MOST_REASONS = 3
_FEWEST_FOR_SHARES = 3  # fewer values make no distribution
_USUALLY_FILLED = 0.8  # a field this full, and never half empty, is expected in every run
_FILL_DROP = 0.1  # beyond sampling noise
_LITTLE_IN_COMMON = 0.4  # overlap of two distributions
_MOST = 0.7  # of the values
_SAME_MARKUP = 0.7  # cosine; one class more or less stays above it
_UNREAD = 0.5  # of the values; a few "on request" are ordinary
_LENGTH_FACTOR = 2.5  # the median of a few titles swings by less
_RANGE_FACTOR = 3.0  # a sale of two thirds off stays inside
_UNIQUE_SHIFT = 0.5  # from names to categories, or back
_FEWEST_FOR_UNIQUE = 5  # values
_MOST_GAPS = 40  # records without a value that are looked into

Note = tuple[str, str, Literal["fail", "doubt"]]
_PLACEHOLDER = re.compile(
    r"\{\{.*\}\}|\$\{.*\}|%7B%7B|\[object Object\]|^\W*(?:undefined|null|NaN)\W*$"
)
_FEWEST = 3  # equal values that are no coincidence
_DISTINCT = 0.7


def verify(
    extraction: Extraction, profile: Profile, pairs: Pairs, known: Sequence[Record]
) -> Verdict:
    """A failure needs a repair or an outage to explain it; a doubt needs a second opinion."""
    seen = observe(extraction)
    rules, count = extraction.rules, len(extraction.rows)
    if not count:
        return Verdict([Finding(None, "count", _nothing_found(extraction, profile))], seen)
    if rules.text:
        return Verdict([], seen)
    findings = list(check_list(profile, seen)) if rules.records else []
    for rule in rules.live_fields:
        if rule.name in profile.fields and rule.name in seen.fields:
            findings += _check_column(extraction, rule, profile, seen.fields[rule.name])
    findings += check_known(extraction, pairs, known)
    if all(_is_of_false_label(finding, profile, known) for finding in findings):
        findings = []
    return Verdict(sorted(findings, key=lambda finding: finding.severity != "fail"), seen)


def in_words(findings: Sequence[Finding]) -> str:
    more = len(findings) - _MOST_REASONS
    told = "; ".join(finding.message for finding in findings[:_MOST_REASONS])
    return f"{told}; and {more} more" if more > 0 else told


def _nothing_found(extraction: Extraction, profile: Profile) -> str:
    if extraction.rules.records is None:
        return "the rules find nothing on the page"
    return f"the rules find no records where there were about {profile.count:.0f}"


def check_list(learned: Profile, seen: Profile) -> Iterator[Finding]:
    margin = max(1.0, _MORE_PASSED_OVER * seen.count)
    growth = max(1.0, seen.count / max(1.0, learned.count))
    if seen.passed_over >= learned.passed_over * growth + margin:
        taken, left = f"{seen.count:.0f}", f"{seen.passed_over:.0f}"
        message = f"the rule takes {taken} records and passes over {left} like them"
        yield Finding(None, "extent", message, "doubt")
    if seen.skipped >= learned.skipped * growth + margin:
        now, was = f"{seen.skipped:.0f}", f"{learned.skipped:.0f}"
        message = f"{now} of the blocks that the rule takes are blank; {was} were"
        yield Finding(None, "extent", message, "doubt")
    if seen.count < _SHRUNK * learned.count:
        message = f"the list went from about {learned.count:.0f} records to {seen.count:.0f}"
        yield Finding(None, "count", message, "doubt")
    if learned.markup and cosine(learned.markup, seen.markup) < _SAME_PLACE:
        was, now = commonest(learned.markup), commonest(seen.markup)
        yield Finding(
            None, "place", f"the list was marked {was!r} and is now marked {now!r}", "doubt"
        )


def _check_column(
    extraction: Extraction, rule: FieldRule, profile: Profile, seen: FieldProfile
) -> Iterator[Finding]:
    name, learned = rule.name, profile.fields[rule.name]
    for finding in check_field(rule, learned, seen, len(extraction.rows)):
        is_label = finding.feature == "annotation"
        is_swap = is_label and has_others_header(name, seen, extraction.cells(name), profile)
        yield replace(finding, severity="fail") if is_swap else finding
    if text := stock_missed(extraction, rule, profile):
        message = f"{name}: a record has none, and shows {text!r} in markup that is new"
        yield Finding(name, "fill", message, "doubt")
    if junk := junk_in(rule, learned, seen, extraction.texts(name), profile.count):
        yield Finding(name, "junk", f"{name}: {junk}")


def _is_of_false_label(finding: Finding, profile: Profile, known: Sequence[Record]) -> bool:
    """A value that most records shared, such as their judge, only looked like a label."""
    if finding.feature != "annotation" or finding.severity == "fail" or finding.field is None:
        return False
    label = profile.fields[finding.field].annotation
    return any(label in record.raw.values() for record in known)


def stock_missed(extraction: Extraction, rule: FieldRule, profile: Profile) -> str | None:
    """A "Sold out" often comes in markup of its own, and in a single record."""
    if rule.type != "availability" or not profile.parts:
        return None
    if not is_expected(profile.fields[rule.name]):
        return None
    rows = zip(extraction.heads, extraction.rows, strict=True)
    lacking = islice((head for head, row in rows if not row[rule.name]), _MOST_GAPS)
    texts = (visible_text(part) for head in lacking for part in new_parts_in(head, profile))
    return next((text for text in texts if text_kind(text) == "availability"), None)


def has_others_header(
    name: str, seen: FieldProfile, cells: Sequence[Cell], profile: Profile
) -> bool:
    """Under "Last week" the old values may well stand, and they are no longer the field's."""
    labels = {n: bare_text(f.annotation) for n, f in profile.fields.items() if f.annotation}
    now = bare_text(seen.annotation or "")
    is_others = name in labels and now != labels[name] and now in labels.values()
    return is_others and all(map(fills_column, spread(cells, SAMPLED_CELLS)))


def check_field(
    rule: FieldRule, learned: FieldProfile, seen: FieldProfile, count: int
) -> list[Finding]:
    if not learned.kinds:  # it has never had a value
        return []
    notes = list(_fill(learned, seen, count))
    if seen.fill:
        values = round(seen.fill * count)
        notes += [*_structure(rule, learned, seen), *_type(learned, seen, values)]
        notes += _look(rule, learned, seen, values)
    return [Finding(rule.name, f, f"{rule.name}: {text}", severity) for f, text, severity in notes]


def is_expected(learned: FieldProfile) -> bool:
    return learned.fill >= _USUALLY_FILLED and learned.least_fill >= 0.5


def _fill(learned: FieldProfile, seen: FieldProfile, count: int) -> Iterator[Note]:
    noise = 2 * sqrt(learned.fill * (1 - learned.fill) / count)
    was = f"{learned.fill:.0%} of the records had a value"
    if not seen.fill and is_expected(learned):
        yield "fill", f"nothing was found; {was}" if count > 1 else "nothing was found", "fail"
    elif not seen.fill and learned.least_fill:
        yield "fill", f"nothing was found; {was}", "doubt"
    elif seen.fill <= learned.least_fill - noise - _FILL_DROP:
        yield "fill", f"{was}, now {seen.fill:.0%}", "doubt"


def _structure(rule: FieldRule, learned: FieldProfile, seen: FieldProfile) -> Iterator[Note]:
    if learned.annotation and bare_text(learned.annotation) != bare_text(seen.annotation or ""):
        now = f"is now {seen.annotation!r}" if seen.annotation else "is gone"
        yield "annotation", f"its label was {learned.annotation!r} and {now}", "doubt"
    if abs(learned.hyperlink - seen.hyperlink) > _MOST:
        moved = "are links now, and were not" if seen.hyperlink > 0.5 else "are no longer links"
        yield "hyperlink", f"its values {moved}", "doubt"
    if learned.markup and cosine(learned.markup, seen.markup) < _SAME_MARKUP:
        was, now = commonest(learned.markup), commonest(seen.markup) or "nothing"
        yield "markup", f"its markup said {was!r} and now says {now!r}", "doubt"
    if not rule.many and seen.hits >= learned.hits + _MOST:
        found = f"{seen.hits:.0f} values in a record where it found {learned.hits:.0f}"
        yield "hits", f"its path finds {found}", "doubt"
    if seen.roles and learned.roles and not overlap(learned.roles, seen.roles):
        was, now = (commonest(side.roles).replace("plain", "price") for side in (learned, seen))
        yield "role", f"it was the {was} and is now marked as the {now}", "fail"
    elif role := next((r for r in seen.roles if r != "plain" and r not in learned.roles), None):
        yield "role", f"{seen.roles[role]:.0%} of its values are now marked as the {role}", "doubt"


def _type(learned: FieldProfile, seen: FieldProfile, values: int) -> Iterator[Note]:
    severity: Literal["fail", "doubt"] = "fail" if values >= _FEWEST_FOR_SHARES else "doubt"
    if seen.readable < learned.readable - _UNREAD:
        read = f"{learned.readable:.0%} of its values could be read, now {seen.readable:.0%}"
        yield "type", read, severity
    elif overlap(learned.kinds, seen.kinds) < _LITTLE_IN_COMMON:
        was, now = commonest(learned.kinds), commonest(seen.kinds)
        yield "type", f"its values were of type {was} and are now of type {now}", "doubt"


def _look(
    rule: FieldRule, learned: FieldProfile, seen: FieldProfile, values: int
) -> Iterator[Note]:
    if not 1 / _LENGTH_FACTOR < (seen.length + 3) / (learned.length + 3) < _LENGTH_FACTOR:
        yield (
            "length",
            f"its length went from {learned.length:.0f} to {seen.length:.0f} characters",
            "doubt",
        )
    if values >= _FEWEST_FOR_UNIQUE and abs(learned.unique - seen.unique) > _UNIQUE_SHIFT:
        yield (
            "uniqueness",
            f"{learned.unique:.0%} of its values were distinct, now {seen.unique:.0%}",
            "doubt",
        )
    was, now = commonest(learned.patterns), commonest(seen.patterns)
    is_new = now not in learned.patterns and was not in seen.patterns
    if is_new and learned.patterns.get(was, 0) > _MOST:
        yield "pattern", f"its values looked like {was!r} and now look like {now!r}", "doubt"
    elif rule.type == "text" and overlap(learned.characters, seen.characters) < _LITTLE_IN_COMMON:
        was, now = commonest(learned.characters), commonest(seen.characters)
        yield "characters", f"its values were mostly {was} and are now mostly {now}", "doubt"
    if out_of_range(learned, seen):
        ranges = (f"{side.low:,.10g} to {side.high:,.10g}" for side in (learned, seen))
        yield "range", "its numbers ran from {}, now from {}".format(*ranges), "doubt"


def out_of_range(learned: FieldProfile, seen: FieldProfile) -> bool:
    if learned.low is None or learned.high is None or seen.low is None or seen.high is None:
        return False
    was, now = (
        max(abs(low), abs(high))
        for low, high in ((learned.low, learned.high), (seen.low, seen.high))
    )
    return now * _RANGE_FACTOR < was or now > was * _RANGE_FACTOR + 1


def junk_in(
    rule: FieldRule, learned: FieldProfile, seen: FieldProfile, texts: Sequence[str], count: float
) -> str | None:
    """What is wrong with a whole column, in words. `count` is the usual number of records."""
    if not texts:
        return None
    if all(_PLACEHOLDER.search(text) for text in texts[:_FEWEST]) and len(set(texts)) <= _FEWEST:
        return f"it shows the placeholder {texts[0][:40]!r}"
    if len(texts) < _FEWEST:
        return None
    if learned.readable > _DISTINCT and not seen.readable:
        return f"none of its values reads as a {rule.type}, such as {texts[0][:40]!r}"
    is_known = learned.fill * count >= _FEWEST
    is_blank = rule.type in ("text", "url") or (rule.type == "price" and seen.high == 0)
    if is_blank and learned.unique >= _DISTINCT and len(set(texts)) == 1 and is_known:
        return f"its values were distinct, and are now all {texts[0][:40]!r}"
    return None
