"""The database's part in a check: prepare its task, and store its result in one transaction."""

from datetime import datetime, timedelta
from hashlib import blake2b

from msgspec.structs import replace

from islm_watch import __version__
from islm_watch.check.model import Outcome
from islm_watch.config.model import Retention, Watch
from islm_watch.config.secrets import addresses_of
from islm_watch.fetch.model import Validators
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import from_json, to_json
from islm_watch.service.alerting import condition_problem, queue_alerts
from islm_watch.service.following import News, has_pages_due, news_of, store_reach
from islm_watch.service.model import Performed, Report, Task, TimedOutcome
from islm_watch.store import repairs, versions
from islm_watch.store.database import Database, stamp
from islm_watch.store.pages import (
    LastFetch,
    add_to_backlog,
    begin_page_log,
    clear_backlog,
    digest_of,
    drop_unused_pages,
    expire_backlog,
    expire_page_log,
    load_last_fetch,
    log_backlog,
    log_page,
    save_last_fetch,
    save_page,
)
from islm_watch.store.records import RunStamp, StoredChange, current_records_json, write_list
from islm_watch.store.rollback import checkpoint
from islm_watch.store.versions import recall
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import Run, WatchRow, get_watch, log_run, trim_runs, watch_by_id

_USUAL = Retention()
# A page that gave the same records is as good as the one kept, which is renewed only this often.
GOOD_PAGE_AGE = timedelta(days=1)


def prepare(db: Database, watch: Watch, *, with_memory: bool = False) -> Task:
    """Raises `NotStoredError` for a watch that `watches.sync` has not seen, or that was renamed.

    The revision is read first: if anything read after it is newer, the result is discarded.
    """
    row = get_watch(db, watch.name)
    seen = load_last_fetch(db, row.id)
    settings = _settings_digest(watch)
    unedited = seen.settings_digest == settings
    may_skip = unedited and not _has_more_to_do(db, watch, row)
    return Task(
        watch=watch.name,
        watch_id=row.id,
        revision=row.revision,
        request=watch.request,
        spec=watch.spec,
        ignore=watch.ignore,
        repair=watch.repair,
        timezone=watch.timezone,
        settings_digest=settings,
        known_digest=seen.body_digest if may_skip else None,
        validators=from_json(seen.validators, Validators) if may_skip and seen.validators else None,
        was_ok=unedited and row.status == "ok",
        in_trouble=row.status in ("degraded", "broken", "unavailable"),
        conditions=_conditions(watch),
        follow=watch.follow,
        memory=recall(db, row.id) if with_memory else None,
    )


def _has_more_to_do(db: Database, watch: Watch, row: WatchRow) -> bool:
    """Even on the same pages: a record's page is due, or an address still needs its rules."""
    if watch.request.more_urls and row.status == "degraded":
        return True
    return watch.follow is not None and has_pages_due(db, row.id, watch.follow)


def _settings_digest(watch: Watch) -> str:
    """Of all but the page that decides an outcome, this release included."""
    settings: tuple[object, ...] = (
        __version__,
        watch.spec,
        watch.ignore,
        watch.repair,
        watch.timezone,
    )
    if watch.follow or watch.request.more_urls:
        settings += (watch.follow, addresses_of(watch.request))
    return blake2b((to_json(settings) + _conditions(watch)).encode(), digest_size=8).hexdigest()


def _conditions(watch: Watch) -> str:
    return " ".join(alert.where for alert in watch.alerts if alert.where)


def commit(
    db: Database, watch: Watch, task: Task, performed: Performed, retention: Retention = _USUAL
) -> Report | None:
    """None for a result that is stale or was stored already; then nothing is written."""
    with db.transaction():
        row = watch_by_id(db, task.watch_id)
        if row is None or row.revision != task.revision:
            return None
        report = _store(db, watch, row, task, performed)
        _trim(db, row, performed, retention)
        return report


def including_records(db: Database, report: Report) -> Report:
    """Call it before the watch is checked again."""
    if not report.trusted:
        return report
    return replace(report, records_json=current_records_json(db, report.watch_id))


def _store(db: Database, watch: Watch, row: WatchRow, task: Task, performed: Performed) -> Report:
    at = stamp(performed.checked_at)
    outcome, rules = _judged(db, watch, row, performed)
    changes: list[StoredChange] = []
    count = row.record_count if outcome.trusted else 0
    if outcome.trusted and performed.outcome:
        readings = performed.replayed or [TimedOutcome(performed.checked_at, outcome)]
        _store_rules(db, row, outcome, at)
        changes = _store_lists(db, watch, row, outcome, readings)
        last = readings[-1].outcome
        outcome = replace(outcome, records=last.records, reach=last.reach or outcome.reach)
        store_reach(db, row.id, outcome)
        count = len(outcome.records)
    version = outcome.rule_version if outcome.trusted else row.rule_version
    if outcome.verdict:
        versions.save_verdict(db, row.id, outcome.verdict, rules, version)
    elif version != row.rule_version:
        versions.forget_verdict(db, row.id)
    if watch.keep_pages and (changes or outcome.baseline):
        _keep_pages(db, row, performed, at)
    repair_id, pending = _keep_evidence(db, row, task, performed, outcome, at)
    run = Run(
        row.checks + 1,
        at,
        outcome.status,
        outcome.reason,
        version,
        count,
        len(changes),
        round(performed.seconds, 3),
    )
    log_run(db, row, run, outcome.lost_fields, pending)
    if version != row.rule_version or outcome.new_version:
        refresh_view(db, row.id)
    is_following = watch.follow or outcome.progress
    news = news_of(db, row.id, outcome, changes) if is_following else News(changes, {}, set())
    queued = queue_alerts(
        db,
        watch,
        row.id,
        outcome,
        news.changes,
        rules,
        performed.checked_at,
        repair_id=repair_id,
        unread=news.unread,
        waiting=news.waiting,
    )
    return Report(
        watch=watch.name,
        watch_id=row.id,
        checked_at=at,
        status=outcome.status,
        reason=outcome.reason,
        rule_version=version,
        lost_fields=outcome.lost_fields,
        record_count=count,
        changes=changes,
        rules=rules if changes else None,
        baseline=outcome.baseline,
        repair=outcome.repair,
        repair_id=repair_id,
        question_id=pending if outcome.question else None,
        alerts_queued=queued,
        retry_after=performed.retry_after,
        seconds=performed.seconds,
    )


def _judged(
    db: Database, watch: Watch, row: WatchRow, performed: Performed
) -> tuple[Outcome, RuleTree | None]:
    """The outcome to store, and the rules in force after it."""
    outcome = performed.outcome or _as_before(row)
    if outcome.trusted:
        new = outcome.new_version
        rules = new.rules if new else versions.load_rules(db, row.id, outcome.rule_version)
        problem = rules and condition_problem(watch, rules)
        if not problem:
            return outcome, rules
        outcome = Outcome("broken", problem)
    return outcome, versions.load_rules(db, row.id, row.rule_version)


def _as_before(row: WatchRow) -> Outcome:
    """For a page that reads as the last trusted one did. Its records are in the database."""
    if row.status == "degraded":
        return Outcome("degraded", row.reason, row.rule_version, row.lost_fields)
    return Outcome("ok", None, row.rule_version)


def _store_rules(db: Database, row: WatchRow, outcome: Outcome, at: str) -> None:
    if row.rule_version not in (None, outcome.rule_version):
        checkpoint(db, row, at)
    if outcome.new_version:
        versions.save_version(db, row.id, outcome.new_version, at)
    if outcome.profile and outcome.rule_version:
        versions.save_profile(db, row.id, outcome.rule_version, outcome.profile)


def _store_lists(
    db: Database, watch: Watch, row: WatchRow, outcome: Outcome, readings: list[TimedOutcome]
) -> list[StoredChange]:
    changes = []
    for reading in readings:
        moment = RunStamp(row.id, row.checks + 1, stamp(reading.fetched_at), outcome.rule_version)
        found = reading.outcome
        changes += write_list(db, moment, found.records, found.changes, watch.ignore)
    return changes


def _trim(db: Database, row: WatchRow, performed: Performed, retention: Retention) -> None:
    now = performed.checked_at
    trim_runs(db, row.id, row.checks + 1, _ago(now, retention.runs))
    if expire_page_log(db, row.id, _ago(now, retention.pages)) or performed.documents:
        if row.status == "broken":
            expire_backlog(db, row.id, _ago(now, retention.pages))
        drop_unused_pages(db, row.id)


def _ago(now: datetime, seconds: float) -> str:
    return stamp(now - timedelta(seconds=min(seconds, now.timestamp())))


def _keep_pages(db: Database, row: WatchRow, performed: Performed, at: str) -> None:
    """This check's page, and those from a break that have turned out to hold changes."""
    replayed = [stamp(each.fetched_at) for each in performed.replayed if each.outcome.changes]
    begin_page_log(db, row.id)
    log_backlog(db, row.id, replayed)
    if documents := performed.documents:
        page = save_page(db, row.id, documents, performed.digest or digest_of(documents), at)
        log_page(db, row.id, page, stamp(performed.replayed[-1].fetched_at) if replayed else at)


def _keep_evidence(
    db: Database, row: WatchRow, task: Task, performed: Performed, outcome: Outcome, at: str
) -> tuple[int | None, int | None]:
    """Returns the ids of this check's repair, and of the repair that is pending after it."""
    before = load_last_fetch(db, row.id)
    seen = _with_page(db, row, before, performed, outcome, at)
    if outcome.trusted:
        validators = to_json(performed.validators) if performed.validators else None
        seen = LastFetch(task.settings_digest, performed.digest, validators, *seen[3:])
    else:
        seen = seen.doubted()
    if seen != before:
        save_last_fetch(db, row.id, seen)
    repair_id = _keep_repair(db, row, outcome, before.good_page, seen, at)
    proposal = repair_id if outcome.repair and outcome.repair.state == "pending" else None
    if outcome.question and outcome.trusted and seen.good_page:
        pages = (before.good_page, seen.good_page)
        proposal = repairs.save_repair(
            db, row.id, outcome.question, outcome.verdict, at=at, to_version=None, pages=pages
        )
    return repair_id, _pending_after(db, row, performed, outcome, proposal, at)


def _with_page(
    db: Database, row: WatchRow, seen: LastFetch, performed: Performed, outcome: Outcome, at: str
) -> LastFetch:
    if not performed.documents:
        return seen
    if outcome.trusted:
        clear_backlog(db, row.id)
        if _is_still_good(row, seen, performed, outcome):
            return seen._replace(last_page=None)
    documents = [*performed.documents, *performed.evidence]
    digest = (
        digest_of(documents) if performed.evidence or not performed.digest else performed.digest
    )
    page = save_page(db, row.id, documents, digest, at)
    if outcome.trusted:
        return seen._replace(good_page=page, good_page_at=at, last_page=None)
    if outcome.status == "broken" and row.rule_version:
        add_to_backlog(db, row.id, page, at)
    return seen._replace(last_page=page)


def _is_still_good(row: WatchRow, seen: LastFetch, performed: Performed, outcome: Outcome) -> bool:
    is_evidence = outcome.repair or outcome.question
    if outcome.changes or is_evidence or performed.replayed or not seen.good_page_at:
        return False
    age = performed.checked_at - datetime.fromisoformat(seen.good_page_at)
    return outcome.rule_version == row.rule_version and age < GOOD_PAGE_AGE


def _keep_repair(
    db: Database, row: WatchRow, outcome: Outcome, page_before: int | None, seen: LastFetch, at: str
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
    proposal: int | None,
    at: str,
) -> int | None:
    """A proposal stands through outages, until the watch recovers or another takes its place."""
    is_read = outcome.trusted and performed.outcome
    if proposal is None and (not is_read or _is_still_asked(db, row, outcome)):
        return row.pending_repair
    if row.pending_repair not in (None, proposal):
        repairs.supersede_pending(db, row.id, at, keep=proposal)
    return proposal


def _is_still_asked(db: Database, row: WatchRow, outcome: Outcome) -> bool:
    """Whether the pending repair would take up a field that the watch still does without."""
    if row.pending_repair is None or not outcome.lost_fields:
        return False
    asked = repairs.get_repair(db, row.pending_repair).repair
    found = {rule.name for rule in asked.new_rules.live_fields}
    return asked.from_version == outcome.rule_version and not found.isdisjoint(outcome.lost_fields)
