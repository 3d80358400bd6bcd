"""When to check: durations such as 90s or 1h30m, and cron lines as crontab(5) means them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from islm_watch.config.problems import BadValueError, quoted, suggestion

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 365 * DAY
LONGEST = 100 * YEAR  # so that adding one to a date never overflows

_UNITS = {
    name: seconds
    for seconds, names in {
        0.001: "ms",
        1.0: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        WEEK: "w week weeks",
        YEAR: "y year years",
    }.items()
    for name in names.split()
}
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,12})?"
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_PARTS = re.compile(f"(?:{_PART.pattern})+")


def parse_duration(text: str, *, bare_seconds: bool = False) -> float:
    """Seconds. A number needs a unit, unless it is 0 or `bare_seconds` allows it."""
    written = text.strip().lower()
    if re.fullmatch(_NUMBER, written):
        if not bare_seconds and float(written):
            raise BadValueError(f"{written} needs a unit: {written}s, {written}m or {written}h?")
        written += "s"
    parts = _PART.findall(written) if _PARTS.fullmatch(written) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise BadValueError(f"{quoted(text)} is not a duration; write it like 90s, 30m, 6h or 2d")
    seconds: float = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if seconds > LONGEST:
        raise BadValueError(f"{quoted(text)} is longer than {format_duration(LONGEST)}")
    return seconds


def parse_time(text: str) -> datetime:
    """A length of time back from now, or a date; without a zone, on the user's own clock."""
    if (days := {"today": 0, "yesterday": 1}.get(text.lower())) is not None:
        return datetime.combine(date.today() - timedelta(days), time()).astimezone(UTC)
    with suppress(BadValueError):
        return datetime.now(UTC) - timedelta(seconds=parse_duration(text.removesuffix(" ago")))
    try:
        return datetime.fromisoformat(text.strip().upper()).astimezone(UTC)
    except (ValueError, OverflowError):
        advice = "write it like 2h, 7d, today, 2026-03-01 or 2026-03-01T08:00Z"
        raise BadValueError(f"{quoted(text)} is no time; {advice}") from None


def format_duration(seconds: float) -> str:
    """The shortest spelling in one unit that `parse_duration` reads back."""
    for unit in ("y", "d", "h", "m"):
        if seconds and seconds % _UNITS[unit] == 0:
            return f"{seconds / _UNITS[unit]:.0f}{unit}"
    return f"{seconds:.3f}".rstrip("0").rstrip(".") + "s"


class Cron(Struct, frozen=True):
    line: str
    minutes: frozenset[int]
    hours: frozenset[int]
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]  # 0 is Sunday
    either_day: bool  # neither day field begins with `*`, so matching one of them is enough
    fixed_time: bool  # neither minute nor hour begins with `*`: once, even if the clock changes


class _Column(NamedTuple):
    title: str
    low: int
    high: int
    names: str = ""


_WEEKDAY = _Column("weekday", 0, 7, "sunday monday tuesday wednesday thursday friday saturday")
_MONTHS = "january february march april may june july august september october november december"
_COLUMNS = (
    _Column("minute", 0, 59),
    _Column("hour", 0, 23),
    _Column("day", 1, 31),
    _Column("month", 1, 12, _MONTHS),
    _WEEKDAY,
)
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_DAYS_IN_MONTH = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_RANGE = re.compile(r"(?:\*|(\w{1,9})(?:-(\w{1,9}))?)(?:/(\d{1,3}))?", re.ASCII)


@lru_cache(maxsize=1024)
def parse_cron(line: str) -> Cron:
    parts = _five_parts(line)
    minutes, hours, days, months, weekdays = map(_column_values, parts, _COLUMNS)
    starred = [part.startswith("*") for part in parts]
    either_day = not (starred[2] or starred[4])
    if not either_day and min(days) > max(_DAYS_IN_MONTH[month - 1] for month in months):
        raise BadValueError(f"{quoted(line)} never comes: those months have no such day")
    weekdays = frozenset(day % 7 for day in weekdays)
    fixed_time = not (starred[0] or starred[1])
    written = " ".join(line.split())
    return Cron(written, minutes, hours, days, months, weekdays, either_day, fixed_time)


def _five_parts(line: str) -> list[str]:
    written = line.strip().lower()
    if written.startswith("@") and written not in _NICKNAMES:
        raise BadValueError(f"{quoted(line)} is not a schedule{suggestion(written, _NICKNAMES)}")
    parts = _NICKNAMES.get(written, written).split()
    if len(parts) != len(_COLUMNS):
        raise BadValueError(
            f"a cron line has five parts (minute hour day month weekday), but {quoted(line)} "
            f"has {len(parts)}; for example: 0 8 * * mon-fri"
        )
    return parts


def _column_values(part: str, column: _Column) -> frozenset[int]:
    return frozenset(value for item in part.split(",") for value in _range(item, column))


def _range(item: str, column: _Column) -> range:
    match = _RANGE.fullmatch(item)
    if match is None or int(match[3] or 1) == 0:
        raise BadValueError(
            f"{quoted(item)} is no {column.title}; write a number, *, a range (1-5) or a step (*/2)"
        )
    first, last, step = match.groups()
    start = _number(first, column) if first else column.low
    stop = _number(last, column) if last else start if first and not step else column.high
    if column is _WEEKDAY and stop == 0 < start:
        stop = 7  # fri-sun
    if stop < start:
        both = f"{start}-{column.high},{column.low}-{stop}"
        raise BadValueError(f"the {column.title} range {item} runs backwards; write {both}")
    if int(step or 1) > column.high + 1:
        raise BadValueError(f"the step in {item} is past the last {column.title}; use `every`")
    return range(start, stop + 1, int(step or 1))


def _number(word: str, column: _Column) -> int:
    names = column.names.split()
    for number, name in enumerate(names, column.low):
        if len(word) >= len("mon") and name.startswith(word):
            return number
    if word.isdigit() and column.low <= int(word) <= column.high:
        return int(word)
    by_name = f" or {names[0][:3]} to {names[-1][:3]}" if names else ""
    raise BadValueError(f"{word} is no {column.title}; use {column.low} to {column.high}{by_name}")
