"""Waves in a table, and how similar each segment of one is to the next."""

from textual.content import Content

from islm_watch.tui.charts import similarity_bars
from islm_watch.tui.layout import Column
from islm_watch.tui.text import NOTHING, joined, line
from islm_watch.tui.theme import BAD, GOOD, MUTED, STRONG
from islm_watch.tui.waves.diagnosis import Diagnosis, Entry
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.words import percent

WAVE_COLUMNS = [
    Column("Rank"),
    Column("Main", right=True),
    Column("Segs", right=True),
    Column("Self-sim", right=True),
    Column("Element", 7),
    Column("Depth", right=True, optional=True),
]


def wave_cells(entry: Entry) -> list[Content]:
    rank = f"{f'#{entry.rank}' if entry.rank else '–'}{' ★' * entry.watched}"
    similarity = entry.self_similarity
    return [
        line(rank, f"{STRONG} {GOOD}" if entry.watched else "" if entry.rank else MUTED),
        NOTHING if entry.probability is None else line(percent(entry.probability)),
        line(sum(len(wave.segments) for wave in entry.waves)),
        NOTHING if similarity is None else line(f"{similarity:.2f}"),
        line(entry.markup, GOOD if entry.watched else MUTED),
        line(entry.depth),
    ]


def wave_title(entry: Entry) -> Content:
    kind = "a greatest wave" if entry.greatest else "a nested wave"
    merged = f"{len(entry.waves)} sister waves"
    return line(f"Records of {entry.markup}, {merged if len(entry.waves) > 1 else kind}")


def neighbours(values: list[float], threshold: float, height: int, width: int) -> list[Content]:
    if not values:
        return [line("No neighbouring segments.", MUTED)]
    if height == 1:
        return similarity_bars(values, threshold, width, height)
    labels = {0: "1 ┤", height - 1: "0 ┤", height: "   "}
    labels[min(height - 1, int((1 - threshold) * height))] = "T ┤"
    bars = similarity_bars(values, threshold, width - 4, height)
    return [Content.styled(labels.get(y, "  │") + " ", MUTED) + row for y, row in enumerate(bars)]


def neighbours_summary(values: list[float], threshold: float) -> Content:
    if not values:
        return Content()
    under = sum(value < threshold for value in values)
    verdict = line(f"^ {under} under T", BAD) if under else line("none under T", MUTED)
    return joined([line(f"{min(values):.2f} to {max(values):.2f}", MUTED), verdict])


def watched_note(diagnosis: Diagnosis, entries: list[Entry]) -> str:
    """Why no wave is starred, if none is."""
    if not diagnosis.is_list or any(entry.watched for entry in entries):
        return ""
    return "; the watched list is none" if diagnosis.watched else "; the rules match nothing"


class Neighbours(Fitted):
    BORDER_TITLE = "Similarity of neighbours"

    def compare(self, similarities: list[float], threshold: float) -> None:
        def lines(width: int) -> list[Content]:
            height = max(1, self.size.height - 1) if self.screen.has_class("-wide") else 1
            return neighbours(similarities, threshold, height, width)

        self.border_subtitle = neighbours_summary(similarities, threshold)
        self.show(lines)
