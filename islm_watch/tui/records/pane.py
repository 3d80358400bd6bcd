"""A watch's records: searchable, sortable, with what lately changed marked."""

from collections import Counter
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input

from islm_watch.alerts.describe import record_link
from islm_watch.service.live import WatchRow
from islm_watch.tui.changes import change_line
from islm_watch.tui.hub import Hub
from islm_watch.tui.records.cells import record_cells, record_columns
from islm_watch.tui.records.export import ExportScreen
from islm_watch.tui.records.history import RecordScreen
from islm_watch.tui.records.model import MarkedRecord, RecordSet, load_records
from islm_watch.tui.text import joined, line
from islm_watch.tui.theme import MUTED
from islm_watch.tui.widgets.forms import SearchBox
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Caption
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.words import CHANGES, ago, span
from islm_watch.tui.work import background, open_link
from islm_watch.wording import counted


class RecordTable(Grid[MarkedRecord]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "History", tooltip="Show the record's history")
    ]


class RecordsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "Search", tooltip="Search the records"),
        Binding("escape", "unsearch", "Clear"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next field"),
        Binding("S", "reverse", show=False, tooltip="Reverse the order"),
        Binding("o", "link", "Link", tooltip="Open the record's link in a browser"),
        Binding("x", "gone", "Gone", tooltip="Switch between current and removed records"),
        Binding("e", "export", "Export", tooltip="Export to CSV or JSON"),
    ]

    def __init__(self, hub: Hub, *, id: str) -> None:
        super().__init__(hub, id=id)
        self._records = RecordSet()
        self._table = RecordTable([], self._cells, lambda item: item.record.key, id="records")
        self._search = SearchBox("Search the records; also: added, changed", self._table)
        self._sort_field: str | None = None
        self._descending = self._gone = False

    def compose(self) -> ComposeResult:
        yield self._search
        yield self._table
        yield Caption(id="last-change", classes="one-line")
        yield Caption(id="record-count", classes="one-line")

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        now, gone = self.hub.now(), self._gone
        self._records = await self.hub.read(lambda db: load_records(db, row.id, now, gone=gone))
        self._relist()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "unsearch" or bool(self._search.value)

    def action_search(self) -> None:
        self._search.open()

    def action_unsearch(self) -> None:
        self._search.action_drop()

    def action_sort(self) -> None:
        names = [None, *(rule.name for rule in self._records.fields)]
        index = names.index(self._sort_field) if self._sort_field in names else 0
        self._sort(names[(index + 1) % len(names)], descending=False)

    def action_reverse(self) -> None:
        self._sort(self._sort_field, descending=not self._descending)

    def action_gone(self) -> None:
        self._gone = not self._gone
        if self.row:
            self.load(self.row)

    def action_link(self) -> None:
        if self.row and (item := self._table.current):
            open_link(self, record_link(item.record.raw, self._records.rules) or self.row.url)

    def action_export(self) -> None:
        if self.row:
            self.app.push_screen(ExportScreen(self.hub, self.row.name))

    @on(Grid.Chosen)
    def _open_history(self) -> None:
        if self.row and (item := self._table.current):
            self.app.push_screen(
                RecordScreen(self.hub, self.row.id, self.row.name, item.record.key)
            )

    @on(Grid.TitleClicked)
    def _sort_by_column(self, event: Grid.TitleClicked) -> None:
        name = self._records.fields[event.column - 1].name if event.column > 0 else None
        self._sort(name, descending=name == self._sort_field and not self._descending)

    @on(Input.Changed)
    def _relist_from_the_top(self) -> None:
        self._relist()
        self._table.action_jump(0)
        self.refresh_bindings()

    @on(Grid.Moved)
    def _show_last_change(self) -> None:
        latest = item.latest if (item := self._table.current) else None
        when = line(ago(latest.at, self.hub.now()), MUTED) if latest else Content()
        text = joined([change_line(latest), when]) if latest else Content(" ")
        self.query_one("#last-change", Caption).say(text)

    def _sort(self, name: str | None, *, descending: bool) -> None:
        self._sort_field, self._descending = name, descending
        self._relist_from_the_top()

    def _relist(self) -> None:
        records, name, descending = self._records, self._sort_field, self._descending
        self._table.empty = self._why_empty()
        columns = record_columns(records.fields, name, descending=descending)
        self._table.show(records.listed(self._search.value, name, descending), columns)
        self.query_one("#record-count", Caption).say(self._summary())
        self._show_last_change()

    def _cells(self, item: MarkedRecord) -> list[Content]:
        return record_cells(item, self._records.fields)

    def _why_empty(self) -> str:
        if self._records.records:
            return "No record matches. Escape clears the search."
        if self._gone:
            return "No record has been removed. Press x for the current ones."
        checked = self.row and self.row.trusted_at
        return "The list is empty." if checked else "No records yet. Press c to check now."

    def _summary(self) -> Content:
        records = self._records.records
        total = counted(len(records), "removed record" if self._gone else "record")
        shown = f"{len(self._table.items):,} of {total}" if self._search.value else total
        kinds = Counter(item.kind for item in records if not self._gone)
        marks = [
            line(f"{look.sign} {kinds[kind]:,} {kind}", look.style)
            for kind, look in CHANGES.items()
            if kinds[kind]
        ]
        stale = self.row and self.row.failures and records and "the last good data"
        since = marks and self._records.marked_since
        period = f"in the last {span((self.hub.now() - since).total_seconds())}" if since else ""
        return joined([line(shown, MUTED), line(stale or "", MUTED), *marks, line(period, MUTED)])
