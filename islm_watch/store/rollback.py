"""Return a watch to an earlier rule version, and withdraw all that was written since."""

from typing import Any, NamedTuple

from islm_watch.errors import IslmWatchError
from islm_watch.serial import to_json
from islm_watch.store import alert_state, repairs
from islm_watch.store.database import Database
from islm_watch.store.pages import (
    LastFetch,
    add_to_backlog,
    clear_backlog,
    kept_pages,
    load_last_fetch,
    load_page,
    pack,
    save_last_fetch,
    unpack,
)
from islm_watch.store.repairs import StoredRepair
from islm_watch.store.versions import all_versions, get_version
from islm_watch.store.watches import WatchRow

_RESTORED = "position, data, raw, first_data, changed_at"


class RollbackError(IslmWatchError):
    """There is no version to go back to."""


class Rollback(NamedTuple):
    watch: str
    from_version: int
    to_version: int
    records_withdrawn: int
    changes_withdrawn: int


def checkpoint(db: Database, watch: WatchRow, at: str) -> None:
    """Keep the list as the active version leaves it. Call it before another one writes."""
    query = f"SELECT {_RESTORED}, id FROM records WHERE watch_id = ? AND position IS NOT NULL"
    rows = [tuple(row) for row in db.rows(query, [watch.id])]
    db.execute(
        """UPDATE rule_versions SET left_run = ?, left_at = ?, left_records = ?, replaced_at = ?
        WHERE watch_id = ? AND number = ?""",
        [watch.checks, watch.trusted_at, pack(rows), at, watch.id, watch.rule_version],
    )


def roll_back(db: Database, watch: WatchRow, to: int | None, at: str) -> Rollback:
    """Inside the caller's transaction. By default, to the version that was in use before."""
    active = get_version(db, watch).version
    number = _target(db, watch, to)
    left_run, left_at, left_records = db.execute(
        """SELECT left_run, left_at, left_records FROM rule_versions
        WHERE watch_id = ? AND number = ?""",
        [watch.id, number],
    ).fetchone()
    since = [watch.id, left_run]
    changes = db.execute("DELETE FROM changes WHERE watch_id = ? AND run > ?", since).rowcount
    records = db.execute("DELETE FROM records WHERE watch_id = ? AND first_run > ?", since).rowcount
    alert_state.withdraw(db, watch.id, left_run)
    count = _restore_records(db, watch.id, unpack(left_records, list[list[Any]]), at)
    undone = _retire_versions(db, watch, number, left_run)
    first = _undo_repairs(db, watch, number, undone, at)
    _keep_misread_pages(db, watch, first, left_at)
    _mark_broken(db, watch, number, count, at)
    return Rollback(watch.name, active.number, number, records, changes)


def _target(db: Database, watch: WatchRow, to: int | None) -> int:
    number = to or db.value(
        """SELECT number FROM rule_versions WHERE watch_id = ? AND number != ?
        AND NOT rolled_back ORDER BY left_run DESC LIMIT 1""",
        [watch.id, watch.rule_version],
    )
    if number is None:
        raise RollbackError(f"{watch.name} has no earlier rule version to go back to")
    target, active = get_version(db, watch, number), get_version(db, watch)
    if number == watch.rule_version:
        raise RollbackError(f"{watch.name} is on rule version {number} already")
    if target.rolled_back:
        raise RollbackError(f"version {number} of {watch.name} was itself rolled back")
    if target.version.spec_digest != active.version.spec_digest:
        raise RollbackError(
            f"the rules of {watch.name} were edited after version {number}; undo that in the YAML "
            f"(`islm-watch rules {watch.name} --version {number}` shows what they were)"
        )
    return int(number)


def _restore_records(db: Database, watch_id: int, rows: list[list[Any]], at: str) -> int:
    """Those in `rows` are current again; all others are gone, as their last change left them."""
    db.execute(
        """UPDATE records SET position = NULL, (gone_at, changed_at, data, raw) = (
            SELECT ifnull(c.at, coalesce(records.gone_at, :at)), c.at,
                ifnull(c.data, records.data), ifnull(c.raw, records.raw)
            FROM (SELECT 1) LEFT JOIN changes c ON c.id = (
                SELECT max(id) FROM changes WHERE watch_id = :watch AND key = records.key))
        WHERE watch_id = :watch""",
        {"watch": watch_id, "at": at},
    )
    query = f"UPDATE records SET ({_RESTORED}) = (?, ?, ?, ?, ?), gone_at = NULL WHERE id = ?"
    db.execute_many(query, rows)
    return len(rows)


def _retire_versions(db: Database, watch: WatchRow, target: int, left_run: int) -> set[int]:
    """Every version that was in use after the target; none of them is proposed again."""
    query = "SELECT number FROM rule_versions WHERE watch_id = ? AND (left_run > ? OR number = ?)"
    undone = {row[0] for row in db.rows(query, [watch.id, left_run, watch.rule_version])}
    db.execute_many(
        """UPDATE rule_versions SET rolled_back = 1, left_records = NULL
        WHERE watch_id = ? AND number = ?""",
        [(watch.id, number) for number in undone],
    )
    prints = {s.version.number: s.version.rules.fingerprint for s in all_versions(db, watch.id)}
    for fingerprint in {prints[number] for number in undone} - {prints[target]}:
        repairs.reject_rules(db, watch.id, fingerprint)
    return undone


def _undo_repairs(
    db: Database, watch: WatchRow, target: int, undone: set[int], at: str
) -> StoredRepair | None:
    """Returns the one that led away from the target."""
    repairs.supersede_pending(db, watch.id, at)
    in_effect = [
        stored
        for stored in repairs.all_repairs(db, watch.id)
        if stored.to_version in undone and stored.state in ("applied", "approved")
    ]
    for stored in in_effect:
        repairs.decide(db, stored.id, "rolled back", at)
    return next((s for s in in_effect if s.repair.from_version == target), None)


def _keep_misread_pages(
    db: Database, watch: WatchRow, repair: StoredRepair | None, since: str
) -> None:
    """They wait in the backlog for better rules, as if the watch had been broken."""
    seen = load_last_fetch(db, watch.id)
    misread = []
    if repair and repair.page_after:
        misread.append((load_page(db, repair.page_after).fetched_at, repair.page_after))
    if seen.good_page and seen.good_page_at:
        misread.append((seen.good_page_at, seen.good_page))
    misread += [(kept.fetched_at, kept.page_id) for kept in kept_pages(db, watch.id)]
    clear_backlog(db, watch.id)
    for fetched_at, page_id in misread:
        if fetched_at >= since:
            add_to_backlog(db, watch.id, page_id, fetched_at)
    good_page = repair.page_before if repair else None
    last_page = seen.last_page or seen.good_page
    save_last_fetch(db, watch.id, LastFetch(good_page=good_page, last_page=last_page))


def _mark_broken(db: Database, watch: WatchRow, version: int, count: int, at: str) -> None:
    """The restored rules failed on the page as it was last seen, so they vouch for nothing yet."""
    db.execute("DELETE FROM verdicts WHERE watch_id = ?", [watch.id])
    db.execute(
        """UPDATE watches SET status = 'broken', reason = ?, status_since = ?, rule_version = ?,
        record_count = ?, lost_fields = ?, pending_repair = NULL, revision = revision + 1,
        changed_at = (SELECT max(at) FROM changes WHERE watch_id = watches.id) WHERE id = ?""",
        [
            f"rolled back to rule version {version}, and not checked since",
            at,
            version,
            count,
            to_json(get_version(db, watch, version).version.rules.lost_fields),
            watch.id,
        ],
    )
