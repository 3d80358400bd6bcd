"""What is stored, as tables: records, changes and history."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from islm_watch.alerts.describe import describe_change, record_link
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import Database, stamp
from islm_watch.store.errors import NotStoredError
from islm_watch.store.export import (
    ChangeRow,
    WatchFields,
    history_table,
    logged_changes,
    records_table,
)
from islm_watch.store.versions import get_version
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import WatchRow, get_watch, status_at
from islm_watch.tables import (
    Column,
    Item,
    Table,
    export_to_file,
    field_columns,
    local_time,
    own_columns,
    time_column,
)


class Records(NamedTuple):
    table: Table
    caveat: str | None  # why they may not be what the page shows now


@contextmanager
def records(workspace: Workspace, name: str, **filters: Any) -> Iterator[Records]:
    """Each table streams from the database, so it is read inside the `with` block."""
    with workspace.snapshot() as db:
        watch, at = get_watch(db, name), filters.get("at")
        caveat = _caveat_then(db, watch, stamp(at)) if at and watch.trusted_at else _caveat(watch)
        yield Records(records_table(db, name, **filters), caveat)


@contextmanager
def changes(workspace: Workspace, name: str | None, **filters: Any) -> Iterator[Table]:
    with workspace.snapshot() as db:
        yield changes_table(db, name, **filters)


@contextmanager
def history(workspace: Workspace, name: str, **filters: Any) -> Iterator[Table]:
    with workspace.snapshot() as db:
        yield history_table(db, name, **filters)


def to_file(workspace: Workspace, name: str, what: str, path: Path) -> None:
    """All of a watch's "records", "changes" or "history", in the format of the file's suffix."""
    tables: dict[str, Callable[[Database, str], Table]]
    tables = {"records": records_table, "changes": changes_table, "history": history_table}
    with workspace.snapshot() as db:
        export_to_file(tables[what](db, name), path)


def view(workspace: Workspace, name: str) -> str:
    """The name of the watch's SQL view, which is made if need be."""
    with workspace.database() as db:
        watch = get_watch(db, name)
        if made := refresh_view(db, watch.id, requested=True):
            return made
    why = "the name is taken" if watch.rule_version else "no check of it has succeeded"
    raise NotStoredError(f"{watch.name} has no view: {why}")


def _caveat_then(db: Database, watch: WatchRow, at: str) -> str | None:
    began = get_version(db, watch, 1).created_at
    if at < began:
        return f"{watch.name} was first read at {local_time(began)}."
    if (status := status_at(db, watch.id, at)) in ("broken", "unavailable"):
        return f"{watch.name} was {status} then: these are the last records that were read before."
    return None


def _caveat(watch: WatchRow) -> str | None:
    if watch.trusted_at is None:
        return f"No check of {watch.name} has succeeded yet."
    if watch.status in ("broken", "unavailable"):
        when = local_time(watch.trusted_at)
        return f"{watch.name} is {watch.status}: these records are from {when}."
    if watch.lost_fields:
        return f"{watch.name} is degraded: the page no longer has {', '.join(watch.lost_fields)}."
    return None


def changes_table(
    db: Database,
    name: str | None,
    *,
    where: str | None = None,
    since: datetime | None = None,
    last: int | None = None,
    **selection: Any,
) -> Table:
    """Oldest first. One watch's table also has a column for each field, and for its old value."""
    found: Iterable[ChangeRow]
    found = logged_changes(
        db, name, where=where, since=since, newest_first=last is not None, **selection
    )
    if last is not None:
        found = reversed(list(islice(found, last)))
    fields = _fields(WatchFields(db, get_watch(db, name))) if name else []
    first = own_columns(["id", "at", "watch", "kind", "summary"], fields)
    columns = [*first, *fields, *own_columns(["key"] if name else ["link", "key"], fields)]
    shown = [time_column("time", "at"), *own_columns([] if name else ["watch"], [])]
    return Table(map(_item, found), columns, [*shown, Column("change", itemgetter("summary"))])


def _fields(shape: WatchFields) -> list[Column]:
    names = shape.value_names(shape.fields)
    # A shop may well have a field `old_price`; then the price before is `old.price`.
    prefix = "old." if any(f"old_{name}" in names for name in names) else "old_"
    return [*field_columns(names), *field_columns(names, "old", prefix)]


def _item(logged: ChangeRow) -> Item:
    change = logged.change
    return {
        "id": logged.id,
        "at": logged.at,
        "watch": logged.shape.watch.name,
        "kind": change.kind,
        "key": change.key,
        "old": change.old,
        "values": change.values,
        "summary": describe_change(change, logged.rules),
        "link": record_link(change.raw, logged.rules),
    }
