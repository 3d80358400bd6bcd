"""What a check leaves behind beside its data: its page and its repair."""

from datetime import datetime, timedelta

from islm_watch.check.model import Outcome
from islm_watch.runner.model import Performed, Task
from islm_watch.serial import to_json
from islm_watch.store import backlog, repairs
from islm_watch.store.database import Database
from islm_watch.store.pages import digest_of, save_page
from islm_watch.store.sightings import Sighting, load_sighting, save_sighting
from islm_watch.store.watches import WatchRow

# A page that gave the same records is as good as the one kept, which is renewed only this often.
GOOD_PAGE_AGE = timedelta(days=1)


def keep_evidence(
    db: Database, row: WatchRow, task: Task, performed: Performed, outcome: Outcome, at: str
) -> tuple[int | None, int | None]:
    """Returns the ids of this check's repair, and of the repair that is pending after it."""
    before = load_sighting(db, row.id)
    seen = _with_page(db, row, before, performed, outcome, at)
    if outcome.trusted:
        validators = to_json(performed.validators) if performed.validators else None
        seen = Sighting(task.settings_digest, performed.digest, validators, *seen[3:])
    else:
        seen = seen.doubted()
    if seen != before:
        save_sighting(db, row.id, seen)
    repair_id = _keep_repair(db, row, outcome, before.good_page, seen, at)
    return repair_id, _pending_after(db, row, performed, outcome, repair_id, at)


def _with_page(
    db: Database, row: WatchRow, seen: Sighting, performed: Performed, outcome: Outcome, at: str
) -> Sighting:
    if not performed.documents:
        return seen
    if outcome.trusted:
        backlog.clear(db, row.id)
        if _is_still_good(row, seen, performed, outcome):
            return seen._replace(last_page=None)
    digest = performed.digest or digest_of(performed.documents)
    page = save_page(db, row.id, performed.documents, digest, at)
    if outcome.trusted:
        return seen._replace(good_page=page, good_page_at=at, last_page=None)
    if outcome.status == "broken" and row.rule_version:
        backlog.keep(db, row.id, page, at)
    return seen._replace(last_page=page)


def _is_still_good(row: WatchRow, seen: Sighting, performed: Performed, outcome: Outcome) -> bool:
    if outcome.changes or outcome.repair or performed.replayed or not seen.good_page_at:
        return False
    age = performed.checked_at - datetime.fromisoformat(seen.good_page_at)
    return outcome.rule_version == row.rule_version and age < GOOD_PAGE_AGE


def _keep_repair(
    db: Database, row: WatchRow, outcome: Outcome, page_before: int | None, seen: Sighting, at: str
) -> int | None:
    repair, page = outcome.repair, seen.last_page or seen.good_page
    if repair is None or page is None:
        return None
    version = outcome.rule_version if repair.state == "applied" else None
    if version and (known := repairs.same_switch(db, row.id, repair.from_version, version)):
        return known
    return repairs.save_repair(
        db, row.id, repair, outcome.verdict, at=at, to_version=version, pages=(page_before, page)
    )


def _pending_after(
    db: Database,
    row: WatchRow,
    performed: Performed,
    outcome: Outcome,
    repair_id: int | None,
    at: str,
) -> int | None:
    """A proposal stands through outages, until the watch recovers or another takes its place."""
    if outcome.repair and outcome.repair.state == "pending":
        pending = repair_id
    elif outcome.trusted and performed.outcome:
        pending = None
    else:
        return row.pending_repair
    if row.pending_repair not in (None, pending):
        repairs.supersede_pending(db, row.id, at, keep=pending)
    return pending
