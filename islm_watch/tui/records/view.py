"""A table of records: searchable, sortable, with what lately changed marked, now or earlier."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input

from islm_watch.alerts.describe import record_link
from islm_watch.rules.tree import FieldRule
from islm_watch.service.live import WatchRow
from islm_watch.tui.changes import change_line
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.preferences import hidden_columns, hide_columns
from islm_watch.tui.records.cells import record_cells, record_columns
from islm_watch.tui.records.dialogs import ColumnsDialog, ExportDialog, ask_time
from islm_watch.tui.records.history import RecordScreen
from islm_watch.tui.records.model import MarkedRecord, RecordSet, marked_records
from islm_watch.tui.text import joined, line
from islm_watch.tui.theme import INFO, MUTED, STRONG, WARN
from islm_watch.tui.widgets.forms import SearchBox
from islm_watch.tui.widgets.frame import Frame
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Caption
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.words import CHANGES, ago, span, stamp
from islm_watch.tui.work import background, open_link, tell
from islm_watch.wording import counted


class RecordTable(Grid[MarkedRecord]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "History", tooltip="Show the record's history")
    ]


class RecordsView(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search", tooltip="Search the records"),
        Binding("escape", "reset", "Reset"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next field"),
        Binding("S", "reverse", show=False, tooltip="Reverse the order"),
        Binding("h", "columns", "Hide", tooltip="Hide columns, or show them again"),
        Binding(
            "left_square_bracket",
            "step(1)",
            "Time",
            key_display="[ ]",
            tooltip="Step back in time, or forward, from one change of the list to the next",
        ),
        Binding("right_square_bracket", "step(-1)", show=False),
        Binding("at", "ask_time", show=False, tooltip="Show the list as it was at a time"),
        Binding("o", "link", "Link", tooltip="Open the record's link in a browser"),
        Binding("x", "gone", "Gone", tooltip="Switch between current and removed records"),
        Binding("e", "export", "Export", tooltip="Export to CSV or JSON"),
    ]

    def __init__(self, hub: Hub, *, tag: str | None = None) -> None:
        super().__init__()
        self._hub, self._tag = hub, tag
        self._watches: Sequence[WatchRow] = ()
        self._records = RecordSet()
        self._fields: list[FieldRule] = []  # those in sight
        self._hidden: set[str] = set()
        self._table = RecordTable([], self._cells, attrgetter("identity"), id="records")
        self._search = SearchBox("Search the records; also: added, changed", self._table)
        self._sort_field: str | None = None
        self._descending = self._gone = False
        self._at: datetime | None = None

    def compose(self) -> ComposeResult:
        yield Caption(id="moment", classes="one-line")
        yield self._search
        yield self._table
        yield Caption(id="last-change", classes="one-line")
        yield Caption(id="record-count", classes="one-line")

    def on_mount(self) -> None:
        self.query_one("#moment", Caption).say(Content())

    def show(self, watches: Sequence[WatchRow]) -> None:
        is_first, self._watches = not self._watches, watches
        if is_first and watches:
            self._hidden = hidden_columns(self._hub.workspace.db_path, self._subject)
        self._load()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "reset" or bool(self._search.value or self._at)

    def action_search(self) -> None:
        self._search.open()

    def action_reset(self) -> None:
        if self._search.value:
            self._search.action_drop()
        else:
            self._go_to(None)

    def action_sort(self) -> None:
        names = [None, *(rule.name for rule in self._fields)]
        index = names.index(self._sort_field) if self._sort_field in names else 0
        self._sort(names[(index + 1) % len(names)], descending=False)

    def action_reverse(self) -> None:
        self._sort(self._sort_field, descending=not self._descending)

    def action_columns(self) -> None:
        if self._records.fields:
            self.app.push_screen(ColumnsDialog(self._records, self._hidden, self._hide))

    def action_step(self, steps: int) -> None:
        """The newest moment is the present."""
        moments = self._records.moments
        target = sum(moment > self._at for moment in moments) + steps if self._at else steps
        if target >= max(1, len(moments)):
            tell(self, "This is the earliest list to step to. Press @ to type a time.")
        else:
            self._go_to(moments[target] if target > 0 else None)

    def action_ask_time(self) -> None:
        ask_time(self, self._hub, self._go_to)

    def action_gone(self) -> None:
        self._gone, self._at = not self._gone, None
        self._load()

    def action_link(self) -> None:
        if item := self._table.current:
            open_link(self, record_link(item.record.raw, item.rules) or item.watch.url)

    def action_export(self) -> None:
        if self._watches:
            name = self._tag or self._watches[0].name
            self.app.push_screen(ExportDialog(self._hub, name, is_tag=bool(self._tag), at=self._at))

    @on(Grid.Chosen)
    def _open_history(self) -> None:
        if item := self._table.current:
            watch = item.watch
            self.app.push_screen(RecordScreen(self._hub, watch.id, watch.name, item.record.key))

    @on(Grid.TitleClicked)
    def _sort_by_column(self, event: Grid.TitleClicked) -> None:
        index = event.column - 1 - bool(self._tag)
        name = self._fields[index].name if index >= 0 else None
        self._sort(name, descending=name == self._sort_field and not self._descending)

    @on(Input.Changed)
    def _relist_from_the_top(self) -> None:
        self._relist()
        self._table.action_jump(0)

    @on(Grid.Moved)
    def _show_last_change(self) -> None:
        latest = item.latest if (item := self._table.current) else None
        when = line(ago(latest.at, self._hub.now()), MUTED) if latest else Content()
        text = joined([change_line(latest), when]) if latest else Content(" ")
        self.query_one("#last-change", Caption).say(text)

    @property
    def _subject(self) -> str:
        return f"#{self._tag}" if self._tag else str(self._watches[0].id)

    @background(replace=True)
    async def _load(self) -> None:
        gone, at = self._gone, self._at
        lists = await self._hub.read.lists(self._watches, gone=gone, at=at)
        self._records = marked_records(lists, self._hub.now(), gone=gone, at=at)
        self._relist()

    def _go_to(self, moment: datetime | None) -> None:
        self._at, self._gone = moment, False
        self._load()

    def _hide(self, names: set[str]) -> None:
        self._hidden = names
        hide_columns(self._hub.workspace.db_path, self._subject, names)
        self._relist()

    def _sort(self, name: str | None, *, descending: bool) -> None:
        self._sort_field, self._descending = name, descending
        self._relist_from_the_top()

    def _relist(self) -> None:
        records, name, descending = self._records, self._sort_field, self._descending
        self._fields = [f for f in records.fields if f.name not in self._hidden] or records.fields
        columns = record_columns(self._fields, name, descending=descending)
        if self._tag:
            columns.insert(1, Column("watch"))
        self._table.empty = self._why_empty()
        listed = records.listed(self._search.value, name, descending, by_watch=bool(self._tag))
        self._table.show(listed, columns)
        self.query_one("#moment", Caption).say(self._moment())
        self.query_one("#record-count", Caption).say(self._summary())
        self._show_last_change()
        self.refresh_bindings()

    def _cells(self, item: MarkedRecord) -> list[Content]:
        sign, *cells = record_cells(item, self._fields)
        return [sign, *[line(item.watch.name, INFO)] * bool(self._tag), *cells]

    def _why_empty(self) -> str:
        if self._records.records:
            return "No record matches. Escape clears the search."
        if self._at:
            return "There was no record at that time."
        if self._gone:
            return "No record has been removed. Press x for the current ones."
        checked = any(watch.trusted_at for watch in self._watches)
        return "The list is empty." if checked else "No records yet. Press c to check now."

    def _moment(self) -> Content:
        if self._at is None:
            return Content()
        now = self._hub.now()
        when = line(f"◀ As it was at {stamp(self._at, now)}", f"{STRONG} {WARN}")
        return joined([when, line(ago(self._at, now)), line("Escape returns to the present")])

    def _summary(self) -> Content:
        records = self._records.records
        total = counted(len(records), "removed record" if self._gone else "record")
        if self._tag:
            total += f" of {counted(len(self._watches), 'watch')}"
        shown = f"{len(self._table.items):,} of {total}" if self._search.value else total
        hidden = len(self._records.fields) - len(self._fields)
        kinds = Counter(item.kind for item in records if not self._gone)
        marks = [
            line(f"{look.sign} {kinds[kind]:,} {kind}", look.style)
            for kind, look in CHANGES.items()
            if kinds[kind]
        ]
        since = marks and not self._at and self._records.marked_since
        period = f"in the last {span((self._hub.now() - since).total_seconds())}" if since else ""
        notes = [shown, self._staleness(), f"{counted(hidden, 'column')} hidden" if hidden else ""]
        return joined([*(line(note, MUTED) for note in notes), *marks, line(period, MUTED)])

    def _staleness(self) -> str:
        failing = [watch.name for watch in self._watches if watch.failures and watch.record_count]
        if self._at or not failing:
            return ""
        return f"the last good data of {', '.join(failing)}" if self._tag else "the last good data"


class RecordsPane(Pane):
    def compose(self) -> ComposeResult:
        yield RecordsView(self.hub)

    def load(self, row: WatchRow) -> None:
        self.query_one(RecordsView).show([row])


class TagScreen(Frame):
    """The records of all watches that have a tag, in one table."""

    AUTO_FOCUS = "#records"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "app.pop_screen", "Back", tooltip="Go back"),
        Binding("c", "check", "Check", show=False, tooltip="Check these watches now"),
    ]

    def __init__(self, hub: Hub, tag: str) -> None:
        super().__init__(hub, f"#{tag}")
        self._tag = tag
        self._view = RecordsView(hub, tag=tag)
        self._position: object = None
        self._shown: object = None

    def body(self) -> Iterable[Widget]:
        yield self._view

    def catch_up(self) -> None:
        if self._position != self.hub.board.position:
            self._position = self.hub.board.position
            rows = self.hub.board.tagged(self._tag)
            if (state := [(row.id, row.checks, row.revision) for row in rows]) != self._shown:
                self._shown = state
                self._view.show(rows)

    def action_check(self) -> None:
        if rows := self.hub.board.tagged(self._tag):
            self.hub.check([row.name for row in rows])
