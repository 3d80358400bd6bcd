from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.config.problems import BadValueError
from islm_watch.config.schedule import format_duration, parse_cron, parse_duration
from tests.support.crontab import runs_on


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1h 30M", 5400), ("2 days", 172800), ("0", 0), ("1.5m", 90)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "5", "-1s", "1 month", "nan", "1e3s", "999999y", "1h30"])
def test_what_is_no_duration(text):
    with pytest.raises(BadValueError):
        parse_duration(text)


@given(st.integers(0, 10**9))
def test_a_formatted_duration_reads_back(seconds):
    assert parse_duration(format_duration(seconds)) == seconds


@pytest.mark.parametrize(
    ("weekdays", "expected"),
    [
        ("1-5", {1, 2, 3, 4, 5}),
        ("7", {0}),
        ("SUN-thu", {0, 1, 2, 3, 4}),
        ("fri-sun", {5, 6, 0}),
        ("monday,wed", {1, 3}),
        ("*/2", {0, 2, 4, 6}),
    ],
)
def test_weekdays_count_from_sunday(weekdays, expected):
    assert parse_cron(f"0 8 * * {weekdays}").weekdays == expected


def test_steps_and_lists():
    cron = parse_cron("5/20 9-17/4,23 * jan-mar *")
    assert (cron.minutes, cron.hours, cron.months) == ({5, 25, 45}, {9, 13, 17, 23}, {1, 2, 3})


@pytest.mark.parametrize(
    ("line", "days"),
    [
        ("0 9 1 * mon", [1, 2, 9, 16, 23, 30]),
        ("0 9 */2 * mon", [9, 23]),
        ("0 9 1,15 * *", [1, 15]),
        ("@weekly", [1, 8, 15, 22, 29]),
    ],
)
def test_day_and_weekday_combine_as_in_crontab(line, days):
    march = [date(2026, 3, 1) + timedelta(days=n) for n in range(31)]
    assert [day.day for day in march if runs_on(parse_cron(line), day)] == days


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("60 * * * *", "use 0 to 59"),
        ("0 22-6 * * *", "write 22-23,0-6"),
        ("*/0 * * * *", "is no minute"),
        ("*/90 * * * *", "use `every`"),
        ("0 0 30 feb *", "never comes"),
        ("@dialy", "did you mean '@daily'"),
    ],
)
def test_faulty_cron_lines(line, advice):
    with pytest.raises(BadValueError, match=advice):
        parse_cron(line)
