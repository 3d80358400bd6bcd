"""Values that change all at once, in a way that the things themselves do not."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median

from islm_watch.identity import Change, Record
from islm_watch.lexicon.damage import GARBLED
from islm_watch.rules.tree import FieldRule
from islm_watch.verify.model import MASS

_LEAP = 20  # times; no sale and no inflation moves every price so far
_SLIPPED_POINT = frozenset(Decimal(10) ** power for power in (-6, -3, -2, 2, 3, 6))
_FEWEST_FOR_RANGE = 5  # prices, where no record is known
_QUOTED = 40  # characters


def all_at_once(
    fields: Sequence[FieldRule],
    known: Sequence[Record],
    records: Sequence[Record],
    changes: Sequence[Change],
    languages: tuple[str, str] | None,
) -> str | None:
    """What is amiss, in words. `languages` are the page's old and new one, if that changed."""
    keys = {record.key for record in known}
    stayed = [record.raw for record in records if record.key in keys]
    for rule in fields:
        name = rule.name
        stayers = len(stayed) - [row[name] for row in stayed].count(None)
        edits = [c for c in changes if c.kind == "changed" and c.old_raw.get(name) and c.raw[name]]
        odd = _garbled(rule, known, records) or _other_range(rule, known, records, stayers)
        if not odd and 2 * len(edits) > stayers:
            example = f"{_quoted(edits[0].old_raw[name])} became {_quoted(edits[0].raw[name])}"
            if languages:
                odd = "it changed as the page's language went from {} to {}".format(*languages)
            else:
                odd = (
                    _leapt(rule, edits, stayers)
                    or _unpriced(rule, edits)
                    or _enciphered(rule, edits)
                )
            odd = odd and f"{odd} ({example})"
        if odd:
            return f"{name}: {odd}"
    return None


def _leapt(rule: FieldRule, edits: Sequence[Change], stayers: int) -> str | None:
    ratios = list(_ratios(rule.name, edits))
    is_mass = rule.type == "price" and len(ratios) >= MASS
    leaps = [r for r in ratios if r in _SLIPPED_POINT or (is_mass and max(r, 1 / r) >= _LEAP)]
    if 2 * len(leaps) <= stayers or (rule.type != "price" and len(leaps) < MASS):
        return None
    return f"its values were multiplied by {float(median(leaps)):.4g}"


def _ratios(name: str, edits: Sequence[Change]) -> Iterator[Decimal]:
    for change in edits:
        old, new = change.old[name], change.values[name]
        are_figures = isinstance(old, Decimal | int) and isinstance(new, Decimal)
        if are_figures and old * new > 0 and f"{name}_currency" not in change.old:
            yield new / old


def _unpriced(rule: FieldRule, edits: Sequence[Change]) -> str | None:
    """A figure is still read, but among words and without its currency."""
    currency = f"{rule.name}_currency"
    is_unpriced = len(edits) >= MASS and all(
        change.old.get(currency)
        and change.values[rule.name] is not None
        and change.values[currency] is None
        and any(map(str.isalpha, str(change.raw[rule.name])))
        for change in edits
    )
    return "its values are no longer written as prices" if is_unpriced else None


def _other_range(
    rule: FieldRule, known: Sequence[Record], records: Sequence[Record], stayers: int
) -> str | None:
    """With no record to compare, the prices of a whole list still do not leap."""
    if rule.type != "price" or rule.many or stayers:
        return None
    were, are = ([p for r in rs if (p := r.values.get(rule.name))] for rs in (known, records))
    currencies = {r.values.get(f"{rule.name}_currency") for r in (*known, *records)} - {None}
    if min(len(were), len(are)) < _FEWEST_FOR_RANGE or len(currencies) > 1:
        return None
    low, high = sorted((were, are), key=min)
    if max(low) < min(high) and median(low) * 2 * _LEAP < median(high):
        return f"its values were around {median(were):,}, and are now around {median(are):,}"
    return None


def _garbled(rule: FieldRule, known: Sequence[Record], records: Sequence[Record]) -> str | None:
    """A wrong encoding spoils only the values that have an accent or a sign, but all of those."""
    if rule.type in ("url", "image"):
        return None
    were, are = (
        {str(text) for r in rs if (text := r.raw.get(rule.name))} for rs in (known, records)
    )
    spoilt = sorted(text for text in are - were if GARBLED.search(text))
    if not spoilt or not were or 2 * sum(bool(GARBLED.search(t)) for t in were) >= len(spoilt):
        return None
    gone = {_plain_letters(text) for text in were - are} - {""}
    twins = sum(_plain_letters(GARBLED.sub("", text)) in gone for text in spoilt)
    is_most = len(spoilt) >= MASS and 2 * len(spoilt) > len(are)
    if is_most or twins >= min(2, len(are)):
        return f"its values are garbled, such as {_quoted(spoilt[0])}"
    return None


def _plain_letters(text: str) -> str:
    return "".join(sign for sign in text if sign.isascii() and sign.isalnum())


def _enciphered(rule: FieldRule, edits: Sequence[Change]) -> str | None:
    """Each text is its old self backwards, or with its letters swapped by one table."""
    pairs = {(str(c.old_raw[rule.name]), str(c.raw[rule.name])) for c in edits}
    if rule.type != "text" or len(pairs) < MASS or any(len(a) != len(b) for a, b in pairs):
        return None
    table = {signs for old, new in pairs for signs in zip(old, new, strict=True)}
    letters = {(old, new) for old, new in table if old.isalpha()}
    is_table = len(table) == len(dict(table)) and 2 * sum(a != b for a, b in letters) > len(letters)
    is_scrambled = (is_table and len(letters) > 2 * MASS) or all(a[::-1] == b for a, b in pairs)
    return "its values are scrambled alike" if is_scrambled else None


def _quoted(text: object) -> str:
    return repr(str(text)[:_QUOTED])
