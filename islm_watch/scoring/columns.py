"""Whether a column is a sought field: by its known values, its labels and its data features."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice
from math import log, sqrt
from statistics import fmean, median

from msgspec.structs import replace
from rapidfuzz import fuzz

from islm_watch.candidates.alignment import Column, element_of
from islm_watch.candidates.columns import Table
from islm_watch.candidates.hints import words_of
from islm_watch.candidates.markup import PLAIN, innermost, is_aside, stands_in_card, synonym_of
from islm_watch.identity import Record, bare_text
from islm_watch.lexicon.markup import BEFORE_A_SALE
from islm_watch.page.cells import Cell
from islm_watch.page.stated import main_item
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED, readable_count, with_format
from islm_watch.scoring.model import Feature, Features
from islm_watch.scoring.readings import READING, Readings, brittleness
from islm_watch.scoring.sought import Sought, known_text, likeness
from islm_watch.values.kind import text_kind
from islm_watch.values.model import ValueFormat
from islm_watch.values.read import read_value
from islm_watch.verify.checks import has_others_header, junk_in
from islm_watch.verify.frame import Headline
from islm_watch.verify.model import FieldProfile, Shares, cosine, overlap
from islm_watch.verify.profile import measure, token_pattern

COLUMN = READING | {
    # Values seen before.
    "known": Feature(+1, "known records show their last values here"),
    "exactly": Feature(+1, "those values are written just as before"),
    "all known": Feature(+1, "not one of the known values differs"),
    "as before": Feature(+1, "every known record reads here just as it did, gaps and all"),
    "near": Feature(+1, "its values are close to the known ones"),
    "near figures": Feature(+1, "its figures are close to the known ones"),
    "wider": Feature(0, "it holds the known values, and more"),
    "narrower": Feature(0, "it holds a part of the known values"),
    "differs": Feature(-1, "known records show other texts here"),
    "figures differ": Feature(-1, "known records show other figures here"),
    "none known": Feature(-1, "not one known record shows anything like its last text"),
    "misses": Feature(-1, "it is empty in known records that had a value"),
    "invents": Feature(-1, "it has a value in known records that had none"),
    "neighbour's": Feature(-1, "it shows another field's known values"),
    "familiar": Feature(+1, "it holds values that the field had before"),
    "usual values": Feature(+1, "its values are from the field's small set"),
    "unfamiliar": Feature(-1, "none of its values is from the field's small set"),
    "same words": Feature(+1, "its values use the field's usual words"),
    "same figures": Feature(+1, "known records show their last figures here, in other words"),
    "resembles": Feature(+1, "its values are spelled much as the known ones are"),
    "resembles more": Feature(+1, "its values are spelled more like this field's than another's"),
    "link resembles": Feature(+1, "its links are built as the known ones are"),
    "same file type": Feature(+1, "its links lead to the same type of file"),
    "other file type": Feature(-1, "its links lead to another type of file"),
    "other depth": Feature(-1, "its links lead to another level of the site"),
    "within the page": Feature(-1, "its links lead to a spot on this page"),
    # What the page calls it.
    "label": Feature(+1, "its label is as it was"),
    "same label": Feature(+1, "its label is the very same"),
    "other label": Feature(-1, "it has another label"),
    "label gone": Feature(-1, "it has no label, where the field had one"),
    "markup": Feature(+1, "it is marked up as before"),
    "named": Feature(+1, "the page names it as you named the field"),
    "named beside": Feature(+1, "the words beside it name the field"),
    "named otherwise": Feature(-1, "the page names it as you named another field"),
    "other role": Feature(-1, "it is marked as another kind of figure, such as a former price"),
    "some in other role": Feature(-1, "some of its figures are marked as another kind"),
    "before a sale": Feature(-1, "it is marked as the regular price"),
    # The old rule.
    "old path": Feature(+1, "the old path still leads to it"),
    "unsuspected": Feature(+1, "verification found nothing amiss with it"),
    "relabelled": Feature(-1, "the old path leads to a value with another label"),
    # Data features.
    "typed": Feature(+1, "its values are of the field's type, and nothing else"),
    "other kind": Feature(-1, "its values are of another type"),
    "unreadable": Feature(-1, "its values cannot be read as the field's type"),
    "no year": Feature(-1, "its dates have no year"),
    "pattern": Feature(+1, "its values have the same pattern"),
    "link pattern": Feature(+1, "its links lead to the same section"),
    "other characters": Feature(-1, "its values are made of other characters"),
    "longer": Feature(-1, "its values are longer"),
    "shorter": Feature(-1, "its values are shorter"),
    "other range": Feature(-1, "its figures are of another size"),
    "emptier": Feature(-1, "fewer records have it"),
    "fuller": Feature(-1, "more records have it"),
    "less unique": Feature(-1, "its values repeat, where they did not"),
    "more unique": Feature(-1, "its values differ, where they repeated"),
    "other hyperlink": Feature(-1, "its values are links where they were not, or the reverse"),
    "more pieces": Feature(-1, "it is made of more texts"),
    "displaced": Feature(-1, "it stands elsewhere in the record"),
    "is a text": Feature(0, "the field is a text"),
    "is a link": Feature(0, "the field is a link"),
    "is a number": Feature(0, "the field is a bare number, of which pages have many"),
    "is the name": Feature(0, "the field names its record"),
    "name is linked": Feature(+1, "the field names its record, and is a link as before"),
    # Against its rivals and the other fields.
    "only of its type": Feature(+1, "no other column is of its type"),
    "first of its type": Feature(+1, "it is the first column of its type"),
    "taken": Feature(-1, "it suits another field better"),
    "holds another": Feature(-1, "it holds another field's value too"),
    "out of order": Feature(-1, "it stands in another order with the other fields"),
    "on its text": Feature(+1, "it is the link on the same field as before"),
    "outdone": Feature(-1, "a rival shows all the known values, and it does not"),
    "outdone in size": Feature(-1, "that rival's figures are of the usual size, and its are not"),
    "undercut": Feature(-1, "a lower price stands beside it"),
    "none sturdier": Feature(+1, "the paths to all its rivals go by position too"),
    "emptier than rivals": Feature(-1, "more records have one of its rivals"),
    "others found": Feature(+1, "the other fields are found"),
    "labels gone": Feature(+1, "the other fields have lost their labels too"),
    # On a one-record page.
    "far": Feature(-1, "it stands far from the page's headline"),
    "apart": Feature(-1, "it stands far from the other fields"),
    "in a card": Feature(-1, "it stands among other items"),
    "aside": Feature(-1, "it stands in a menu, a sidebar or a hidden part"),
    "headline": Feature(+1, "it is the page's headline"),
    "in title": Feature(+1, "the page's title quotes it"),
    "opens title": Feature(+1, "the page's title begins with it"),
    "headline gone": Feature(-1, "the field was the page's headline, and this is not"),
    "stated": Feature(+1, "the page's structured data states the same value"),
    "stated otherwise": Feature(-1, "the page's structured data states another price"),
}

NAMING = 0.7  # the share of distinct values from which a field names its record
_NO_COINCIDENCE = 3  # known records that all show their last value
_COMPARED = 40  # known records
_FEW_VALUES = 0.6  # distinct ones for each record: such a field draws on a fixed set
_FURTHEST = 3.0  # a logarithm of a ratio beyond this says nothing more
_LIKE_LABEL = 55  # RapidFuzz score below which two labels have nothing in common
_NEARBY = 15  # texts between a value and the page's headline that make no difference
_TEXTS_BESIDE, _LONGEST_BESIDE = 30, 45  # texts, and characters
_QUOTED = 30  # characters of a name by which a title is seen to quote it
_FIGURES = re.compile(r"\d+")
_STATED_FORMAT = ValueFormat(decimal=".")


class Evidence:
    """The features of one table's columns, less those that compare rivals."""

    def __init__(self, sought: Sought, table: Table, records: Sequence[Record | None]) -> None:
        self.sought, self.table, self.records = sought, table, records
        self.readings = Readings(table)
        self._heads = frozenset(table.heads)
        self.has_old_heads = self._heads <= sought.old_heads
        self._measured: dict[tuple[Column, str], tuple[ValueFormat, FieldProfile]] = {}
        self._learned = cache(self._profile_of)
        self._usual_words = cache(self._words_of_field)

    def features(
        self, field: FieldRule, column: Column
    ) -> tuple[FieldRule, FieldProfile, Features]:
        """With the field in the column's own format, and the column's data features."""
        form, seen = self._measure(field, column)
        rule, learned = replace(field, format=form), self._learned(field)
        features = self.readings.features(column) | _data(rule, learned, seen, column)
        features |= self._names(rule, learned, seen) | self._familiar(rule, column)
        features["named beside"] = named_beside(rule.name, column.sample[0])
        features |= self.sought.resemblance.features(rule, [cell.text for cell in column.sample])
        features["none sturdier"] = min(features["brittle"], self._usual_brittleness)
        if features.get("labelled") and self.sought.resemblance.was_labelled(rule.name):
            features["labelled"] = 0.0
        if 0 < learned.least_fill < 1 or learned.fill > learned.least_fill:  # it always had gaps
            features |= {"gaps": 0.0, "few gaps": 0.0}
        if learned.fill:  # what the field's values were like before is no fault
            features["constant"] *= learned.unique
        if features["other role"] < 0.5:  # in a sale, the struck-out price is the known one
            features |= self._known(rule, column)

        return rule, seen, features | (self._on_page(rule, column) if self.table.is_page else {})

    @cached_property
    def _usual_brittleness(self) -> float:
        """Where no class lasts, a path by position says nothing against a column."""
        costs = [column.cost for column in self.table.columns("text") if not column.regex]
        return 0.0 if self.table.is_page else brittleness(median(costs or [0]))

    def fails(self, rule: FieldRule, seen: FieldProfile, column: Column) -> bool:
        """Whether verification would refuse the column, whatever else speaks for it."""
        learned, texts = self.sought.learned(rule.name), [cell.text for cell in column.filled]
        if self.sought.is_example:
            return False
        is_other_figure = (
            PLAIN in learned.roles and seen.roles and not overlap(learned.roles, seen.roles)
        )
        profile = self.sought.profile
        is_swapped = seen.annotation and has_others_header(
            rule.name, seen, _placed(column), profile
        )
        return bool(
            is_other_figure or is_swapped or junk_in(rule, learned, seen, texts, profile.count)
        )

    def learned(self, field: FieldRule) -> FieldProfile:
        return self._learned(field)

    def _profile_of(self, field: FieldRule) -> FieldProfile:
        """An example has its one value to go by."""
        example = known_text(self.sought.known[0], field.name) if self.sought.is_example else None
        if not example:
            return self.sought.learned(field.name)
        is_address = field.type in ("url", "image")
        return FieldProfile(
            kinds={field.type if is_address else text_kind(example, self.table.page.language): 1},
            length=len(example),
            patterns={} if is_address else {token_pattern(example): 1},
            unique=float(is_address),
        )

    def _measure(self, rule: FieldRule, column: Column) -> tuple[ValueFormat, FieldProfile]:
        if (column, rule.type) not in self._measured:
            if rule.type in FORMATTED:
                rule = self._formatted(rule, column)
            seen = measure(rule, _placed(column), len(column.cells), self._heads)
            self._measured[column, rule.type] = rule.format, seen
        return self._measured[column, rule.type]

    def _formatted(self, rule: FieldRule, column: Column) -> FieldRule:
        """In the column's own format, which for dates is dear to find, if that reads more of it."""
        texts = [cell.text for cell in column.filled]
        if rule.type == "date" and (
            self.sought.is_example or self.readings.kind(column)[0] != "date"
        ):
            return rule
        relearned = with_format(rule, texts, self.table.page, self.sought.locale)
        return max(relearned, rule, key=lambda option: readable_count(option, texts))

    def _known(self, rule: FieldRule, column: Column) -> Features:
        rows = [(r, text) for r, text in zip(self.records, column.texts, strict=True) if r]
        every = [(r, text) for r, text in rows if known_text(r, rule.name)]
        had = every[:_COMPARED]
        invented = sum(bool(text) for r, text in rows if not known_text(r, rule.name))
        features = {"invents": sqrt(invented / len(rows)) if had else 0.0}
        if not had:
            return features
        found = [(r, text, likeness(rule, r, text)) for r, text in had if text]
        weight = 1 / (len(had) + 0.5)
        same, exact, wider, narrower, near = (
            weight * sum([float(one[2][place]) for one in found]) for place in range(5)
        )
        others = [(r, text) for r, text, one in found if not one.same]
        moves = rule.volatile or rule.type in ("number", "price", "availability")
        neighbours = sum(text in record.raw.values() for record, text in others)
        reworded = sum(_is_reworded(known_text(r, rule.name) or "", text) for r, text in others)
        reworded *= rule.type == "text"
        is_all_known = len(found) - len(others) == len(had) >= _NO_COINCIDENCE and all(
            text and (text == known_text(r, rule.name) or likeness(rule, r, text).same)
            for r, text in every[_COMPARED:]
        )
        return features | {
            "known": same,
            "exactly": exact,
            "all known": float(is_all_known),
            "as before": float(is_all_known and not invented),
            "near figures" if moves else "near": near,
            "none known": float(
                not moves and len(had) >= _NO_COINCIDENCE and same + near + wider + narrower < 0.25
            ),
            "same figures": weight * reworded,
            "wider": wider,
            "narrower": narrower,
            "figures differ" if moves else "differs": sqrt(weight * (len(others) - reworded)),
            "misses": sqrt(weight * (len(had) - len(found))),
            "neighbour's": sqrt(weight * neighbours),
        }

    def _familiar(self, rule: FieldRule, column: Column) -> Features:
        vocabulary = self.sought.vocabulary(rule.name)
        if self.sought.is_example or not vocabulary:
            return {}
        familiar = fmean([bare_text(cell.text) in vocabulary for cell in column.sample])
        features = {"familiar": familiar}
        if rule.type == "text" and len(vocabulary) < _FEW_VALUES * vocabulary.total():
            features |= {"usual values": familiar, "unfamiliar": float(not familiar)}
        if (usual := self._usual_words(rule)) and not column.is_address:
            shares = [len(usual & words_of(cell.text[:200])) for cell in column.sample]
            features["same words"] = fmean(map(bool, shares))
        return features

    def _words_of_field(self, rule: FieldRule) -> frozenset[str]:
        """The words that recur in a field's values, such as a unit."""
        texts = [text for r in self.sought.known[:_COMPARED] if (text := known_text(r, rule.name))]
        counts = Counter(word for text in texts for word in words_of(text[:200]))
        return frozenset(word for word, count in counts.items() if 4 * count >= len(texts))

    def _names(self, rule: FieldRule, learned: FieldProfile, seen: FieldProfile) -> Features:
        was, now = learned.annotation, seen.annotation
        alike = label_likeness(was, now) if was and now else 0.0
        named = {f.name: _named(f.name, seen) for f in self.sought.fields if f.type == rule.type}
        own = named.pop(rule.name)
        return {
            "label": alike,
            "same label": float(alike == 1),
            "other label": float(bool(was and now) and not alike),
            "label gone": float(bool(was) and not now),
            "markup": cosine(learned.markup, seen.markup),
            "named": own,
            "named otherwise": max(0.0, max(named.values(), default=0.0) - own),
            "other role": _other_role(learned.roles, seen.roles),
            "some in other role": float(bool(seen.roles.keys() - learned.roles.keys() - {PLAIN})),
            "before a sale": float(
                rule.type == "price"
                and bool(BEFORE_A_SALE & (seen.markup.keys() - learned.markup.keys()))
            ),
        }

    @cached_property
    def headline(self) -> Headline:
        return Headline(self.table.page)

    @cached_property
    def _statements(self) -> dict[str, str]:
        item = main_item(self.table.page)
        return item.statements if item else {}

    def _on_page(self, rule: FieldRule, column: Column) -> Features:
        """One value has no distribution, so its surroundings must speak."""
        cell, page, frame = column.filled[0], self.table.page, self.sought.profile.frame
        element, text = column.element, bare_text(cell.text)
        was = frame.distances.get(rule.name, 0)
        known = known_text(self.sought.last or next(iter(self.sought.known), None), rule.name) or ""
        was_quoted = bare_text(known)[:_QUOTED] in bare_text(frame.title or page.title)
        was_headline = "<h1>" in self.learned(rule).markup or frame.distances.get(rule.name) == 0
        is_name = (
            rule.type == "text"
            and (was_quoted or was_headline or self.sought.is_example)
            and len(text) > 2
        )
        inner, title = innermost(cell), bare_text(page.title)
        quoted = title.find(text[:_QUOTED]) if is_name else -1
        return self._stated(rule, cell.text) | {
            "far": _log_gap(_NEARBY + was, _NEARBY + max(was, self.headline.distance(element))),
            "in a card": float(stands_in_card(element)),
            "aside": float(is_aside(element, next(page.body.iter("h1"), None))),
            "headline": float(is_name and "h1" in [e.tag for e in (inner, *inner.iterancestors())]),
            "in title": float(quoted >= 0),
            "opens title": float(quoted == 0),
            "headline gone": float(was_headline and self.headline.distance(element) > 0),
        }

    def _stated(self, rule: FieldRule, text: str) -> Features:
        if rule.type == "price":
            is_first = rule.name == next(f.name for f in self.sought.fields if f.type == "price")
            stated = self._statements.get("price") if is_first else None
            price = stated and read_value(stated, "price", _STATED_FORMAT, ANY_MOMENT).value
            shown = read_value(text, "price", rule.format, ANY_MOMENT).value
            return {"stated" if shown == price else "stated otherwise": 1.0} if price else {}
        name = {"title": "name"}.get(rule.name.lower(), rule.name.lower())
        stated = self._statements.get(name) or self._statements.get(f"{name}.name")
        return {"stated": float(stated is not None and bare_text(stated) == bare_text(text))}


def _is_reworded(known: str, text: str) -> bool:
    """ "25 min" and "25 minutes"."""
    figures = _FIGURES.findall(known)
    is_short = max(len(known), len(text)) < _QUOTED
    return bool(figures) and is_short and figures == _FIGURES.findall(text)


def _placed(column: Column) -> Sequence[Cell]:
    return list(map(_narrowed, column.filled)) if column.whole else column.filled


def _narrowed(cell: Cell) -> Cell:
    """A part of a text, at the element whose markup is about it."""
    inside = islice(element_of(cell).iterdescendants(), _TEXTS_BESIDE)
    holders = [element for element in inside if cell.text in (element.text or "")]
    return Cell(cell.text, holders[0]) if holders else cell


def _data(rule: FieldRule, learned: FieldProfile, seen: FieldProfile, column: Column) -> Features:
    """The data features, old against new."""
    is_text, is_address = rule.type == "text", rule.type in ("url", "image")
    weight = len(column.filled) / (len(column.filled) + 2)  # of a share counted on so few values
    is_name = is_text and learned.unique >= NAMING and learned.length > 12
    features = {
        "typed": 0.0 if is_text or is_address else seen.kinds.get(rule.type, 0),
        "other kind": 1 - overlap(learned.kinds, seen.kinds),
        "unreadable": max(0.0, learned.readable - seen.readable),
        "link pattern" if is_address else "pattern": overlap(learned.patterns, seen.patterns),
        "less unique": weight * max(0.0, learned.unique - seen.unique),
        "is a text": float(is_text),
        "is a link": float(is_address),
        "is a number": float(rule.type == "number"),
    }
    if rule.type == "date":
        value = read_value(column.filled[0].text, "date", rule.format, ANY_MOMENT).value
        features["no year"] = float(not isinstance(value, str) or value.startswith("--"))
    if not is_address:
        gap = _log_gap(learned.length + 3, seen.length + 3) * (1 if is_text else 0.5)
        features["longer" if seen.length > learned.length else "shorter"] = gap
    if not learned.fill:  # an example
        return features
    return features | {
        "emptier": max(0.0, learned.least_fill - seen.fill) * learned.least_fill**2,
        "fuller": max(0.0, seen.fill - learned.fill),
        "more unique": weight * max(0.0, seen.unique - learned.unique),
        "displaced": abs(learned.place - seen.place),
        "other range": _range_gap(learned, seen),
        "other characters": is_text * (1 - overlap(learned.characters, seen.characters)),
        "more pieces": _log_gap(learned.pieces, max(learned.pieces, seen.pieces)),
        "other hyperlink": (not is_address) * abs(learned.hyperlink - seen.hyperlink),
        "is the name": float(is_name),
        "name is linked": is_name * learned.hyperlink * seen.hyperlink * (len(column.cells) > 1),
    }


def label_likeness(one: str, other: str) -> float:
    one, other = one.casefold(), other.casefold()
    if bare_text(one) == bare_text(other):
        return 1.0
    score = (fuzz.ratio(one, other) + fuzz.token_set_ratio(one, other)) / 2
    return 0.8 * max(0.0, score - _LIKE_LABEL) / (100 - _LIKE_LABEL)


def named_beside(name: str, cell: Cell) -> float:
    """Whether a few words around a value begin as the field's name does: "3 beds", "Prep: 1 h"."""
    stems = [word[:4] for word in words_of(name) if len(word) > 2]
    around = ""
    for holder in (inner := innermost(cell), *islice(inner.iterancestors(), 2)) if stems else ():
        text = " ".join(islice(holder.itertext(), _TEXTS_BESIDE))
        if len(text := " ".join(text.split())) > _LONGEST_BESIDE:
            break
        around = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    found = [bool(re.search(rf"(?<![a-z]){re.escape(stem.rstrip('s'))}", around)) for stem in stems]
    return fmean(found or [0])


def _named(name: str, seen: FieldProfile) -> float:
    """Whether the page calls the column what the user called the field."""
    words = {synonym_of(word) for word in words_of(name)}
    if not words:
        return float(name in (seen.annotation or ""))
    labelled = {synonym_of(word) for word in words_of(seen.annotation or "")}
    strongest = max(seen.markup.values(), default=1.0)
    return fmean([1.0 if w in labelled else seen.markup.get(w, 0) / strongest for w in words])


def _other_role(learned: Shares, seen: Shares) -> float:
    """A few former prices spoil a column; a mark that is merely gone says less."""
    marked = sum(share for role, share in seen.items() if role != PLAIN and role not in learned)
    unmarked = 0.0 if PLAIN in learned or not learned else seen.get(PLAIN, 0.0)
    return min(1.0, sqrt(marked) + 0.4 * unmarked)


def _range_gap(learned: FieldProfile, seen: FieldProfile) -> float:
    if learned.low is None or learned.high is None or seen.low is None or seen.high is None:
        return 0.0
    ends = ((learned.low, seen.low), (learned.high, seen.high))
    gap = fmean([_log_gap(abs(old) + 1, abs(new) + 1) for old, new in ends])
    return gap + 0.3 * ((learned.low < 0) != (seen.low < 0))


def _log_gap(one: float, other: float) -> float:
    return min(_FURTHEST, abs(log(one / other))) / _FURTHEST
