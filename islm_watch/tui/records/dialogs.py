"""The dialogs of a table of records: export, hide columns, and go to a time."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input

from islm_watch.config.schedule import parse_time
from islm_watch.rules.tree import FieldRule
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.records.model import RecordSet
from islm_watch.tui.text import cell, line, tick, without_origin
from islm_watch.tui.theme import MUTED, STRONG
from islm_watch.tui.widgets.dialog import Dialog, FormDialog, buttons, confirm
from islm_watch.tui.widgets.forms import Choice, FormRow, text_field
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.work import background, complain, tell


class ExportDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "export", "Export"),
        Binding("down", "app.focus_next", "Move", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self, hub: Hub, watch: str, *, is_tag: bool, at: datetime | None) -> None:
        super().__init__(f"Export {'#' * is_tag}{watch}")
        self._is_tag, self._at = is_tag, at
        self._hub, self._watch = hub, watch
        self._what = Choice(["records", "changes", *["history"] * (not is_tag)], id="what")
        self._format = Choice(["csv", "json", "jsonl"], id="format")
        self._file = text_field(self._file_name(), id="file")

    def body(self) -> Iterable[Widget]:
        yield FormRow("Data", self._what)
        yield FormRow("Format", self._format)
        yield FormRow("File", self._file)
        yield buttons(("Export (enter)", "screen.export"), ("Cancel (esc)", "screen.close"))

    @on(Input.Submitted)
    def action_export(self) -> None:
        try:
            path = Path(self._file.value.strip()).expanduser().absolute()
            exists = path.is_file()
        except (OSError, RuntimeError) as error:  # RuntimeError: ~name of an unknown user
            complain(self, f"cannot write to {self._file.value}: {error}")
            return
        if exists:
            write = partial(self._write, path)
            confirm(self, "Replace the file?", f"{path} exists already.", "Replace", write)
        else:
            self._write(path)

    @on(Choice.Changed)
    def _rename(self) -> None:
        folder, slash, _ = self._file.value.rpartition("/")
        self._file.value = folder + slash + self._file_name()

    @background()
    async def _write(self, path: Path) -> None:
        export = partial(
            self._hub.operations.export,
            self._watch,
            self._what.value,
            path,
            is_tag=self._is_tag,
            at=self._at,
        )
        tell(self, await self._hub.slowly(f"Exporting {self._watch}", export))
        self.action_close()

    def _file_name(self) -> str:
        return f"{self._watch}-{self._what.value}.{self._format.value}"


class ColumnsDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "switch", "Show or hide"),
        Binding("a", "show_all", "Show all"),
        Binding("enter", "close", show=False, priority=True),
    ]

    def __init__(
        self, records: RecordSet, hidden: set[str], hide: Callable[[set[str]], None]
    ) -> None:
        super().__init__("Columns")
        self._records, self._hidden, self._hide = records, hidden, hide
        columns = [Column(""), Column("", 16), Column("", 20)]
        self._fields = Grid(columns, self._cells, attrgetter("name"), id="menu")

    def body(self) -> Iterable[Widget]:
        yield self._fields

    def on_mount(self) -> None:
        self._fields.show(self._records.fields)

    @on(Grid.Chosen)
    def action_switch(self) -> None:
        if rule := self._fields.current:
            hidden = self._hidden ^ {rule.name}
            if any(other.name not in hidden for other in self._records.fields):
                self._set(hidden)

    def action_show_all(self) -> None:
        self._set(set())

    def _set(self, hidden: set[str]) -> None:
        self._hidden = hidden
        self._hide(hidden)
        self._fields.redraw()

    def _cells(self, rule: FieldRule) -> list[Content]:
        shown = rule.name not in self._hidden
        values = (item.record.raw.get(rule.name) for item in self._records.records)
        sample = without_origin(next(filter(None, values), None))
        return [tick(shown), line(rule.name, STRONG if shown else MUTED), cell(sample, MUTED)]


def ask_time(asker: Widget, hub: Hub, go_to: Callable[[datetime], None]) -> None:
    text = text_field("", "such as 2h, 7d, yesterday, 2026-03-01 or 2026-03-01 08:00", id="time")
    app = asker.app

    def go() -> str:
        app.call_from_thread(go_to, parse_time(text.value.strip()))
        return ""

    app.push_screen(FormDialog(hub, "The list as it was", {"At": text}, go, verb="Show"))
