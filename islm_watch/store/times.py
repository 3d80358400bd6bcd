"""Times as they are stored and printed: ISO 8601 in UTC, to the second, so that text sorts."""

from datetime import UTC, datetime


def stamp(moment: datetime | None = None) -> str:
    """Such as 2026-03-01T08:00:00Z; the present by default."""
    utc = datetime.now(UTC) if moment is None else moment.astimezone(UTC)
    return utc.isoformat(timespec="seconds").replace("+00:00", "Z")
