"""Wave diagnostics: the contour of the watch's last page, and the waves that the miner sees."""

from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical

from islm_watch.candidates.waves import THRESHOLD
from islm_watch.page.document import Document
from islm_watch.rules.tree import RuleTree
from islm_watch.service.live import WatchRow
from islm_watch.tui.hub import Hub
from islm_watch.tui.text import line
from islm_watch.tui.waves.details import (
    WAVE_COLUMNS,
    Neighbours,
    watched_note,
    wave_cells,
    wave_title,
)
from islm_watch.tui.waves.diagnosis import Diagnosis, Entry, best_at
from islm_watch.tui.waves.plot import ContourPlot
from islm_watch.tui.waves.ranking import RankingDialog, rank_title, reason_lines
from islm_watch.tui.widgets.grid import Grid, PreviewTable
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.work import background, settle, tell
from islm_watch.wording import counted

THRESHOLD_STEP = 0.05

Source = tuple[Document, RuleTree | None]


class WavesPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("e", "explain", "Explain", tooltip="Explain the list's rank, beside its rival's"),
        Binding("plus,equals_sign", "zoom(1)", "Zoom", key_display="+-", tooltip="Zoom in or out"),
        Binding("minus", "zoom(-1)", show=False),
        Binding("z", "frame", "Fit", tooltip="Fit the selected wave, or the whole page"),
        Binding("n", "step(1)", "Wave", key_display="n N", tooltip="Select the next or last wave"),
        Binding("N", "step(-1)", show=False),
        Binding(
            "left_square_bracket",
            "threshold(-1)",
            "T",
            key_display="[ ]",
            tooltip="Lower or raise the threshold T, for this view only",
        ),
        Binding("right_square_bracket", "threshold(1)", show=False),
    ]

    def __init__(self, hub: Hub, *, id: str) -> None:
        super().__init__(hub, id=id)
        self.threshold = THRESHOLD
        self._source: Source | None = None
        self._diagnosis: Diagnosis | None = None
        self._plot = ContourPlot(id="contour")
        self._waves = Grid[Entry](WAVE_COLUMNS, wave_cells, lambda e: e.identity, id="waves")
        self._neighbours = Neighbours(id="neighbours", classes="panel")
        self._why = Fitted(id="why", classes="panel")
        self._preview = PreviewTable(id="wave-records")

    def compose(self) -> ComposeResult:
        beside = Vertical(self._why, self._neighbours, self._preview, id="wave-detail")
        yield Container(self._plot, self._waves, beside, id="wave-layout")

    def enter(self) -> None:
        self.screen.set_focus(self._plot)

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        source = await self.hub.read.latest_page(row.id)
        if source is None:
            self._plot.border_title = "No page is stored yet. Press c to check now."
        elif source != self._source:
            self._source = source
            self._diagnose(source)

    def action_explain(self) -> None:
        if (entry := self._waves.current) and entry.probability is not None:
            self.app.push_screen(RankingDialog(entry, self._waves.items))
        else:
            tell(self, "Only a ranked list has reasons. Press n or N to select one.")

    def action_zoom(self, steps: int) -> None:
        self._plot.zoom(steps)

    def action_frame(self) -> None:
        entry = self._waves.current
        self._plot.frame(entry.span if entry else (0, self._plot.window.total))

    def action_step(self, steps: int) -> None:
        self._waves.action_move(steps)

    def action_threshold(self, steps: int) -> None:
        self.threshold = round(max(0.0, min(1.0, self.threshold + steps * THRESHOLD_STEP)), 2)
        self._waves.border_title = f"Waves at T = {self.threshold:.2f}"
        self._find_waves()

    @background(replace=True)
    async def _diagnose(self, source: Source) -> None:
        self._plot.border_title = "Indent contour"
        self._diagnosis = await self.hub.slowly("Reading the page", partial(Diagnosis, *source))
        self._find_waves()

    @background(replace=True)
    async def _find_waves(self) -> None:
        if (diagnosis := self._diagnosis) is None:
            return
        await settle()
        entries = await self.hub.slowly("Finding waves", partial(diagnosis.entries, self.threshold))
        held = self._waves.current
        self._waves.empty = "No wave. Press [ to lower T."
        self._waves.show(entries)
        if entries and (held is None or all(e.identity != held.identity for e in entries)):
            self._waves.point_at(next((e for e in entries if e.watched), entries[0]).identity)
        self._waves.border_title = f"{counted(len(entries), 'wave')} at T = {self.threshold:.2f}"
        self._show_selected()

    @on(Grid.Moved, "#waves")
    def _show_selected(self) -> None:
        entry = self._waves.current
        self._draw(entry.depth if entry else self._plot.indent_line)
        self._neighbours.compare(entry.similarities if entry else [], self.threshold)
        self._why.border_title = rank_title(entry)
        self._why.show(partial(reason_lines, entry))
        self._show_records(entry)
        if entry:
            self._plot.reveal(entry.span)

    @on(Grid.Chosen, "#waves")
    def _frame_chosen(self) -> None:
        self.action_frame()

    @on(ContourPlot.Pointed)
    def _point(self, event: ContourPlot.Pointed) -> None:
        in_sight = [entry for entry in self._waves.items if self._plot.window.overlaps(entry.span)]
        if entry := best_at(in_sight, event.indent, event.line):
            self._waves.point_at(entry.identity)
            self._show_selected()
        elif event.indent is not None:
            self._draw(event.indent)

    def _draw(self, indent: int) -> None:
        if (diagnosis := self._diagnosis) is None:
            return
        entries, selected = list(self._waves.items), self._waves.current
        marks = [entry.mark(selected=entry is selected) for entry in entries]
        self._plot.show(diagnosis.indents, marks + diagnosis.loose_marks(entries), indent)
        cut = counted(sum(entry.depth == indent for entry in entries), "wave")
        note = watched_note(diagnosis, entries)
        self._plot.border_title = line(f"Indent contour: the line at {indent} cuts {cut}{note}")

    @background(replace=True)
    async def _show_records(self, entry: Entry | None) -> None:
        self._preview.border_title = wave_title(entry) if entry else "Records"
        if entry is None or self._diagnosis is None:
            self._preview.present([], [])
            return
        await settle()
        preview = partial(self._diagnosis.preview, entry)
        self._preview.present(*await self.hub.slowly("Reading the wave", preview))
