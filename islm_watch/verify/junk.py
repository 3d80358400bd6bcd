"""Values that a broken template or script shows in place of the data."""

import re
from collections.abc import Sequence

from islm_watch.rules.tree import FieldRule
from islm_watch.verify.model import FieldProfile

_PLACEHOLDER = re.compile(
    r"\{\{.*\}\}|\$\{.*\}|%7B%7B|\[object Object\]|^\W*(?:undefined|null|NaN)\W*$"
)
_FEWEST = 3  # equal values that are no coincidence
_DISTINCT = 0.7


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
