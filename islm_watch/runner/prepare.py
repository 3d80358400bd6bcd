"""The first step: from the database to a task."""

from hashlib import blake2b

from islm_watch import __version__
from islm_watch.config.model import Watch
from islm_watch.fetch.model import Validators
from islm_watch.runner.model import Task
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database
from islm_watch.store.memory import recall
from islm_watch.store.sightings import load_sighting
from islm_watch.store.watches import get_watch


def prepare(db: Database, watch: Watch, *, with_memory: bool = False) -> Task:
    """Raises `NotStoredError` for a watch that `registry.sync` has not seen, or that was renamed.

    The revision is read first: if anything read after it is newer, the result is discarded.
    """
    row = get_watch(db, watch.name)
    seen = load_sighting(db, row.id)
    settings = _settings_digest(watch)
    unedited = seen.settings_digest == settings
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
        known_digest=seen.body_digest if unedited else None,
        validators=from_json(seen.validators, Validators) if unedited and seen.validators else None,
        was_ok=unedited and row.status == "ok",
        memory=recall(db, row.id) if with_memory else None,
    )


def _settings_digest(watch: Watch) -> str:
    """Of all but the page that decides an outcome, this release included."""
    settings = (__version__, watch.spec, watch.ignore, watch.repair, watch.timezone)
    return blake2b(to_json(settings).encode(), digest_size=8).hexdigest()
