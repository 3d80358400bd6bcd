"""When a watch is due, in Unix seconds: at a start, after an edit, after a check. Pure."""

from hashlib import blake2b
from itertools import islice, takewhile

from islm_watch.config.model import Watch
from islm_watch.config.recurrence import Recurrence, recurrence_of, times_after
from islm_watch.config.schedule import HOUR
from islm_watch.serial import to_json
from islm_watch.store.schedule import ScheduleEntry

SPREAD_STEP = 0.05  # seconds between overdue watches: a few start at once, a thousand in a minute
FREE_FAILURES = 2  # a flaky site is not checked any less often
MAX_DOUBLINGS = 4  # so a site that is back is noticed within 16 intervals,
MAX_BACKOFF = HOUR  # and within the hour
_MAX_COUNTED = 1000  # a clock that is set forward by years must not be counted out in seconds


def opening(watch: Watch, stored: ScheduleEntry | None, now: float) -> ScheduleEntry:
    """What a stored entry is worth now. A new or edited watch is due before all others."""
    recurrence, settings = recurrence_of(watch), settings_digest(watch)
    if stored is None or stored.settings != settings:
        return ScheduleEntry(watch.name, 0.0, str(recurrence), settings)
    if stored.due <= now:
        due = stored.due
    elif stored.plan != str(recurrence):
        due = recurrence.after(now, stored.due)
    else:  # no later than a check made now would leave it: the clock may have been set back
        due = min(stored.due, _backed_off(recurrence, now, stored.due, stored.failures))
    return ScheduleEntry(watch.name, due, str(recurrence), settings, stored.failures)


def spread(openings: list[tuple[Watch, ScheduleEntry]], now: float) -> list[ScheduleEntry]:
    """Overdue watches follow each other, longest overdue first, each within its own interval."""
    placed = [booked for _, booked in openings if booked.due > now]
    overdue = sorted((pair for pair in openings if pair[1].due <= now), key=lambda p: p[1].due)
    for place, (watch, booked) in enumerate(overdue):
        room = recurrence_of(watch).after(now, now) - now
        placed.append(booked._replace(due=now + place * min(SPREAD_STEP, room / len(overdue))))
    return placed


def following(
    watch: Watch, met: ScheduleEntry, started: float, *, failed: bool, retry_at: float | None = None
) -> ScheduleEntry:
    """The entry after a check. It is already past where the check outlasted its interval."""
    recurrence = recurrence_of(watch)
    failures = met.failures + 1 if failed else 0
    due = _backed_off(recurrence, max(started, met.due), met.due, failures)
    if retry_at is not None:
        # A site that names a time is taken at its word, unless it keeps doing so.
        due = retry_at if failures <= FREE_FAILURES else max(due, retry_at)
    return ScheduleEntry(watch.name, due, str(recurrence), settings_digest(watch), failures)


def times_merged(watch: Watch, met: ScheduleEntry, started: float) -> int:
    """How often the watch fell due again before its check could start."""
    later = islice(times_after(recurrence_of(watch), met.due, met.due), _MAX_COUNTED)
    return sum(1 for _ in takewhile(lambda moment: moment <= started, later))


def settings_digest(watch: Watch) -> str:
    """Of what decides a check's result. Too short to confirm a guess at a password in it."""
    settings = (watch.request, watch.spec, watch.repair, [alert.where for alert in watch.alerts])
    following = to_json(watch.follow) if watch.follow else ""
    return blake2b((to_json(settings) + following).encode(), digest_size=4).hexdigest()


def _backed_off(recurrence: Recurrence, moment: float, anchor: float, failures: int) -> float:
    times = times_after(recurrence, moment, anchor)
    regular = next(times)
    skipped = 2 ** min(max(failures - FREE_FAILURES, 0), MAX_DOUBLINGS) - 1
    near = takewhile(lambda later: later <= moment + MAX_BACKOFF, islice(times, skipped))
    return max(near, default=regular)
