"""The generator's unseeded mode: from the waves of a contour to groups that might be one list."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, filterfalse, groupby, pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from islm_watch.candidates.survey import DATA_CELL, DATE, DIGIT, LINK, PRICE, Survey
from islm_watch.candidates.waves import dice

Nodes: TypeAlias = tuple[int, ...]

# These three bound the work for each element, which keeps mining linear.
_CLUSTERS_TRIED = 12
_LEVELS_SPLIT = 4
_LONGEST_RUN = 60

_REGULAR = 0.75  # of the runs have one length, and that is the period
_LEAST_CARD_TEXTS = 2  # anything less is a field, unless it stands in a wave


class Group(NamedTuple):
    """Each record runs from its head to its last sibling, which is mostly the head itself."""

    heads: Nodes
    lasts: Nodes


def find_groups(survey: Survey, threshold: float) -> list[Group]:
    families = dict.fromkeys(_families(survey, threshold))
    families |= dict.fromkeys([less for family in families for less in _trimmed(survey, family)])
    groups = dict.fromkeys(part for family in families for part in _parts(survey, family))
    alone = [Group(group, group) for group in groups]
    return alone + [runs for group in groups if (runs := with_followers(survey, group))]


def _families(survey: Survey, threshold: float) -> Iterator[Nodes]:
    """Sets of like elements, from strict to loose: ranking settles which of them is the list."""
    by_path = defaultdict(list)
    for node in survey.shown:
        by_path[survey.paths[node]].append(node)
    for nodes in by_path.values():
        if _has_siblings(survey, nodes):
            is_table = survey.contour.tags[nodes[0]] == "tr"
            for kin in _kinds_of_row(survey, nodes) if is_table else [nodes]:
                alike = [tuple(kin), *_by_class(survey, kin)]
                alike += _by_cell_count(survey, kin) if is_table else []
                if len(by_signature := _by_signature(survey, kin)) > 1:
                    alike += _clusters(by_signature, threshold)
                    alike += _clusters(by_signature, (1 + threshold) / 2)
                yield from (one for one in dict.fromkeys(alike) if _has_siblings(survey, one))
    yield from _cards(survey)


def _kinds_of_row(survey: Survey, rows: list[int]) -> list[list[int]]:
    """Rows of data, and apart from them those with one cell across the table; no header rows."""
    tags, parents = survey.contour.tags, survey.contour.parents
    data: list[int] = []
    banners: list[int] = []
    for node in rows:
        row = survey.contour.elements[node]
        if survey.signatures[node] & DATA_CELL and tags[parents[node]] != "thead":
            (banners if len(row) == 1 and row[0].get("colspan") else data).append(node)
    return [data, banners]


def _has_siblings(survey: Survey, nodes: Nodes | list[int]) -> bool:
    return len(nodes) > 1 and len(set(itemgetter(*nodes)(survey.contour.parents))) < len(nodes)


def _by_cell_count(survey: Survey, rows: list[int]) -> list[Nodes]:
    by_count = defaultdict(list)
    for row in rows:
        if survey.signatures[row] & DATA_CELL:
            by_count[len(survey.contour.elements[row])].append(row)
    return [tuple(rows) for rows in by_count.values() if len(rows) > 1]


def _by_class(survey: Survey, nodes: list[int]) -> list[Nodes]:
    """The elements with the very same classes, and those that have one class in common."""
    by_classes = defaultdict(list)
    for node in nodes:
        by_classes[survey.classes[node]].append(node)
    families = [tuple(alike) for alike in by_classes.values()]
    if len(families) == 1:
        return families
    holders = defaultdict(list)
    for number, classes in enumerate(by_classes):
        for name in classes:
            holders[name].append(number)
    unions = dict.fromkeys(tuple(numbers) for numbers in holders.values() if len(numbers) > 1)
    return families + [
        tuple(sorted({node for number in numbers for node in families[number]}))
        for numbers in unions
    ]


def _by_signature(survey: Survey, nodes: list[int]) -> list[tuple[int, list[int]]]:
    """The commonest first."""
    by_signature = defaultdict(list)
    for node in nodes:
        by_signature[survey.signatures[node]].append(node)
    return sorted(by_signature.items(), key=lambda item: -len(item[1]))


def _clusters(by_signature: list[tuple[int, list[int]]], threshold: float) -> list[Nodes]:
    """The commonest signatures lead, and every other joins the leader that it is most like."""
    clusters: dict[int, list[int]] = {}
    leaders: list[int] = []
    for signature, alike in by_signature:
        likeness, leader = max([(dice(signature, one), one) for one in leaders], default=(-1, 0))
        if likeness >= threshold:
            clusters[leader] += alike
            continue
        clusters[signature] = alike.copy()
        if len(leaders) == _CLUSTERS_TRIED:
            leaders.remove(min(leaders, key=lambda one: len(clusters[one])))
        leaders.append(signature)
    return [tuple(sorted(cluster)) for cluster in clusters.values() if len(cluster) > 1]


def _cards(survey: Survey) -> Iterator[Nodes]:
    """Elements of one tag and class at any depth, as front pages scatter their teasers."""
    tags, ends, pieces = survey.contour.tags, survey.contour.ends, survey.pieces
    by_tag = defaultdict(list)
    for node in survey.shown:
        named = survey.classes[node] or tags[node] in ("article", "tr")
        if named and pieces[ends[node]] - pieces[node] >= _LEAST_CARD_TEXTS:
            by_tag[tags[node]].append(node)
    for tag, nodes in by_tag.items():
        families = _by_cell_count(survey, nodes) if tag == "tr" else _by_class(survey, nodes)
        for family in [*families, tuple(nodes)] if tag == "article" else families:
            if len({survey.paths[node] for node in family}) > 1:
                yield (*(a for a, b in pairwise(family) if b >= ends[a]), family[-1])


def _trimmed(survey: Survey, family: Nodes) -> Iterator[Nodes]:
    """The family less its members in boilerplate, its headers, and those without a link or date."""
    boilerplate, signatures, parents = survey.boilerplate, survey.signatures, survey.contour.parents
    content = tuple(filterfalse(boilerplate.__getitem__, family))
    if 1 < len(content) < len(family):
        yield content
    for trait in (LINK, DATE | PRICE):
        having = tuple([node for node in family if signatures[node] & trait])
        if len(family) > len(having) > max(1, len(family) / 3):
            yield having
    if len(family) > 2 and not signatures[family[0]] & DIGIT:
        data = signatures[family[1]] & signatures[family[-1]] & (LINK | DIGIT)
        if data & ~signatures[family[0]]:
            header = signatures[family[0]]
            later = pairwise(family)
            yield tuple(b for a, b in later if parents[a] == parents[b] or signatures[b] != header)


def _parts(survey: Survey, family: Nodes) -> Iterator[Nodes]:
    """The family, its parts in each region of the page, and its waves of siblings."""
    parents = survey.contour.parents
    if len(family) < 2:
        return
    yield family
    waves = [tuple(wave) for _, wave in groupby(family, parents.__getitem__)]
    if len(waves) == 1:
        return
    yield from (wave for wave in waves if len(wave) > 1)
    if len(waves) == 2:
        return
    # The contour dips between two waves, the lower the less they have to do with each other.
    dips = [survey.contour.dip(one[-1], other[0]) for one, other in pairwise(waves)]
    for level in sorted(set(dips))[:-1][:_LEVELS_SPLIT]:
        part = list(waves[0])
        for dip, wave in zip(dips, waves[1:], strict=True):
            if dip <= level:
                if len(part) > 1:
                    yield tuple(part)
                part = []
            part += wave
        if len(part) > 1:
            yield tuple(part)


def with_followers(survey: Survey, heads: Nodes) -> Group | None:
    """The same heads, each with the siblings that follow it, if most of them have such."""
    contour = survey.contour
    parents, ends, text = contour.parents, contour.ends, survey.text
    followed = [text[b] > text[ends[a]] for a, b in pairwise(heads) if parents[a] == parents[b]]
    if sum(followed) * 2 <= len(followed):
        return None
    runs = [
        _siblings(survey, head, min(following, ends[parents[head]]))
        for head, following in pairwise((*heads, len(parents)))
    ]
    is_inner = [parents[one] == parents[other] for one, other in pairwise(heads)]
    lengths = sorted(map(len, compress(runs, is_inner)))
    usual = lengths[len(lengths) // 2]
    if usual >= _LONGEST_RUN:
        return None
    # Runs of one length end there; what follows one is a separator, or the pager after the last.
    longest = usual if lengths.count(usual) >= _REGULAR * len(lengths) else lengths[-1]
    tags = {contour.tags[node] for run in compress(runs, is_inner) for node in run}
    kept = (takewhile(lambda node: contour.tags[node] in tags, run[1:longest]) for run in runs)
    return Group(heads, tuple([head, *run][-1] for head, run in zip(heads, kept, strict=True)))


def _siblings(survey: Survey, node: int, until: int) -> list[int]:
    ends = survey.contour.ends
    run: list[int] = []
    while node < until and len(run) < _LONGEST_RUN:
        run.append(node)
        node = ends[node]
    return run
