"""What is looked for on a page. Learning by example is a repair with one known record."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz

from islm_watch.candidates.contour import Block
from islm_watch.identity import Record, bare_text, link_marks, plain_link, plain_text
from islm_watch.page.links import absolute
from islm_watch.page.text import UNSHOWN, visible_text
from islm_watch.page.tree import Element, Page
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED
from islm_watch.scoring.resemblance import Resemblance
from islm_watch.values.read import read_value
from islm_watch.verify.model import FieldProfile, Profile

_SHORTEST_NAME = 4  # letters and digits; a shorter text is anybody's
_LONGEST_NAME = 400
_SMALL_ELEMENT = 8  # descendants; a name may hold a few marked words
_MOSTLY_UNIQUE = 0.6
_RECALLED = 40  # known records whose spelling is compared
_UNLIKE = 50  # RapidFuzz ratio
_NEAR_FIGURE = 0.175  # a figure that moved by this much counts as half the same


class Seed(NamedTuple):
    """An element that shows a known value."""

    element: Element
    record: Record
    field: str
    strength: float = 1.0  # less where it is only a part of the text, or written otherwise


class Likeness(NamedTuple):
    """Of a text to a known value."""

    same: bool = False  # the same value, however it is written
    exact: bool = False
    wider: bool = False
    narrower: bool = False
    near: float = 0.0  # from 0 to 1, where it is not the same


@dataclass(eq=False)
class Sought:
    page: Page
    fields: Sequence[FieldRule]
    known: Sequence[Record]  # current ones first
    seeds: Sequence[Seed]
    locale: str | None = None
    # Only a repair has the rest.
    rules: RuleTree | None = None
    profile: Profile = field(default_factory=Profile)
    old_heads: frozenset[Element] = frozenset()  # the records that the old rules read now
    suspects: Collection[str | None] = ()  # what verification objects to; None is the list
    extras: Collection[str] = ()  # fields that nobody asked for
    last: Record | None = None  # of a one-record page, even if that now shows another item

    @property
    def is_example(self) -> bool:
        return self.rules is None

    def learned(self, name: str) -> FieldProfile:
        return self.profile.fields.get(name) or FieldProfile()

    def vocabulary(self, name: str) -> Counter[str]:
        return self._vocabularies[name]

    @cached_property
    def resemblance(self) -> Resemblance:
        """An example's own column is found by its value, and needs none."""
        records = [] if self.is_example else self.known or list(filter(None, [self.last]))
        texts = {f.name: [known_text(r, f.name) for r in records[:_RECALLED]] for f in self.fields}
        return Resemblance(self.fields, texts, self.page.base_url)

    def records_of(self, blocks: Sequence[Block]) -> list[Record | None]:
        """The known record that each block is. An example is only the block most like it."""
        found = [self._record_in(block) for block in blocks]
        if self.is_example:
            best = max(range(len(blocks)), key=lambda row: found[row][1])
            return [record if row == best else None for row, (record, _) in enumerate(found)]
        return [record for record, _ in found]

    def strength_in(self, block: Block) -> float:
        return self._record_in(block)[1]

    def _record_in(self, block: Block) -> tuple[Record | None, float]:
        """A block that names several records holds a list, or links to its neighbours."""
        shown: dict[tuple[str, str], float] = {}
        for top in block:
            if (held := self._held.get(top)) and len(held) > _LONGEST_NAME:
                return None, 0.0
            for mark, strength in held.items() if held else ():
                shown[mark] = max(strength, shown.get(mark, 0))
        totals: dict[str, float] = defaultdict(float)
        for (key, _), strength in shown.items():
            totals[key] += strength
        ranked = sorted(totals, key=lambda key: -totals[key])[:2]
        if not ranked or (len(ranked) > 1 and totals[ranked[0]] == totals[ranked[1]]):
            return None, 0.0
        return self._by_key[ranked[0]], totals[ranked[0]]

    @cached_property
    def _held(self) -> dict[Element, dict[tuple[str, str], float]]:
        held: dict[Element, dict[tuple[str, str], float]] = defaultdict(dict)
        for seed in sorted(self.seeds, key=lambda seed: seed.strength):
            inside = seed.element[:1] if seed.element.tag == "a" else ()  # a link around a record
            for holder in (seed.element, *inside, *seed.element.iterancestors()):
                held[holder][seed.record.key, seed.field] = seed.strength
        return held

    @cached_property
    def _by_key(self) -> dict[str, Record]:
        return {record.key: record for record in self.known}

    @cached_property
    def _vocabularies(self) -> dict[str, Counter[str]]:
        return {rule.name: _texts_of(rule, self.known) for rule in self.fields}


def find_known(page: Page, fields: Sequence[FieldRule], known: Sequence[Record]) -> list[Seed]:
    """The elements that show a name or a link which only one known record has."""
    owners: dict[str, tuple[Record, str] | None] = {}
    for rule in fields:
        texts = _texts_of(rule, known)
        for record in known if len(texts) >= _MOSTLY_UNIQUE * texts.total() else ():
            for mark in _marks_of(rule, known_text(record, rule.name)):
                owner = owners.setdefault(mark, (record, rule.name))
                owners[mark] = owner if owner and owner[0] is record else None
    return [
        Seed(element, *owner)
        for element in (page.body.iter() if owners else ())
        for mark in _marks_on(element, page.base_url)
        if (owner := owners.get(mark))
    ]


def known_text(record: Record | None, name: str) -> str | None:
    raw = record.raw.get(name) if record else None
    text: str | None = raw[0] if isinstance(raw, list) else raw
    return text


def likeness(rule: FieldRule, record: Record, text: str) -> Likeness:
    """`rule` has the format of the column that the text is from."""
    known = known_text(record, rule.name) or ""
    if rule.type in ("url", "image"):
        if plain_link(known) == plain_link(text):
            return Likeness(same=True, exact=True)
        is_same_page = plain_link(known).partition("?")[0] == plain_link(text).partition("?")[0]
        is_wider = is_same_page and len(text) > len(known)
        return Likeness(wider=is_wider, near=float(bool(link_marks(known) & link_marks(text))))
    before, after = bare_text(known), bare_text(text)
    is_exact = plain_text(known) == plain_text(text)
    is_wider = before != after and before in after
    if rule.type in FORMATTED and not is_exact:
        value = read_value(text, rule.type, rule.format, ANY_MOMENT).value
        if (near := _typed_likeness(record.values.get(rule.name), value)) is not None:
            return Likeness(near == 1, wider=near == 1 and is_wider, near=near % 1)
    if before == after:
        return Likeness(same=True, exact=is_exact)
    ratio = fuzz.ratio(before[:_LONGEST_NAME], after[:_LONGEST_NAME], score_cutoff=_UNLIKE) / 100
    return Likeness(wider=is_wider, narrower=after in before, near=ratio**2)


def _typed_likeness(before: object, after: object) -> float | None:
    if isinstance(before, Decimal | int) and isinstance(after, Decimal):
        moved = abs(after - before) / (max(abs(after), abs(Decimal(before))) or 1)
        return 1.0 if before == after else 0.99 * 0.5 ** (float(moved) / _NEAR_FIGURE)
    if isinstance(before, str) and isinstance(after, str):
        days = {date[2:7] if date.startswith("--") else date[:10][-5:] for date in (before, after)}
        years = {date[:4] for date in (before, after) if not date.startswith("--")}
        return float(len(days) == 1 and len(years) <= 1)
    return None


def _texts_of(rule: FieldRule, known: Sequence[Record]) -> Counter[str]:
    return Counter(bare_text(text) for record in known if (text := known_text(record, rule.name)))


def _marks_of(rule: FieldRule, text: str | None) -> list[str]:
    if text and rule.type == "url":
        return _link_marks(text)
    is_name = text and rule.type == "text" and not rule.volatile
    return [bare] if text and is_name and len(bare := bare_text(text)) >= _SHORTEST_NAME else []


def _link_marks(link: str) -> list[str]:
    slugs = (mark for mark in link_marks(link) if len(mark) > _SHORTEST_NAME)
    return [plain_link(link), *(f"/{slug}" for slug in slugs)]


def _marks_on(element: Element, base_url: str) -> Iterator[str]:
    if element.tag in UNSHOWN:
        return
    if href := element.get("href"):
        yield from _link_marks(absolute(href, base_url))
    texts = [t for t in (element.text, *(child.tail for child in element)) if t and not t.isspace()]
    if texts and len(element) and next(islice(element.iter(), _SMALL_ELEMENT, None), None) is None:
        texts.append(visible_text(element))
    yield from (bare_text(text) for text in texts if len(text) <= _LONGEST_NAME)
