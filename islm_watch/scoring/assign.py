"""Give each sought field a column: first its slot, then the reading of that slot."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from math import log
from statistics import fmean

from msgspec.structs import replace

from islm_watch.candidates.alignment import Column
from islm_watch.candidates.columns import cut_by_user, distinct
from islm_watch.candidates.hints import words_of
from islm_watch.candidates.labels import label_before
from islm_watch.candidates.markup import (
    FORMER,
    PLAIN,
    are_nested,
    innermost,
    synonym_of,
    words_around,
)
from islm_watch.identity import bare_text, spelling
from islm_watch.page.cells import Cell
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED
from islm_watch.scoring.columns import Evidence, label_likeness, named_beside
from islm_watch.scoring.model import Features, model, probabilities
from islm_watch.scoring.sought import known_text, likeness
from islm_watch.values.availability import read_availability
from islm_watch.values.kind import text_kind
from islm_watch.values.read import read_value
from islm_watch.verify.model import FieldProfile
from islm_watch.verify.profile import token_pattern

_AGREED = 0.93  # of the records, for two columns to be one answer
_SETTLED = 0.5  # the probability from which a field's column is evidence for the other fields
_ROWS_COMPARED = 40
_SAME_MARKUP = 0.7
_MERGES = 3
_PROVEN = 3  # of the best columns are read through their paths


@dataclass(eq=False)
class Option:
    column: Column
    rule: FieldRule  # the field in this column's format, but still with its old path
    seen: FieldProfile
    features: Features
    score: float = 0.0
    probability: float = 0.0

    @property
    def is_old_path(self) -> bool:
        return "old path" in self.features

    @cached_property
    def values(self) -> list[object]:
        """What each record says, however it is written."""
        return [text and _value(self.rule, text) for text in self.column.texts[:_ROWS_COMPARED]]

    def agrees_with(self, other: "Option") -> bool:
        pairs = [(a, b) for a, b in zip(self.values, other.values, strict=True) if a or b]
        return sum([a == b for a, b in pairs]) >= _AGREED * len(pairs)

    def shares_slot_with(self, other: "Option") -> bool:
        """Whether the two are readings of one value: on the same or nested elements."""
        pairs = [
            (a, b) for a, b in zip(self.column.cells, other.column.cells, strict=True) if a or b
        ]
        return sum([_overlap(a, b) for a, b in pairs[:_ROWS_COMPARED]]) >= _AGREED * min(
            len(pairs), _ROWS_COMPARED
        )


@dataclass(eq=False)
class Choice:
    field: FieldRule
    decision: str  # the model that weighed it
    options: list[Option]  # best first
    best: Option | None = None
    confidence: float = 0.0  # that the field is in the best one's slot
    rivals: Sequence[tuple[Option, float]] = ()  # each with other values
    ruled_out: Sequence[Option] = ()  # by the known values, though the user may know better

    @property
    def gone(self) -> float:
        """The probability that no column is the field."""
        return max(0.0, 1 - sum(option.probability for option in self.options))

    def weigh(self) -> None:
        weights = model(self.decision)
        for option in self.options:
            option.score = weights.score(option.features)
        self.options.sort(key=lambda option: -option.score)
        scores = [option.score for option in self.options]
        for option, probability in zip(self.options, probabilities(scores), strict=True):
            option.probability = probability

    def settle(self) -> None:
        """Columns with the same values are one answer, and so are the readings of one slot."""
        answers: dict[Option, float] = {}
        for option in self.options:
            if option.probability > 0.002 or len(answers) < 3:
                first = next((other for other in answers if other.agrees_with(option)), option)
                answers[first] = answers.get(first, 0.0) + option.probability
        ranked = sorted(answers.items(), key=lambda answer: -answer[1])
        if not ranked:
            return
        (best, share), *others = ranked
        self.confidence = share + sum(p for rival, p in others if rival.shares_slot_with(best))
        self.rivals = others
        readings = (option for option in self.options[:_PROVEN] if option.agrees_with(best))
        best = max([best, *readings], key=_exactness)
        # An old path that still gives the best values stays.
        self.best = next((o for o in self.options if o.is_old_path and _is_as(o, best)), best)


def _exactness(option: Option) -> float:
    """Of readings that agree, the one to keep spells the known values as they were."""
    return option.features.get("exactly", 0) if option.features.get("as before") else 0


def assign(evidence: Evidence, fields: Sequence[FieldRule], most: int) -> list[Choice]:
    """`most` columns are measured for each field."""
    is_example, is_page = evidence.sought.is_example, evidence.table.is_page
    decision = "example column" if is_example else "value" if is_page else "column"
    choices = [Choice(rule, decision, _options(evidence, rule, most)) for rule in fields]
    for choice in choices:
        _against_rivals(choice)
        choice.weigh()
        if evidence.table.is_thorough:
            _prove(evidence, choice)
    leaders = [(c, c.options[0], _mass(c)) for c in choices if c.options]
    for choice in choices:
        others = [leader for leader in leaders if leader[0] is not choice]
        for option in choice.options:
            option.features |= _against_fields(evidence, option, others)
    for choice in choices:
        choice.weigh()
        choice.settle()
    _part_twins(evidence, choices)
    return choices


def _options(evidence: Evidence, rule: FieldRule, most: int) -> list[Option]:
    sought, table = evidence.sought, evidence.table
    old = None if sought.is_example else table.read(rule.path, rule.type, rule.regex)
    is_sound = not rule.lost and rule.name not in sought.suspects and evidence.has_old_heads
    options = [_option(evidence, rule, old)] if old and old.filled else []
    options = [o for o in options if is_sound or not evidence.fails(o.rule, o.seen, o.column)]
    for option in options:
        is_relabelled = option.features["other label"] or 0 < option.features["label"] < 1
        option.features |= {"old path": 1, "unsuspected": is_sound, "relabelled": is_relabelled}
    if options and is_sound:
        return options
    columns = table.columns(rule.type, [known_text(r, rule.name) for r in evidence.records])
    if rule.regex:
        cut = distinct(cut_by_user(c, rule.regex) for c in columns if c.regex is None)
        columns = cut if sought.is_example else [*columns, *cut]
    if options and options[0].features["markup"] > _SAME_MARKUP and not rule.regex:
        # A cut could give the old values back, and hide what has changed around them.
        whole = options[0].column
        columns = [c for c in columns if rule.type != "text" or not _is_cut_from(c, whole)]
    promise = _Promise(evidence, rule)
    promising = sorted(filter(promise.is_possible, columns), key=promise, reverse=True)
    others = (_option(evidence, rule, column) for column in promising[:most])
    sound = (o for o in others if not evidence.fails(o.rule, o.seen, o.column))
    return options + [option for option in sound if not _takes_former(option, options)]


def _takes_former(option: Option, rivals: Sequence[Option]) -> bool:
    """A sale shows a known price as a former one. That must not draw a rule that still works."""
    old = (rival.seen.roles for rival in rivals if rival.is_old_path)
    return FORMER in option.seen.roles and any(roles.keys() == {PLAIN} for roles in old)


def _is_cut_from(part: Column, whole: Column) -> bool:
    pairs = zip(part.texts, whole.texts, strict=True)
    return part.whole is not None and all(a in b for a, b in pairs if a and b)


def _option(evidence: Evidence, rule: FieldRule, column: Column) -> Option:
    return Option(column, *evidence.features(rule, column))


class _Promise:
    """A cheap first look, which only says which columns are worth measuring."""

    def __init__(self, evidence: Evidence, rule: FieldRule) -> None:
        self._evidence, self._rule, self._learned = evidence, rule, evidence.learned(rule)
        rows = enumerate(evidence.records)
        self._known = [(row, r) for row, r in rows if r and known_text(r, rule.name)][:3]
        self._words = {*self._learned.markup, *map(synonym_of, words_of(rule.name))}
        self._vocabulary = evidence.sought.vocabulary(rule.name)

    def is_possible(self, column: Column) -> bool:
        if self._evidence.sought.is_example:
            return self._shown(column) > 0.5
        if self._rule.type == "availability":
            return any(read_availability(cell.text[:200]) for cell in column.sample)
        if self._rule.type not in FORMATTED:
            return True
        texts = [cell.text for cell in column.sample[:3]]
        return any(len(t) < 40 + 2 * self._learned.length and is_figure(t) for t in texts)

    def __call__(self, column: Column) -> float:
        learned, cell = self._learned, column.sample[len(column.sample) // 2]
        inner = innermost(cell)
        around = (inner, *islice(inner.iterancestors(), 1))
        promise = (
            4 * self._shown(column)
            + 2 * (bare_text(cell.text[:200]) in self._vocabulary)
            + any(not self._words.isdisjoint(words_around(holder)) for holder in around)
            - 2 * abs(column.fill - (learned.fill or 1))
            - abs(len({c.text for c in column.filled}) / len(column.filled) - learned.unique)
            - 0.7 * (column.source in ("attribute", "part"))
            - 0.05 * column.cost
        )
        if not column.is_address:
            promise -= abs(log((3 + len(cell.text)) / (3 + learned.length)))
            promise += learned.patterns.get(token_pattern(cell.text), 0)
            promise += 1.5 * (text_kind(cell.text) in (self._rule.type, *learned.kinds))
        if learned.annotation and promise > -1:
            label = label_before(cell) if self._evidence.table.is_page else column.annotation
            promise += 3 * label_likeness(learned.annotation, label or "")
        if self._evidence.table.is_page:
            promise -= log(3 + self._evidence.headline.distance(inner)) / 2
            promise += 2 * named_beside(self._rule.name, cell) if promise > -2 else 0
        return promise

    def _shown(self, column: Column) -> float:
        shown = 0.0
        for row, record in self._known:
            if text := column.texts[row]:
                one = likeness(self._rule, record, text)
                shown += 1 if one.same else 0.6 if one.wider else one.near / 2
        return shown / max(1, len(self._known))


def _prove(evidence: Evidence, choice: Choice) -> None:
    """Read the best columns through their paths, and fill the gaps of the very best."""
    table, rule = evidence.table, choice.field
    for place, option in enumerate(choice.options[:_PROVEN]):
        read = option.column if option.is_old_path else table.as_read(option.column, rule.type)
        if read is not option.column and read.filled:
            choice.options[place] = _option(evidence, rule, read)
    if choice.options and (leader := choice.options[0]).column.fill < 1:
        merges = islice(_merges(evidence, choice, leader.column), _MERGES)
        filled = (_option(evidence, rule, column) for column in merges)
        choice.options += [option for option in filled if not _takes_former(option, choice.options)]
    complete = [option for option in choice.options if _shows_the_known(option.features)]
    choice.options = [o for o in choice.options if not any(_completes(c, o) for c in complete[:3])]
    if any(map(_reads_as_before, choice.options[:_PROVEN])):
        # Only the old path can show that the values have changed instead.
        kept = [o for o in choice.options if o.features.get("as before") or o.is_old_path]
        choice.options, choice.ruled_out = kept, [o for o in choice.options if o not in kept]
    _against_rivals(choice)
    choice.weigh()


def _reads_as_before(option: Option) -> bool:
    """A column that is pieced together may take the former prices of records on sale."""
    is_pieced = option.column.merged or option.features["some in other role"]
    return bool(option.features.get("as before")) and not is_pieced


def _shows_the_known(features: Features) -> bool:
    faults = ("misses", "differs", "figures differ")
    return bool(features.get("known")) and not any(map(features.get, faults))


def _completes(whole: Option, option: Option) -> bool:
    """Whether the option is the same column, but lacks some known values or slips off them."""
    pairs = list(zip(whole.column.texts, option.column.texts, strict=True))
    if option.features.get("slips") and option.features.get("differs") and not option.is_old_path:
        return 2 * sum(a == b for a, b in pairs) > len(pairs)
    return bool(option.features.get("misses")) and all(b in (a, None) for a, b in pairs)


def _merges(evidence: Evidence, choice: Choice, leader: Column) -> Iterator[Column]:
    table, rule = evidence.table, choice.field
    known = [known_text(record, rule.name) for record in evidence.records]
    gaps = [row for row, cell in enumerate(leader.cells) if cell is None]
    learned, kind = evidence.learned(rule), evidence.readings.kind(leader)[0]

    def fit(other: Column) -> float:
        """The gaps that it fills with the known value, or else with the like of one."""
        is_apart = not any(a and b for a, b in zip(leader.texts, other.texts, strict=True))
        total = -0.01 * other.cost
        for row in gaps:
            if (text := other.texts[row]) and (record := evidence.records[row]) and known[row]:
                total += 3 if likeness(rule, record, text).same else -1
            elif text and is_apart and (other.is_address or text_kind(text) == kind):
                total += 1 / (1 + abs(log((3 + len(text)) / (3 + learned.length))))
        return total

    others = [c for c in table.columns(rule.type, known) if c.regex == leader.regex]
    fits = {other: value for other in others if (value := fit(other)) > 0.2}
    merged = (table.merged(leader, other) for other in sorted(fits, key=lambda c: -fits[c]))
    for column in distinct(islice(filter(None, merged), 2 * _MERGES)):
        yield table.as_read(column, rule.type)


def _against_rivals(choice: Choice) -> None:
    """Mostly of the columns whose every value is of the field's type."""
    least = min((option.features.get("emptier", 0) for option in choice.options), default=0)
    has_all = any(option.features.get("all known") for option in choice.options)
    for features in (option.features for option in choice.options):
        outdone = has_all * (not features.get("all known")) * (1 - features.get("known", 0))
        features["emptier than rivals"] = features.get("emptier", 0) - least
        features["outdone"] = outdone
        features["outdone in size"] = outdone * features.get("other range", 0)
    if choice.field.type in ("text", "image"):
        return
    is_link = choice.field.type == "url"
    typed = [
        option
        for option in choice.options
        if (option.seen.unique > 0.7 if is_link else option.features["typed"] > 0.7)
        and option.features["other role"] < 0.5
        and option.column.fill > 0.5
    ]
    first = min(typed, key=lambda option: option.seen.place, default=None)
    answers = {tuple(option.values[:3]) for option in typed}
    for option in typed:
        assert first is not None
        is_first = option.agrees_with(first) or option.shares_slot_with(first)
        option.features |= {"only of its type": 1 / len(answers), "first of its type": is_first}
        if choice.field.type == "price":
            option.features["undercut"] = any(_undercuts(other, option) for other in typed)


def _undercuts(other: Option, option: Option) -> bool:
    """A sale price beside the one that it replaces."""
    low, high, cell = other.seen.high or 0, option.seen.high or 0, option.column.filled[0]
    parent = innermost(cell).getparent()
    around = () if parent is None else (parent, *islice(parent.iterancestors(), 1))
    is_beside = any(holder in around for holder in other.column.element.iterancestors())
    return 0.3 * high < low < high and is_beside and PLAIN in other.seen.roles


def _mass(choice: Choice) -> float:
    first = choice.options[0]
    return sum(o.probability for o in choice.options[:8] if o is first or o.agrees_with(first))


def _against_fields(
    evidence: Evidence, option: Option, others: Sequence[tuple[Choice, Option, float]]
) -> Features:
    """Against the column that each other field would take."""
    learned, features = evidence.learned(option.rule), dict[str, float]()
    orders, distances = [], []
    for choice, leader, mass in others:
        theirs = evidence.learned(choice.field)
        if learned.link_text == choice.field.name:
            features["on its text"] = mass * _share(option, leader, are_nested)
        if option.column.is_address == leader.column.is_address and not _were_one(
            evidence, option, leader
        ):
            if leader.score >= option.score or evidence.sought.is_example:
                taken = mass * _share(option, leader, _is_same_cell)
                features["taken"] = max(taken, features.get("taken", 0))
            holds = mass * _share(option, leader, _holds)
            features["holds another"] = max(holds, features.get("holds another", 0))
        if mass > _SETTLED and learned.place != theirs.place and not leader.column.is_address:
            was, now = learned.place - theirs.place, option.seen.place - leader.seen.place
            orders.append(was * now < 0)
        if mass > _SETTLED and evidence.table.is_page:
            distances.append(
                evidence.headline.between(option.column.element, leader.column.element)
            )
    unlabelled = [o.features["label gone"] for c, o, _ in others if _had_label(evidence, c)]
    features["labels gone"] = option.features["label gone"] * fmean(unlabelled or [1])
    features["others found"] = fmean([mass for _, _, mass in others] or [0.5])
    if distances:
        features["apart"] = log(1 + min(distances) / 5) / 3
    return features | {"out of order": fmean(orders) if orders else 0.0}


def _had_label(evidence: Evidence, choice: Choice) -> bool:
    return bool(evidence.learned(choice.field).annotation)


def _were_one(evidence: Evidence, one: Option, other: Option) -> bool:
    """Whether one field's known value was all or a part of the other's."""
    for record in evidence.sought.known[:1]:
        ours, theirs = (bare_text(known_text(record, o.rule.name) or "") for o in (one, other))
        return bool(theirs) and theirs in ours and not evidence.sought.is_example
    return False


def _part_twins(evidence: Evidence, choices: Sequence[Choice]) -> None:
    """Two fields cannot both be sure of one column."""
    ranked = sorted(choices, key=lambda choice: -choice.confidence)
    for surer, other in combinations(ranked, 2):
        ours, theirs = other.best, surer.best
        if ours and theirs and _is_as(ours, theirs) and not _were_one(evidence, ours, theirs):
            other.confidence *= 1 - surer.confidence * _share(ours, theirs, are_nested)


def _share(one: Option, other: Option, test: Callable[[Cell, Cell], bool]) -> float:
    pairs = [(a, b) for a, b in zip(one.column.cells, other.column.cells, strict=True) if a]
    sample = pairs[:: len(pairs) // 4 + 1]
    return sum([b is not None and test(a, b) for a, b in sample]) / len(sample)


def _is_same_cell(one: Cell, other: Cell) -> bool:
    return one.text in other.text and are_nested(one, other)


def _holds(one: Cell, other: Cell) -> bool:
    return len(one.text) > len(other.text) and other.text in one.text and are_nested(one, other)


def _overlap(one: Cell | None, other: Cell | None) -> bool:
    if one is None or other is None:
        return False
    return (one.text in other.text or other.text in one.text) and are_nested(one, other)


def _is_as(one: Option, other: Option) -> bool:
    return one.column.texts == other.column.texts


def is_figure(text: str) -> bool:
    return any(map(str.isdigit, text)) or text_kind(text) != "text"


def _value(rule: FieldRule, text: str) -> object:
    if (
        rule.type in FORMATTED
        and len(text) < 50
        and text_kind(text, rule.format.language) != "text"
    ):
        value = read_value(text, rule.type, rule.format, ANY_MOMENT).value
        if value is not None:
            return value[:10] if isinstance(value, str) else (value,)
    is_address = rule.type in ("url", "image")
    return spelling(text, rule.type).casefold() if is_address else bare_text(text[:400])


def placed_rule(evidence: Evidence, option: Option) -> FieldRule:
    """The field, as it would be read from this column."""
    table, is_spread = evidence.table, option.rule.many and not option.is_old_path
    path = table.path_to_all(option.column) if is_spread else table.path_to(option.column)
    return replace(option.rule, path=path, regex=option.column.regex, lost=False)
