"""What passes between the three steps of a check: prepare, perform and commit."""

from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from msgspec import Raw, Struct

from islm_watch.check.model import TRUSTED, Job, Memory, Outcome, RepairMode, Status
from islm_watch.check.reach import Follow
from islm_watch.config.request import Request
from islm_watch.config.secrets import addresses_of
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.model import Validators
from islm_watch.page.document import Document
from islm_watch.repair.model import Repair
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import RuleTree
from islm_watch.service.faults import fault_outcome
from islm_watch.store.records import StoredChange


class ReviewError(IslmWatchError):
    """The decision cannot be carried out, and nothing was changed."""


class Task(Struct, frozen=True):
    """All that is needed to check a watch without the database. It holds no secret."""

    watch: str
    watch_id: int
    revision: int
    request: Request
    spec: RuleSpec
    ignore: tuple[str, ...]
    repair: RepairMode
    timezone: str | None  # None for the machine's own
    settings_digest: str
    # Set where the last check was trusted and had these settings: the same page needs no reading.
    known_digest: str | None = None
    validators: Validators | None = None
    was_ok: bool = False
    in_trouble: bool = False
    conditions: str = ""  # of its alerts
    follow: Follow | None = None
    memory: Memory | None = None  # the local checker fetches it only if the page has changed

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.timezone) if self.timezone else None)

    def job(self, documents: list[Document], fetched_at: datetime, memory: Memory) -> Job:
        return Job(
            documents,
            self.local(fetched_at),
            self.spec,
            memory,
            self.ignore,
            self.repair,
            follow=self.follow,
            addresses=addresses_of(self.request),
            most_pages=self.request.pages,
            conditions=self.conditions,
            in_trouble=self.in_trouble,
        )


class TimedOutcome(Struct, frozen=True):
    """A trusted outcome, and when its page was fetched."""

    fetched_at: datetime
    outcome: Outcome


class Performed(Struct, frozen=True):
    """The result of a task. `outcome` is None where all is as the last trusted check found it."""

    checked_at: datetime
    seconds: float = 0.0
    outcome: Outcome | None = None
    documents: list[Document] = []
    digest: str | None = None
    validators: Validators | None = None
    retry_after: float | None = None
    # After a break: the kept pages and this one, in order. Their changes replace the outcome's.
    replayed: list[TimedOutcome] = []
    evidence: list[Document] = []  # the records' pages on which a repair was made

    @classmethod
    def unavailable(cls, reason: str, retry_after: float | None = None) -> "Performed":
        outcome = Outcome("unavailable", reason)
        return cls(datetime.now(UTC), outcome=outcome, retry_after=retry_after)

    @classmethod
    def faulty(cls, error: Exception) -> "Performed":
        """The error's text is left out: near a request, it may hold a secret."""
        return cls(datetime.now(UTC), outcome=fault_outcome(error, quote=False))


class Report(Struct, frozen=True):
    """A check, as it was stored."""

    watch: str
    watch_id: int
    checked_at: str
    status: Status
    reason: str | None
    rule_version: int | None
    lost_fields: list[str]
    record_count: int  # 0 unless the status is trusted
    changes: list[StoredChange]
    rules: RuleTree | None = None  # that read the changes
    baseline: bool = False
    repair: Repair | None = None
    repair_id: int | None = None
    question_id: int | None = None  # a repair that asks about a field, while the watch goes on
    alerts_queued: int = 0
    retry_after: float | None = None
    seconds: float = 0.0
    warning: str | None = None  # such as a feed file that could not be written
    records_json: str = "[]"  # the list as stored, if it was asked for

    @property
    def trusted(self) -> bool:
        return self.status in TRUSTED

    @property
    def healthy(self) -> bool:
        return self.status in ("ok", "repaired")

    def as_json(self) -> dict[str, Any]:
        """As `check --json` prints it."""
        return {
            "watch": self.watch,
            "checked_at": self.checked_at,
            "status": self.status,
            "reason": self.reason,
            "rule_version": self.rule_version,
            "lost_fields": self.lost_fields,
            "repair_id": self.repair_id or self.question_id,
            "records": Raw(self.records_json),
            "changes": [
                {"id": id_, "kind": c.kind, "key": c.key, "old": c.old, "values": c.values}
                for id_, c in self.changes
            ],
        }
