"""What is queued and sent. An alert is queued as facts, and worded when it is delivered."""

from typing import Literal, TypeAlias

from msgspec import Struct, field

from islm_watch.errors import IslmWatchError
from islm_watch.identity import Change, ChangeKind, Raw, Values
from islm_watch.rules.tree import RuleTree

# `matched`: the record meets a `where` without having changed, as at the baseline.
EventKind: TypeAlias = ChangeKind | Literal["matched"]
HealthEvent: TypeAlias = Literal[
    "repaired", "degraded", "broken", "unavailable", "reminder", "recovered", "test"
]
Tone: TypeAlias = Literal["info", "success", "warning", "failure"]


class Event(Struct, frozen=True, omit_defaults=True):
    """One record's part in an alert."""

    id: int | None  # of the stored change; a match has none
    kind: EventKind
    key: str
    values: Values
    raw: Raw
    old: Values = {}
    old_raw: Raw = {}
    slid_off: bool = False
    named: tuple[str, ...] = ()  # the fields that the condition which chose it reads
    compared: Values = {}  # the earlier values that it read, by names such as "lowest.price"
    unread: tuple[str, ...] = ()  # fields of the record's own page, which could not be fetched
    # In a digest, what has happened since it was chosen:
    meanwhile: Raw = {}  # the values that met the condition, where they have moved on
    gone: bool = False
    also_on: str | None = None

    @classmethod
    def of(cls, change_id: int, change: Change) -> "Event":
        details = (change.key, change.values, change.raw, change.old, change.old_raw)
        return cls(change_id, change.kind, *details, change.slid_off)


class Notice(Struct, frozen=True, omit_defaults=True):
    """News of the watch itself."""

    event: HealthEvent | None  # None where there is only a `fault`
    status: str
    reason: str | None = None
    findings: list[str] = []  # further failures of the verdict
    lost_fields: list[str] = []
    lasted: float = 0  # seconds of trouble
    failures: int = 0  # checks in a row
    repair: int | None = None  # the one that this check applied
    proposal: int | None = None  # the one that waits for the user
    fault: str | None = None  # a condition failed on the page's values


class Message(Struct, frozen=True):
    """For people. It is cut to each service's limit between its items."""

    title: str
    notes: str = field(default="", name="opening")  # on the watch's health; never cut
    items: list[str] = []  # each a line of words, and perhaps a second with its link
    omitted: int = 0  # further items, which no service would have room for
    closing: str = ""
    sections: list["Message"] = []  # a digest has one for each watch, and nothing else


class Alert(Struct, frozen=True, omit_defaults=True):
    """All that one check, or one watch in a digest, has to tell one destination."""

    id: str
    watch: str
    url: str  # without its secrets
    checked_at: str
    status: str
    reason: str | None
    health: HealthEvent | None
    events: list[Event]
    message: Message | None = None  # set where the words are given, as release 0.1 stored them
    run: int | None = None  # the check whose data it vouches for; a rollback of that withdraws it
    notices: list[Notice] = []
    rules: RuleTree | None = None  # their fields, without the paths
    urgent: bool = False


class Letter(Struct, frozen=True):
    """What a destination is handed: one alert or a digest, in words and as JSON."""

    id: str
    message: Message
    body: bytes
    tone: Tone = "info"


class DeliveryError(IslmWatchError):
    """The destination did not take the alert. The message holds no secret."""


class NoAnswerError(DeliveryError):
    """The attempt used up its time."""


class RefusedError(DeliveryError):
    """The destination answered at once, so the fault may lie with this one alert."""


def http_failure(status: int, phrase: str = "") -> DeliveryError:
    not_now = status in (408, 429, 502, 503, 504)  # these say nothing against the alert itself
    return (DeliveryError if not_now else RefusedError)(f"HTTP {status} {phrase}".strip())
