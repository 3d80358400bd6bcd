"""What is sent."""

from typing import Literal, TypeAlias

from msgspec import Struct

from islm_watch.errors import IslmWatchError
from islm_watch.identity import Change, ChangeKind, Raw, Values

# `matched`: the record meets a `where` without having changed, as at the baseline.
EventKind: TypeAlias = ChangeKind | Literal["matched"]
HealthEvent: TypeAlias = Literal[
    "repaired", "degraded", "broken", "unavailable", "reminder", "recovered", "test"
]


class Event(Struct, frozen=True):
    """One record's part in an alert."""

    id: int | None  # of the stored change; a match has none
    kind: EventKind
    key: str
    values: Values
    raw: Raw
    old: Values = {}
    old_raw: Raw = {}

    @classmethod
    def of(cls, change_id: int, change: Change) -> "Event":
        details = (change.key, change.values, change.raw, change.old, change.old_raw)
        return cls(change_id, change.kind, *details)


class Message(Struct, frozen=True):
    """For people. It is cut to each service's limit between its items."""

    title: str
    opening: str = ""
    items: list[str] = []
    omitted: int = 0  # further items, which no service would have room for
    closing: str = ""


class Alert(Struct, frozen=True):
    """All that one check has to tell one destination."""

    id: str
    watch: str
    url: str  # without its secrets
    checked_at: str
    status: str
    reason: str | None
    health: HealthEvent | None
    events: list[Event]
    message: Message
    run: int | None = None  # the check whose data it vouches for; a rollback of that withdraws it


class DeliveryError(IslmWatchError):
    """The destination did not take the alert. The message holds no secret."""


class NoAnswerError(DeliveryError):
    """The attempt used up its time."""


class RefusedError(DeliveryError):
    """The destination answered at once, so the fault may lie with this one alert."""
