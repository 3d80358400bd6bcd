"""What is stored, as tables: records, changes and history."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from islm_watch.alerts.describe import describe_change, record_link
from islm_watch.config.conditions import ConditionError
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import Database, stamp
from islm_watch.store.errors import NotStoredError
from islm_watch.store.export import (
    RECORD_COLUMNS,
    ChangeRow,
    WatchFields,
    history_table,
    logged_changes,
    records_table,
)
from islm_watch.store.versions import get_version
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import WatchRow, all_watches, get_watch, status_at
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
def records(
    workspace: Workspace, name: str | None, *, tag: str | None = None, **filters: Any
) -> Iterator[Records]:
    """Each table streams from the database, so it is read inside the `with` block."""
    with workspace.snapshot() as db:
        watches = _tagged(workspace, db, tag) if tag else [get_watch(db, name or "")]
        at = filters.get("at")
        caveats = (
            _caveat_then(db, w, stamp(at)) if at and w.trusted_at else _caveat(w) for w in watches
        )
        table = (
            _joined(db, watches, filters) if tag else records_table(db, watches[0].name, **filters)
        )
        yield Records(table, "\n".join(filter(None, caveats)) or None)


@contextmanager
def changes(
    workspace: Workspace, name: str | None, *, tag: str | None = None, **filters: Any
) -> Iterator[Table]:
    with workspace.snapshot() as db:
        yield changes_table(db, name, tagged=_tagged(workspace, db, tag) if tag else (), **filters)


@contextmanager
def history(workspace: Workspace, name: str, **filters: Any) -> Iterator[Table]:
    with workspace.snapshot() as db:
        yield history_table(db, name, **filters)


def to_file(workspace: Workspace, name: str, what: str, path: Path, **filters: Any) -> None:
    """A watch's "records", "changes" or "history", in the format of the file's suffix."""
    if what == "records":
        with records(workspace, name, **filters) as found:
            export_to_file(found.table, path)
        return
    with (changes if what == "changes" else history)(workspace, name, **filters) as table:
        export_to_file(table, path)


def _tagged(workspace: Workspace, db: Database, tag: str) -> list[WatchRow]:
    """By the config where there is one, so that a new tag counts before the next check."""
    rows = {row.name.casefold(): row for row in all_watches(db)}
    tags: dict[str, Sequence[str]] = {n: row.tags for n, row in rows.items() if row.configured}
    if workspace.has_config:
        tags = {name.casefold(): w.tags for name, w in workspace.config().watches.items()}
    names = [name for name, own in tags.items() if tag.casefold() in map(str.casefold, own)]
    if not names:
        known = ", ".join(sorted({each for own in tags.values() for each in own}))
        raise NotStoredError(f"no watch has the tag {tag}" + (known and f"; the tags are {known}"))
    if not (found := [rows[name] for name in names if name in rows]):
        raise NotStoredError(f"no watch with the tag {tag} has been checked yet")
    return found


def _joined(db: Database, watches: Sequence[WatchRow], filters: dict[str, Any]) -> Table:
    """With the columns of them all. A `where` passes over the watches that lack its fields."""
    tables, errors = {}, []
    for watch in watches:
        try:
            tables[watch.name] = records_table(db, watch.name, **filters)
        except ConditionError as error:
            errors.append(error)
    if errors and not any(table.shown for table in tables.values()):
        raise errors[0]
    items = ({"watch": name} | item for name, table in tables.items() for item in table.items)
    # Each table ends with the same few columns of ours.
    fields = field_columns(
        dict.fromkeys(c.name for t in tables.values() for c in t.columns[: -len(RECORD_COLUMNS)])
    )
    # Each table's first columns are its most telling, so they come first here too.
    ranks = zip_longest(*(table.shown for table in tables.values()))
    shown = list({column.name: column for rank in ranks for column in rank if column}.values())
    columns = [*own_columns(["watch"], fields), *fields, *own_columns(RECORD_COLUMNS, fields)]
    return Table(items, columns, [*own_columns(["watch"], shown), *shown])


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
    tagged: Sequence[WatchRow] = (),
    **selection: Any,
) -> Table:
    """Oldest first. That of a watch or a tag also has a column for each field and its old value."""
    found: Iterable[ChangeRow]
    selection["among"] = [watch.id for watch in tagged] or None
    found = logged_changes(
        db, name, where=where, since=since, newest_first=last is not None, **selection
    )
    if last is not None:
        found = reversed(list(islice(found, last)))
    fields = _fields([WatchFields(db, w) for w in ([get_watch(db, name)] if name else tagged)])
    first = own_columns(["id", "at", "watch", "kind", "summary"], fields)
    columns = [
        *first,
        *fields,
        *own_columns(
            ["key"] if name or "link" in [c.name for c in fields] else ["link", "key"], fields
        ),
    ]
    shown = [time_column("time", "at"), *own_columns([] if name else ["watch"], [])]
    return Table(map(_item, found), columns, [*shown, Column("change", itemgetter("summary"))])


def _fields(shapes: Sequence[WatchFields]) -> list[Column]:
    names = dict.fromkeys(name for shape in shapes for name in shape.value_names(shape.fields))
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
