"""Lengths of time as people write them: 90s, 30m, 1h30m, 2 days."""

import re

from islm_watch.config.problems import BadValueError, quoted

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


def format_duration(seconds: float) -> str:
    """The shortest spelling in one unit that `parse_duration` reads back."""
    for unit in ("y", "d", "h", "m"):
        if seconds and seconds % _UNITS[unit] == 0:
            return f"{seconds / _UNITS[unit]:.0f}{unit}"
    return f"{seconds:.3f}".rstrip("0").rstrip(".") + "s"
