"""End-to-end figures: whole checks of each site, by the model that was fitted without it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from islm_watch import api
from islm_watch.check.model import Outcome
from islm_watch.errors import IslmWatchError
from training.corpus import Labelled, Row, Site, Truth

Verdict: TypeAlias = Literal["right", "flagged", "wrong"]

_BANDS = (0.0, 0.5, 0.8, 0.9, 0.97)  # of confidence


@dataclass(frozen=True)
class Result:
    figure: str
    verdict: Verdict
    site: int
    where: str
    evidence: str = ""
    confidence: float | None = None  # of a repair, whether it was applied or proposed
    is_sound: bool = False  # that repair's rules read the labelled records


def repairs(site: Site) -> Iterator[Result]:
    """Each history from a scraper author's selectors, forwards and backwards."""
    for pages in (site.pages, site.pages[::-1]) if len(site.pages) > 1 and site.types else ():
        start = next(page for page in pages if page.design)
        extractor = _learned(start, start.settings)
        columns = {name: name for name in site.types}
        yield from _replay(site, start, pages[pages.index(start) + 1 :], extractor, columns, "")


def repairs_from_url(site: Site) -> Iterator[Result]:
    """Each history from the URL alone. A labelled field is the mined column that holds it."""
    if site.has_main_list and site.types and len(site.pages) > 1:
        start, *later = site.pages
        if extractor := _learned(start, {}):
            columns = _columns(Truth(start), [record.raw for record in extractor.memory.records])
            results = _replay(site, start, later, extractor, columns, "url ") if columns else []
            yield from (result for result in results if result.figure == "url break")


def mining(site: Site) -> Iterator[Result]:
    for page in _first_of_each_design(site):
        truth, extractor = Truth(page), _learned(page, {})
        rows = [record.raw for record in extractor.memory.records] if extractor else []
        columns = _columns(truth, rows)
        is_whole = truth.are_right(_renamed(rows, columns), list(site.types))
        size = (
            f"{len(rows)} of {len(page.labels)} records, without {set(site.types) - set(columns)}"
        )
        yield Result("list", "right" if columns else "wrong", site.number, str(page), size)
        yield Result("fields", "right" if is_whole else "wrong", site.number, str(page), size)


def examples(site: Site) -> Iterator[Result]:
    for page in _first_of_each_design(site):
        label = max(page.labels, key=lambda label: sum(map(bool, label.values())))
        fields = {n: {"example": label[n][0], "type": t} for n, t in site.types.items() if label[n]}
        extractor = _learned(page, {"fields": fields})
        rows = [record.raw for record in extractor.memory.records] if extractor else []
        verdict: Verdict = "right" if Truth(page).are_right(rows, list(site.types)) else "wrong"
        evidence = f"{len(rows)} of {len(page.labels)} records"
        yield Result(
            "example", verdict if extractor else "flagged", site.number, str(page), evidence
        )


MODES: dict[str, Callable[[Site], Iterator[Result]]] = {
    "repair": repairs,
    "url": repairs_from_url,
    "mine": mining,
    "example": examples,
}


def summary(results: Sequence[Result]) -> Iterator[str]:
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        tally[result.figure][result.verdict] += 1
    for figure, counts in sorted(tally.items()):
        total, right, wrong = counts.total(), counts["right"], counts["wrong"]
        flagged, share = counts["flagged"], f"{right / total:.1%}"
        rest = f"{flagged} flagged, {wrong} wrong ({wrong / total:.1%})"
        yield f"{figure:10}{right:4} of {total:<4} right ({share}), {rest}"
    weighed = [(r.confidence, r.is_sound) for r in results if r.confidence is not None]
    for low, high in zip(_BANDS, [*_BANDS[1:], 1.01], strict=True):
        if band := [pair for pair in weighed if low <= pair[0] < high]:
            given, sound = (sum(part) / len(band) for part in zip(*band, strict=True))
            yield f"confidence from {low:.2f}: {len(band):3}, given {given:.2f}, right {sound:.2f}"


def _replay(
    site: Site,
    start: Labelled,
    pages: Iterable[Labelled],
    extractor: api.Extractor | None,
    columns: dict[str, str],
    prefix: str,
) -> Iterator[Result]:
    design, has_changed = start.design, False
    for page in pages if extractor else ():
        assert extractor is not None
        before, (extractor, outcome) = extractor, api.repair(page.document, extractor)
        where = f"{page} from {start.file.name}"
        evidence = (
            f"{outcome.status}, {len(outcome.records)} of {len(page.labels)}: {outcome.reason}"
        )
        if page.design is None:
            yield Result(
                f"{prefix}outage",
                "wrong" if outcome.trusted else "right",
                site.number,
                where,
                evidence,
            )
            continue
        kind = "break" if page.design != design else "after" if has_changed else "steady"
        design, has_changed = page.design, has_changed or kind == "break"
        truth = Truth(page)
        verdict = _verdict(truth, outcome, columns)
        confidence = outcome.repair.confidence if outcome.repair and not prefix else None
        is_sound = confidence is not None and _is_sound(truth, page, before, outcome, columns)
        yield Result(prefix + kind, verdict, site.number, where, evidence, confidence, is_sound)
        if kind == "break":
            goes_on = verdict == "flagged" and outcome.trusted
            yield Result(
                f"{prefix}going", "right" if goes_on else verdict, site.number, where, evidence
            )


def _verdict(truth: Truth, outcome: Outcome, columns: dict[str, str]) -> Verdict:
    """Flagged where the product said that it could not; wrong where it vouched for wrong data."""
    if not outcome.trusted:
        return "flagged"
    kept = [name for name, column in columns.items() if column not in outcome.lost_fields]
    if not truth.are_right(_renamed([record.raw for record in outcome.records], columns), kept):
        return "wrong"
    is_missed = any(label[name] for label in truth.labels for name in columns if name not in kept)
    return "flagged" if is_missed else "right"


def _is_sound(
    truth: Truth, page: Labelled, before: api.Extractor, outcome: Outcome, columns: dict[str, str]
) -> bool:
    if not outcome.trusted:
        outcome = api.repair(page.document, before, approve=outcome.repair)[1]
    return outcome.trusted and _verdict(truth, outcome, columns) != "wrong"


def _columns(truth: Truth, rows: Sequence[Row]) -> dict[str, str]:
    """For each labelled field, the mined column that holds it; none if this is another list."""
    columns = {}
    for name in truth.types:
        for column in rows[0] if rows else ():
            if truth.are_right([{name: row[column]} for row in rows if row[column]], [name]):
                columns[name] = column
                break
    return columns if columns.keys() & set(truth.naming or truth.types) else {}


def _renamed(rows: Sequence[Row], columns: dict[str, str]) -> list[Row]:
    return [{name: row.get(column) for name, column in columns.items()} for row in rows]


def _first_of_each_design(site: Site) -> Iterator[Labelled]:
    design = None
    for page in site.pages if site.has_main_list else ():
        if page.design not in (None, design) and len(page.labels) >= 3:
            yield page
        design = page.design or design


def _learned(page: Labelled, settings: dict[str, Any]) -> api.Extractor | None:
    try:
        return api.learn(page.document, **settings)
    except IslmWatchError:
        return None
