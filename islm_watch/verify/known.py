"""Known records against their last values: the strongest witness that there is."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median

from islm_watch.identity import (
    Pairs,
    Record,
    bare_text,
    identifies,
    packed,
    plain_text,
    spelling,
)
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT
from islm_watch.values.model import Value
from islm_watch.values.read import read_value
from islm_watch.verify.frame import shown_texts
from islm_watch.verify.model import Finding
from islm_watch.verify.wave_extent import neighbours

_MOST = 0.5
_SAMPLED = 12
_JUMP = 2.0  # a figure that is multiplied or divided by more than this in most records
_SHORTEST_TELLING = 3  # characters; a shorter value turns up anywhere by chance


def check_known(extraction: Extraction, pairs: Pairs, known: Sequence[Record]) -> list[Finding]:
    fields = [rule for rule in extraction.rules.live_fields if not rule.many]
    findings = (
        _moved_oddly(extraction, f, pairs) or _dropped(extraction, f, pairs) for f in fields
    )
    return [
        *filter(None, findings),
        *_left_behind(extraction, pairs, known),
        *_under_other_fields(extraction, pairs, known),
    ]


def _moved_oddly(extraction: Extraction, rule: FieldRule, pairs: Pairs) -> Finding | None:
    name, rows = rule.name, extraction.rows
    both = [(i, old) for i, old in pairs.items() if old.raw.get(name) and rows[i][name]]
    moved = [(i, old) for i, old in both if old.raw[name] != rows[i][name]]
    is_most = len(moved) > _MOST * len(both)
    if not is_most and (len(moved) < 2 or rule.type != "text"):
        return None
    sample = moved[:_SAMPLED]
    index, old = sample[0]
    change = f"{_clip(old.raw[name])!r} became {_clip(rows[index][name])!r}"
    where = f" in {len(moved)} of {len(both)} known records" if len(both) > 1 else ""
    beside = sum(
        still_shows(extraction.heads[i], old.raw[name], rows[i][name]) for i, old in sample
    )
    if beside > _MOST * len(sample):
        message = f"it changed{where} ({change}), and the old value still stands beside it"
        return _doubt(rule, message, displaced=is_most)
    if not is_most:
        return None
    if rule.type in ("number", "price"):
        is_odd = _jumped(rule, [(old.values.get(name), rows[i][name]) for i, old in sample])
    else:
        is_odd = len(moved) > 1 and rule.type == "text" and not rule.volatile
    return _doubt(rule, f"it changed{where} ({change})") if is_odd else None


def _dropped(extraction: Extraction, rule: FieldRule, pairs: Pairs) -> Finding | None:
    """An optional field may empty at any time, but not while its text still shows."""
    if rule.type != "text":
        return None
    name, rows = rule.name, extraction.rows
    emptied = [
        (i, old.raw[name]) for i, old in pairs.items() if old.raw.get(name) and not rows[i][name]
    ]
    sample = emptied[:_SAMPLED]
    shown = [text for i, text in sample if still_shows(extraction.heads[i], text)]
    if len(shown) < 2 or len(shown) <= _MOST * len(sample):
        return None
    where = f"{len(emptied)} known records that still show it ({_clip(shown[0])!r})"
    return _doubt(rule, f"it is empty in {where}", displaced=True)


def _doubt(rule: FieldRule, message: str, *, displaced: bool = False) -> Finding:
    return Finding(rule.name, "known values", f"{rule.name}: {message}", "doubt", displaced)


def misses_known_text(rule: FieldRule, known: Record, after: Value, head: Element) -> bool:
    """The rule reads a neighbour's value, or nothing like the last one that still shows."""
    before = known.raw.get(rule.name)
    if rule.type in ("url", "image"):
        return False
    if _takes_neighbours_value(rule, known, after):
        return True
    if not isinstance(before, str) or isinstance(after, list) or (after and rule.type != "text"):
        return False  # a figure may have moved on, and its old value be struck out beside it
    old, new = bare_text(before), bare_text(after or "")
    is_alike = bool(new) and (old in new or new in old)
    return not is_alike and still_shows(head, before)


def _takes_neighbours_value(rule: FieldRule, known: Record, after: Value) -> bool:
    """Figures meet by chance, so one counts only in a field that had none."""
    before = known.raw.get(rule.name)
    is_telling = before is None or rule.type == "text"
    return is_telling and after not in (None, before) and after in known.raw.values()


def still_shows(head: Element, text: str, beside: str = "") -> bool:
    """Whether the record holds the text, other than as a part of the value `beside`."""
    old = plain_text(text)
    is_telling = len(text) >= _SHORTEST_TELLING
    return is_telling and packed(visible_text(head)).count(old) > plain_text(beside).count(old)


def _jumped(rule: FieldRule, moves: list[tuple[object, str]]) -> bool:
    ratios = []
    for before, text in moves:
        after = read_value(text, rule.type, rule.format, ANY_MOMENT).value
        if isinstance(before, Decimal | int) and isinstance(after, Decimal) and before:
            ratios.append(float(after / before))
    return bool(ratios) and not 1 / _JUMP <= median(ratios) <= _JUMP


def _left_behind(
    extraction: Extraction, pairs: Pairs, known: Sequence[Record]
) -> Iterator[Finding]:
    """Records that the list has lost still stand beside it or, if it has shrunk, on the page."""
    if extraction.rules.records is None or len(pairs) >= len(known):
        return
    types, rows = extraction.rules.types, [record.raw for record in known]
    name = next((n for n in types if types[n] == "text" and identifies(rows, n, types)), None)
    paired = {record.key for record in pairs.values()}
    missing = [spelling(r.raw.get(name), "text") for r in known if name and r.key not in paired]
    missing = [title for title in missing if len(title) >= _SHORTEST_TELLING]
    page = extraction.pages[0]
    heads = extraction.heads_on(page)
    beside = _still_shown(missing, neighbours(page, heads)) if missing and heads else 0
    has_shrunk = bool(missing) and len(extraction.rows) < len(known)
    anywhere = _still_shown(missing, [page.body], heads) if has_shrunk and not beside else 0
    if beside or anywhere > _MOST * len(missing):
        left = f"{beside or anywhere} of {len(known)} known records"
        message = f"the rule no longer takes {left}, which are still on the page"
        yield Finding(None, "extent", message, "doubt")


def _still_shown(
    titles: list[str], roots: Sequence[Element], without: Sequence[Element] = ()
) -> int:
    shown = {packed(text) for root in roots for text, _ in shown_texts(root, without)}
    return sum(title in shown for title in titles)


def _under_other_fields(
    extraction: Extraction, pairs: Pairs, known: Sequence[Record]
) -> Iterator[Finding]:
    """Where no record is recognised, the key itself may have swapped places with another field."""
    if pairs or not known or not extraction.rows:
        return
    fields = [rule.name for rule in extraction.rules.live_fields if not rule.many]
    was = {name: {record.raw.get(name) for record in known} - {None} for name in fields}
    for name in fields:
        now = {row[name] for row in extraction.rows} - {None}
        for other in fields:
            if len(now & (was[other] - was[name])) > _MOST * len(now):
                yield Finding(
                    name,
                    "known values",
                    f"{name}: it now holds the values that {other} had",
                    "fail",
                )


def _clip(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
