"""The API's queries and bodies. They check each request, and the OpenAPI description shows them."""

from typing import Annotated, Any, NotRequired, TypeAlias, TypedDict

from msgspec import Meta, Struct

from islm_watch.check.model import Status
from islm_watch.identity import ChangeKind
from islm_watch.service.repairs import RepairJson
from islm_watch.service.status import WatchStatus

MAX_BODY_BYTES = 64 * 1024  # a watch with every setting takes a tenth of it
LONGEST_LIST = 10_000  # watches or records in one answer
LONGEST_LOG = 1000  # changes or repairs in one answer
USUAL_LOG = 100
_LARGEST_ID = 2**63 - 1

Values: TypeAlias = dict[str, Any]
Offset: TypeAlias = Annotated[int, Meta(ge=0, le=2**31, description="The `next` of the last page.")]
ListLimit: TypeAlias = Annotated[int, Meta(ge=1, description=f"At most {LONGEST_LIST} are given.")]
LogLimit: TypeAlias = Annotated[int, Meta(ge=1, description=f"At most {LONGEST_LOG} are given.")]
Where: TypeAlias = Annotated[str, Meta(description="An SQLite expression, such as `price < 20`.")]
OneWatch: TypeAlias = Annotated[str, Meta(description="Only this watch's.")]


class Query(Struct, forbid_unknown_fields=True):
    """A mistyped filter must not pass for no filter."""


class WatchesQuery(Query):
    removed: Annotated[bool, Meta(description="Also those that left data behind.")] = False
    offset: Offset = 0
    limit: ListLimit = LONGEST_LIST


class RecordsQuery(Query):
    where: Where = ""
    at: Annotated[str, Meta(description="The list as it was: an ISO time, or such as `2h`.")] = ""
    offset: Offset = 0
    limit: ListLimit = LONGEST_LIST


class ChangesQuery(Query):
    after: Annotated[int, Meta(ge=0, le=_LARGEST_ID, description="The last answer's `next`.")] = 0
    watch: OneWatch = ""
    where: Where = ""
    unread: Annotated[bool, Meta(description="Only those not marked as read.")] = False
    limit: LogLimit = USUAL_LOG


class RepairsQuery(Query):
    watch: OneWatch = ""
    pending: Annotated[bool, Meta(description="Only those that wait for a decision.")] = False
    offset: Offset = 0
    limit: LogLimit = USUAL_LOG


class Error(TypedDict):
    error: str


class Watches(TypedDict):
    watches: list[WatchStatus]
    next: NotRequired[int]


class Removed(TypedDict):
    removed: str


class Record(TypedDict):
    key: str
    raw: Values
    values: Values


class Records(TypedDict):
    records: list[Record]
    next: NotRequired[int]
    warning: NotRequired[Annotated[str, Meta(description="Why they may be out of date.")]]


class Change(TypedDict):
    id: int
    kind: ChangeKind
    key: str
    old: Values
    values: Values


class LoggedChange(Change):
    at: str
    watch: str
    summary: str
    link: str | None


class Changes(TypedDict):
    changes: list[LoggedChange]
    next: Annotated[int, Meta(description="The `after` to ask with next, now or later.")]


class Check(TypedDict):
    watch: str
    checked_at: str
    status: Status
    reason: str | None
    rule_version: int | None
    lost_fields: list[str]
    repair_id: int | None
    records: list[Record]
    changes: list[Change]


class Repairs(TypedDict):
    repairs: list[RepairJson]
    next: NotRequired[int]
