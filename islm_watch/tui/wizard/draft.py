"""When a new watch is checked, and who is told of what."""

import re
from dataclasses import dataclass
from typing import Any, Self

from msgspec.structs import replace

from islm_watch.alerts.describe import is_web_link
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.client import source_url
from islm_watch.rules.tree import FieldRule
from islm_watch.service.adding import offers
from islm_watch.service.preview import (
    Preview,
    settings_for,
)
from islm_watch.service.workspace import Workspace
from islm_watch.tui.records.model import LINKS, NUMERIC

INTERVALS = ("5m", "15m", "1h", "6h", "1d", "other")
ALERTS = ("any change", "new records", "a condition")


class DraftError(IslmWatchError):
    """The watch cannot be made as it stands."""


@dataclass(eq=False)
class DraftField:
    rule: FieldRule
    name: str
    kept: bool = True


class Offer:
    """Something on the page that can be watched."""

    def __init__(self, url: str, found: Preview) -> None:
        self.url, self.found, self.rows = url, found, found.rows
        self.fields = [DraftField(rule, rule.name) for rule in found.rules.fields]

    @property
    def kept(self) -> list[DraftField]:
        return [field for field in self.fields if field.kept]

    def preview(self) -> tuple[list[str], list[list[Any]]]:
        kept = sorted(self.kept, key=lambda field: field.rule.type in LINKS)
        return [f.name for f in kept], [[row[f.rule.name] for f in kept] for row in self.rows]

    def sample(self, field: DraftField) -> Any:
        return next((row[field.rule.name] for row in self.rows if row[field.rule.name]), None)

    def rename(self, field: DraftField, name: str) -> None:
        if self.found.rules.text:
            raise DraftError("a watched text has one field, and it is called text")
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise DraftError("a field's name is letters, digits and _, and starts with a letter")
        if any(o is not field and o.name.casefold() == name.casefold() for o in self.fields):
            raise DraftError(f"another field is called {name}")
        field.name = name

    def settings(self) -> dict[str, Any]:
        """In the shape of the YAML."""
        fields = tuple(replace(field.rule, name=field.name) for field in self.kept)
        return {"url": self.url, **settings_for(replace(self.found.rules, fields=fields))}


def offers_at(address: str, workspace: Workspace) -> list[Offer]:
    url = source_url(address)
    return [Offer(url, found) for found in offers(workspace, {"url": url})]


@dataclass
class Plan:
    schedule: str  # a duration, or a cron line
    alert: str
    condition: str
    destination: str

    def settings(self, offer: Offer) -> dict[str, Any]:
        """Raises `DraftError` where a choice lacks its detail."""
        if not self.schedule:
            raise DraftError("give an interval such as 45m, or a cron line such as 0 8 * * mon-fri")
        if self.alert == "a condition" and not self.condition:
            raise DraftError(f"give a condition, such as {example_condition(offer)}")
        is_cron = len(self.schedule.split()) == 5 or self.schedule.startswith("@")
        alerts = {"new records": [{"when": "added"}], "a condition": [{"where": self.condition}]}
        added = {
            "cron" if is_cron else "every": self.schedule,
            "alerts": alerts.get(self.alert),
            "notify": self._notify(),
        }
        rules = offer.settings()
        return {"url": rules["url"], **{k: v for k, v in added.items() if v}, **rules}

    def masked(self) -> Self:
        """For showing: a destination's address holds its password."""
        scheme, separator, _ = self.destination.partition("://")
        return (
            type(self)(self.schedule, self.alert, self.condition, f"{scheme}://…")
            if separator
            else self
        )

    def _notify(self) -> list[Any]:
        if not self.destination:
            return []
        return [
            {"webhook": self.destination} if is_web_link(self.destination) else self.destination
        ]


def example_condition(offer: Offer) -> str:
    numbers = [field for field in offer.kept if field.rule.type in NUMERIC]
    return f"{numbers[0].name} < 20" if numbers else f"{offer.kept[0].name} like '%python%'"
