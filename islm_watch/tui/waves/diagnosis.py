"""A stored page seen as the miner sees it: its contour, its waves, and which one is watched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from islm_watch.candidates.contour import Block, contour_of
from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.waves import Wave, find_waves
from islm_watch.errors import RuleError
from islm_watch.learn.fields import choose_fields
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.page.selectors import select
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.tree import RuleTree
from islm_watch.scoring.model import Reason
from islm_watch.scoring.ranking import MinedList, distinct_lists, find_lists
from islm_watch.tui.records.model import useful_first
from islm_watch.tui.waves.contour import Mark

RANKED_LISTS = 12  # the rest are menus and layout, and are shown as plain waves
PREVIEWED_RECORDS = 60
SAME_LIST = 0.5  # the overlap of their records at which a wave counts as the watched list


@dataclass(frozen=True, eq=False)
class Entry:
    """A wave, or the sister waves that the miner merged into one list."""

    waves: list[Wave]
    rank: int | None = None
    watched: bool = False
    greatest: bool = False
    probability: float | None = None  # that it is the page's main list; None without a rank
    reasons: Sequence[Reason] = ()

    @property
    def blocks(self) -> list[Block]:
        return [segment.block for wave in self.waves for segment in wave.segments]

    @property
    def heads(self) -> set[Element]:
        return {block[0] for block in self.blocks}

    @property
    def similarities(self) -> list[float]:
        return [value for wave in self.waves for value in wave.similarities]

    @property
    def self_similarity(self) -> float | None:
        """None where every record stands alone in a parent of its own."""
        values = self.similarities
        return sum(values) / len(values) if values else None

    @property
    def depth(self) -> int:
        return self.waves[0].depth

    @property
    def span(self) -> tuple[int, int]:
        return self.waves[0].span[0], self.waves[-1].span[1]

    @property
    def identity(self) -> tuple[int, int, int]:
        return self.depth, *self.span

    @property
    def markup(self) -> str:
        head = self.waves[0].segments[0].block[0]
        return ".".join([tag_of(head), *stable_classes(head)[:1]])

    def reaches(self, threshold: float) -> bool:
        return self.self_similarity is None or self.self_similarity >= threshold

    def mark(self, *, selected: bool) -> Mark:
        label = f"#{self.rank}" if self.rank else ""
        return Mark(self.span, self.depth, label, self.watched, selected)


class Preview(NamedTuple):
    names: list[str]
    rows: list[list[str | None]]


class Diagnosis:
    """Parsing and mining are slow: make it, and call its methods, off the event loop."""

    def __init__(self, document: Document, rules: RuleTree | None) -> None:
        self.page = parse(document)
        self.contour = contour_of(self.page.body)
        self.indents = [line.indent for line in self.contour.lines]
        self.is_list = rules is not None and rules.records is not None
        self.watched = _watched_elements(self.page, rules)

    def entries(self, threshold: float) -> list[Entry]:
        """The ranked lists, best first, then the other waves, largest first."""
        plain = {_parent(wave): wave for wave in find_waves(self.contour, threshold)}
        greatest = {parent for parent, wave in plain.items() if wave.greatest}
        ranked = [
            Entry(
                found.waves,
                rank,
                greatest=all(_parent(wave) in greatest for wave in found.waves),
                probability=found.probability,
                reasons=found.reasons,
            )
            for rank, found in enumerate(ranked_lists(self.page, threshold), 1)
        ]
        ranked = [e for e in self._with_watched(ranked) if e.watched or e.reaches(threshold)]
        taken = {_parent(wave) for entry in ranked for wave in entry.waves}
        others = [Entry([w], greatest=w.greatest) for p, w in plain.items() if p not in taken]
        others.sort(key=lambda entry: entry.span[0] - entry.span[1])
        return ranked + (others if any(e.watched for e in ranked) else self._with_watched(others))

    def loose_marks(self, entries: list[Entry]) -> list[Mark]:
        """What the rules read, where that is none of the waves."""
        if not self.watched or any(entry.watched for entry in entries):
            return []
        nodes = [n for n, element in enumerate(self.contour.elements) if element in self.watched]
        groups = [nodes] if self.is_list and nodes else [[node] for node in nodes]
        span, indents = self.contour.span, self.contour.indents
        return [Mark((span(g[0])[0], span(g[-1])[1]), indents[g[0]], watched=True) for g in groups]

    def preview(self, entry: Entry) -> Preview:
        blocks = entry.blocks[:PREVIEWED_RECORDS]
        fields = choose_fields(self.page, blocks)
        if not fields:
            return Preview(["text"], [[" ".join(map(visible_text, block))] for block in blocks])
        rows = [
            {field.name: field.texts[index] for field in fields} for index in range(len(blocks))
        ]
        rules = useful_first([field.rule for field in fields], rows)
        names = [rule.name for rule in rules]
        return Preview(names, [[row[name] for name in names] for row in rows])

    def _with_watched(self, entries: list[Entry]) -> list[Entry]:
        def overlap(entry: Entry) -> float:
            heads = entry.heads
            shared = len(heads & self.watched)
            return shared / (len(heads) + len(self.watched) - shared)

        best = max(entries, key=overlap, default=None)
        if not self.is_list or best is None or overlap(best) < SAME_LIST:
            return entries
        return [replace(entry, watched=True) if entry is best else entry for entry in entries]


def ranked_lists(page: Page, threshold: float) -> list[MinedList]:
    return list(islice(distinct_lists(find_lists(page, threshold=threshold)), RANKED_LISTS))


def best_at(entries: list[Entry], indent: int | None, line: int | None) -> Entry | None:
    """The wave meant by a place in the plot. Without a line, the best one at that indent."""
    if line is None:
        return next((entry for entry in entries if entry.depth == indent), None)
    under = [entry for entry in entries if entry.span[0] <= line <= entry.span[1]]
    return min(under, key=lambda e: 0 if indent is None else abs(e.depth - indent), default=None)


def _parent(wave: Wave) -> Element | None:
    return wave.segments[0].block[0].getparent()


def _watched_elements(page: Page, rules: RuleTree | None) -> set[Element]:
    if rules is None:
        return set()
    try:
        if rules.records is not None:
            return set(select(rules.records, page.root))
        if rules.text:
            return set(select(rules.within, page.root)) if rules.within else set()
        return {hit for field in rules.live_fields for hit in select(field.path, page.root)[:1]}
    except RuleError:  # the check has reported it, and the page is still worth a look
        return set()
