from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.config.recurrence import Calendar, Interval, times_after
from islm_watch.config.schedule import parse_cron
from tests.support.crontab import runs_on


def firings(line, zone, start, count):
    calendar = Calendar(parse_cron(line), ZoneInfo(zone))
    moment = datetime.fromisoformat(start).replace(tzinfo=calendar.zone).timestamp()
    times = islice(times_after(calendar, moment, moment), count)
    return [datetime.fromtimestamp(t, calendar.zone).strftime("%a %m-%d %H:%M %Z") for t in times]


def test_weekdays_count_from_sunday():
    assert firings("0 8 * * 1-5", "UTC", "2026-03-05 09:00", 2) == [
        "Fri 03-06 08:00 UTC",
        "Mon 03-09 08:00 UTC",
    ]


@pytest.mark.parametrize("sunday", ["0", "7", "sun"])
def test_sunday_has_three_names(sunday):
    assert firings(f"0 0 * * {sunday}", "UTC", "2026-03-05", 1) == ["Sun 03-08 00:00 UTC"]


def test_a_day_and_a_weekday_are_alternatives():
    assert firings("0 9 1 * mon", "UTC", "2026-03-29", 3) == [
        "Mon 03-30 09:00 UTC",
        "Wed 04-01 09:00 UTC",
        "Mon 04-06 09:00 UTC",
    ]


def test_an_impossible_day_leaves_the_weekday():
    assert firings("0 9 31 2 mon", "UTC", "2026-01-01", 1) == ["Mon 02-02 09:00 UTC"]


def test_a_skipped_time_comes_as_the_clocks_go_forward():
    assert firings("15,30 2 * * *", "America/New_York", "2026-03-08 00:00", 2) == [
        "Sun 03-08 03:00 EDT",
        "Mon 03-09 02:15 EDT",
    ]


def test_a_repeated_time_comes_once():
    assert firings("30 1 * * *", "America/New_York", "2026-11-01 00:00", 2) == [
        "Sun 11-01 01:30 EDT",
        "Mon 11-02 01:30 EST",
    ]


def test_a_wildcard_goes_on_through_the_repeated_hour():
    assert firings("*/30 * * * *", "America/New_York", "2026-11-01 01:10", 4) == [
        "Sun 11-01 01:30 EDT",
        "Sun 11-01 01:00 EST",
        "Sun 11-01 01:30 EST",
        "Sun 11-01 02:00 EST",
    ]


def by_the_minute(cron, zone, moment):
    """Cron's own loop: wake each minute, and compare the clock with its highest reading."""
    minute = timedelta(minutes=1)
    utc = datetime.fromtimestamp(moment // 60 * 60, UTC)

    def reading(instant):
        return instant.astimezone(zone).replace(tzinfo=None)

    def matches(at):
        return at.minute in cron.minutes and at.hour in cron.hours and runs_on(cron, at.date())

    highest = max(reading(utc - back * minute) for back in range(180))
    while True:
        utc += minute
        now = reading(utc)
        passed = [highest + n * minute for n in range(1, (now - highest) // minute + 1)]
        if any(map(matches, passed if cron.fixed_time else [now])):
            return utc.timestamp()
        highest = max(highest, now)


CLOCK_CHANGES = [
    ("America/New_York", "2026-03-08 07:00Z"),
    ("America/New_York", "2026-11-01 06:00Z"),
    ("Europe/Berlin", "2026-10-25 01:00Z"),
    ("Australia/Lord_Howe", "2026-04-04 15:00Z"),  # by half an hour
    ("Australia/Lord_Howe", "2026-10-03 15:30Z"),
    ("America/Santiago", "2026-09-06 04:00Z"),  # midnight is skipped
    ("America/Santiago", "2026-04-05 03:00Z"),
]


@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES)
@given(
    minutes=st.sampled_from(["*", "*/20", "0", "30", "10,45"]),
    hours=st.sampled_from(["*", "*/2", "0", "1", "2", "23", "0-3"]),
    offset=st.integers(-2 * 3600, 2 * 3600),
)
def test_cron_agrees_with_a_loop_over_the_minutes(zone, change, minutes, hours, offset):
    calendar = Calendar(parse_cron(f"{minutes} {hours} * * *"), ZoneInfo(zone))
    moment = datetime.fromisoformat(change).timestamp() + offset
    assert calendar.after(moment, moment) == by_the_minute(*calendar, moment)


@given(st.floats(1, 1e6), st.floats(1.7e9, 1.9e9))
def test_an_interval_neither_drifts_nor_repeats(seconds, anchor):
    times = list(islice(times_after(Interval(seconds), anchor, anchor), 50))
    assert times == [anchor + step * seconds for step in range(1, 51)]
