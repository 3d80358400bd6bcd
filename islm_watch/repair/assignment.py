"""Give each field a column, jointly, and say by what margin."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from statistics import median

from islm_watch.candidates.markup import are_nested
from islm_watch.identity import bare_text, spelling
from islm_watch.repair.fit import Fit, Table
from islm_watch.repair.model import Decision
from islm_watch.repair.weights import CONVINCING, FIELD_MARGIN, PLAUSIBLE
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED
from islm_watch.values.read import read_value

_RIVALS = 4  # columns with different values that are kept for each field
_SAME_COLUMN = 0.9  # of the records agree
_BEAM = 40  # partial assignments kept while fields are added
_SHARING = -15.0  # for two fields that read the same text
_INSIDE = -2.0  # for a field whose text holds another's
_DEEPEST_SALE = 0.3  # of the former price; a smaller figure is something else
_FEW_GAPS = 0.25  # of the records
_MOSTLY = 0.7  # of the records
_COMPARED = 30  # records


@dataclass(eq=False)
class Choice:
    old: FieldRule
    fit: Fit | None  # None where no column is plausible
    margin: float  # what the best assignment with other values for this field loses
    rivals: list[Fit]

    @property
    def decision(self) -> Decision:
        if self.fit is None or (self.fit.score < CONVINCING and not self.fit.is_old_path):
            return "lost"
        if self.margin < FIELD_MARGIN:
            return "unsure"
        return "kept" if self.fit.is_old_path and not self.old.lost else "moved"


def assign(table: Table) -> list[Choice]:
    """Links go last, since a link belongs with the text that it is wrapped around."""
    rules = [rule for rule in table.case.rules.fields if table.case.learned(rule.name).kinds]
    options = {r.name: distinct(_by_size(table, table.fits(r))) for r in rules if r.type != "url"}
    for rule in rules:
        if rule.type == "url":
            named = options.get(table.case.learned(rule.name).link_text or "", [])
            options[rule.name] = distinct(_near_their_text(table, table.fits(rule), named[:1]))
    ranked = _assignments(table, rules, options)
    best_score, best = ranked[0]
    choices = []
    for index, rule in enumerate(rules):
        others = (
            s for s, other in ranked if other[index] is not None and other[index] is not best[index]
        )
        runner_up = next(others, best_score - _lead(best[index], options[rule.name]))
        rivals = [fit for fit in options[rule.name] if fit is not best[index]]
        choices.append(Choice(rule, best[index], best_score - runner_up, rivals))
    return choices


def distinct(fits: Sequence[Fit]) -> list[Fit]:
    """The best few columns that really differ."""
    kept: list[Fit] = []
    for fit in fits:
        twin = next((i for i, better in enumerate(kept) if say_the_same(better, fit)), None)
        if twin is None and len(kept) < _RIVALS:
            kept.append(fit)
        elif twin is not None and (_is_tighter(fit, kept[twin]) or _is_truer(fit, kept[twin])):
            fit.score = kept[twin].score
            kept[twin] = fit
    return kept


def _is_tighter(fit: Fit, better: Fit) -> bool:
    """The same text without the badge that a wrapper adds to it in a record or two."""
    if fit.rule.type != "text" or better.is_old_path or better.score - fit.score > FIELD_MARGIN:
        return False
    pairs = [(a, b) for a, b in zip(fit.column.texts, better.column.texts, strict=True) if a != b]
    return fit.column.source == "element" and all(a and b and a in b for a, b in pairs)


def _is_truer(fit: Fit, better: Fit) -> bool:
    """The same column, and right in the few known records where the other is not."""
    is_visible = fit.column.source == "element"
    return is_visible and fit.signals.get("all known", 0) > better.signals.get("all known", 0)


def say_the_same(one: Fit, other: Fit) -> bool:
    if one.column.texts == other.column.texts:
        return True
    pairs = [(a, b) for a, b in zip(one.column.texts, other.column.texts, strict=True) if a or b]
    pairs = pairs[:: len(pairs) // _COMPARED + 1]
    if sum(b is None for _, b in pairs) <= _FEW_GAPS * len(pairs):
        pairs = [(a, b) for a, b in pairs if b]  # the same column, by a path that misses a few
    agreed = sum(_meaning(one.rule, a) == _meaning(other.rule, b) for a, b in pairs)
    return agreed >= _SAME_COLUMN * len(pairs)


def _meaning(rule: FieldRule, text: str | None) -> object:
    if text and rule.type in FORMATTED:
        reading = read_value(text, rule.type, rule.format, ANY_MOMENT)
        if isinstance(reading.value, str):
            return reading.value.partition("T")[0][-5:]
        if reading.value is not None:
            return reading.value
        if rule.type == "date":
            return text[-5:]
    return bare_text(text) if text and rule.type == "text" else spelling(text, rule.type)


def _near_their_text(table: Table, links: list[Fit], named: list[Fit]) -> list[Fit]:
    for link, text in product(links, named):
        pairs = [
            (a, b) for a, b in zip(link.column.cells, text.column.cells, strict=True) if a and b
        ][:5]
        link.signals["link text"] = sum(are_nested(a, b) for a, b in pairs) / max(1, len(pairs))
        link.score += table.weights["link text"] * link.signals["link text"]
    return sorted(links, key=lambda fit: -fit.score)


def _by_size(table: Table, fits: list[Fit]) -> list[Fit]:
    """Of two unmarked prices in every record, the slightly higher is usually the former one."""
    prices = [
        fit
        for fit in fits
        if fit.rule.type == "price" and fit.signals["typed"] > 0.5 and "plain" in fit.seen.roles
    ]
    if (
        len(table.heads) < 2
        or not prices
        or "plain" not in table.case.learned(prices[0].rule.name).roles
    ):
        return fits
    for fit in prices:
        if not fit.is_old_path and any(
            _undercuts(other, fit) for other in prices if other is not fit
        ):
            fit.signals["undercut"] = 1.0
            fit.score += table.weights["undercut"]
    return sorted(fits, key=lambda fit: -fit.score)


def _undercuts(lower: Fit, higher: Fit) -> bool:
    pairs = zip(lower.column.texts, higher.column.texts, strict=True)
    amounts = [(_meaning(lower.rule, a), _meaning(higher.rule, b)) for a, b in pairs if b]
    ratios = [
        float(a / b) if isinstance(a, Decimal) and isinstance(b, Decimal) and b else 1.0
        for a, b in amounts
    ]
    is_as_full = len(lower.column.filled) >= len(higher.column.filled)
    return is_as_full and max(ratios) <= 1 and min(ratios) < 1 and median(ratios) > _DEEPEST_SALE


def _lead(best: Fit | None, options: list[Fit]) -> float:
    others = [fit.score for fit in options if fit is not best]
    return max(FIELD_MARGIN, best.score - max(others, default=PLAUSIBLE)) if best else 0.0


def _assignments(
    table: Table, rules: list[FieldRule], options: dict[str, list[Fit]]
) -> list[tuple[float, tuple[Fit | None, ...]]]:
    """Best first, by a beam search. A field may also go without a column."""
    clashes: dict[tuple[Fit, Fit], float] = {}

    def clash(one: Fit | None, other: Fit | None) -> float:
        if one is None or other is None:
            return 0.0
        if (one, other) not in clashes:
            clashes[one, other] = _clash(table, one, other)
        return clashes[one, other]

    beam: list[tuple[float, tuple[Fit | None, ...]]] = [(0.0, ())]
    for rule in rules:
        beam = [
            (
                total + (fit.score if fit else PLAUSIBLE) + sum(clash(f, fit) for f in so_far),
                (*so_far, fit),
            )
            for total, so_far in beam
            for fit in (*options[rule.name], None)
        ]
        beam = sorted(beam, key=lambda entry: -entry[0])[:_BEAM]
    return beam


def _clash(table: Table, one: Fit, other: Fit) -> float:
    """Two fields read different things, unless they were seen to share them."""
    if one.column.is_address != other.column.is_address or (one.is_old_path and other.is_old_path):
        return 0.0
    now = _shared(list(zip(one.column.texts, other.column.texts, strict=True))[:_COMPARED])
    if not now:
        return 0.0
    known = table.case.known[:_COMPARED]
    return min(
        0.0, now - _shared([(r.raw.get(one.rule.name), r.raw.get(other.rule.name)) for r in known])
    )


def _shared(pairs: Sequence[tuple[object, object]]) -> float:
    texts = [(a, b) for a, b in pairs if isinstance(a, str) and isinstance(b, str)]
    if sum(a == b for a, b in texts) > _MOSTLY * len(texts):
        return _SHARING
    inside = sum((a in b or b in a) and min(len(a), len(b)) > 2 for a, b in texts)
    return _INSIDE if inside > _MOSTLY * len(texts) else 0.0
