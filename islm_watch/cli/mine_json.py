"""`mine --json`: the lists with their records, and every wave of the page."""

from collections.abc import Sequence
from typing import Any

from islm_watch.mining.contour import contour_of
from islm_watch.mining.lists import MinedList
from islm_watch.mining.waves import Wave, find_waves
from islm_watch.page.tree import Element, Page
from islm_watch.runner.preview import Preview

Json = dict[str, Any]


def preview_json(preview: Preview) -> Json:
    return {
        "kind": preview.kind,
        "count": len(preview.rows),
        "xpath": preview.rules.records,
        "fields": [
            {
                "name": f.name,
                "type": f.type,
                "xpath": f.path,
                "regex": f.regex,
                "volatile": f.volatile,
            }
            for f in preview.rules.fields
        ],
        "records": preview.rows,
    }


def list_json(rank: int, found: MinedList, preview: Preview) -> Json:
    return {"rank": rank, "score": round(found.score, 2), **preview_json(preview)}


def waves_json(
    page: Page, shown: Sequence[MinedList], pool: Sequence[MinedList], threshold: float
) -> list[Json]:
    """First the waves of the shown lists, then the rest by the best list that each gave."""
    plain = find_waves(contour_of(page.body), threshold)
    greatest = {_identity(wave) for wave in plain if wave.greatest}
    places: dict[Element | None, int] = {}
    for place, found in enumerate(pool):
        for head in found.heads:
            places.setdefault(head.getparent(), place)
    plain.sort(key=lambda wave: places.get(wave.segments[0].block[0].getparent(), len(pool)))
    numbered: list[tuple[Wave, int | None]]
    numbered = [(w, n) for n, found in enumerate(shown, 1) for w in found.waves if w.similarities]
    taken = {_identity(wave) for wave, _ in numbered}
    numbered += [(wave, None) for wave in plain if _identity(wave) not in taken]
    return [
        {
            "rank": rank,
            "list": number,
            "depth": wave.depth,
            "span": wave.span,
            "segments": len(wave.segments),
            "self_similarity": round(wave.self_similarity, 4),
            "greatest": _identity(wave) in greatest,
        }
        for rank, (wave, number) in enumerate(numbered, 1)
    ]


def _identity(wave: Wave) -> tuple[int, tuple[int, int], int]:
    return wave.depth, wave.span, len(wave.segments)
