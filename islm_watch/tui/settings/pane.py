"""A watch's settings in a table. Each change is saved at once, and the YAML's comments stay."""

from functools import partial
from operator import attrgetter
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Input

from islm_watch.config.settings.tables import WATCH_SETTINGS
from islm_watch.errors import IslmWatchError
from islm_watch.service.live import WatchRow
from islm_watch.service.workspace import file_stamps
from islm_watch.tui import manage
from islm_watch.tui.hub import Hub
from islm_watch.tui.layout import Column
from islm_watch.tui.settings import entries
from islm_watch.tui.settings.editors import DESTINATION_HINT, FieldDialog, try_condition
from islm_watch.tui.settings.entries import EntryError, FieldEntry, Settings, listed, masked
from islm_watch.tui.settings.model import Kind, Row, WatchSettings
from islm_watch.tui.text import line, prose
from islm_watch.tui.theme import BAD, MUTED, STRONG
from islm_watch.tui.widgets.dialog import FormDialog, MenuDialog, confirm
from islm_watch.tui.widgets.forms import Choice, text_field
from islm_watch.tui.widgets.grid import Grid
from islm_watch.tui.widgets.labels import Caption
from islm_watch.tui.widgets.tabs import Pane
from islm_watch.tui.work import background, in_thread, settle

_ADDITIONS: dict[str, Kind] = {
    "A field": "field",
    "An alert": "alert",
    "A destination": "destination",
    "Another setting": "other",
}
_HIDDEN = "hidden; type a new one to replace it"
_REWRITTEN = "Saving a new name, type or place writes the rules in effect into the YAML."
_ANY = "any"
_NEEDED = {("name", "name"), ("other", "url")}


class SettingsTable(Grid[Row]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Change", tooltip="Change the setting")
    ]


class SettingsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "add", "Add", tooltip="Add a field, an alert, a destination or a setting"),
        Binding("x,delete", "delete", "Delete", tooltip="Delete the row; a default holds again"),
        Binding("T", "try_destinations", "Test", tooltip="Send a test alert to each destination"),
        Binding("E", "screen.editor", "Editor", tooltip="Open the watch in your editor"),
    ]

    def __init__(self, hub: Hub, *, id: str) -> None:
        super().__init__(hub, id=id)
        self._settings: WatchSettings | None = None
        self._stamps: object = None
        columns = [Column("", 20), Column("", 30)]
        self._table = SettingsTable(columns, _cells, attrgetter("identity"), id="settings")
        self._fault = Caption(id="settings-fault")

    def compose(self) -> ComposeResult:
        yield self._fault
        yield self._table

    def follow(self, row: WatchRow) -> None:
        if (stamps := file_stamps(self.hub.workspace.config_path)) != self._stamps:
            self._stamps, self.row = stamps, None
        super().follow(row)

    @background(replace=True)
    async def load(self, row: WatchRow) -> None:
        try:
            settings = await in_thread(partial(WatchSettings.read, self.hub.workspace, row.name))
        except IslmWatchError as error:
            self._settings = None
            self._fault.say(prose(f"✗ {error}\nPress E to open the config in your editor.", BAD))
            self._table.show([])
        else:
            self._settings = settings
            place = settings.place
            self._fault.say(Content())
            self._table.border_title = line(f"As written at {place.file.name}:{place.line}")
            self._table.show(settings.rows())
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self._table.current
        if action == "delete":
            return bool(row and row.value is not None and row.identity not in _NEEDED)
        return action not in ("add", "try_destinations") or self._settings is not None

    def action_add(self) -> None:
        def add(choice: str | None) -> None:
            if choice:
                self._open(Row(_ADDITIONS[choice], "", ""))

        self.app.push_screen(MenuDialog("Add", list(_ADDITIONS)), add)

    def action_delete(self) -> None:
        if (settings := self._settings) and (row := self._table.current):
            then = partial(self.hub.perform, "Saving", partial(self._delete, settings, row))
            confirm(self, f"Delete {row.label}?", row.text, "Delete", then)

    def action_try_destinations(self) -> None:
        if self.row:
            manage.try_destinations(self, self.hub, [self.row])

    @on(Grid.Moved)
    def _moved(self) -> None:
        self.refresh_bindings()

    @on(Grid.Chosen)
    def _change(self) -> None:
        if row := self._table.current:
            self._open(row)

    @background()
    async def _open(self, row: Row) -> None:
        if self._settings is None or self.row is None:
            return
        if row.kind == "name":
            manage.rename(self, self.hub, self.row)
        elif row.kind == "alert":
            self.app.push_screen(AlertDialog(self.hub, self.row, self._settings, row.value))
        else:
            form = {"schedule": _schedule, "destination": _destination, "other": _other}
            self.app.push_screen(form.get(row.kind, self._field)(self.hub, self._settings, row))

    def _field(self, hub: Hub, settings: WatchSettings, row: Row) -> FormDialog:
        if settings.watch.spec.text or not entries.fields_in(settings.in_effect):
            raise EntryError("this watch has no fields: it is a text, or was not checked yet")

        def save(entry: FieldEntry) -> str:
            return self._checked(settings, settings.set_field(row.label or None, entry))

        entry = entries.entry_of(settings.in_effect, row.label) if row.label else FieldEntry()
        advice = _REWRITTEN if settings.in_effect != settings.written else ""
        return FieldDialog(hub, entry, save, can_follow=True, advice=advice)

    def _delete(self, settings: WatchSettings, row: Row) -> str:
        told = settings.delete(row)
        return self._checked(settings, told) if row.kind == "field" else told

    def _checked(self, settings: WatchSettings, told: str) -> str:
        """New rules show only after a check. A daemon makes one at once."""
        if self.hub.daemon is None:
            self.app.call_from_thread(self.hub.check, [settings.watch.name])
        return told


def _cells(row: Row) -> list[Content]:
    label = f"field {row.label}" if row.kind == "field" else row.label
    return [line(label, STRONG), line(row.text, MUTED if row.value is None else "")]


def _schedule(hub: Hub, settings: WatchSettings, row: Row) -> FormDialog:
    text = text_field(str(row.value or ""), id="schedule")
    advice = "An interval such as 45m or 1d, or a cron line such as 0 8 * * mon-fri."
    return FormDialog(
        hub, "Schedule", {"Check": text}, lambda: settings.set_schedule(text.value.strip()), advice
    )


def _destination(hub: Hub, settings: WatchSettings, row: Row) -> FormDialog:
    text = text_field("", _HIDDEN if row.value else DESTINATION_HINT, id="destination")

    def save() -> str:
        if not text.value.strip():
            raise EntryError(f"give a destination: {DESTINATION_HINT}")
        new = entries.destination(text.value.strip())
        if isinstance(new, dict) and isinstance(row.value, dict) and new.keys() <= row.value.keys():
            new = row.value | new  # a webhook keeps its headers
        return settings.set_item("notify", row.value, new)

    replaces = settings.watch.notify and not settings.written.get("notify")
    advice = "The watch's own destinations replace those of the defaults. " if replaces else ""
    return FormDialog(hub, "Destination", {"Send to": text}, save, f"{advice}T then sends a test.")


def _other(hub: Hub, settings: WatchSettings, row: Row) -> FormDialog:
    is_secret = masked(row.label, row.value) != row.value and row.value is not None
    shown = "" if is_secret or row.value is None else row.text
    key = text_field(row.label, "such as repair, digest or headers.Accept", id="key")
    key.suggester = SuggestFromList(sorted(WATCH_SETTINGS))
    value = text_field(shown, _HIDDEN if is_secret else "as in the YAML", id="value")
    rows: dict[str, Widget] = {"Value": value} if row.label else {"Setting": key, "Value": value}
    known = WATCH_SETTINGS.get(row.label)

    def save() -> str:
        return settings.set_other(key.value.strip(), value.value.strip())

    return FormDialog(
        hub, row.label or "Another setting", rows, save, known.description if known else ""
    )


class AlertDialog(FormDialog):
    """Its condition is tried on the watch's records as it is typed."""

    def __init__(self, hub: Hub, row: WatchRow, settings: WatchSettings, alert: Any) -> None:
        self._row, self._settings, self._old = row, settings, alert
        self._alert: Settings = alert if isinstance(alert, dict) else {}
        written = ", ".join(listed(self._alert.get("when"))) or _ANY
        kinds = dict.fromkeys([_ANY, "added", "changed", "removed", "returned", written])
        self._when = Choice(list(kinds), written, id="when")
        self._where = text_field(str(self._alert.get("where") or ""), "optional", id="condition")
        super().__init__(hub, "Alert", {"Condition": self._where, "When": self._when}, self._keep)

    def on_mount(self) -> None:
        self._try()

    @on(Input.Changed)
    def _changed(self) -> None:
        self._try()

    @background(replace=True)
    async def _try(self) -> None:
        await settle()
        (stored,) = await self._hub.read.lists([self._row])
        if rules := stored.rules:
            values = [record.values for record in stored.records]
            self.note.say((await try_condition(self._where.value.strip(), rules, values))[0])

    def _keep(self) -> str:
        kinds = [] if self._when.value == _ANY else self._when.value.split(", ")
        typed = {"when": kinds[0] if len(kinds) == 1 else kinds, "where": self._where.value.strip()}
        if not any(typed.values()):
            raise EntryError("give a condition, or choose a kind of change")
        if typed["where"]:
            self._settings.check_condition(str(typed["where"]))
        alert = {key: v for key, v in (self._alert | typed).items() if v or key not in typed}
        return self._settings.set_item("alerts", self._old, alert)
