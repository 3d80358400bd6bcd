"""Manage watches: their entries in the YAML, and their rows in the database."""

from islm_watch.config.model import Config
from islm_watch.config.secrets import redact
from islm_watch.store.database import Database
from islm_watch.store.watches import Listing, register


def sync(db: Database, config: Config) -> None:
    """A watch that is no longer configured keeps its data. Writes only what differs."""
    watches = config.watches.values()
    register(db, (Listing(w.name, redact(w.request.url), w.tags, w.enabled) for w in watches))
