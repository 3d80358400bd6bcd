"""A watch's settings as the rows of a table, and the changes that the rows can take.

Each function blocks. A change is made to the YAML as it is then, and returns what to tell.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import yaml

from islm_watch.alerts.destinations import label
from islm_watch.config.model import Place, Watch
from islm_watch.config.schedule import format_duration
from islm_watch.config.yaml.nodes import typed_value
from islm_watch.service import editing, trial
from islm_watch.service.workspace import Workspace
from islm_watch.tui.settings import entries
from islm_watch.tui.settings.entries import EntryError, FieldEntry, Settings, listed, masked

Kind = Literal["name", "schedule", "field", "alert", "destination", "other"]

_ALWAYS_SHOWN = ("url", "tags")
_SHOWN_APART = ("every", "cron", "fields", "ignore", "alerts", "notify", *_ALWAYS_SHOWN)


class Row(NamedTuple):
    kind: Kind
    label: str
    text: str  # without secrets
    value: Any = None  # as written; None where the watch does not set it itself

    @property
    def identity(self) -> tuple[str, str]:
        return self.kind, self.label


@dataclass
class WatchSettings:
    workspace: Workspace
    watch: Watch
    place: Place
    written: Settings
    in_effect: Settings  # the same, with the selectors that mining or a repair found

    @classmethod
    def read(cls, workspace: Workspace, name: str) -> "WatchSettings":
        written = editing.settings_of(workspace, name)
        in_effect = trial.with_rules_in_effect(workspace, name, written)
        watch, place = workspace.config().watch(name), editing.place_of(workspace, name)
        return cls(workspace, watch, place, written, in_effect)

    def rows(self) -> list[Row]:
        others = [key for key in self.written if key not in _SHOWN_APART]
        return [
            Row("name", "name", self.watch.name, self.watch.name),
            self._other("url"),
            self._schedule(),
            self._other("tags", ", ".join(self.watch.tags) or "none"),
            *self._alerts(),
            *self._destinations(),
            *self._fields(),
            *map(self._other, others),
        ]

    def set_schedule(self, text: str) -> str:
        return self._set(*entries.schedule(text).popitem())

    def set_other(self, key: str, text: str) -> str:
        if not (key and text):
            raise EntryError("give a value" if key else "name the setting, such as repair")
        value = entries.words(text) if key == "tags" and text[0] != "[" else typed_value(text)
        return self._set(key, value)

    def set_item(self, key: str, old: Any, new: Any) -> str:
        """Of the list `alerts` or `notify`. None as `old` adds an item, and as `new` deletes it."""

        def change(settings: Settings) -> Settings:
            items = listed(settings.get(key))
            if old is not None and old not in items:
                raise EntryError("the YAML has changed meanwhile; look at the settings again")
            index = len(items) if old is None else items.index(old)
            items = [*items[:index], *([] if new is None else [new]), *items[index + 1 :]]
            return settings | {key: items} if items else _without(settings, key)

        return self._save(change)

    def set_field(self, old: str | None, entry: FieldEntry) -> str:
        before = entries.entry_of(self.in_effect, old) if old else None
        if before and replace(entry, ignored=before.ignored) == before:  # no rule changes
            return self._save(lambda now: entries.with_ignored(now, entry.name, entry.ignored))
        return self._save_rules(lambda now: entries.with_field(now, old, entry), entry.name)

    def check_condition(self, where: str) -> None:
        """Loading the YAML tells of a field that is missing only where the fields are written."""
        if rules := trial.rules_in_effect(self.workspace, self.watch.name):
            trial.matching(where, rules, [])

    def delete(self, row: Row) -> str:
        if row.kind == "field":
            return self._save_rules(lambda now: entries.without_field(now, row.label), None)
        if row.kind in ("alert", "destination"):
            return self.set_item("alerts" if row.kind == "alert" else "notify", row.value, None)
        schedule = "cron" if self.written.get("cron") else "every"
        return self._set(schedule if row.kind == "schedule" else row.label, editing.REMOVE)

    def _set(self, key: str, value: Any) -> str:
        return self._told(editing.set_settings(self.workspace, self.watch.name, {key: value}).file)

    def _save_rules(self, change: Callable[[Settings], Settings], field: str | None) -> str:
        """The YAML's own selectors may be those from before a redesign, which would break it."""

        def tried(now: Settings) -> Settings:
            changed = change(trial.with_rules_in_effect(self.workspace, self.watch.name, now))
            found = trial.on_last_good_page(self.workspace, self.watch.name, changed)
            if found and field and any(rule.name == field for rule in found.rules.fields):
                trial.require_values(found, field)
                return trial.with_selector(changed, field, found)
            return changed

        return self._save(tried)

    def _save(self, change: Callable[[Settings], Settings]) -> str:
        name = self.watch.name
        changed = change(editing.settings_of(self.workspace, name))
        return self._told(editing.replace_settings(self.workspace, name, changed))

    def _told(self, file: object) -> str:
        return f"Saved {self.watch.name} in {file}"

    def _other(self, key: str, unset: str = "") -> Row:
        value = self.written.get(key)
        text = spelled(masked(key, value), bare=key == "tags") if key in self.written else unset
        return Row("other", key, text, value)

    def _schedule(self) -> Row:
        if written := self.written.get("cron") or self.written.get("every"):
            return Row("schedule", "schedule", str(written), written)
        every = self.watch.schedule.every
        return Row(
            "schedule", "schedule", f"{format_duration(every) if every else 'cron'}, the default"
        )

    def _alerts(self) -> Iterator[Row]:
        alerts = listed(self.written.get("alerts"))
        for number, alert in enumerate(alerts, 1):
            parts = masked("", alert) if isinstance(alert, dict) else {"": alert}
            text = "; ".join(f"{key} {spelled(each, bare=True)}" for key, each in parts.items())
            yield Row("alert", f"alert {number}", text, alert)
        if not alerts:
            yield Row(
                "alert", "alerts", "as in the defaults" if self.watch.alerts else "any change"
            )

    def _destinations(self) -> Iterator[Row]:
        labels = [label(each) for each in self.watch.notify]
        written = listed(self.written.get("notify"))
        for number, value in enumerate(written, 1):
            is_paired = len(labels) == len(written)
            text = labels[number - 1] if is_paired else spelled(masked("notify", value)[0])
            yield Row("destination", f"send to {number}", text, value)
        if not written:
            inherited = f"{', '.join(labels)}, the default" if labels else "nowhere yet"
            yield Row("destination", "send to", inherited)

    def _fields(self) -> Iterator[Row]:
        ignored = listed(self.in_effect.get("ignore"))
        for name, (field, followed) in entries.fields_in(self.in_effect).items():
            place = field.get("css") or field.get("xpath") or ""
            parts = [
                field.get("type"),
                "ignored" * (name in ignored),
                "on its own page" * followed,
                f"like “{field['example']}”" if "example" in field else place,
                f"@{field['attr']}" if "attr" in field else "",
            ]
            yield Row("field", name, " · ".join(filter(None, parts)), field)


def spelled(value: Any, *, bare: bool = False) -> str:
    """As `typed_value` reads it back; a `bare` list has no brackets."""
    if bare and isinstance(value, list):
        return ", ".join(map(spelled, value))
    if isinstance(value, str):
        return value
    text = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=2**30
    )
    return text.strip()[1:-1]


def _without(settings: Settings, key: str) -> Settings:
    return {other: value for other, value in settings.items() if other != key}
