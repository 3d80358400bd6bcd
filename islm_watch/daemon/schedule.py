"""When a watch is due, in Unix seconds: at a start, after an edit, after a check. Pure."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from hashlib import blake2b
from itertools import islice, takewhile
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from tzlocal import get_localzone

from islm_watch.config.model import Watch
from islm_watch.config.schedule import HOUR, MINUTE, Cron
from islm_watch.serial import to_json
from islm_watch.store.schedule import ScheduleEntry

_LARGEST_CLOCK_CHANGE = 3 * HOUR
_ROUNDING = 0.001  # a time that was worked out as a slot must not count as just before it
_DAY_NAMES = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")  # APScheduler's 0 is Monday
SPREAD_STEP = 0.05  # seconds between overdue watches: a few start at once, a thousand in a minute
FREE_FAILURES = 2  # a flaky site is not checked any less often
MAX_DOUBLINGS = 4  # so a site that is back is noticed within 16 intervals,
MAX_BACKOFF = HOUR  # and within the hour
_MAX_COUNTED = 1000  # a clock that is set forward by years must not be counted out in seconds


class Interval(NamedTuple):
    """Elapsed time, counted from due time to due time, so that it never drifts."""

    seconds: float

    def after(self, moment: float, anchor: float) -> float:
        """The first time past `moment` that is in step with `anchor`."""
        steps = math.floor((moment + _ROUNDING - anchor) / self.seconds) + 1
        return anchor + steps * self.seconds

    def __str__(self) -> str:
        return f"every {self.seconds:g}"


class Calendar(NamedTuple):
    """A cron line on the clocks of one zone."""

    cron: Cron
    zone: tzinfo

    def after(self, moment: float, anchor: float) -> float:
        return _next_firing(self, moment // MINUTE * MINUTE)

    def __str__(self) -> str:
        return f"{self.cron.line} in {self.zone}"


Recurrence: TypeAlias = Interval | Calendar


def recurrence_of(watch: Watch) -> Recurrence:
    if watch.schedule.cron:
        zone = ZoneInfo(watch.timezone) if watch.timezone else _local_zone()
        return Calendar(watch.schedule.cron, zone)
    assert watch.schedule.every is not None
    return Interval(watch.schedule.every)


def times_after(recurrence: Recurrence, moment: float, anchor: float) -> Iterator[float]:
    while True:
        moment = recurrence.after(moment, anchor)
        yield moment


@lru_cache(maxsize=1)
def _local_zone() -> tzinfo:
    try:
        return get_localzone()
    except (LookupError, ValueError):  # TZ holds a rule, such as JST-9, and not a name
        return datetime.now().astimezone().tzinfo or UTC


@lru_cache(maxsize=1024)
def _next_firing(calendar: Calendar, moment: float) -> float:
    # Clocks that are about to go back will show again what they have shown already.
    offset = min(_offset(calendar.zone, moment + ahead) for ahead in (0, _LARGEST_CLOCK_CHANGE))
    earliest = math.inf
    for reading in _readings(calendar.cron, datetime.fromtimestamp(moment + offset, UTC)):
        firings = _firings(calendar, reading)
        earliest = min([earliest, *(firing for firing in firings if firing > moment)])
        if firings and firings[0] > moment:
            break
    return earliest


def _firings(calendar: Calendar, reading: datetime) -> list[float]:
    """As in cron: a fixed time comes once whatever the clocks do, and `*` follows the clocks."""
    first, second = (reading.replace(tzinfo=calendar.zone, fold=f).timestamp() for f in (0, 1))
    if first > second:  # the clocks skip this reading
        return [_change_between(calendar.zone, second, first)] if calendar.cron.fixed_time else []
    return [first] if calendar.cron.fixed_time else [first, second]


def _change_between(zone: tzinfo, moment: float, end: float) -> float:
    while _offset(zone, moment) != _offset(zone, end):
        moment += MINUTE
    return moment


def _offset(zone: tzinfo, moment: float) -> float:
    return (datetime.fromtimestamp(moment, zone).utcoffset() or timedelta()).total_seconds()


def _readings(cron: Cron, reading: datetime) -> Iterator[datetime]:
    """The later readings that match, of a clock that never changes."""
    trigger = _trigger(cron)
    while reading := trigger.get_next_fire_time(None, reading + timedelta(seconds=1)):
        yield reading


@lru_cache(maxsize=1024)
def _trigger(cron: Cron) -> BaseTrigger:
    times = {
        "minute": _listed(cron.minutes),
        "hour": _listed(cron.hours),
        "month": _listed(cron.months),
        "timezone": UTC,
    }
    days = {"day": _listed(cron.days)}
    weekdays = {"day_of_week": ",".join(_DAY_NAMES[day] for day in cron.weekdays)}
    if cron.either_day:
        return OrTrigger([CronTrigger(**times, **days), CronTrigger(**times, **weekdays)])
    return CronTrigger(**times, **days, **weekdays)


def _listed(values: frozenset[int]) -> str:
    return ",".join(map(str, sorted(values)))


def opening(watch: Watch, stored: ScheduleEntry | None, now: float) -> ScheduleEntry:
    """What a stored appointment is worth now. A new or edited watch is due before all others."""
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
    """The appointment after a check. It is already past where the check outlasted its interval."""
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
    return blake2b(to_json(settings).encode(), digest_size=4).hexdigest()


def _backed_off(recurrence: Recurrence, moment: float, anchor: float, failures: int) -> float:
    times = times_after(recurrence, moment, anchor)
    regular = next(times)
    skipped = 2 ** min(max(failures - FREE_FAILURES, 0), MAX_DOUBLINGS) - 1
    near = takewhile(lambda later: later <= moment + MAX_BACKOFF, islice(times, skipped))
    return max(near, default=regular)
