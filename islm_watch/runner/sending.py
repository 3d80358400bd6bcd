"""Send the alerts that are due, before a command ends."""

import asyncio

from islm_watch.config.model import Config
from islm_watch.store.database import Database
from islm_watch.store.outbox import has_alerts


def deliver(db: Database, config: Config) -> list[str]:
    """A line for each destination that failed; its alerts stay queued."""
    if not has_alerts(db):
        return []
    from islm_watch.runner.delivery import deliver_due  # most checks have nothing to send

    return asyncio.run(deliver_due(db.path, config.watches))
