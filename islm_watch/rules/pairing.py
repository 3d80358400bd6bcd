"""Which known record each extracted row is."""

from collections.abc import Sequence

from islm_watch.identity.match import Matcher, Pairs
from islm_watch.identity.record import Record
from islm_watch.rules.extract import Extraction

_EDITED_PARAGRAPH = 60  # RapidFuzz ratio from which a paragraph was edited rather than replaced


def pair_records(
    extraction: Extraction,
    current: Sequence[Record],
    gone: Sequence[Record] = (),
    *,
    redesigned: bool = False,
) -> Pairs:
    """Current records go first, so that a twin of one is not taken for a returner."""
    rules, rows = extraction.rules, extraction.rows
    if rules.is_single:
        return {0: current[0]} if rows and len(current) == 1 else {}
    if not redesigned and rules.key and _same_keys_in_order(extraction, current):
        return dict(enumerate(current))
    key = [name for name in rules.key if name not in rules.lost_fields]
    is_loose = redesigned or len(key) < len(rules.key)
    matcher = Matcher(rows, rules.types)
    for known in (current, gone):
        if known and len(matcher.pairs) < len(rows):
            matcher.offer(known)
            if key:
                matcher.by_key(key)
            if rules.text and known is current:
                matcher.by_wording(rules.fields[0].name, _EDITED_PARAGRAPH, same_numbers=False)
            elif is_loose:
                matcher.by_likeness()
            else:
                matcher.by_all_but(key)
                if known is current and any(rules.types.get(name) == "url" for name in key):
                    matcher.by_likeness_if_most()
    return matcher.pairs


def _same_keys_in_order(extraction: Extraction, current: Sequence[Record]) -> bool:
    """The usual check: the same records stand in the same places, each with a key of its own."""
    key = extraction.rules.key
    now = [repr([row[name] for name in key]) for row in extraction.rows]
    before = [repr([record.raw.get(name) for name in key]) for record in current]
    return now == before and len({*now, repr([None] * len(key))}) > len(now)
