"""One field of a run against its learned profile. Each check says what moved, in words."""

from collections.abc import Iterator
from math import sqrt
from typing import Literal

from islm_watch.identity.spelling import bare_text
from islm_watch.rules.tree import FieldRule
from islm_watch.verify.model import FieldProfile, Finding
from islm_watch.verify.shares import commonest, cosine, overlap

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

Note = tuple[str, str, Literal["fail", "doubt"]]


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
