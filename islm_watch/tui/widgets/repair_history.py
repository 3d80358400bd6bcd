"""A timeline of repairs beside the selected one's evidence, with the keys to decide on it."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content

from islm_watch.store.repairs import RepairEntry, StoredRepair, get_repair, timeline
from islm_watch.tui.draw.repair_report import repair_report
from islm_watch.tui.draw.timeline import standing, timeline_cells, timeline_columns
from islm_watch.tui.hub import Hub
from islm_watch.tui.screens.confirm import confirm
from islm_watch.tui.screens.contours import ContoursScreen
from islm_watch.tui.screens.point_field import PointFieldScreen
from islm_watch.tui.screens.repair_verdict import RepairVerdictScreen
from islm_watch.tui.text import line
from islm_watch.tui.widgets.fitted import Fitted
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.work import background
from islm_watch.wording import counted

_IN_EFFECT = ("applied", "approved")
_STATES_FOR = {
    "approve": ("pending",),
    "reject": ("pending",),
    "roll_back": _IN_EFFECT,
    "point": ("pending", *_IN_EFFECT),
}


class RepairHistory(Container):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "approve", "Approve", tooltip="Approve the repair"),
        Binding("x", "reject", "Reject", tooltip="Reject the repair"),
        Binding("u", "roll_back", "Undo", tooltip="Undo the repair: roll back to the rules before"),
        Binding("f", "point", "Fix field", tooltip="Point a field at another column"),
        Binding("w", "contours", "Waves", tooltip="Show the contours before and after the repair"),
        Binding("v", "verdict", show=False, tooltip="Show the verification that began the repair"),
        Binding("space", "read_on", "More", tooltip="Scroll through the evidence"),
    ]

    def __init__(self, hub: Hub, *, named: bool, start_at: str | None = None) -> None:
        super().__init__(classes="split")
        self._hub, self._start_at = hub, start_at
        self._shown: StoredRepair | None = None
        self._timeline = Grid[RepairEntry](
            timeline_columns(named=named),
            lambda entry: timeline_cells(entry, hub.now(), named=named),
            attrgetter("id"),
            id="timeline",
        )
        self._report = VerticalScroll(Fitted(), id="report", classes="panel")

    def compose(self) -> ComposeResult:
        yield self._timeline
        yield self._report

    @background(replace=True)
    async def load(self, watch_id: int | None) -> None:
        entries = await self._hub.read(lambda db: timeline(db, watch_id))
        self._timeline.empty = "No repairs: the rules have held so far."
        self._timeline.border_title = counted(len(entries), "repair")
        self._timeline.show(entries)
        if first := next((entry for entry in entries if entry.watch == self._start_at), None):
            self._timeline.point_at(first.id)
        self._start_at = None
        self._show_selected()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A key acts on the repair that is shown, and only once the cursor is on that one."""
        shown, entry = self._shown, self._timeline.current
        if action not in (*_STATES_FOR, "contours", "verdict", "read_on"):
            return True
        if shown is None or entry is None or shown.id != entry.id:
            return False
        return shown.state in _STATES_FOR.get(action, (shown.state,))

    def action_approve(self) -> None:
        if shown := self._shown:
            detail = f"{shown.watch} is read with the new rules from now on. You can undo this."
            self._ask("Approve", detail, partial(self._hub.operations.approve, shown.id))

    def action_reject(self) -> None:
        if shown := self._shown:
            detail = f"These rules are not proposed again, and {shown.watch} stays as it is."
            self._ask("Reject", detail, partial(self._hub.operations.reject, shown.id))

    def action_roll_back(self) -> None:
        if shown := self._shown:
            version = shown.repair.from_version
            detail = (
                f"{shown.watch} goes back to rules v{version}, with the records it had then. "
                "Changes that were read with later rules are withdrawn."
            )
            self._ask("Undo", detail, partial(self._hub.operations.roll_back, shown.watch, version))

    def action_point(self) -> None:
        if self._shown:
            self.app.push_screen(PointFieldScreen(self._hub, self._shown))

    def action_contours(self) -> None:
        if self._shown:
            self.app.push_screen(ContoursScreen(self._hub, self._shown))

    def action_verdict(self) -> None:
        if self._shown:
            self.app.push_screen(RepairVerdictScreen(self._hub, self._shown))

    def action_read_on(self) -> None:
        if self._report.is_vertical_scroll_end:
            self._report.scroll_home(animate=False)
        else:
            self._report.scroll_page_down(animate=False)

    @on(Grid.Chosen)
    def _enter_report(self) -> None:
        self._report.focus()

    @on(Grid.Moved)
    def _moved(self) -> None:
        self._show_selected()

    @background(replace=True)
    async def _show_selected(self) -> None:
        entry = self._timeline.current
        stored = await self._hub.read(lambda db: get_repair(db, entry.id)) if entry else None
        self._report.display = stored is not None
        if stored and stored != self._shown:
            self._report.border_title = line(f"Repair {stored.id} of {stored.watch}")
            self.query_one(Fitted).show(partial(_lines, stored))
            self._report.scroll_home(animate=False)
        self._shown = stored
        self.refresh_bindings()

    def _ask(self, verb: str, detail: str, operation: Callable[[], str]) -> None:
        then = partial(self._hub.perform, "Saving your decision", operation)
        confirm(self, f"{verb} this repair?", detail, verb, then)


def _lines(stored: StoredRepair, width: int) -> list[Content]:
    failures = [finding.message for finding in stored.verdict.failures] if stored.verdict else []
    return [standing(stored), Content(), *repair_report(stored.repair, failures, width)]
