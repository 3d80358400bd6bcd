"""Put rules that the user vouches for into effect, on a stored page and those kept around it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from islm_watch.check.mend import without_fields
from islm_watch.check.model import Job, Memory, Outcome
from islm_watch.config.model import Watch
from islm_watch.repair.model import Repair
from islm_watch.rules.tree import RuleTree
from islm_watch.service.commit import prepare
from islm_watch.service.model import Performed, ReviewError, Task, TimedOutcome
from islm_watch.service.reading import checked
from islm_watch.service.replay import replay
from islm_watch.store.database import Database
from islm_watch.store.pages import KeptPage, StoredPage, kept_pages


class Adoption(NamedTuple):
    rules: RuleTree
    page: StoredPage  # on which the user judged them
    reason: str
    repair: Repair | None = None
    may_be_empty: bool = False
    corrected: Sequence[str] = ()  # fields whose stored values were wrong, so that none "changes"


def adopt(db: Database, watch: Watch, adoption: Adoption) -> tuple[Task, Performed]:
    """The result, ready to be committed."""
    with db.snapshot():
        task = prepare(db, watch, with_memory=True)
        before, fetched_at, after = _around(kept_pages(db, task.watch_id), adoption.page)
    job = task.job(adoption.page.documents, fetched_at, _unedited_memory(task))
    outcome = _read(replace(job, adopt=adoption.rules, repair="off"), adoption)
    readings = replay(job, outcome, before, after) or [TimedOutcome(fetched_at, outcome)]
    if adoption.corrected:
        readings[0] = _without_fields(readings[0], adoption.corrected)
    # With no digest, the next check reads the page afresh: the site may have moved on.
    return task, Performed(
        datetime.now(UTC),
        0.0,
        outcome,
        job.documents,
        replayed=readings,
        evidence=list(adoption.page.record_pages),
    )


def _unedited_memory(task: Task) -> Memory:
    memory = task.memory
    if not memory or not memory.active or memory.active.version.spec_digest != task.spec.digest:
        raise ReviewError(
            f"the rules of {task.watch} were edited since its last good check; "
            f"run `islm-watch check {task.watch}` first"
        )
    return memory


def _around(
    kept: list[KeptPage], page: StoredPage
) -> tuple[list[KeptPage], datetime, list[KeptPage]]:
    """The pages kept before this one, when it was last fetched, and those kept after it."""
    places = [index for index, other in enumerate(kept) if other.page_id == page.id]
    if not places:
        return [], datetime.fromisoformat(page.fetched_at), kept
    place = places[-1]
    return kept[:place], datetime.fromisoformat(kept[place].fetched_at), kept[place + 1 :]


def _read(job: Job, adoption: Adoption) -> Outcome:
    outcome = checked(job)
    if not outcome.trusted:
        raise ReviewError(f"these rules cannot read the stored page: {outcome.reason}")
    if not outcome.records and not adoption.may_be_empty:
        raise ReviewError(
            "these rules find no records on the stored page; approve or correct a repair "
            "(see `islm-watch repairs`), or edit the watch's rules"
        )
    if outcome.new_version and adoption.repair and adoption.repair.source == "user":
        outcome = replace(outcome, new_version=replace(outcome.new_version, origin="correction"))
    status = "repaired" if adoption.repair else "ok"
    if outcome.lost_fields:
        status = "degraded"
    repair = adoption.repair and replace(adoption.repair, state="applied")
    reason = outcome.reason if status == "degraded" else adoption.reason
    return replace(outcome, status=status, reason=reason, repair=repair)


def _without_fields(reading: TimedOutcome, fields: Sequence[str]) -> TimedOutcome:
    changes = (without_fields(change, fields) for change in reading.outcome.changes)
    return replace(reading, outcome=replace(reading.outcome, changes=list(filter(None, changes))))
