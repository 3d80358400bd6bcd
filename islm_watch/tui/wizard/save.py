"""Name the watch, choose its schedule and its alert, and save it to the YAML."""

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Input, Static

from islm_watch.config.edit import watch_yaml
from islm_watch.config.names import free_name, name_for_url
from islm_watch.errors import IslmWatchError
from islm_watch.tui.hub import Hub
from islm_watch.tui.settings.editors import (
    DESTINATION_HINT,
    example_condition,
    fault_in,
    try_condition,
)
from islm_watch.tui.settings.entries import masked
from islm_watch.tui.text import line, prose
from islm_watch.tui.theme import INFO
from islm_watch.tui.widgets.forms import Choice, FormRow, text_field
from islm_watch.tui.widgets.grid import PreviewTable
from islm_watch.tui.wizard.draft import ALERTS, INTERVALS, Offer, Plan
from islm_watch.tui.wizard.step import Step
from islm_watch.tui.work import background, in_thread, settle, tell

_SENT = "It is checked as soon as it is saved."
_UNSENT = "Alerts are sent only if there is a destination here, or in the config's defaults."


class SaveStep(Step):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "proceed", "Save"),
        Binding("down", "app.focus_next", "Move", key_display="↑↓"),
        Binding("up", "app.focus_previous", show=False),
    ]

    def __init__(self, hub: Hub, on_saved: Callable[[str], None]) -> None:
        super().__init__(id="save")
        self._hub, self._on_saved = hub, on_saved
        self._saving = False
        self._watch_name = text_field(id="name")
        self._interval = Choice(INTERVALS, "1h", id="interval")
        self._schedule = text_field("", "45m, or a cron line: 0 8 * * mon-fri", id="schedule")
        self._alert = Choice(ALERTS, id="alert")
        self._condition = text_field(id="condition")
        self._destination = text_field("", f"optional: {DESTINATION_HINT}", id="destination")
        self._yaml = Static()
        self._matches = PreviewTable(id="matches")
        self._matches.border_title = "Records that meet the condition now"
        self._matches.can_focus = False

    def compose(self) -> ComposeResult:
        yield FormRow("Name", self._watch_name)
        yield FormRow("Every", self._interval)
        yield FormRow("Schedule", self._schedule, id="schedule-row")
        yield FormRow("Alert on", self._alert)
        yield FormRow("Condition", self._condition, id="condition-row")
        yield FormRow("Send to", self._destination)
        yield self._matches
        with VerticalScroll(self._yaml, id="yaml", classes="panel") as panel:
            panel.border_title = line(f"To be added to {self._hub.operations.config_path.name}")
        yield self.ending("Save (enter)")

    def enter(self, offer: Offer | None) -> None:
        if offer and (self.offer is None or offer.url != self.offer.url):
            taken = (watch.row.name for watch in self._hub.board.watches.values())
            self._watch_name.value = free_name(name_for_url(offer.url), taken)
        if offer:
            self._condition.placeholder = example_condition(offer.kept_rules)
        self.offer = offer
        self._watch_name.focus()
        self._show()

    @on(Input.Submitted)
    def action_proceed(self) -> None:
        if self.offer and not self._saving:
            self._saving = True
            self._save(self._watch_name.value.strip(), self.offer)

    @on(Input.Changed)
    @on(Choice.Changed)
    def _show(self) -> None:
        self.query_one("#schedule-row").display = self._interval.value == "other"
        is_conditional = self._alert.value == "a condition"
        self.query_one("#condition-row").display = self._matches.display = is_conditional
        self.set_class(is_conditional, "-condition")
        if self.offer:
            self._try(self.offer)

    @background(replace=True)
    async def _try(self, offer: Offer) -> None:
        name, plan = self._watch_name.value.strip(), self._plan()
        self._matches.present([], [])
        if plan.condition:
            await settle()
        try:
            offer, settings = await in_thread(partial(plan.checked, name, offer))
        except IslmWatchError as error:
            self.object(fault_in(error).removeprefix(f"{name}: "))
            return
        text = prose(watch_yaml(name, masked("", settings)).rstrip())
        self._yaml.update(text.highlight_regex(r"(?m)^[ -]*\S+:", style=INFO))
        if not plan.condition:
            self.advise(_SENT if plan.destination else _UNSENT)
            return
        verdict, matches = await try_condition(plan.condition, offer.kept_rules, offer.values)
        names, rows = offer.table()
        self._matches.present(names, list(compress(rows, matches)))
        self.say(verdict)

    @background()
    async def _save(self, name: str, offer: Offer) -> None:
        plan = self._plan()

        def add() -> str:
            return self._hub.operations.add(name, plan.checked(name, offer)[1])

        try:
            tell(self, await self._hub.slowly(f"Saving {name}", add))
        except IslmWatchError as error:
            self.object(fault_in(error).removeprefix(f"{name}: "))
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
            condition=self._condition.value.strip() if self._alert.value == "a condition" else "",
            destination=self._destination.value.strip(),
        )
