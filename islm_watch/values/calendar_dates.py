"""Dates that name their day, in digits or with a month's name."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from typing import NamedTuple, TypeAlias

from islm_watch.values.clock_times import time_after, time_before
from islm_watch.values.date_words import DateWords
from islm_watch.values.model import DateOrder

# The ISO forms of one written date, by the order that gives each; under None where it has but one.
Readings: TypeAlias = dict[DateOrder | None, str]

_YEARS = range(1000, 2200)
_CENTURY_TURN = 69  # two-digit years from here on are 19xx, as in POSIX
_BUDDHIST_YEARS, _BUDDHIST_LEAD = range(2450, 2700), 543
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}

_START, _END = r"(?<!\d)(?<!\d[.,/:])", r"(?!\d|[./]\d)"
_OF = "(?:de |of |d'|ב|เดือน)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|°|-го|লা|ই)?"
_MONTH = r"(?P<name>(?:[^\W\d_]|[\u0900-\u0e7f]|(?<=[ก-๛])\.(?=[ก-๛])){2,})"
_YEAR = r"(?P<year>\d{4}|'\d\d)(?![\d:])(?: ?(?:года|року|[гр]\b\.?|r\.))?"

_YEAR_FIRST = re.compile(
    rf"{_START}(?P<year>\d{{4}})(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?){_END}"
)
_DIGITS = re.compile(rf"{_START}(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{{4}}|\d\d|(?<= )\d){_END}")
_EAST_ASIAN = re.compile(
    rf"(?:(?P<era>{'|'.join(_ERAS)})? ?(?<!\d)(?P<year>\d{{1,4}}|元) ?[年년] ?)?"
    r"(?<!\d)(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?)(?![\d:]) ?[日일号號]?)?"
)
_VIETNAMESE = re.compile(
    r"(?:ngày )?(?<!\d)(?P<day>\d\d?) (?:tháng|thg) (?P<month>\d\d?)"
    r"(?:,? (?:năm )?(?P<year>\d{4}))?"
)
_NAMED = (
    rf"{_START}{_DAY}\.?[-/ ]?{_OF}{_MONTH}[-/.,׳ ]*(?:del? |[คพ]\.ศ\. )?{_YEAR}",
    rf"\b{_MONTH}[-/.\] ]*{_DAY}[-/., ]+{_YEAR}",
    rf"{_START}(?P<year>\d{{4}})(?:,| წ\.| г\.) {_DAY}\.? {_MONTH}",
    rf"{_START}{_DAY} {_MONTH} (?P<year>\d\d)(?= \d\d?:\d\d)",  # RFC 822
    rf"{_START}(?P<year>\d{{4}})[-/., ]+(?:m\. )?{_MONTH}[-/. ]+{_DAY}{_END}\.?",
    rf"{_START}(?P<day>\d\d?)(?P<mark>[-/]){_MONTH}(?P=mark)(?P<year>\d\d){_END}",
    rf"{_START}{_DAY}\.?[- ]?{_OF}{_MONTH}\.?",
    rf"\b{_MONTH}\.?[- ]?{_DAY}(?![\w:]|[.,]\d)",
    rf"\b{_MONTH}[-., ]+(?:de )?{_YEAR}",
)
_compiled = cache(re.compile)  # on first use: together they take longer than the rest of the import
_YEAR_AFTER_TIME = re.compile(r" ?((?:19|20)\d\d)\b")
_PARTIAL = re.compile(r"(\d{4})(?:[-/.年](\d\d?)|年)?|(\d\d?)[-/.](\d{4})|(\d\d?)[-/.](\d\d?)\.?")


class CalendarDate(NamedTuple):
    start: int
    end: int
    readings: Readings  # empty for a day that no calendar has
    time: str = ""

    def iso(self, order: DateOrder | None) -> str | None:
        """None if the date contradicts the field's order, or reads two ways without one."""
        if None in self.readings or order is None:
            days = set(self.readings.values())
            day = days.pop() if len(days) == 1 else None
        else:
            day = self.readings.get(order)
        has_day = day is not None and day.count("-") > 1
        return f"{day}{self.time}" if has_day else day


def find_calendar_dates(text: str, words: DateWords) -> list[CalendarDate]:
    """The dates of a folded text. The fuller forms come first, and claim their characters."""
    dates: list[CalendarDate] = []
    for found, readings in _matches(text, words):
        if not any(found.start() < other.end and other.start < found.end() for other in dates):
            dates.append(_with_time(text, CalendarDate(*found.span(), readings), words))
            if dates[-1].end - dates[-1].start == len(text):
                break
    return dates


def _with_time(text: str, date: CalendarDate, words: DateWords) -> CalendarDate:
    end, time = time_after(text, date.end, words.halves)
    if not time:
        start, time = time_before(text, date.start)
        return date._replace(start=start, time=time)
    day, year = date.readings.get(None, ""), _YEAR_AFTER_TIME.match(text, end)
    if year and day.startswith("--"):  # as C writes it: "Sun Jan 4 16:29:06 2004"
        return CalendarDate(date.start, year.end(), _only(_iso(year[1], day[2:4], day[5:])), time)
    return date._replace(end=end, time=time)


def partial_date(text: str) -> CalendarDate | None:
    """Digits that are a date only in a field known to hold dates: "2017", "05-12", "20240305"."""
    if re.fullmatch(r"\d{8}", text):
        return CalendarDate(0, len(text), _only(_iso(text[:4], text[4:6], text[6:])))
    digits = text.partition(" ")[0]
    found = _PARTIAL.fullmatch(digits)
    if not found or time_after(text, len(digits), {})[0] != len(text):
        return None
    if not found[5]:
        return CalendarDate(0, len(text), _only(_iso(found[1] or found[4], found[2] or found[3])))
    month_first = _iso(None, found[5], found[6])
    by_order: dict[DateOrder | None, str | None]
    by_order = {"DMY": _iso(None, found[6], found[5]), "MDY": month_first, "YMD": month_first}
    return CalendarDate(0, len(text), {order: day for order, day in by_order.items() if day})


def _matches(text: str, words: DateWords) -> Iterator[tuple[re.Match[str], Readings]]:
    readers: list[tuple[re.Pattern[str], Callable[[re.Match[str]], Readings]]]
    readers = [(_YEAR_FIRST, _from_groups), (_DIGITS, _from_digits)]
    if not text.isascii() or " thg " in text:
        readers += [(_EAST_ASIAN, _from_east_asian), (_VIETNAMESE, _from_groups)]
    for pattern, read in readers:
        for found in pattern.finditer(text):
            yield found, read(found)
    for pattern in map(_compiled, _NAMED):
        position = 0
        while named := pattern.search(text, position):
            month = words.month(named["name"].replace(".", ""))
            position = named.end() if month else named.end("name")
            if month:
                parts = named.groupdict()
                yield named, _only(_iso(parts.get("year"), month, parts.get("day")))


def _from_groups(found: re.Match[str]) -> Readings:
    return _only(_iso(found["year"], found["month"], found["day"]))


def _from_digits(found: re.Match[str]) -> Readings:
    first, _, second, last = found.groups()
    by_order: dict[DateOrder | None, str | None]
    by_order = {"DMY": _iso(last, second, first), "MDY": _iso(last, first, second)}
    if len(first) == 2 >= len(last):
        by_order["YMD"] = _iso(first, second, last)
    return {order: day for order, day in by_order.items() if day}


def _from_east_asian(found: re.Match[str]) -> Readings:
    year = found["year"]
    if found["era"]:
        year = str(_ERAS[found["era"]] + (1 if year == "元" else int(year)))
    elif year and len(year) != 4:  # the year of an era that is not named
        return {}
    return _only(_iso(year, found["month"], found["day"])) if year or found["day"] else {}


def _only(day: str | None) -> Readings:
    return {None: day} if day else {}


def _iso(year: str | None, month: str | int | None, day: str | None = None) -> str | None:
    """No more than is written: `2024-03` without a day, `--03-05` without a year."""
    number = _full_year(year) if year else 2000  # a leap year
    if number not in _YEARS:
        return None
    try:
        text = date(number, int(month or 1), int(day or 1)).isoformat()
    except ValueError:
        return None
    if not year:
        return "-" + text[4:]
    return text if day else text[: 7 if month else 4]


def _full_year(year: str) -> int:
    digits = year.lstrip("'")
    number = int(digits)
    if len(digits) == 2:
        return number + (1900 if number >= _CENTURY_TURN else 2000)
    return number - _BUDDHIST_LEAD if number in _BUDDHIST_YEARS else number
