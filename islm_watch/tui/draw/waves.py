"""Waves in a table, and the similarity of one wave's segments."""

from textual.content import Content

from islm_watch.tui.draw.bars import similarity_bars
from islm_watch.tui.draw.columns import Column
from islm_watch.tui.model.diagnosis import Diagnosis, Entry
from islm_watch.tui.text import NOTHING, fit, line
from islm_watch.tui.theme import BAD, GOOD, MUTED, STRONG

WAVE_COLUMNS = [
    Column("Rank"),
    Column("Depth", right=True),
    Column("Segs", right=True),
    Column("Self-sim", right=True),
    Column("Element", 7),
    Column("Kind", optional=True),
]


def wave_cells(entry: Entry) -> list[Content]:
    rank = f"{f'#{entry.rank}' if entry.rank else '–'}{' ★' * entry.watched}"
    similarity = entry.self_similarity
    kind = "greatest" if entry.greatest else "nested"
    return [
        line(rank, f"{STRONG} {GOOD}" if entry.watched else "" if entry.rank else MUTED),
        line(entry.depth),
        line(sum(len(wave.segments) for wave in entry.waves)),
        NOTHING if similarity is None else line(f"{similarity:.2f}"),
        line(entry.markup, GOOD if entry.watched else MUTED),
        line(f"{len(entry.waves)} merged" if len(entry.waves) > 1 else kind, MUTED),
    ]


def neighbours(entry: Entry | None, threshold: float, width: int) -> list[Content]:
    values = entry.similarities if entry else []
    if not values:
        return [line("No neighbouring segments.", MUTED)]
    bars, marks = similarity_bars(values, threshold, width)
    under = sum(value < threshold for value in values)
    verdict = line(f"^ {under} under T", BAD) if under else line("none under T", MUTED)
    summary = line(f"{min(values):.2f} to {max(values):.2f},", MUTED).pad_right(1) + verdict
    return [bars, *([marks] if under else []), fit(summary, width)]


def watched_note(diagnosis: Diagnosis, entries: list[Entry]) -> str:
    """Why no wave is starred, if none is."""
    if not diagnosis.is_list or any(entry.watched for entry in entries):
        return ""
    return "; the watched list is none" if diagnosis.watched else "; the rules match nothing"
