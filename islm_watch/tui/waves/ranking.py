"""Why a list has its rank: what each of the model's features adds to its odds, or takes away."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget

from islm_watch.tui.layout import hanging
from islm_watch.tui.text import NOTHING, fit, line
from islm_watch.tui.theme import BAD, GOOD, MUTED, STRONG
from islm_watch.tui.waves.diagnosis import Entry
from islm_watch.tui.widgets.dialog import Dialog
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.words import percent
from islm_watch.wording import counted

SLIGHT = 0.05  # a contribution that would show as 0.0
BAR = 5
_UNRANKED = "This wave is none of the miner's best lists."
_KEY = (
    "A number is what the feature adds to the list's log-odds. "
    "Those that tell the lists apart most come first. What the probabilities leave of 100% goes to "
    "lists that overlap these, to the other lists, and to there being no main list."
)


def rank_title(entry: Entry | None) -> Content:
    if entry is None or entry.probability is None:
        return line("Why this rank")
    return line(f"Why #{entry.rank}: {percent(entry.probability)} that it is the main list")


def reason_lines(entry: Entry | None, width: int) -> list[Content]:
    """The weightiest first."""
    if entry is None or entry.probability is None:
        return [line(_UNRANKED if entry else "", MUTED)]
    return [
        fit(_figure(reason.contribution).pad_right(1) + line(reason.sentence), width)
        for reason in entry.reasons
        if abs(reason.contribution) >= SLIGHT
    ]


def comparison(entries: Sequence[Entry], width: int) -> list[Content]:
    """A list's features beside its rival's."""
    sides = [{reason.sentence: reason.contribution for reason in e.reasons} for e in entries]
    rows = {text: [side.get(text, 0.0) for side in sides] for side in sides for text in side}
    shown = [text for text in rows if max(map(abs, rows[text])) >= SLIGHT]
    shown.sort(key=lambda text: -abs(rows[text][0] - sum(rows[text][1:])))
    top = max((abs(value) for text in shown for value in rows[text]), default=1.0)
    titles = [*(line(f"#{entry.rank}", STRONG).pad_left(3) for entry in entries)]
    lines = [_side_by_side(titles) + line("Feature", STRONG)]
    for text in shown:
        weights = _side_by_side([_weight(value, top) for value in rows[text]])
        lines += hanging(weights, line(text), width)
    heads = [fit(_headline(entry), width) for entry in entries]
    return [*heads, Content(), *lines, Content(), *line(_KEY, MUTED).wrap(width)]


def _side_by_side(cells: list[Content]) -> Content:
    return Content.assemble(*(fit(cell, BAR + 7) for cell in cells))


def _headline(entry: Entry) -> Content:
    records = counted(len(entry.blocks), "record")
    chance = f"{percent(entry.probability or 0.0)} that it is the main list"
    return Content.assemble(
        (f"#{entry.rank} ", STRONG), line(f"{records} of {entry.markup}: {chance}")
    )


def _figure(contribution: float) -> Content:
    text = f"{contribution:+5.1f}".replace("-", "−")
    return Content.styled(text, GOOD if contribution > 0 else BAD)


def _weight(contribution: float, top: float) -> Content:
    if abs(contribution) < SLIGHT:
        return NOTHING.pad_left(4)
    bar = "━" * max(1, round(BAR * abs(contribution) / top))
    return _figure(contribution) + Content.styled(f" {bar}", GOOD if contribution > 0 else BAD)


class RankingDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("e", "close", show=False)]

    def __init__(self, entry: Entry, ranked: Sequence[Entry]) -> None:
        """The rival is the best of the other lists."""
        super().__init__(f"Why it is #{entry.rank}")
        self._entries = [entry, *[each for each in ranked if each.rank and each is not entry][:1]]

    def body(self) -> Iterable[Widget]:
        yield VerticalScroll(Fitted())

    def on_mount(self) -> None:
        self.query_one(Fitted).show(partial(comparison, self._entries))
