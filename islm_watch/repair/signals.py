"""The evidence that a column is a field's new place, as named signals of about 0 to 1."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log
from statistics import fmean

from rapidfuzz import fuzz

from islm_watch.candidates.hints import words_of
from islm_watch.candidates.markup import synonym_of
from islm_watch.identity import Record, bare_text
from islm_watch.mining.column_model import Column
from islm_watch.repair.known_values import KnownValues, likeness
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT
from islm_watch.values.read import read_value
from islm_watch.verify.model import FieldProfile, Shares, cosine, overlap

Signals = dict[str, float]

NO_COINCIDENCE = 3  # known records that all show exactly their last value
_TELLING_TYPES = ("price", "date", "availability", "url", "image")  # a record has few of each
_SPOILS = 3.0  # a third of former prices make a column wholly wrong
_UNMARKED = 0.5  # a role that is no longer marked, against one that is newly marked
_LONGEST_LABELLED = 32  # characters of a value with its label
_TYPED_PART = 0.3  # a figure or a date has clear edges, so cutting it out is less of a guess
_PRICES_VARY = 0.5  # a new range of goods has other prices, and variants share theirs
_LABEL = re.compile(r"[^\d:：]{1,24}[:：](?!//)")
_COMPARED = 12  # values
_FEW_VALUES = 0.6  # distinct ones for each record: such a field draws on a fixed set
_FURTHEST = 3.0  # a logarithm of a ratio beyond this says nothing more
_NEAR_LABEL = 0.8  # the most for a label that is not the very same
_OTHER_SIGN = 0.3  # for negative numbers where there were none, or the reverse
_LIKE_LABEL = 55  # RapidFuzz score below which two labels have nothing in common


def feature_signals(
    rule: FieldRule, learned: FieldProfile, seen: FieldProfile, column: Column
) -> Signals:
    """The data features, old against new."""
    is_address = rule.type in ("url", "image")
    values = len(column.filled)
    wording = "" if is_address else shared_wording([cell.text for cell in column.filled])
    weight = values / (values + 2)  # of a share that was counted on so few values
    signals = {
        "other kind": 1 - overlap(learned.kinds, seen.kinds),
        "unreadable": max(0.0, learned.readable - seen.readable),
        "emptier": max(0.0, learned.least_fill - seen.fill) * learned.least_fill**2,
        "typed": overlap({rule.type: 1.0}, seen.kinds) if rule.type in _TELLING_TYPES else 0.0,
        "untyped": max(0.0, learned.kinds.get(rule.type, 0) - seen.kinds.get(rule.type, 0))
        * (rule.type != "text"),
        "no year": _undated(rule, column) if rule.type == "date" else 0.0,
        "fuller": max(0.0, seen.fill - learned.fill),
        "less unique": weight * max(0.0, learned.unique - seen.unique),
        "more unique": weight * max(0.0, seen.unique - learned.unique),
        "link pattern" if is_address else "pattern": overlap(learned.patterns, seen.patterns),
        "markup": cosine(learned.markup, seen.markup),
        "named": named(rule.name, seen.markup, f"{seen.annotation or ''} {wording}"),
        "displaced": abs(learned.place - seen.place),
        "other role": _other_role(learned.roles, seen.roles),
        "other range": _range_gap(learned, seen),
    }
    if rule.type == "text":
        signals |= {
            "other length": log_gap(learned.length + 3, seen.length + 3),
            "other characters": 1 - overlap(learned.characters, seen.characters),
            "more pieces": log_gap(learned.pieces, max(learned.pieces, seen.pieces)),
        }
    if rule.type == "price":
        signals |= {name: _PRICES_VARY * signals[name] for name in ("other range", "less unique")}
    if rule.type == "text" and " :" not in "".join(learned.patterns):
        signals["labelled"] = float(_is_labelled(column))
    if not is_address:
        signals["other hyperlink"] = abs(learned.hyperlink - seen.hyperlink)
    return signals | _annotation_signals(learned.annotation, seen.annotation)


def known_signals(
    rule: FieldRule, column: Column, records: Sequence[Record | None], known: KnownValues
) -> Signals:
    """Recognised records should show their last values; others, perhaps, values seen before."""
    vocabulary, known_count = known.vocabulary(rule.name)
    pairs = [(r, text) for r, text in zip(records, column.texts, strict=True) if r is not None]
    likenesses = [likeness(rule, record, text) for record, text in pairs]
    scores = [score for score in likenesses if score is not None]
    familiar = fmean(bare_text(cell.text) in vocabulary for cell in column.filled[:_COMPARED])
    signals = {"familiar": familiar}
    if rule.type == "text" and 0 < len(vocabulary) < _FEW_VALUES * known_count:
        signals |= {"usual values": familiar, "unfamiliar": float(not familiar)}
    if not scores:
        return signals
    weight = len(scores) / (len(scores) + 0.5)
    moves = rule.volatile or rule.type in ("number", "price", "availability")
    is_fuller = any(s is None and text for s, (_, text) in zip(likenesses, pairs, strict=True))
    against = "figures differ" if moves else "values differ"
    return signals | {
        "known": weight * fmean(scores),
        against: weight * (1 - fmean(scores)),
        "all known": float(len(scores) >= NO_COINCIDENCE and min(scores) == 1 and not is_fuller),
    }


def source_signals(rule: FieldRule, column: Column) -> Signals:
    """What a reader sees as a whole is likelier to be a field than what has to be dug out."""
    was_attribute = "@" in rule.path.rpartition("/")[2].partition("[")[0]
    is_cut = column.whole is not None and rule.regex is None and not _is_labelled(column.whole)
    return {
        "attribute": float(column.source == "attribute" and not was_attribute),
        "part": is_cut * (1.0 if rule.type == "text" else _TYPED_PART),
        "data attribute": float(
            column.source == "attribute"
            and not was_attribute
            and (column.attribute or "").startswith("data-")
        ),
        "number": float(rule.type == "number"),
        "text node": float(column.source == "text node"),
    }


def _annotation_signals(before: str | None, after: str | None) -> Signals:
    if not before:
        return {}
    alike = label_likeness(before, after) if after else 0.0
    return {"annotation": alike, "other annotation": float(bool(after) and not alike)}


def label_likeness(one: str, other: str) -> float:
    one, other = one.casefold(), other.casefold()
    if bare_text(one) == bare_text(other):
        return 1.0
    score = (fuzz.ratio(one, other) + fuzz.token_set_ratio(one, other)) / 2
    return _NEAR_LABEL * max(0.0, score - _LIKE_LABEL) / (100 - _LIKE_LABEL)


def named(name: str, markup: Shares, annotation: str | None) -> float:
    """Whether the page calls the column what the user called the field."""
    words = {synonym_of(word) for word in words_of(name)}
    if not words:
        return float(name in (annotation or ""))
    labelled = {synonym_of(word) for word in words_of(annotation or "")}
    strongest = max(markup.values(), default=1.0)
    return fmean(1.0 if w in labelled else markup.get(w, 0) / strongest for w in words)


def shared_wording(texts: Sequence[str]) -> str:
    """The words that most values of a column repeat: "Downloads" in "4.1K Downloads"."""
    sample = [text for text in texts[:_COMPARED] if len(text) < _LONGEST_LABELLED]
    counts = Counter(word for text in sample for word in words_of(text))
    return " ".join(
        word
        for word, count in counts.items()
        if 2 * count > len(texts[:_COMPARED]) and len(set(sample)) > 1
    )


def _is_labelled(column: Column) -> bool:
    """Whether every value starts with the same "Label:"."""
    labels = {
        found and found[0]
        for found in (_LABEL.match(cell.text) for cell in column.filled[:_COMPARED])
    }
    return len(column.filled) > 1 and len(labels) == 1 and None not in labels


def _other_role(learned: Shares, seen: Shares) -> float:
    """A few former prices spoil a column; a mark that is merely gone says less."""
    marked = sum(share for role, share in seen.items() if role != "plain" and role not in learned)
    unmarked = 0.0 if "plain" in learned else seen.get("plain", 0.0)
    return min(1.0, _SPOILS * marked + _UNMARKED * unmarked) if learned else 0.0


def _undated(rule: FieldRule, column: Column) -> float:
    """Of two ways to show a date, the one with its year is worth more."""
    value = read_value(column.filled[0].text, "date", rule.format, ANY_MOMENT).value
    return float(not isinstance(value, str) or value.startswith("--"))


def _range_gap(learned: FieldProfile, seen: FieldProfile) -> float:
    if learned.low is None or learned.high is None or seen.low is None or seen.high is None:
        return 0.0
    ends = ((learned.low, seen.low), (learned.high, seen.high))
    gap = fmean(log_gap(abs(old) + 1, abs(new) + 1) for old, new in ends)
    return gap + _OTHER_SIGN * ((learned.low < 0) != (seen.low < 0))


def log_gap(one: float, other: float) -> float:
    return min(_FURTHEST, abs(log(one / other))) / _FURTHEST
