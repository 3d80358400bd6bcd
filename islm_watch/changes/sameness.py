"""Whether a field's new value is a change, or the old value in another spelling."""

import re

from islm_watch.identity.record import Record
from islm_watch.identity.spelling import bare_text, plain_link, plain_text, spelling
from islm_watch.rules.tree import FieldRule
from islm_watch.values.dates import sole_date
from islm_watch.values.folding import LONGEST_VALUE, fold
from islm_watch.values.relative_dates import RelativeDate

_NUMBER = re.compile(r"\d+")
_DAY = re.compile(r"\d\d-\d\d(?=$|T)")


def differs(rule: FieldRule, old: Record, new: Record) -> bool:
    before, after = old.raw.get(rule.name), new.raw[rule.name]
    if spelling(before, rule.type) == spelling(after, rule.type):
        return False
    if isinstance(before, list) and isinstance(after, list):
        return sorted(map(plain_text, before)) != sorted(map(plain_text, after))
    if not isinstance(before, str) or not isinstance(after, str) or rule.type in ("url", "image"):
        return True
    if rule.type in ("text", "date") and _only_time_passed(rule, before, after):
        return False
    return rule.type == "text" or _typed_differs(rule, old, new)


def is_restyled(rule: FieldRule, old: Record, new: Record) -> bool:
    """Across a redesign, a value that says the same in a longer or shorter form."""
    before, after = old.values.get(rule.name), new.values[rule.name]
    if before is None or after is None or rule.type in ("url", "image"):
        return True
    if not isinstance(before, str) or not isinstance(after, str):
        return False
    if rule.type == "date":
        return _DAY.findall(before) == _DAY.findall(after)
    return rule.type == "text" and (
        bare_text(before) in bare_text(after) or bare_text(after) in bare_text(before)
    )


def leads_to_the_same(before: object, after: object) -> bool:
    """A link with a new token, or in a new scheme; not one to the next version of a download."""
    if not isinstance(before, str) or not isinstance(after, str):
        return False
    old, new = (plain_link(link).partition("?")[0] for link in (before, after))
    return old == new or _NUMBER.sub("", old) != _NUMBER.sub("", new)


def _typed_differs(rule: FieldRule, old: Record, new: Record) -> bool:
    before, after = old.values.get(rule.name), new.values[rule.name]
    if before is None or before != after:
        return True
    currencies = {record.values.get(f"{rule.name}_currency") for record in (old, new)}
    return len(currencies - {None}) > 1


def _only_time_passed(rule: FieldRule, before: str, after: str) -> bool:
    if max(len(before), len(after)) > LONGEST_VALUE:
        return False
    texts = [fold(before), fold(after)]
    dates = [sole_date(text, rule.format.language) for text in texts]
    if not any(isinstance(date, RelativeDate) for date in dates):
        return False
    rests = {t[: d.start] + t[d.end :] if d else t for t, d in zip(texts, dates, strict=True)}
    return rule.type == "date" or len(rests) == 1
