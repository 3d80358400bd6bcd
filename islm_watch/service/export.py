"""What is stored, as tables: records, changes and history."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from operator import itemgetter

from islm_watch.alerts.describe import describe_change, record_link
from islm_watch.store.database import Database
from islm_watch.store.export import ChangeRow, WatchFields, logged_changes
from islm_watch.store.watches import get_watch
from islm_watch.tables import Column, Item, Table, field_columns, own_columns, time_column


def changes_table(
    db: Database,
    name: str | None,
    *,
    where: str | None = None,
    since: datetime | None = None,
    last: int | None = None,
) -> Table:
    """Oldest first. One watch's table also has a column for each field, and for its old value."""
    changes: Iterable[ChangeRow]
    changes = logged_changes(db, name, where=where, since=since, newest_first=last is not None)
    if last is not None:
        changes = reversed(list(islice(changes, last)))
    fields = _fields(WatchFields(db, get_watch(db, name))) if name else []
    first = own_columns(["id", "at", "watch", "kind", "summary"], fields)
    columns = [*first, *fields, *own_columns(["key"] if name else ["link", "key"], fields)]
    shown = [time_column("time", "at"), *own_columns([] if name else ["watch"], [])]
    return Table(map(_item, changes), columns, [*shown, Column("change", itemgetter("summary"))])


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
