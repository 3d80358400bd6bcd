"""Find the list that holds the sought fields: the candidates compete."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import log, sqrt
from statistics import fmean

from islm_watch.candidates.columns import spread_rows
from islm_watch.candidates.groups import Group
from islm_watch.candidates.labels import label_element
from islm_watch.candidates.lists import Candidate, Generator
from islm_watch.candidates.markup import innermost
from islm_watch.identity import Record
from islm_watch.page.cells import Cell
from islm_watch.page.selectors import select
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element
from islm_watch.scoring.assign import Choice
from islm_watch.scoring.columns import NAMING
from islm_watch.scoring.lists import LOOKS, Looks
from islm_watch.scoring.model import Feature, Features, model, probabilities
from islm_watch.scoring.ranking import MinedList, distinct_lists, largest, rank
from islm_watch.scoring.sought import Sought
from islm_watch.scoring.tables import (
    Reading,
    expects,
    holds,
    naming_field,
    read_list,
    read_page,
    runs_on,
)
from islm_watch.verify.frame import share_in_frame
from islm_watch.verify.model import cosine
from islm_watch.verify.wave_extent import list_markup

_OF_LOOKS = (
    *("count", "few", "stranger", "odd first", "odd last", "thin record", "unlinked", "repeats"),
    *("several depths", "gaps", "partial", "left out", "left over", "landmark", "hidden"),
    *("named boilerplate", "partly aside", "promoted", "holds lists", "runs", "small share"),
)
LIST = {name: LOOKS[name] for name in _OF_LOOKS} | {
    "behind": Feature(-1, "another list looks more like the page's main one"),
    "far behind": Feature(-1, "it looks nothing like the page's main list"),
    "looks": Feature(+1, "it looks like a page's main list"),
    "known records": Feature(+1, "it holds the known records"),
    "mostly known": Feature(+1, "most of its records are known"),
    "known elsewhere": Feature(-1, "another list holds more of the known records"),
    "drops known": Feature(-1, "it leaves out known records that stand among its own"),
    "twice": Feature(-1, "it holds some records twice"),
    "longer": Feature(-1, "it is longer than the old list"),
    "shorter": Feature(-1, "it is shorter than the old list"),
    "same count": Feature(+1, "it has as many records as the old list"),
    "markup": Feature(+1, "it is marked up as the old list was"),
    "old rule": Feature(+1, "the old rule selects it"),
    "unchallenged": Feature(+1, "verification found nothing amiss with the old rule's records"),
    "fields": Feature(+1, "the fields are found in it"),
    "strong fields": Feature(+1, "its columns are much like the fields"),
    "fields missing": Feature(-1, "fields that every record had are missing"),
    "fewer fields": Feature(-1, "another list has more of the fields"),
    "weaker fields": Feature(-1, "another list's columns are more like the fields"),
    "names found": Feature(+1, "the field that names the records is found in it"),
    "nearly fit": Feature(-1, "it leaves out blocks among its own that hold most of the fields"),
    "all known": Feature(+1, "it holds nearly all the records that the list had"),
    "ragged": Feature(-1, "it leaves out blocks among its own that hold all the fields"),
    "incomplete": Feature(-1, "some records lack a field that every record had"),
    "unnamed": Feature(-1, "some records lack the field that names them"),
    "words for figures": Feature(-1, "some records have words where figures belong"),
    "groups": Feature(-1, "each block holds several records"),
    "more fit": Feature(-1, "it leaves out blocks that hold all the fields"),
    "more fit, as before": Feature(+1, "the old rule left out such blocks too"),
    "menu": Feature(-1, "its names stood around the old list"),
    "grown": Feature(+1, "it is the semantic blocks around known values"),
    "no wave": Feature(-1, "it is none of the page's waves"),
    "unrivalled": Feature(+1, "no other view of the list holds other records"),
    "main list": Feature(+1, "it is the page's main list"),
    # By example, the page itself may be the record.
    "one record": Feature(0, "the page is one record"),
    "by headline": Feature(+1, "the examples stand by the page's headline"),
    "by title": Feature(+1, "the page's title quotes an example"),
    "only headline": Feature(+1, "an example is the page's only main heading"),
    "headline apart": Feature(-1, "an example is also the page's headline, outside the list"),
    "among items": Feature(-1, "the examples stand among other items, or in a sidebar"),
    "has a list": Feature(-1, "the page has a main list"),
    "labelled values": Feature(-1, "each value has a label of its own, as in a table of details"),
}

_LARGEST_RECORD = 1500  # elements; more make a part of the layout
_ROWS_READ = 120  # of each list that competes
_BY_CHANCE = 2  # known names that a menu or a sidebar may hold; so few prove little
_SAME_LIST = 0.93  # of the records in common


@dataclass(eq=False)
class Contender:
    """A list, or with no candidate the page as one record."""

    candidate: Candidate | None
    reading: Reading
    names: dict[Element, str]  # each block that is read as a record, by what names it
    complete: set[Element]  # those that hold every usual field
    nearly: set[Element]  # and those that hold most
    features: Features
    probability: float = 0.0

    @property
    def count(self) -> int:
        return len(self.candidate) if self.candidate else 1

    def is_same_as(self, other: "Contender") -> bool:
        if self.candidate is None or other.candidate is None:
            return self is other
        if _shared_blocks(self.candidate, other.candidate) >= _SAME_LIST * max(
            self.count, other.count
        ):
            return True
        ours, theirs = Counter(self.names.values()), Counter(other.names.values())
        is_read_whole = max(self.count, other.count) <= _ROWS_READ
        return is_read_whole and (ours & theirs).total() >= _SAME_LIST * (ours | theirs).total()


@dataclass(eq=False)
class Answer:
    contender: Contender
    confidence: float  # of all contenders with the same records


class Search:
    """Lists compete in two rounds: the leader's own records seed the second."""

    def __init__(self, sought: Sought) -> None:
        self.sought = sought
        self.generator = Generator(sought.page)
        self.decision = "example list" if sought.is_example else "list"
        self.contenders: list[Contender] = []
        self._looks = Looks(self.generator.survey)
        self._known: dict[Candidate, list[Record | None]] = {}
        self._ranked: list[MinedList] = []
        self._scores: dict[Group, float] = {}
        self._shares: dict[Group, float] = {}
        self._grown: set[Candidate] = set()
        self._waves: set[Candidate] = set()

    @cached_property
    def old_lists(self) -> list[Candidate]:
        """What the old rule selects, the reading that its fields need first."""
        rules = self.sought.rules
        if rules is None or rules.records is None:
            return []
        found = self.generator.headed_by(select(rules.records, self.sought.page.root), "old rules")
        return found[::-1] if runs_on(rules) else found

    def answers(self) -> list[Answer]:
        """Best first, each with other records."""
        self._enter(self._first_round())
        if self.sought.is_example:
            self.contenders.append(self._one_record())
        self._weigh()
        if leader := next((c for c in self.contenders if c.candidate), None):
            self._enter(self._second_round(leader))
            self._weigh()
        answers: list[Answer] = []
        for contender in self.contenders:
            if contender.probability > 0.002 or not answers:
                same = next((a for a in answers if a.contender.is_same_as(contender)), None)
                if same is None:
                    answers.append(same := Answer(contender, 0.0))
                same.confidence += contender.probability
        return sorted(answers, key=lambda answer: -answer.confidence)

    @cached_property
    def pool(self) -> list[Candidate]:
        """By their looks."""
        by_field = defaultdict(list)
        for seed in self.sought.seeds:
            by_field[seed.field].append(seed.element)
        old, around = self.old_lists, self.generator.around
        grown = [one for seeds in islice(by_field.values(), 3) for one in around(seeds)]
        waves = self.generator.lists()
        self._grown, self._waves = set(grown), set(waves)
        seeded = largest(filter(self._holds_known, waves), self._looks) if by_field else []
        pool = dict.fromkeys([*largest(waves, self._looks), *seeded, *grown, *old])
        self._ranked = rank(pool, self._looks)
        self._scores = {found.group: found.score for found in self._ranked}
        self._shares = {found.group: found.probability for found in self._ranked}
        return sorted(pool, key=lambda candidate: -self._scores[candidate.group])

    def _first_round(self) -> Iterator[Candidate]:
        pool = self.pool
        if self.sought.is_example:
            strengths = {c: max(map(self.sought.strength_in, c.blocks)) for c in pool if len(c) > 1}
            least = 0.6 * max(strengths.values(), default=0.0)
            holding = [c for c in strengths if strengths[c] >= least > 0]
            yield from holding[:4]
            yield from sorted(holding, key=lambda c: -strengths[c])[:4]
            yield from sorted(holding, key=lambda c: (-round(strengths[c]), -len(c)))[:2]
            return
        yield from self.old_lists
        yield from pool[:3]
        apart = islice(distinct_lists(self._ranked[:40]), 3)
        yield from (self.generator.made(found.group, found.origin) for found in apart)
        alike = {c: cosine(self.sought.profile.markup, list_markup(c.heads[:1])) for c in pool[:60]}
        yield from (c for c in sorted(alike, key=lambda c: -alike[c])[:2] if alike[c] > 0.4)
        holding = list(filter(self._holds_known, pool))
        yield from sorted(holding, key=lambda c: -self._count_known(c))[:3]

    def _second_round(self, leader: Contender) -> Iterator[Candidate]:
        """Other views of the leader: more or fewer of its kind, and it without its odd blocks."""
        assert leader.candidate is not None
        reading, heads = leader.reading, set(leader.candidate.group.heads)
        sharing = (c for c in self.pool if 3 * len(heads.intersection(c.group.heads)) > len(heads))
        yield from islice(sharing, 8)
        if name := naming_field(self.sought, reading):
            cells = (cell for head in leader.names for cell in reading.cells(name, head)[:1])
            seeds = [innermost(cell) for cell in cells if cell.element is not None]
            yield from (one for one in self.generator.around(seeds) if len(one) > 1)
        for contender in self.contenders[:3]:
            yield from self._trimmed(contender)

    def _trimmed(self, contender: Contender) -> Iterator[Candidate]:
        candidate, reading = contender.candidate, contender.reading
        name = naming_field(self.sought, reading)
        if candidate is None or name is None:
            return
        usual = self._usual(reading)
        rows = list(enumerate(candidate.heads))
        held = [[holds(reading, one, head) for one in usual] for _, head in rows]
        named = [row for row, head in rows if reading.cells(name, head) and False not in held[row]]
        flags = self.generator.survey.boilerplate
        outside = [row for row in named if not flags[candidate.group.heads[row]]]
        for kept in (named, outside, [row for row in named if all(held[row])]):
            if len(rows) > len(kept) > max(1, len(rows) / 3):
                yield candidate.only(kept)

    def _enter(self, candidates: Iterable[Candidate]) -> None:
        entered = {contender.candidate for contender in self.contenders}
        for candidate in sorted(dict.fromkeys(candidates), key=len, reverse=True):
            is_seeded = self._holds_known(candidate) or not self.sought.is_example
            if candidate not in entered and is_seeded and self._is_of_records(candidate):
                reading = self._shared(candidate) or read_list(
                    self.sought, candidate, closely=False
                )
                if reading.rules:
                    self.contenders.append(self._contender(candidate, reading))

    def _is_of_records(self, candidate: Candidate) -> bool:
        ends = self.generator.survey.contour.ends
        sizes = [ends[last] - head for head, last in zip(*candidate.group, strict=True)]
        return max(sizes) <= _LARGEST_RECORD or candidate in (*self.pool[:2], *self.old_lists)

    def _shared(self, candidate: Candidate) -> Reading | None:
        """Lists that share most of their blocks share their columns."""
        blocks = set(zip(*candidate.group, strict=True))
        for other in self.contenders:
            theirs = other.candidate.group if other.candidate else ((), ())
            shared = len(blocks.intersection(zip(*theirs, strict=True)))
            if shared >= 0.8 * len(blocks) and shared >= 0.5 * len(theirs[0]):
                return other.reading
        return None

    def _contender(self, candidate: Candidate, reading: Reading) -> Contender:
        heads = [candidate.heads[row] for row in spread_rows(len(candidate), _ROWS_READ)]
        usual, name = self._usual(reading), naming_field(self.sought, reading)
        read = [h for h in heads if any(reading.cells(one, h) for one in reading.rules)] or heads
        held = {head: [holds(reading, one, head) for one in usual] for head in read}
        found = {head: reading.cells(name, head) if name else [] for head in read}
        names = {head: cells[0].text if cells else "" for head, cells in found.items()}
        texts = [cells[0].text for cells in found.values() if cells]
        count, profile = len(candidate) * len(read) / len(heads), self.sought.profile
        looks = self._looks.features(candidate.group)
        features = {name: looks.get(name, 0.0) for name in _OF_LOOKS} | {
            "incomplete": sqrt(fmean([not all(has) for has in held.values()])),
            "unnamed": sqrt(1 - len(texts) / len(read)),
            "words for figures": sqrt(fmean([False in has for has in held.values()])),
            "groups": fmean([len({cell.text for cell in c}) > 1 for c in found.values()]),
            "grown": candidate in self._grown,
            "no wave": candidate not in self._waves and candidate not in self.old_lists,
            "main list": self._shares.get(candidate.group, 0.0),
            **self._of_looks(model("main list").score(looks)),
            **self._of_fields(reading),
        }
        repeats = 1 - len(set(texts)) / max(1, len(texts))
        if self.sought.is_example:
            features |= {"twice": sqrt(repeats), "labelled values": _are_labelled(found.values())}
        else:
            is_old = candidate in self.old_lists
            ratio = log(count / max(1.0, profile.count))
            features |= {
                "twice": sqrt(max(0.0, repeats - 1 + self.sought.learned(name or "").unique)),
                "longer" if ratio > 0 else "shorter": min(2.5, abs(ratio)),
                "same count": abs(ratio) < 0.01,
                "markup": cosine(profile.markup, list_markup(candidate.heads)),
                "old rule": is_old,
                "unchallenged": is_old and None not in self.sought.suspects,
                "menu": share_in_frame(profile.frame, texts),
                "mostly known": self._count_known(candidate) / max(count, _BY_CHANCE),
            }
        complete = {head for head, has in held.items() if all(has) and names[head]}
        nearly = {head for head, has in held.items() if 2 * sum(map(bool, has)) > len(has)}
        return Contender(candidate, reading, names, complete, nearly, features)

    def _of_looks(self, score: float) -> Features:
        behind = max(0.0, max(self._scores.values(), default=score) - score)
        return {
            "behind": log(1 + behind),
            "far behind": min(behind, 15) / 5,
            "looks": max(-10.0, min(5.0, score)) / 5,
        }

    def _of_fields(self, reading: Reading) -> Features:
        asked = [c for c in reading.choices if expects(self.sought, c.field)] or reading.choices
        scores = [max(-4.0, min(10.0, c.options[0].score)) if c.options else -4.0 for c in asked]
        return {
            "fields": fmean([1 - choice.gone for choice in asked]),
            "strong fields": fmean(scores) / 5,
            "fields missing": max([choice.gone for choice in asked]),
            "names found": max([1 - c.gone for c in asked if _is_naming(self.sought, c)] or [1]),
        }

    def _one_record(self) -> Contender:
        reading = read_page(self.sought)
        options = [choice.best.features for choice in reading.choices if choice.best] or [{}]
        is_alone = len(list(islice(self.sought.page.body.iter("h1"), 3))) < 3
        features = self._of_fields(reading) | {
            "one record": 1.0,
            "by headline": 1 - fmean([option.get("far", 1) for option in options]),
            "by title": max([option.get("in title", 0) for option in options]),
            "only headline": is_alone * max([option.get("headline", 0) for option in options]),
            "among items": fmean([max(o.get("in a card", 0), o.get("aside", 0)) for o in options]),
            "has a list": self._ranked[0].any_main if self._ranked else 0.0,
        }
        return Contender(None, reading, {}, set(), set(), features)

    def _weigh(self) -> None:
        lists = {one: one.candidate for one in self.contenders if one.candidate}
        known = {one: self._count_known(candidate) for one, candidate in lists.items()}
        lists = {
            a: c for a, c in lists.items() if not any(_is_short_of(a, b, known) for b in lists)
        }
        self.contenders = [one for one in self.contenders if one in lists or not one.candidate]
        most = max(known.values(), default=0)
        for one, candidate in lists.items():
            ours = set(candidate.heads)
            kin = [other for other in lists if not ours.isdisjoint(other.complete)]
            more = max([len(other.complete - ours) for other in kin], default=0)
            fit = sqrt(more / (more + min(len(ours), _ROWS_READ)))
            is_whole = not more and len(one.complete) == len(one.names)
            one.features |= {"more fit": fit, "unrivalled": is_whole and not one.features["twice"]}
            parents = {head.getparent() for head in ours}
            for name, fitting in (("ragged", "complete"), ("nearly fit", "nearly")):
                among = {h for o in kin for h in getattr(o, fitting) if h.getparent() in parents}
                among = {h for h in among if h not in candidate.tops}
                one.features[name] = sqrt(len(among) / (len(among) + min(len(ours), _ROWS_READ)))
            if self.sought.is_example:
                one.features["headline apart"] = self._is_apart(candidate)
            else:
                beside = (o for o in kin if all(h.getparent() in parents for h in o.names))
                dropped = max([0, *(known[other] - known[one] for other in beside)])
                one.features |= {
                    "more fit, as before": fit * bool(self.sought.profile.passed_over),
                    "drops known": sqrt(dropped / (dropped + len(ours))),
                    "all known": known[one] > 0.8 * max(self.sought.profile.count, _BY_CHANCE + 1),
                    "known records": known[one] / (most + _BY_CHANCE),
                    "known elsewhere": sqrt((most - known[one]) / (most + _BY_CHANCE)),
                }
        missing = min([one.features["fields missing"] for one in self.contenders], default=0)
        strongest = max([one.features["strong fields"] for one in self.contenders], default=0)
        for one in self.contenders:
            one.features["fewer fields"] = one.features["fields missing"] - missing
            one.features["weaker fields"] = strongest - one.features["strong fields"]
        weights = model(self.decision)
        shares = probabilities([weights.score(one.features) for one in self.contenders])
        for one, share in zip(self.contenders, shares, strict=True):
            one.probability = share
        self.contenders.sort(key=lambda one: -one.probability)

    def _is_apart(self, candidate: Candidate) -> bool:
        """Whether an example is also the page's headline, and that is outside the list."""
        tops = candidate.tops
        lines = (
            [seed.element, *seed.element.iterancestors()]
            for seed in self.sought.seeds
            if seed.strength > 0.8
        )
        return any("h1" in [e.tag for e in line[:3]] and tops.isdisjoint(line) for line in lines)

    def _usual(self, reading: Reading) -> list[str]:
        return [name for name, rule in reading.rules.items() if expects(self.sought, rule)]

    def _holds_known(self, candidate: Candidate) -> bool:
        return self._count_known(candidate) > 0

    def _count_known(self, candidate: Candidate) -> int:
        if candidate not in self._known:
            blocks = candidate.blocks if self.sought.seeds else []
            self._known[candidate] = self.sought.records_of(blocks) if blocks else []
        return len({record.key for record in self._known[candidate] if record})


def _is_short_of(one: Contender, other: Contender, known: dict[Contender, int]) -> bool:
    """Whether the other list is this one and, beside its records, more that are all known."""
    more = other.count - one.count
    if not one.candidate or not other.candidate or not 0 < more == known[other] - known[one]:
        return False
    ours, theirs = set(one.candidate.heads), set(other.candidate.heads)
    return ours < theirs and {h.getparent() for h in ours} == {h.getparent() for h in theirs}


def _shared_blocks(one: Candidate, other: Candidate) -> int:
    """How many blocks of one list are, hold or stand in a block of the other, one to one."""
    ends, (heads, lasts) = one.generator.survey.contour.ends, other.group
    met = set()
    for head, last in zip(*one.group, strict=True):
        row = bisect_left(heads, ends[last]) - 1
        if row >= 0 and ends[lasts[row]] > head:
            met.add(row)
    return len(met)


def _is_naming(sought: Sought, choice: Choice) -> bool:
    return choice.field.type == "text" and sought.learned(choice.field.name).unique >= NAMING


def _are_labelled(found: Iterable[Sequence[Cell]]) -> bool:
    elements = [cells[0].element for cells in islice(found, 8) if cells]
    labels = (label_element(element) for element in elements if element is not None)
    return len({visible_text(label) for label in labels if label is not None}) == len(elements)
