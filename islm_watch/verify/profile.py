"""Learn a watch's profile from verified runs, and forget slowly."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from islm_watch.candidates.markup import are_nested
from islm_watch.rules.extract import Extraction
from islm_watch.rules.tree import FieldRule
from islm_watch.verify.features import measure
from islm_watch.verify.model import FieldProfile, Profile
from islm_watch.verify.shares import blended
from islm_watch.verify.wave_extent import list_markup, passed_over

SLOWEST_LEARNING = 0.2  # a run's weight once there is history: real drift wins in a few runs
_FORGOTTEN_FILL = 0.02  # a run; one thin day does not excuse a field for ever
_AVERAGED = ("hyperlink", "fill", "unique", "length", "readable", "pieces", "hits", "place")
_DISTRIBUTIONS = ("kinds", "characters", "patterns", "markup", "roles")


def observe(extraction: Extraction) -> Profile:
    """The profile of one run alone, without the frame."""
    rules = extraction.rules
    is_list = rules.records is not None
    return Profile(
        runs=1,
        count=len(extraction.rows),
        fields={rule.name: _observe_field(extraction, rule) for rule in rules.live_fields},
        markup=list_markup(extraction.heads) if is_list else {},
        passed_over=len(passed_over(extraction)),
        skipped=extraction.skipped,
    )


def observe_fields(extraction: Extraction, names: Collection[str], before: Profile) -> Profile:
    """Some fields of a list that is otherwise as it was."""
    rules = [rule for rule in extraction.rules.live_fields if rule.name in names]
    fields = {rule.name: _observe_field(extraction, rule) for rule in rules}
    count = len(extraction.rows)
    return Profile(1, count, fields, before.markup, before.passed_over, before.skipped)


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
        runs=profile.runs + 1,
        count=_towards(profile.count, run.count, rate),
        fields=fields,
        markup=blended(profile.markup, run.markup, rate),
        passed_over=run.passed_over,
        skipped=run.skipped,
    )


def _observe_field(extraction: Extraction, rule: FieldRule) -> FieldProfile:
    cells = extraction.cells(rule.name)
    hits = sum(len(found[rule.name]) for found in extraction.hits) / max(1, len(cells))
    seen = measure(rule, cells, len(extraction.rows), frozenset(extraction.heads), hits)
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
    )


def _towards(old: float, new: float, rate: float) -> float:
    return round(old + rate * (new - old), 3)
