"""Write a watch's data to a file."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Button, Input

from islm_watch.tui.hub import Hub
from islm_watch.tui.widgets.dialog import Dialog, confirm
from islm_watch.tui.widgets.forms import Choice, FormRow, text_field
from islm_watch.tui.work import background, complain, tell


class ExportScreen(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "export", "Export"),
        Binding("down", "app.focus_next", "Move", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self, hub: Hub, watch: str) -> None:
        super().__init__(f"Export {watch}")
        self._hub, self._watch = hub, watch
        self._what = Choice(["records", "changes", "history"], id="what")
        self._format = Choice(["csv", "json", "jsonl"], id="format")
        self._file = text_field(self._file_name(), id="file")

    def body(self) -> Iterable[Widget]:
        yield FormRow("Data", self._what)
        yield FormRow("Format", self._format)
        yield FormRow("File", self._file)
        yield HorizontalGroup(
            Button("Export (enter)", variant="primary", action="screen.export", compact=True),
            Button("Cancel (esc)", action="screen.close", compact=True),
            classes="buttons",
        )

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
        export = partial(self._hub.operations.export, self._watch, self._what.value, path)
        tell(self, await self._hub.slowly(f"Exporting {self._watch}", export))
        self.action_close()

    def _file_name(self) -> str:
        return f"{self._watch}-{self._what.value}.{self._format.value}"
