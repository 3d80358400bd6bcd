"""The times that an interval or a cron line gives, in Unix seconds, across clock changes."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from tzlocal import get_localzone

from islm_watch.config.model import Watch
from islm_watch.config.schedule import HOUR, MINUTE, Cron

_LARGEST_CLOCK_CHANGE = 3 * HOUR
_ROUNDING = 0.001  # a time that was worked out as a slot must not count as just before it
_DAY_NAMES = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")  # APScheduler's 0 is Monday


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
        return Calendar(watch.schedule.cron, zone_of(watch))
    assert watch.schedule.every is not None
    return Interval(watch.schedule.every)


def zone_of(watch: Watch) -> tzinfo:
    return ZoneInfo(watch.timezone) if watch.timezone else _local_zone()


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
