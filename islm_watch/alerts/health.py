"""When a watch's health is worth an alert. It cannot go quiet, and one flaky poll is no news."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from islm_watch.alerts.model import HealthEvent
from islm_watch.check.model import Outcome
from islm_watch.config.model import Health

REMINDER_SLACK = 0.99  # of its interval, so that a daily check that comes a moment early reminds
MISSING_LIST_CHECKS = 2  # a page that merely lacks its list is often whole again the next time


class Spell(Struct, frozen=True, omit_defaults=True):
    """The present spell of trouble; empty while all is well."""

    since: datetime | None = None
    failures: int = 0  # broken or unavailable checks in a row
    told: tuple[str, ...] = ()  # the troubles that the user has heard of, the latest last
    told_at: datetime | None = None


def assess(
    spell: Spell, outcome: Outcome, now: datetime, settings: Health
) -> tuple[Spell, HealthEvent | None]:
    """The spell after this check, and what to tell."""
    if outcome.status == "repaired":
        return Spell(), "repaired"
    if outcome.status == "ok":
        return Spell(), "recovered" if spell.told else None
    failures = 0 if outcome.trusted else spell.failures + 1
    spell = replace(spell, since=spell.since or now, failures=failures)
    if failures < _patience(outcome, settings.failures):
        return spell, None
    trouble = _trouble(outcome)
    if _is_news(trouble, spell, outcome):
        told = (trouble,) if outcome.trusted else (*spell.told, trouble)
        return replace(spell, told=told, told_at=now), outcome.status
    quiet = abs((now - (spell.told_at or now)).total_seconds())  # a clock can be set back
    if settings.remind and quiet >= settings.remind * REMINDER_SLACK:
        return replace(spell, told_at=now), "reminder"
    return spell, None


def _patience(outcome: Outcome, failures: int) -> int:
    if outcome.status == "unavailable":
        return failures
    nothing_found = outcome.verdict is not None and not outcome.verdict.observed.count
    if outcome.status == "broken" and nothing_found and not outcome.repair:
        return min(MISSING_LIST_CHECKS, failures)
    return 0


def _trouble(outcome: Outcome) -> str:
    if outcome.status == "degraded":
        return " ".join(["degraded", *sorted(outcome.lost_fields)])
    return f"{outcome.status}, with a proposal" if outcome.repair else outcome.status


def _is_news(trouble: str, spell: Spell, outcome: Outcome) -> bool:
    """A watch that swings between broken and unavailable tells of each only once."""
    if outcome.trusted:
        return spell.told != (trouble,) or outcome.repair is not None
    return not any(told.startswith(trouble) for told in spell.told)
