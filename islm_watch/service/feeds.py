"""A watch's changes as an Atom feed, with one entry a change."""

from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from islm_watch.alerts.atom import Entry, atom
from islm_watch.alerts.describe import MAX_TITLE, as_text, describe_change, record_link, shorten
from islm_watch.config.model import Watch
from islm_watch.config.secrets import HIDDEN, UnsetVariableError, redact, resolve
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import Database
from islm_watch.store.export import ChangeRow, logged_changes
from islm_watch.store.watches import get_watch
from islm_watch.tables import replace_file

ENTRIES = 200  # the newest; days of a busy list, and still a small file to poll
_NEVER = "1970-01-01T00:00:00Z"


def feed(workspace: Workspace, name: str | None, **filters: Any) -> str:
    with workspace.snapshot() as db:
        return atom_feed(db, name, **filters)


def atom_feed(
    db: Database,
    name: str | None,
    *,
    where: str | None = None,
    since: datetime | None = None,
    last: int = ENTRIES,
) -> str:
    """Of one watch, or of all. The same changes always give the same text."""
    with db.snapshot():
        changes = logged_changes(db, name, where=where, since=since, newest_first=True)
        # A record that only slid off a rolling list is no news to a reader.
        news = islice((logged for logged in changes if not logged.change.slid_off), last)
        entries = [_entry(logged, with_watch=name is None) for logged in news]
        watch = get_watch(db, name) if name else None
        first = "SELECT min(created_at) FROM rule_versions"
        began = db.value(f"{first} WHERE watch_id = ?", [watch.id]) if watch else db.value(first)
    updated = max((entry.updated for entry in entries), default=began or _NEVER)
    if watch is None:
        return atom(f"all:{began}", "islm-watch", None, updated, entries)
    return atom(f"{watch.id}:{began}", watch.name, _page(watch.url), updated, entries)


def write_feed(db: Database, watch: Watch, changed: bool) -> str | None:
    """Keep the watch's `feed:` file current. Returns a warning where it cannot be written."""
    if not watch.feed:
        return None
    try:
        path = Path(resolve(watch.feed))
        if changed or _is_stale(db, watch.name, path):
            text = atom_feed(db, watch.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, lambda file: file.write(text))
    except OSError as error:
        return f"cannot write the feed {watch.feed}: {error.strerror}"
    except UnsetVariableError as error:
        return f"cannot write the feed {watch.feed}: {error}"
    return None


def _is_stale(db: Database, name: str, path: Path) -> bool:
    """As after a kill between storing a change and writing the file, or after a rollback."""
    if not path.exists():
        return True
    watch = get_watch(db, name)
    changed_at = max(watch.changed_at or _NEVER, watch.status_since or _NEVER)
    # Stamps are cut to the second, so a file written within that second may be the earlier one.
    return path.stat().st_mtime < datetime.fromisoformat(changed_at).timestamp() + 1


def _entry(logged: ChangeRow, with_watch: bool) -> Entry:
    change, watch = logged.change, logged.shape.watch
    words = describe_change(change, logged.rules)
    fields = [f"{name}: {as_text(text)}" for name, text in change.raw.items() if text]
    return Entry(
        identity=f"{logged.id}:{logged.at}:{change.key}",
        title=shorten(f"{watch.name}: {words}" if with_watch else words, 2 * MAX_TITLE),
        updated=logged.at,
        link=record_link(change.raw, logged.rules) or _page(watch.url),
        category=change.kind,
        lines=[words] if logged.rules.text else [words, *fields],
    )


def _page(url: str) -> str | None:
    """None for an address that needs a secret to work."""
    return None if "${" in url or HIDDEN in redact(url) else url.replace("{page}", "1")
