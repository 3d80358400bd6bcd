"""The lists on a page, by how likely each is the one that the page is there to show."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from islm_watch.candidates.lists import Candidate, Generator
from islm_watch.candidates.waves import THRESHOLD
from islm_watch.page.tree import Element, Page
from islm_watch.scoring.lists import LOOKS, Looks
from islm_watch.scoring.model import BUDGET, Features, Reason, model, probabilities

Method: TypeAlias = Literal["full", "published"]

MOST_RANKED = 150  # those with the most text; a page's main list is never smaller than so many
_OVERLAP = 0.5  # of a list's records lie in better lists, and it is only another view of them


@dataclass(eq=False)
class MinedList(Candidate):
    features: Features
    score: float  # the log-odds that it is the main list, against there being none
    probability: float = 0.0
    any_main: float = 0.0  # the probability that the page has a main list

    @property
    def is_main_content(self) -> bool:
        """Unless the page is surely about one thing, and this is its menu or its paragraphs."""
        return self.any_main > BUDGET

    @property
    def reasons(self) -> list[Reason]:
        return model("main list").reasons(self.features, LOOKS)


def find_lists(
    page: Page,
    root: Element | None = None,
    *,
    method: Method = "full",
    threshold: float = THRESHOLD,
) -> list[MinedList]:
    """Best first, overlapping ones too; `distinct_lists` thins them out for people."""
    generator = Generator(page, root, threshold)
    looks = Looks(generator.survey)
    if method == "published":  # the paper does not rank them, so the one with the most text leads
        found = {c: looks.text_in(c.group) for c in generator.as_published()}
        ordered = sorted(found, key=lambda candidate: -found[candidate])
        return [MinedList(generator, c.group, c.origin, {}, found[c]) for c in ordered]
    return rank(largest(generator.lists(), looks), looks)


def largest(candidates: Iterable[Candidate], looks: Looks) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -looks.text_in(candidate.group))[:MOST_RANKED]


def rank(candidates: Iterable[Candidate], looks: Looks) -> list[MinedList]:
    weights, lists = model("main list"), []
    for one in candidates:
        features = looks.features(one.group)
        lists.append(
            MinedList(one.generator, one.group, one.origin, features, weights.score(features))
        )
    lists.sort(key=lambda found: -found.score)
    shares = probabilities([found.score for found in lists])
    for found, share in zip(lists, shares, strict=True):
        found.probability = share
    for found in lists[:1]:
        found.any_main = sum(shares)
    return lists


def distinct_lists(lists: Iterable[MinedList]) -> Iterator[MinedList]:
    """Less each list that is a part of a better one, or holds it."""
    inside: set[Element] = set()
    around: set[Element] = set()
    for found in lists:
        shared = sum(head in inside for head in found.heads)
        if shared >= _OVERLAP * len(found) or any(not around.isdisjoint(b) for b in found.blocks):
            continue
        yield found
        for block in found.blocks:
            inside.update(element for top in block for element in top.iter())
            parent = block[0].getparent()
            while parent is not None and parent not in around:
                around.add(parent)
                parent = parent.getparent()
