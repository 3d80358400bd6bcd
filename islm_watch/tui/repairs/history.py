"""A timeline of repairs beside the selected one's evidence, with the keys to decide on it."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.widget import Widget

from islm_watch.service.live import Position, RepairEntry, StoredRepair, WatchRow
from islm_watch.service.questions import questions
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.repairs.cards import cards, heading
from islm_watch.tui.repairs.evidence import ContoursScreen, RepairVerdictScreen
from islm_watch.tui.repairs.interview import THE_LIST, with_gone
from islm_watch.tui.repairs.question import QuestionScreen
from islm_watch.tui.repairs.report import repair_report
from islm_watch.tui.text import hints, joined, line
from islm_watch.tui.theme import MUTED, STRONG
from islm_watch.tui.widgets.dialog import MenuDialog, confirm
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Fitted
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.words import REPAIRS, badge, stamp
from islm_watch.tui.work import background
from islm_watch.wording import counted

_IN_EFFECT = ("applied", "approved")
_CORRECTABLE = ("pending", "rolled back", *_IN_EFFECT)
_STATES_FOR = {
    "approve": ("pending",),
    "reject": ("pending",),
    "roll_back": _IN_EFFECT,
    "point": _CORRECTABLE,
    "other_list": _CORRECTABLE,
}
_STANDING = {
    "pending": "What it would read is not stored until you decide.",
    "applied": "It verified, so it was put into effect.",
    "approved": "You put it into effect.",
    "rejected": "It will not be proposed again.",
    "rolled back": "It was undone, and will not be applied again.",
    "superseded": "It was no longer needed, or another took its place.",
}


class RepairHistory(Container):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "approve", "Answer", tooltip="Answer the repair's question, or approve it"),
        Binding("x", "reject", "Reject", tooltip="Reject the repair"),
        Binding("u", "roll_back", "Undo", tooltip="Undo the repair: roll back to the rules before"),
        Binding("f", "point", "Fix field", tooltip="Point a field at another column"),
        Binding("l", "other_list", "Other list", tooltip="Choose another list of the page"),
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
        entries = await self._hub.read.timeline(watch_id)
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
        if action == "other_list" and shown.repair.new_rules.records is None:
            return False
        return shown.state in _STATES_FOR.get(action, (shown.state,))

    def action_approve(self) -> None:
        self._put_question(None)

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
        if shown := self._shown:
            menu = MenuDialog("Which field is wrong?", [each.field for each in shown.repair.fields])
            self.app.push_screen(menu, lambda field: self._put_question(field) if field else None)

    def action_other_list(self) -> None:
        self._put_question(THE_LIST)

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
        if self.check_action("approve", ()):
            self._put_question(None)
        else:
            self._report.focus()

    @on(Grid.Moved)
    def _moved(self) -> None:
        self._show_selected()

    @background(replace=True)
    async def _show_selected(self) -> None:
        entry = self._timeline.current
        stored = await self._hub.read.repair(entry.id) if entry else None
        self._report.display = stored is not None
        if stored and stored != self._shown:
            self._report.border_title = line(f"Repair {stored.id} of {stored.watch}")
            self.query_one(Fitted).show(partial(_lines, stored))
            self._report.scroll_home(animate=False)
        self._shown = stored
        self.refresh_bindings()

    def _put_question(self, subject: str | None) -> None:
        if self._shown:
            self.app.push_screen(QuestionScreen(self._hub, self._shown, subject))

    def _ask(self, verb: str, detail: str, operation: Callable[[], str]) -> None:
        then = partial(self._hub.perform, "Saving your decision", operation)
        confirm(self, f"{verb} this repair?", detail, verb, then)


def _lines(stored: StoredRepair, width: int) -> list[Content]:
    failures = [finding.message for finding in stored.verdict.failures] if stored.verdict else []
    lead = []
    if stored.state == "pending" and (asked := questions(stored.repair)):
        first = with_gone(asked[0])
        lead = [
            *heading(first, width),
            *cards(first, None, width),
            hints(("a", "answer")),
            Content(),
        ]
    return [*lead, standing(stored), Content(), *repair_report(stored.repair, failures, width)]


class RepairsPane(Pane):
    def compose(self) -> ComposeResult:
        yield RepairHistory(self.hub, named=False)

    def load(self, row: WatchRow) -> None:
        self.query_one(RepairHistory).load(row.id)


class RepairsScreen(Frame):
    AUTO_FOCUS = "#timeline"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back")
    ]

    def __init__(self, hub: Hub, start_at: WatchRow | None) -> None:
        super().__init__(hub, "repairs")
        self._history = RepairHistory(hub, named=True, start_at=start_at.name if start_at else None)
        self._shown: Position | None = None
        self._waiting = start_at.pending_repair if start_at else None

    def body(self) -> Iterable[Widget]:
        yield self._history

    def on_mount(self) -> None:
        if self._waiting:
            self._lead_with_question(self._waiting)

    @background()
    async def _lead_with_question(self, repair_id: int) -> None:
        stored = await self.hub.read.repair(repair_id)
        if self.is_active and stored.state == "pending":
            self.app.push_screen(QuestionScreen(self.hub, stored))

    def catch_up(self) -> None:
        if self._shown != self.hub.board.position:
            self._shown = self.hub.board.position
            self._history.load(None)


def timeline_columns(*, named: bool) -> list[Column]:
    watch = [Column("Watch")] if named else []
    rest = [Column("State", 13), Column("Rules"), Column("What", 16, optional=True)]
    return [Column("When"), *watch, *rest]


def timeline_cells(entry: RepairEntry, now: datetime, *, named: bool) -> list[Content]:
    return [
        line(stamp(entry.at, now), MUTED),
        *([line(entry.watch, STRONG)] if named else []),
        badge(REPAIRS, entry.state),
        line(f"v{entry.from_version}→{f'v{entry.to_version}' if entry.to_version else '?'}", MUTED),
        line(entry.summary),
    ]


def standing(stored: StoredRepair) -> Content:
    return joined([badge(REPAIRS, stored.state), line(_STANDING[stored.state], MUTED)], ": ")
