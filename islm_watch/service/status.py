"""Each watch's health, from the config, the database and the daemon. It writes nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from islm_watch.alerts.compose import public_url
from islm_watch.config.model import Watch
from islm_watch.config.problems import ConfigError, UnknownWatchError
from islm_watch.service.workspace import Workspace
from islm_watch.store import outbox
from islm_watch.store.daemon_state import DaemonState
from islm_watch.store.database import Database, stamp
from islm_watch.store.schedule import load_schedule
from islm_watch.store.watches import WatchRow, all_watches

TROUBLE = ("broken", "unavailable", "degraded")

State: TypeAlias = Literal["active", "paused", "disabled", "unconfigured"]


class WatchStatus(Struct):
    """As `status --json` prints it."""

    watch: str
    status: str = "new"
    records: int = 0
    lost_fields: list[str] = []
    reason: str | None = None
    rule_version: int | None = None
    checked_at: str | None = None
    status_since: str | None = None
    changed_at: str | None = None
    pending_repair: int | None = None
    next_check: str | None = None
    url: str = ""
    tags: list[str] = []
    state: State = "active"
    alerts_waiting: int = 0
    delivery_error: str | None = None
    daemon: str = "stopped"
    unread: int = 0
    next_digest: str | None = None  # when the alerts that it holds go out


class Overview(NamedTuple):
    watches: list[WatchStatus]  # trouble first
    failing: list[outbox.Failing]
    daemon: DaemonState | None
    config_error: ConfigError | None  # the watches are then those that the database knows

    @property
    def healthy(self) -> bool:
        """A watch that is not being checked keeps its last status, which fails no health check."""
        active = [watch for watch in self.watches if watch.state == "active"]
        daemon_trouble = self.daemon and self.daemon.problem
        return not daemon_trouble and not any(watch.status in TROUBLE for watch in active)


def overview(
    workspace: Workspace, names: Sequence[str] = (), *, config_expected: bool = False
) -> Overview:
    """With `config_expected`, it is an error to find neither a config nor a database."""
    configured, error = _configured(workspace, config_expected)
    daemon = workspace.daemon()
    with workspace.database() as db, db.snapshot():
        watches = _chosen(_watches(db, configured), names)
        failing = outbox.failing(db, {w.watch for w in watches if w.state != "unconfigured"})
        waiting, releases = outbox.counts(db), outbox.next_releases(db)
        due = {each.name: each.due for each in load_schedule(db)} if daemon else {}
    errors = {name: f"{d.label}: {d.error}" for d in failing for name in d.alerts}
    for entry in watches:
        name = entry.watch
        if name in due and entry.state == "active":
            entry.next_check = stamp(datetime.fromtimestamp(due[name], UTC))
        if name in releases:
            entry.next_digest = stamp(datetime.fromtimestamp(releases[name], UTC))
        entry.alerts_waiting, entry.delivery_error = waiting.get(name, 0), errors.get(name)
        entry.daemon = "stopped" if daemon is None else daemon.problem or "running"
    watches.sort(key=lambda w: (w.state == "unconfigured", w.status not in TROUBLE))
    return Overview(watches, failing, daemon, error)


def stored_watches(workspace: Workspace) -> list[WatchRow]:
    with workspace.database() as db:
        return list(all_watches(db))


def _configured(
    workspace: Workspace, expected: bool
) -> tuple[dict[str, Watch] | None, ConfigError | None]:
    """None where the database must say which watches are configured."""
    has_database = workspace.db_path.exists()
    if not workspace.has_config and (has_database or not expected):
        return None, None
    try:
        return workspace.config().watches, None
    except ConfigError as error:
        if not has_database:
            raise
        return None, error


def _watches(db: Database, configured: dict[str, Watch] | None) -> list[WatchStatus]:
    rows = {row.name.casefold(): row for row in all_watches(db)}
    if configured is None:
        return [_stored(row, bool(row.configured)) for row in rows.values()]
    listed = [_listed(watch, rows.pop(name.casefold(), None)) for name, watch in configured.items()]
    return listed + [_stored(row, False) for row in rows.values()]


def _listed(watch: Watch, row: WatchRow | None) -> WatchStatus:
    entry = _stored(row, True) if row else WatchStatus(watch.name)
    entry.url, entry.tags = public_url(watch), list(watch.tags)
    entry.state = _state(True, watch.enabled, bool(row and row.paused))
    return entry


def _stored(row: WatchRow, configured: bool) -> WatchStatus:
    return WatchStatus(
        watch=row.name,
        status=row.status,
        records=row.record_count,
        lost_fields=row.lost_fields,
        reason=row.reason,
        rule_version=row.rule_version,
        checked_at=row.checked_at,
        status_since=row.status_since,
        changed_at=row.changed_at,
        pending_repair=row.pending_repair,
        unread=row.unread,
        url=row.url,
        tags=row.tags,
        state=_state(configured, bool(row.enabled), bool(row.paused)),
    )


def _state(configured: bool, enabled: bool, paused: bool) -> State:
    if not configured:
        return "unconfigured"
    return "disabled" if not enabled else "paused" if paused else "active"


def _chosen(watches: list[WatchStatus], names: Sequence[str]) -> list[WatchStatus]:
    by_name = {entry.watch.casefold(): entry for entry in watches}
    for name in names:
        if name.casefold() not in by_name:
            raise UnknownWatchError(name, [entry.watch for entry in watches])
    return [by_name[name] for name in dict.fromkeys(map(str.casefold, names))] or watches
