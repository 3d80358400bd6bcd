"""What a list looks like, before any field is read from it."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, islice, pairwise
from math import log, sqrt
from typing import NamedTuple

from islm_watch.candidates import survey as marks
from islm_watch.candidates.groups import Group, Nodes
from islm_watch.candidates.hints import markup_words
from islm_watch.candidates.survey import Survey
from islm_watch.candidates.waves import dice
from islm_watch.lexicon import markup as names
from islm_watch.scoring.model import Feature, Features

LOOKS = {
    "count": Feature(+1, "it has many records"),
    "few": Feature(-1, "it has so few records that they may look alike by chance"),
    "alike": Feature(+1, "neighbouring records are built alike"),
    "stranger": Feature(-1, "one record lacks much of what the others have"),
    "strangers": Feature(-1, "several records are unlike the others"),
    "odd first": Feature(-1, "its first record is unlike the others, as a header is"),
    "odd last": Feature(-1, "its last record is unlike the others, as a pager is"),
    "thin record": Feature(-1, "one record has far fewer texts than the others"),
    "unlinked": Feature(-1, "a few records lack the link that the others have"),
    "undated": Feature(-1, "a few records lack the date or price that the others have"),
    "uneven": Feature(-1, "its records differ greatly in size"),
    "repeats": Feature(-1, "some records lead where another does"),
    "scattered": Feature(0, "its records stand one to a parent"),
    "several depths": Feature(0, "its records stand at different places in the tree"),
    "gaps": Feature(-1, "other text stands between its records"),
    "partial": Feature(-1, "it leaves out text in elements of the same kind"),
    "left out": Feature(-1, "it leaves out siblings that are built like its records"),
    "left over": Feature(-1, "each record leaves out text that belongs with it"),
    "inner lists": Feature(-1, "it joins small lists that each belong to something else"),
    "landmark": Feature(-1, "it stands in a menu, header, footer or aside"),
    "named boilerplate": Feature(-1, "it stands in what is named a menu, filter or sidebar"),
    "hidden": Feature(-1, "records are hidden"),
    "partly aside": Feature(-1, "some records stand in the content and some outside it"),
    "promoted": Feature(-1, "some records are marked as adverts or as pinned"),
    "in content": Feature(+1, "it stands in what is named the content"),
    "remarks": Feature(-1, "it is named as reviews or comments"),
    "share": Feature(+1, "it holds much of the page's text"),
    "small share": Feature(-1, "it holds little of the page's text"),
    "small but rich": Feature(+1, "it is small, but a table or a list of dated or priced items"),
    "amid prose": Feature(-1, "most of the page around it is prose"),
    "much prose": Feature(-1, "long paragraphs stand around it"),
    "lead-in": Feature(-1, "much text stands between the page's heading and it"),
    "late": Feature(-1, "most of the page's text stands before it"),
    "before heading": Feature(-1, "it stands before the page's heading"),
    "text": Feature(0, "its records have much text"),
    "long": Feature(-1, "its records are as long as articles"),
    "posts": Feature(+1, "those articles each have a linked heading or a date"),
    "terse": Feature(-1, "its records are a word or two"),
    "repetitive": Feature(-1, "its text is repeated on the page"),
    "fields": Feature(+1, "each record has text in several places"),
    "bare": Feature(-1, "each record is a single text"),
    "bare title": Feature(+1, "that text is a link, too long for a menu"),
    "holds lists": Feature(-1, "each record has many texts in few places, as a grid's row does"),
    "grid rows": Feature(-1, "each record is a table's row that holds several items"),
    "runs": Feature(0, "each record runs over several siblings"),
    "even runs": Feature(+1, "each of those runs is as long as the others"),
    "long runs": Feature(-1, "each record runs over many siblings"),
    "item tag": Feature(+1, "its records are list items or articles"),
    "rows": Feature(0, "its records are the rows of a table"),
    "data table": Feature(+1, "it is a table with several columns and a header"),
    "cells": Feature(-1, "its records are the cells of a table"),
    "paragraphs": Feature(-1, "its records are paragraphs of prose"),
    "sections": Feature(-1, "its records are sections under headings that lead nowhere"),
    "named": Feature(+1, "its records share a class"),
    "images": Feature(0, "its records have pictures"),
    "links": Feature(+1, "its records have links"),
    "item links": Feature(+1, "its links have a number or a long name, as an item's have"),
    "linked headings": Feature(+1, "its records have linked headings"),
    "digits": Feature(0, "its records hold numbers"),
    "dates": Feature(+1, "its records hold dates"),
    "prices": Feature(+1, "its records hold prices"),
    "controls": Feature(0, "its records hold form controls"),
}

_TRAITS = {
    "images": marks.IMAGE,
    "links": marks.LINK,
    "linked headings": marks.LINKED_HEADING,
    "digits": marks.DIGIT,
    "dates": marks.DATE,
    "prices": marks.PRICE,
    "controls": marks.CONTROL,
}
_ANY_TRAIT = sum(_TRAITS.values()) | marks.HEADING
_ENOUGH_FIELDS = 6  # more do not make a better record, only a larger block
_MENU_ENTRY, _PARAGRAPH, _ARTICLE = 30, 80, 600  # characters
_LEAST_TEXT = 5  # characters added before a logarithm, so that an empty record has one
_ALIKE = 0.7  # Dice similarity of two signatures
_ITEM_LINK = re.compile(r"\d{3}|[\w%]+[-_+][\w%]+[-_+][\w%]+")
_NAMED_WITHIN = 6  # levels above a record


class _Record(NamedTuple):
    signature: int
    text: float  # less what the page repeats
    log_text: float
    size: int
    pieces: int
    build: tuple[int, int, int, int, bool, str]  # traits, fields, pieces, siblings, is long, tag


class Looks:
    """Measures each record once, however many lists it stands in."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._contour = survey, survey.contour
        self._record = cache(self._measure)
        self._named = cache(self._names_above)
        novel = survey.novel_text
        own = [0 if flag else novel[n + 1] - novel[n] for n, flag in enumerate(survey.boilerplate)]
        self._content = list(accumulate(own, initial=0.0))
        self._prose = list(
            accumulate((size * (size > 2 * _PARAGRAPH) for size in own), initial=0.0)
        )
        self._headings = [node for node, tag in enumerate(survey.contour.tags) if tag == "h1"]

    def text_in(self, group: Group) -> float:
        novel, ends = self._survey.novel_text, self._contour.ends
        return sum([novel[ends[last]] - novel[head] for head, last in zip(*group, strict=True)])

    def features(self, group: Group) -> Features:
        records = list(map(self._record, *group))
        count = len(records)
        features = {
            "count": log(count),
            "few": 1 / count,
            **_likeness(records),
            **_build(records),
            **self._extent(group, records),
            **self._place(group, records),
        }
        dated, priced = features.get("dates", 0.0), features.get("prices", 0.0)
        is_rich = max(features["data table"], dated, priced) * (1 - features["landmark"])
        is_post = max(features.get("linked headings", 0.0), dated)
        is_even = len({record.build[3] for record in records[:-1]}) == 1
        return features | {
            "small but rich": is_rich * min(features["small share"], 2.5),
            "posts": is_post * max(0.0, features["text"] - 1.5 + features["long"]),
            "even runs": is_even * features.get("runs", 0.0),
        }

    def _measure(self, head: int, last: int) -> _Record:
        survey, contour = self._survey, self._contour
        end, siblings = contour.ends[last], 1
        signature, slots = survey.signatures[head], survey.slots[head]
        if last != head:
            signature = contour.union(survey.signatures, head, last)
            slots, siblings = contour.union(survey.slots, head, last), len(contour.run(head, last))
        text = _LEAST_TEXT + survey.novel_text[end] - survey.novel_text[head]
        pieces = survey.pieces[end] - survey.pieces[head]
        is_long = text > (_PARAGRAPH if pieces > 1 or not signature & marks.LINK else _MENU_ENTRY)
        fields = slots.bit_count() or 1
        build = (signature & _ANY_TRAIT, fields, pieces, siblings, is_long, contour.tags[head])
        return _Record(
            signature, text, log(text), survey.text[end] - survey.text[head], pieces, build
        )

    def _extent(self, group: Group, records: Sequence[_Record]) -> Features:
        """Whether the list stops where it should."""
        survey, contour, heads = self._survey, self._contour, group.heads
        count, text = len(heads), survey.text
        size = 1 + sum([record.size for record in records])
        parents = {contour.parents[head] for head in heads}
        kinds, text_of_kind = self._kinds
        offered = sum([text_of_kind[kind] for kind in {kinds[head] for head in heads}])
        links = [link for head in heads if (link := survey.links[head])]
        spanned = 1 + text[contour.ends[group.lasts[-1]]] - text[heads[0]]
        around = sum([text[contour.ends[p]] - text[p] for p in parents if p >= 0])
        scattered = len(parents) / count
        return {
            "scattered": scattered,
            "several depths": log(len({survey.paths[head] for head in heads})),
            "gaps": max(0.0, 1 - size / spanned),
            "partial": log(max(1.0, offered / size)),
            "left out": sqrt(self._left_out(group, records, parents)),
            "left over": scattered**2 * max(0.0, 1 - size / (1 + around)),
            "inner lists": (count > len(parents) > 2) * max(0.0, 1 - size / (1 + around)),
            "item links": sum([bool(_ITEM_LINK.search(link)) for link in links[:20]])
            / min(count, 20),
            "repeats": sqrt((len(links) - len(set(links))) / count),
            "named": float(all(survey.classes[head] for head in heads)),
            "promoted": sqrt(_minority(len(self._promoted.intersection(heads)), count)),
        }

    def _left_out(self, group: Group, records: Sequence[_Record], parents: set[int]) -> float:
        typical, tag = _typical(records), self._contour.tags[group.heads[-1]]
        like = sum(
            count
            for parent in parents
            for signature, count in self._children[parent, tag].items()
            if dice(signature, typical) >= _ALIKE
        )
        taken = sum([dice(record.signature, typical) >= _ALIKE for record in records])
        return max(0, like - taken) / max(1, like)

    def _place(self, group: Group, records: Sequence[_Record]) -> Features:
        """Where it stands on the page, and how much of the page it is."""
        heads, content = group.heads, self._content
        count, first = len(heads), heads[0]
        flags = Counter([self._survey.boilerplate[head] for head in heads])
        novel = sum([record.text for record in records]) - _LEAST_TEXT * count
        whole = 1 + content[-1] + novel * (1 - flags[0] / count)
        before = bisect_left(self._headings, first)
        lead_in = content[first] - content[self._headings[before - 1]] if before else 0.0
        is_in_content, is_remarks = self._named(self._contour.parents[heads[count // 2]])
        prose, ends = self._prose, self._contour.ends
        own = sum([prose[ends[last]] - prose[head] for head, last in zip(*group, strict=True)])
        around = max(0.0, prose[-1] - own)
        return {
            "amid prose": around / whole,
            "much prose": log(1 + around / _ARTICLE),
            "landmark": flags[marks.LANDMARK] / count,
            "named boilerplate": flags[marks.NAMED] / count,
            "hidden": sqrt(flags[marks.HIDDEN] / count),
            "partly aside": sqrt(min(flags[0], count - flags[0]) / count),
            "share": novel / whole,
            "small share": -log(min(1.0, (1 + novel) / whole)),
            "repetitive": 1 - min(1.0, (1 + novel) / (1 + sum([r.size for r in records]))),
            "lead-in": lead_in / (1 + lead_in + novel),
            "late": content[first] / whole,
            "before heading": float(bool(self._headings) and self._headings[0] > heads[-1]),
            "in content": float(is_in_content),
            "remarks": float(is_remarks or self._is_named(heads[0], names.REMARKS)),
            "data table": float(self._is_data_table(heads)),
        }

    def _names_above(self, node: int) -> tuple[bool, bool]:
        if node < 0:
            return False, False
        element = self._contour.elements[node]
        line = [element, *islice(element.iterancestors(), _NAMED_WITHIN - 1)]
        words = [markup_words(holder) for holder in line]
        is_main = any(e.tag == "main" for e in (element, *element.iterancestors("main")))
        return (
            is_main or any(names.CONTENT & some for some in words),
            any(names.REMARKS & some for some in words[:2]),
        )

    def _is_named(self, node: int, words: frozenset[str]) -> bool:
        return not words.isdisjoint(markup_words(self._contour.elements[node]))

    def _is_data_table(self, heads: Nodes) -> bool:
        row = self._contour.elements[heads[-1]]
        table = next(row.iterancestors("table"), None) if row.tag == "tr" else None
        if table is None or len(row) < 2:
            return False
        return len(row) > 2 or (row.find("th") is None and table.find(".//th") is not None)

    @cached_property
    def _promoted(self) -> set[int]:
        words, elements = names.ADVERT | names.PINNED, self._contour.elements
        is_promoted: dict[str | None, bool] = {}
        for node in self._survey.shown:
            if (classes := elements[node].get("class")) not in is_promoted:
                is_promoted[classes] = classes is not None and self._is_named(node, words)
        return {node for node in self._survey.shown if is_promoted[elements[node].get("class")]}

    @cached_property
    def _children(self) -> dict[tuple[int, str], Counter[int]]:
        """For a parent and a tag, the signatures of those children."""
        survey, contour = self._survey, self._contour
        children: dict[tuple[int, str], Counter[int]] = defaultdict(Counter)
        for node in survey.shown:
            children[contour.parents[node], contour.tags[node]][survey.signatures[node]] += 1
        return children

    @cached_property
    def _kinds(self) -> tuple[list[int], list[int]]:
        """Each node's kind, by its classes or else by its parent, and the text in each kind."""
        survey, contour = self._survey, self._contour
        firsts: dict[object, int] = {}  # a kind is known by its first node
        kinds, totals = [0] * len(contour.tags), [0] * len(contour.tags)
        for node in survey.shown:
            look = contour.tags[node], survey.classes[node] or contour.parents[node]
            kind = kinds[node] = firsts.setdefault(look, node)
            if not survey.boilerplate[node]:
                totals[kind] += survey.text[contour.ends[node]] - survey.text[node]
        return kinds, totals


def _likeness(records: Sequence[_Record]) -> Features:
    """A variant has all that a typical record has, and more; a stranger lacks much of it."""
    count, typical = len(records), _typical(records)
    signatures = [record.signature for record in records]
    lacks = {
        s: 1 - (s & typical).bit_count() / max(1, typical.bit_count()) for s in set(signatures)
    }
    pairs = [1.0 if one == other else dice(one, other) for one, other in pairwise(signatures)]
    pieces = sorted([record.pieces for record in records])
    mean_log = sum([record.log_text for record in records]) / count
    return {
        "alike": sum(pairs) / len(pairs) if pairs else 0.0,
        "stranger": max(lacks.values()),
        "strangers": sqrt(sum([lacks[signature] for signature in signatures]) / count),
        "odd first": lacks[signatures[0]],
        "odd last": lacks[signatures[-1]],
        "thin record": 1 - (1 + pieces[0]) / (1 + pieces[count // 2]),
        "uneven": log(sum([record.text for record in records]) / count) - mean_log,
        "text": min(mean_log, log(_ARTICLE)) - log(_MENU_ENTRY),
        "terse": max(0.0, log(_MENU_ENTRY) - mean_log),
        "long": max(0.0, mean_log - log(_ARTICLE)),
    }


def _build(records: Sequence[_Record]) -> Features:
    """The mean over the records of how each is built."""
    means: Features = defaultdict(float)
    for build, count in Counter([record.build for record in records]).items():
        for name, value in _of_one(*build):
            means[name] += value * count / len(records)
    means["unlinked"] = _lacking(means["links"])
    means["undated"] = max(_lacking(means["dates"]), _lacking(means["prices"]))
    return means


@lru_cache(maxsize=4096)
def _of_one(
    traits: int, fields: int, pieces: int, siblings: int, is_long: bool, tag: str
) -> tuple[tuple[str, float], ...]:
    is_teaser = bool(traits & (marks.LINKED_HEADING | marks.IMAGE | marks.DATE))
    values = {name: bool(traits & trait) for name, trait in _TRAITS.items()} | {
        "fields": log(min(fields, _ENOUGH_FIELDS)),
        "bare": pieces <= 1,
        "bare title": pieces <= 1 and is_long and bool(traits & marks.LINK),
        "holds lists": log(max(1, pieces / fields)),
        "grid rows": (tag == "tr") * is_teaser * log(max(1, pieces / fields)),
        "runs": siblings > 1,
        "long runs": log(max(1, siblings / 3)),
        "item tag": tag in ("li", "article", "dt"),
        "rows": tag == "tr",
        "cells": tag in ("td", "th"),
        "paragraphs": tag == "p" and is_long and not is_teaser,
        "sections": is_long and bool(traits & marks.HEADING) and not is_teaser,
    }
    return tuple((name, float(value)) for name, value in values.items() if value)


def _typical(records: Sequence[_Record]) -> int:
    one, two, three = (records[len(records) * quarter // 4].signature for quarter in (1, 2, 3))
    return one & two | one & three | two & three


def _lacking(share: float) -> float:
    """High where just a few records lack what most have."""
    return sqrt(max(0.0, round(1 - share, 6))) if share > 0.5 else 0.0


def _minority(some: int, count: int) -> float:
    return some / count if 2 * some < count else 0.0
