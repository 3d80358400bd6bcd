"""What a watch's last checks saw: enough to tell that a page is the same, and where it is kept."""

from typing import NamedTuple

from islm_watch.store.database import Database


class Sighting(NamedTuple):
    """The columns are described in `schema`."""

    settings_digest: str | None = None
    body_digest: str | None = None
    validators: str | None = None
    good_page: int | None = None
    good_page_at: str | None = None
    last_page: int | None = None

    def doubted(self) -> "Sighting":
        """So that the next page is read in full, even if it comes back byte for byte."""
        return self._replace(settings_digest=None, body_digest=None, validators=None)


def load_sighting(db: Database, watch_id: int) -> Sighting:
    row = db.row("SELECT * FROM sightings WHERE watch_id = ?", [watch_id])
    return Sighting() if row is None else Sighting(*row[1:])


def save_sighting(db: Database, watch_id: int, sighting: Sighting) -> None:
    query = "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?)"
    db.execute(query, [watch_id, *sighting])
