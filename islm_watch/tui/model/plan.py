"""When a new watch is checked, and who is told of what."""

from dataclasses import dataclass, replace
from typing import Any, Self

from islm_watch.alerts.describe import is_web_link
from islm_watch.tui.model.draft import DraftError, Offer
from islm_watch.tui.model.records import NUMERIC

INTERVALS = ("5m", "15m", "1h", "6h", "1d", "other")
ALERTS = ("any change", "new records", "a condition")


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
        return replace(self, destination=f"{scheme}://…") if separator else self

    def _notify(self) -> list[Any]:
        if not self.destination:
            return []
        return [
            {"webhook": self.destination} if is_web_link(self.destination) else self.destination
        ]


def example_condition(offer: Offer) -> str:
    numbers = [field for field in offer.kept if field.rule.type in NUMERIC]
    return f"{numbers[0].name} < 20" if numbers else f"{offer.kept[0].name} like '%python%'"
