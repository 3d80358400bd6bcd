"""Behind a repair: the contours before and after, and the verification that set it off."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.widget import Widget

from islm_watch.candidates.waves import THRESHOLD
from islm_watch.rules.tree import RuleTree
from islm_watch.service.live import StoredRepair
from islm_watch.tui.hub import Hub
from islm_watch.tui.text import line
from islm_watch.tui.verification import VerificationView, verification_of
from islm_watch.tui.waves.diagnosis import Diagnosis
from islm_watch.tui.waves.plot import ContourPlot
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.work import background
from islm_watch.wording import counted


class ContoursScreen(Frame):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("plus,equals_sign", "zoom(1)", "Zoom", key_display="+-", tooltip="Zoom in or out"),
        Binding("minus", "zoom(-1)", show=False),
        Binding("z", "frame", "Fit", tooltip="Fit the watched lists, or the whole pages"),
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back"),
    ]

    def __init__(self, hub: Hub, stored: StoredRepair) -> None:
        super().__init__(hub, stored.watch, f"repair {stored.id}")
        self._stored = stored
        self._plots = ContourPlot(id="before"), ContourPlot(id="after")

    def body(self) -> Iterable[Widget]:
        return self._plots

    def on_mount(self) -> None:
        stored, (before, after) = self._stored, self._plots
        self._show(before, "Before", stored.page_before, stored.repair.old_rules)
        self._show(after, "After", stored.page_after, stored.repair.new_rules)

    def action_zoom(self, steps: int) -> None:
        for plot in self._plots:
            plot.zoom(steps)

    def action_frame(self) -> None:
        for plot in self._plots:
            plot.frame(next((m.span for m in plot.marks if m.watched), (0, plot.window.total)))

    @on(ContourPlot.Pointed)
    def _move_line(self, event: ContourPlot.Pointed) -> None:
        if event.indent is not None:
            event.plot.show(event.plot.indents, event.plot.marks, event.indent)

    @background()
    async def _show(self, plot: ContourPlot, when: str, page: int | None, rules: RuleTree) -> None:
        if page is None:
            plot.border_title = f"{when}: no page was stored"
            return
        plot.border_title = when
        document = await self.hub.read.page(page)
        diagnosis = await self.hub.slowly("Reading the page", partial(Diagnosis, document, rules))
        entries = await self.hub.slowly("Finding waves", partial(diagnosis.entries, THRESHOLD))
        marks = [entry.mark(selected=entry.watched) for entry in entries]
        marks += diagnosis.loose_marks(entries)
        plot.show(diagnosis.indents, marks, next((m.depth for m in marks if m.watched), 0))
        read = counted(len(diagnosis.watched), "record" if diagnosis.is_list else "element")
        where = next((f" in {e.markup} at depth {e.depth}" for e in entries if e.watched), "")
        plot.border_title = line(f"{when}: the rules read {read}{where}")


class RepairVerdictScreen(Frame):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back")
    ]

    def __init__(self, hub: Hub, stored: StoredRepair) -> None:
        super().__init__(hub, stored.watch, f"repair {stored.id}")
        self._stored = stored

    def body(self) -> Iterable[Widget]:
        yield VerificationView()

    def on_mount(self) -> None:
        self._load()

    @background()
    async def _load(self) -> None:
        verification = verification_of(await self.hub.read.evidence_for(self._stored))
        self.query_one(VerificationView).present(verification)
