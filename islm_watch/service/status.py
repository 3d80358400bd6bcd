"""Gather what `status` tells: from the config, the database and the daemon. It writes nothing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from islm_watch.alerts.compose import public_url
from islm_watch.cli.options import Locations
from islm_watch.config.load import load_config
from islm_watch.config.model import Watch
from islm_watch.config.paths import config_files, config_path, database_path
from islm_watch.config.problems import ConfigError, UnknownWatchError
from islm_watch.store import outbox
from islm_watch.store.daemon_state import DaemonState, running_daemon
from islm_watch.store.database import Database, open_database, stamp
from islm_watch.store.schedule import load_schedule
from islm_watch.store.watches import WatchRow, all_watches
from islm_watch.tables import Item

TROUBLE = ("broken", "unavailable", "degraded")


class Overview(NamedTuple):
    watches: list[Item]  # trouble first
    failing: list[outbox.Failing]
    daemon: DaemonState | None
    config_error: ConfigError | None  # the watches are then those that the database knows

    @property
    def healthy(self) -> bool:
        """A watch that is not being checked keeps its last status, which fails no health check."""
        active = [watch for watch in self.watches if watch["state"] == "active"]
        daemon_trouble = self.daemon and self.daemon.problem
        return not daemon_trouble and not any(watch["status"] in TROUBLE for watch in active)


def overview(locations: Locations, names: Sequence[str] = ()) -> Overview:
    path = database_path(*locations)
    configured, error = _configured(locations, has_database=path.exists())
    daemon = running_daemon(path)
    with open_database(path, create=False) as db, db.snapshot():
        watches = _chosen(_watches(db, configured), names)
        failing = outbox.failing(db, {w["watch"] for w in watches if w["state"] != "unconfigured"})
        waiting = outbox.counts(db)
        due = {each.name: each.due for each in load_schedule(db)} if daemon else {}
    errors = {name: f"{d.label}: {d.error}" for d in failing for name in d.alerts}
    for watch in watches:
        name = watch["watch"]
        if name in due and watch["state"] == "active":
            watch["next_check"] = stamp(datetime.fromtimestamp(due[name], UTC))
        watch |= {"alerts_waiting": waiting.get(name, 0), "delivery_error": errors.get(name)}
        watch["daemon"] = "stopped" if daemon is None else daemon.problem or "running"
    watches.sort(key=lambda w: (w["state"] == "unconfigured", w["status"] not in TROUBLE))
    return Overview(watches, failing, daemon, error)


def _configured(
    locations: Locations, has_database: bool
) -> tuple[dict[str, Watch] | None, ConfigError | None]:
    """None where the database must say which watches are configured."""
    path = config_path(locations.config)
    if not config_files(path) and (has_database or not locations.config):
        return None, None
    try:
        return load_config(path).watches, None
    except ConfigError as error:
        if not has_database:
            raise
        return None, error


def _watches(db: Database, configured: dict[str, Watch] | None) -> list[Item]:
    rows = {row.name.casefold(): row for row in all_watches(db)}
    if configured is None:
        return [_stored(row, bool(row.configured)) for row in rows.values()]
    listed = [_listed(watch, rows.pop(name.casefold(), None)) for name, watch in configured.items()]
    return listed + [_stored(row, False) for row in rows.values()]


def _listed(watch: Watch, row: WatchRow | None) -> Item:
    state = _state(True, watch.enabled, bool(row and row.paused))
    settings = {"url": public_url(watch), "tags": list(watch.tags), "state": state}
    return _health(row.name if row else watch.name, row) | settings


def _stored(row: WatchRow, configured: bool) -> Item:
    state = _state(configured, bool(row.enabled), bool(row.paused))
    return _health(row.name, row) | {"url": row.url, "tags": row.tags, "state": state}


def _state(configured: bool, enabled: bool, paused: bool) -> str:
    if not configured:
        return "unconfigured"
    return "disabled" if not enabled else "paused" if paused else "active"


def _health(name: str, row: WatchRow | None) -> Item:
    stored = (
        "reason",
        "rule_version",
        "checked_at",
        "status_since",
        "changed_at",
        "pending_repair",
    )
    return {
        "watch": name,
        "status": row.status if row else "new",
        "records": row.record_count if row else 0,
        "lost_fields": row.lost_fields if row else [],
        **{column: getattr(row, column, None) for column in stored},
        "next_check": None,
    }


def _chosen(watches: list[Item], names: Sequence[str]) -> list[Item]:
    by_name = {watch["watch"].casefold(): watch for watch in watches}
    for name in names:
        if name.casefold() not in by_name:
            raise UnknownWatchError(name, [watch["watch"] for watch in watches])
    return [by_name[name] for name in dict.fromkeys(map(str.casefold, names))] or watches
