"""Each watch's row: how it is configured, its health, and the log of its checks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from islm_watch.check.model import TRUSTED
from islm_watch.config.problems import closest
from islm_watch.errors import IslmWatchError
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError
from islm_watch.store.views import refresh_view

RECENT_RUNS = 30  # the width of the dashboard's strip
# A run's letter in `recent`. An `ok` run with changes is "c".
RUN_LETTERS = {"ok": "o", "repaired": "r", "degraded": "d", "broken": "b", "unavailable": "u"}
CHANGED_LETTER = "c"
UNREAD = "NOT seen AND NOT slid_off"  # as the index `unread_changes` spells it
RUNS_KEPT = 200  # at most, a watch; what changed is in `changes` and `repairs`, for ever
_SETTINGS = ("id", "name", "url", "tags", "enabled", "paused")  # these outlive a `forget`


class Listing(NamedTuple):
    """What the config says of a watch, kept so that readers need not parse the YAML."""

    name: str
    url: str
    tags: Sequence[str] = ()
    enabled: bool = True


class WatchRow(Struct, frozen=True, gc=False):
    """The columns are described in `schema`."""

    id: int
    name: str
    url: str
    tags_json: str
    enabled: int
    configured: int
    status: str
    reason: str | None
    status_since: str | None
    paused: int
    failures: int
    checks: int
    checked_at: str | None
    trusted_at: str | None
    changed_at: str | None
    record_count: int
    rule_version: int | None
    lost_fields_json: str
    pending_repair: int | None
    recent: str
    revision: int
    seq: int
    unread: int = 0

    @property
    def tags(self) -> list[str]:
        return from_json(self.tags_json, list[str])

    @property
    def lost_fields(self) -> list[str]:
        return from_json(self.lost_fields_json, list[str])


def all_watches(db: Database) -> Iterator[WatchRow]:
    return (WatchRow(*row) for row in db.rows("SELECT * FROM watches ORDER BY name"))


def find_watch(db: Database, name: str) -> WatchRow | None:
    row = db.row("SELECT * FROM watches WHERE name = ?", [name])
    return None if row is None else WatchRow(*row)


def watch_by_id(db: Database, watch_id: int) -> WatchRow | None:
    row = db.row("SELECT * FROM watches WHERE id = ?", [watch_id])
    return None if row is None else WatchRow(*row)


def get_watch(db: Database, name: str) -> WatchRow:
    """Raises `NotStoredError`, which suggests a name."""
    if watch := find_watch(db, name):
        return watch
    close = closest(name, [row[0] for row in db.rows("SELECT name FROM watches")])
    hint = f"did you mean {close}?" if close else "a new watch needs a `check` first"
    raise NotStoredError(f"nothing is stored for a watch named {name}; {hint}")


def register(db: Database, listings: Iterable[Listing]) -> None:
    """Give each configured watch a row, and mark all others as taken out. Writes what differs."""
    wanted = {(w.name, w.url, to_json(w.tags), int(w.enabled)) for w in listings}
    query = "SELECT name, url, tags, enabled FROM watches WHERE configured"
    stored = {tuple(row) for row in db.rows(query)}
    if wanted == stored:
        return
    with db.transaction():
        db.execute_many(
            "UPDATE watches SET configured = 0 WHERE name = ?", [row[:1] for row in stored - wanted]
        )
        db.execute_many(
            """INSERT INTO watches (name, url, tags, enabled) VALUES (?, ?, ?, ?)
            ON CONFLICT (name) DO UPDATE
            SET name = excluded.name, url = excluded.url, tags = excluded.tags,
                enabled = excluded.enabled, configured = 1""",
            sorted(wanted - stored),
        )


def set_paused(db: Database, name: str, paused: bool) -> None:
    db.table("watches").update(get_watch(db, name).id, {"paused": paused})


def mark_watch_read(db: Database, watch_id: int | None, up_to: int | None) -> int:
    """Of one watch or of all. Returns how many changes were unread."""
    return db.execute(
        f"""UPDATE changes SET seen = 1 WHERE {UNREAD}
        AND (:watch IS NULL OR watch_id = :watch) AND (:last IS NULL OR id <= :last)""",
        {"watch": watch_id, "last": up_to},
    ).rowcount


def mark_changes_read(db: Database, ids: Collection[int], read: bool) -> None:
    db.execute_many("UPDATE changes SET seen = ? WHERE id = ?", [(read, id_) for id_ in ids])


def paused_names(db: Database) -> set[str]:
    return {row[0] for row in db.rows("SELECT name FROM watches WHERE paused")}


class Run(NamedTuple):
    number: int
    at: str
    status: str
    reason: str | None
    rule_version: int | None
    record_count: int
    change_count: int
    seconds: float


def trim_runs(db: Database, watch_id: int, last: int, oldest: str) -> None:
    db.execute(
        """DELETE FROM runs WHERE watch_id = :watch AND number < (SELECT number FROM runs
        WHERE watch_id = :watch AND number > :first AND at >= :oldest ORDER BY number LIMIT 1)""",
        {"watch": watch_id, "first": last - RUNS_KEPT, "oldest": oldest},
    )


def status_at(db: Database, watch_id: int, at: str) -> str | None:
    """Of the last check by then, as far as the log of checks reaches back."""
    query = "SELECT status FROM runs WHERE watch_id = ? AND at <= ? ORDER BY number DESC LIMIT 1"
    status: str | None = db.value(query, [watch_id, at])
    return status


def log_run(
    db: Database, watch: WatchRow, run: Run, lost_fields: list[str], pending_repair: int | None
) -> None:
    """Also moves the revision on, so that a result which began before this one is discarded."""
    db.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [watch.id, *run])
    trusted = run.status in TRUSTED
    changed = run.status == "ok" and run.change_count
    letter = CHANGED_LETTER if changed else RUN_LETTERS[run.status]
    db.execute(
        """UPDATE watches SET status = ?, reason = ?, checks = ?, checked_at = ?, status_since = ?,
        failures = ?, trusted_at = ?, changed_at = ?, record_count = ?, rule_version = ?,
        lost_fields = ?, pending_repair = ?, recent = ?, revision = revision + 1 WHERE id = ?""",
        [
            run.status,
            run.reason,
            run.number,
            run.at,
            watch.status_since if run.status == watch.status else run.at,
            0 if trusted else watch.failures + 1,
            run.at if trusted else watch.trusted_at,
            run.at if run.change_count else watch.changed_at,
            run.record_count if trusted else watch.record_count,
            run.rule_version,
            to_json(lost_fields) if trusted else watch.lost_fields_json,
            pending_repair,
            (watch.recent + letter)[-RECENT_RUNS:],
            watch.id,
        ],
    )


class NameTakenError(IslmWatchError):
    """Another watch's history is stored under the name."""


class RowCounts(NamedTuple):
    records: int
    changes: int
    repairs: int


def row_counts(db: Database, watch_id: int) -> RowCounts:
    own = ("watch_id = ?", [watch_id])
    return RowCounts(*(db.table(table).count_where(*own) for table in RowCounts._fields))


def rename_stored(db: Database, watch: WatchRow, name: str) -> None:
    """A row that has the name already gives way only if it has no history of its own."""
    with db.transaction():
        other = find_watch(db, name)
        if other and other.id != watch.id:
            held = row_counts(db, other.id)
            if held.changes or held.repairs or (held.records and not other.configured):
                raise NameTakenError(
                    f"a history is stored under {other.name} already; "
                    f"`islm-watch forget {other.name}` deletes it"
                )
            _delete(db, other)
        revision = db.table("watches").get(watch.id)["revision"]
        db.table("watches").update(watch.id, {"name": name, "revision": revision + 1})
        refresh_view(db, watch.id)


def forget_stored(db: Database, watch: WatchRow, *, keep_listed: bool) -> None:
    """With `keep_listed`, the watch stays as a new one, whose next check is its baseline."""
    db.execute("PRAGMA secure_delete = ON")  # its pages may have been behind a login
    with db.transaction():
        row = db.table("watches").get(watch.id)
        _delete(db, watch)
        if keep_listed:
            settings = {name: row[name] for name in _SETTINGS}
            db.table("watches").insert(settings | {"revision": row["revision"] + 1})


def _delete(db: Database, watch: WatchRow) -> None:
    from islm_watch.store.alert_state import pass_to_twins  # commands that only read do without

    pass_to_twins(db, watch.id)
    db.table("watches").delete(watch.id)
    refresh_view(db, watch.id)
