"""Name the watch, choose its schedule and its alert, and save it to the YAML."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Static

from islm_watch.config.edit import watch_yaml
from islm_watch.config.load import watch_from
from islm_watch.config.names import free_name, name_for_url
from islm_watch.config.secrets import redact
from islm_watch.errors import IslmWatchError
from islm_watch.tui.hub import Hub
from islm_watch.tui.text import line, prose
from islm_watch.tui.theme import INFO
from islm_watch.tui.widgets.forms import Choice, FormRow, text_field
from islm_watch.tui.wizard.draft import ALERTS, INTERVALS, Offer, Plan, example_condition
from islm_watch.tui.wizard.step import Step
from islm_watch.tui.work import background, tell

_DESTINATION = "optional: ntfy://topic, mailto://…, a webhook's URL, or ${NAME}"
_SENT = "It is checked as soon as it is saved."
_UNSENT = "Alerts are sent only if there is a destination here, or in the config's defaults."


class SaveStep(Step):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "proceed", "Save", priority=True),
        Binding("down", "app.focus_next", "Move", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self, hub: Hub, on_saved: Callable[[str], None]) -> None:
        super().__init__(id="save")
        self._hub, self._on_saved = hub, on_saved
        self._sound = self._saving = False
        self._watch_name = text_field(id="name")
        self._interval = Choice(INTERVALS, "1h", id="interval")
        self._schedule = text_field("", "45m, or a cron line: 0 8 * * mon-fri", id="schedule")
        self._alert = Choice(ALERTS, id="alert")
        self._condition = text_field(id="condition")
        self._destination = text_field("", _DESTINATION, id="destination")
        self._yaml = Static()

    def compose(self) -> ComposeResult:
        yield FormRow("Name", self._watch_name)
        yield FormRow("Every", self._interval)
        yield FormRow("Schedule", self._schedule, id="schedule-row")
        yield FormRow("Alert on", self._alert)
        yield FormRow("Condition", self._condition, id="condition-row")
        yield FormRow("Send to", self._destination)
        with VerticalScroll(self._yaml, id="yaml", classes="panel") as panel:
            panel.border_title = line(f"To be added to {self._hub.operations.config_path.name}")
        yield self.ending("Save (enter)")

    def enter(self, offer: Offer | None) -> None:
        if offer and (self.offer is None or offer.url != self.offer.url):
            taken = (watch.row.name for watch in self._hub.board.watches.values())
            self._watch_name.value = free_name(name_for_url(offer.url), taken)
        if offer:
            self._condition.placeholder = example_condition(offer)
        self.offer = offer
        self._watch_name.focus()
        self._show()

    def action_proceed(self) -> None:
        if self.offer and self._sound and not self._saving:
            self._saving = True
            self._save(self._watch_name.value.strip(), self.offer)

    @on(Input.Changed)
    @on(Choice.Changed)
    def _show(self) -> None:
        self.query_one("#schedule-row").display = self._interval.value == "other"
        self.query_one("#condition-row").display = self._alert.value == "a condition"
        if self.offer is None:
            return
        name, plan = self._watch_name.value.strip(), self._plan()
        self._sound = False
        try:
            text = prose(redact(watch_yaml(name, plan.masked().settings(self.offer))).rstrip())
            self._yaml.update(text.highlight_regex(r"(?m)^[ -]*\S+:", style=INFO))
            watch_from(name, replace(plan, destination="").settings(self.offer))
        except IslmWatchError as error:
            self.object(str(error).removeprefix(f"{name}: "))
        else:
            self._sound = True
            self.advise(_SENT if plan.destination else _UNSENT)

    @background()
    async def _save(self, name: str, offer: Offer) -> None:
        try:
            add = partial(self._hub.operations.add, name, self._plan().settings(offer))
            tell(self, await self._hub.slowly(f"Saving {name}", add))
        except IslmWatchError as error:
            self.object(str(error))
        else:
            await self._hub.look()
            self._on_saved(name)
        finally:
            self._saving = False

    def _plan(self) -> Plan:
        interval = self._interval.value
        return Plan(
            schedule=self._schedule.value.strip() if interval == "other" else interval,
            alert=self._alert.value,
            condition=self._condition.value.strip(),
            destination=self._destination.value.strip(),
        )
