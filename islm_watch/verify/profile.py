"""Measure a column's data features, learn a watch's profile from them, and forget slowly."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from statistics import fmean, median, mode
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from islm_watch.candidates.labels import annotation_of, header_of, spread
from islm_watch.candidates.markup import are_nested, is_hyperlink, markup_of, pieces_of, role_of
from islm_watch.page.cells import Cell
from islm_watch.page.tree import Element
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import ANY_MOMENT, FORMATTED
from islm_watch.values.kind import text_kind
from islm_watch.values.read import read_value
from islm_watch.verify.layout import layouts_of, lineages_of, parts_of, rivals_of
from islm_watch.verify.model import (
    MASS,
    FieldProfile,
    Profile,
    blended,
    merged,
    normalised,
    shares_of,
)
from islm_watch.verify.wave_extent import list_markup, passed_over

SLOWEST_LEARNING = 0.2  # a run's weight once there is history: real drift wins in a few runs
_FORGOTTEN_FILL = 0.02  # a run; one thin day does not excuse a field for ever
_AVERAGED = ("hyperlink", "fill", "unique", "length", "readable", "pieces", "hits", "place")
_DISTRIBUTIONS = ("kinds", "characters", "patterns", "markup", "roles")
_REMEMBERED = ("layouts", "lineages", "rivals")
_MOST_LAYOUTS = 40
_MOST_PARTS = 200
SAMPLED_TEXTS = 16
SAMPLED_ELEMENTS = 3  # markup repeats from record to record, and costs more to read
_READ = 80  # characters of a text; more say nothing new about its make-up
_PATTERN_TOKENS = 6
_CLASSES = {
    "letters": re.compile(r"[^\W\d_A-ZÀ-ÞА-Я]"),
    "capitals": re.compile(r"[A-ZÀ-ÞА-Я]"),
    "digits": re.compile(r"\d"),
    "spaces": re.compile(" "),
}
_TOKEN = re.compile(r"(\d+(?:[.,]\d+)*)|([^\W\d_]+(?: [^\W\d_]+)+)|([^\W\d_]+)|(\S)")
_VARYING = re.compile(r"\d+")
_LONGEST_SECTION = 14  # a longer piece of a path is a slug


def observe(extraction: Extraction) -> Profile:
    """The profile of one run alone, without the frame."""
    heads = frozenset(extraction.heads)
    fields = {f.name: _observe_field(extraction, f, heads) for f in extraction.rules.live_fields}
    return replace(observe_list(extraction, extraction.heads), runs=1, fields=fields)


def observe_list(extraction: Extraction, new: Sequence[Element]) -> Profile:
    """Without its fields, and so no whole run. `new` are the blocks that may have new parts."""
    is_list = extraction.rules.records is not None
    others = passed_over(extraction)
    return Profile(
        count=len(extraction.rows),
        markup=list_markup(extraction.heads) if is_list else {},
        passed_over=len(others),
        skipped=extraction.skipped,
        parts=parts_of([*new, *others]) if is_list else "",
        others=lineages_of(others),
        pages=_records_by_page(extraction),
    )


def learn(profile: Profile, run: Profile) -> Profile:
    """An empty list teaches nothing; a field that the run lacks keeps what was known of it."""
    if not run.count:
        return profile
    rate = max(SLOWEST_LEARNING, 1 / (profile.runs + 1))
    fields = profile.fields | {
        name: _learn_field(profile.fields.get(name), seen, rate)
        for name, seen in run.fields.items()
    }
    return replace(
        profile,
        runs=profile.runs + run.runs,
        count=_towards(profile.count, run.count, rate),
        fields=fields,
        markup=blended(profile.markup, run.markup, rate),
        passed_over=run.passed_over,
        skipped=run.skipped,
        pages=run.pages,
        parts=merged(run.parts, profile.parts, _MOST_PARTS),
        others=merged(run.others, profile.others, _MOST_LAYOUTS),
    )


def _records_by_page(extraction: Extraction) -> tuple[int, ...]:
    if len(extraction.pages) == 1:
        return ()
    counts = Counter(head.getroottree().getroot() for head in extraction.heads)
    return tuple(counts[page.root] for page in extraction.pages)


def _observe_field(
    extraction: Extraction, rule: FieldRule, heads: frozenset[Element]
) -> FieldProfile:
    cells = extraction.cells(rule.name)
    hits = sum(len(found[rule.name]) for found in extraction.hits) / max(1, len(cells))
    seen = measure(rule, cells, len(extraction.rows), heads, hits)
    seen = replace(seen, layouts=layouts_of(cells, heads))
    if extraction.rules.is_single and cells and cells[0].element is not None and not rule.many:
        rivals = rivals_of(extraction.hits[0][rule.name])
        seen = replace(seen, lineages=lineages_of([cells[0].element]), rivals=rivals)
    if extraction.rules.records and 0 < len(cells) < MASS and not header_of(cells[0].element):
        seen = replace(seen, annotation=None)  # so few cannot show which words are a label
    if len(extraction.rows) == 1 and seen.annotation in extraction.rows[0].values():
        seen = replace(seen, annotation=None)  # another field's value is a neighbour, not a label
    return replace(seen, link_text=_link_text(extraction, rule)) if rule.type == "url" else seen


def _link_text(extraction: Extraction, link: FieldRule) -> str | None:
    hits = extraction.hits[len(extraction.hits) // 2] if extraction.hits else {}
    texts = [f.name for f in extraction.rules.live_fields if f.type == "text" and hits.get(f.name)]
    if not hits.get(link.name):
        return None
    return next((name for name in texts if are_nested(hits[link.name][0], hits[name][0])), None)


def _learn_field(known: FieldProfile | None, seen: FieldProfile, rate: float) -> FieldProfile:
    if known is None:
        return seen
    if not seen.fill:
        return replace(known, fill=_towards(known.fill, 0, rate), least_fill=0.0)
    if not known.kinds:
        return replace(seen, least_fill=0.0)
    averages: dict[str, Any] = {
        n: _towards(getattr(known, n), getattr(seen, n), rate) for n in _AVERAGED
    }
    shares: dict[str, Any] = {
        n: blended(getattr(known, n), getattr(seen, n), rate) for n in _DISTRIBUTIONS
    }
    remembered: dict[str, Any] = {
        n: merged(getattr(seen, n), getattr(known, n), _MOST_LAYOUTS) for n in _REMEMBERED
    }
    low, high = seen.low, seen.high
    if low is not None and high is not None and known.low is not None and known.high is not None:
        low = min(low, _towards(known.low, low, rate))
        high = max(high, _towards(known.high, high, rate))
    least_fill = round(min(known.least_fill + _FORGOTTEN_FILL, seen.fill), 3)
    return FieldProfile(
        annotation=seen.annotation,
        link_text=seen.link_text,
        low=low,
        high=high,
        least_fill=least_fill,
        **averages,
        **shares,
        **remembered,
    )


def _towards(old: float, new: float, rate: float) -> float:
    return round(old + rate * (new - old), 3)


def measure(
    rule: FieldRule,
    cells: Sequence[Cell],
    total: int,
    heads: frozenset[Element],
    hits: float = 1.0,
) -> FieldProfile:
    """`cells` are the values that `total` records have between them."""
    if not cells:
        return FieldProfile()
    texts = [cell.text for cell in spread(cells, SAMPLED_TEXTS)]
    shown = spread(cells, SAMPLED_ELEMENTS)
    is_address = rule.type in ("url", "image")
    values = _values(rule, texts)
    numbers = [float(value) for value in values if isinstance(value, Decimal)]
    fill = round(len(cells) / total, 3)
    return FieldProfile(
        hyperlink=round(fmean(map(is_hyperlink, shown)), 2),
        annotation=annotation_of(cells),
        kinds={rule.type: 1.0}
        if is_address
        else shares_of(text_kind(t, rule.format.language) for t in texts),
        fill=fill,
        least_fill=fill,
        unique=round(len({cell.text for cell in cells}) / len(cells), 3),
        length=median(map(len, texts)),
        characters=_characters(texts),
        patterns=shares_of(map(link_pattern if is_address else token_pattern, texts)),
        low=min(numbers, default=None),
        high=max(numbers, default=None),
        markup=normalised(markup_of(shown, heads)),
        readable=round(fmean(value is not None for value in values), 3),
        roles=roles_of(cells, heads) if rule.type == "price" else {},
        pieces=1.0 if is_address else median(map(pieces_of, shown)),
        hits=round(hits, 2),
        place=round(fmean(_place(cell, heads) for cell in shown), 2),
    )


def _values(rule: FieldRule, texts: list[str]) -> Sequence[object]:
    if rule.type not in FORMATTED:
        return texts
    return [read_value(text, rule.type, rule.format, ANY_MOMENT).value for text in texts]


def roles_of(cells: Sequence[Cell], heads: frozenset[Element]) -> dict[str, float]:
    """A few cells speak for all that are marked up alike, so that odd ones are not missed."""
    alike: dict[object, list[Cell]] = defaultdict(list)
    for cell in cells:
        holders = (
            ()
            if cell.element is None
            else (cell.element, cell.element.getparent(), *cell.element[:1])
        )
        alike[
            tuple((e.tag, e.get("class")) for e in holders if e is not None and e not in heads)
        ].append(cell)
    roles: dict[str, float] = defaultdict(float)
    for group in sorted(alike.values(), key=len, reverse=True)[:SAMPLED_TEXTS]:
        if len(group) < SAMPLED_ELEMENTS:  # one cell alone never speaks for another
            for cell in group:
                roles[role_of(cell, heads)] += 1
        else:
            roles[_usual_role(group, heads)] += len(group)
    return normalised(roles)


def _usual_role(cells: Sequence[Cell], heads: frozenset[Element]) -> str:
    """Where a few disagree, more are asked."""
    roles = {role_of(cell, heads) for cell in spread(cells, SAMPLED_ELEMENTS)}
    if len(roles) == 1:
        return roles.pop()
    return mode(role_of(cell, heads) for cell in spread(cells, SAMPLED_TEXTS))


def _characters(texts: list[str]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for text in texts:
        for name, share in character_counts(text):
            totals[name] = totals.get(name, 0) + share
    return normalised(totals)


def _place(cell: Cell, heads: frozenset[Element]) -> float:
    """From the position among its siblings at each level below the record's head."""
    place, element = 0.5, cell.element
    while element is not None and element not in heads:
        parent = element.getparent()
        if parent is None:
            return 1.0  # in a sibling of the head
        place = (parent.index(element) + place) / len(parent)
        element = parent
    return place


class _ClassOf(dict[int, str]):
    """A table for `str.translate`, from a character to its class's initial. It fills with use."""

    def __missing__(self, code: int) -> str:
        found = (name[0] for name, pattern in _CLASSES.items() if pattern.match(chr(code)))
        return self.setdefault(code, next(found, "?"))


_CLASS_OF = _ClassOf()


@lru_cache(maxsize=2048)
def character_counts(text: str) -> tuple[tuple[str, float], ...]:
    """The share of each class of character."""
    text = text[:_READ]
    classes = text.translate(_CLASS_OF)
    counts = {name: classes.count(name[0]) for name in _CLASSES}
    counts["signs"] = len(text) - sum(counts.values())
    return tuple((name, count / len(text)) for name, count in counts.items() if count > 0)


@lru_cache(maxsize=2048)
def token_pattern(text: str) -> str:
    """ "May 3, 2024" gives "a 9 , 9"; a run of words is "aa"."""
    tokens = _TOKEN.findall(text[:_READ])
    shown = [
        "9" if digits else "aa" if words else "a" if word else sign
        for digits, words, word, sign in tokens
    ]
    return " ".join(shown[:_PATTERN_TOKENS]) + ("…" if len(shown) > _PATTERN_TOKENS else "")


@lru_cache(maxsize=2048)
def link_pattern(link: str) -> str:
    """The host and the first section: "shop.example/books/*"."""
    try:
        parts = urlsplit(link)
        host = (parts.hostname or parts.scheme).removeprefix("www.")
    except ValueError:
        return "?"
    pieces = [piece for piece in parts.path.split("/") if piece]
    is_section = len(pieces) > 1 or (pieces and parts.query)
    section = (
        _VARYING.sub("9", pieces[0]) if is_section and len(pieces[0]) <= _LONGEST_SECTION else ""
    )
    return f"{host}/{section}/*" if section else f"{host}/*"
