"""Whether two texts of one field say the same thing.

A difference is a change unless it is shown to be none: by an equal typed value among the same
words, or by a relative date that still means the same moment. A substring or a null is no proof.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from islm_watch.identity import Record, bare_text, spelling
from islm_watch.lexicon.wording import BESIDE_A_DATE
from islm_watch.rules.tree import FieldRule
from islm_watch.values.availability import is_stock_phrase
from islm_watch.values.calendar_dates import CalendarDate
from islm_watch.values.date_words import date_words
from islm_watch.values.dates import WrittenDate, date_in_field, sole_date
from islm_watch.values.folding import LONGEST_VALUE, fold, plain
from islm_watch.values.model import Value
from islm_watch.values.numbers import sole_number, sole_price
from islm_watch.values.relative_dates import RelativeDate, find_relative

_FEW_WORDS = 3
_DAY = timedelta(days=1)
_UNITS = {
    "second": timedelta(seconds=1),
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": _DAY,
    "week": 7 * _DAY,
    "month": 30.44 * _DAY,
    "year": 365.25 * _DAY,
}
_WORD = re.compile(r"[^\W_]+|[%+<>≤≥~]")
_CLOCK = re.compile(r"\d\d?:\d\d")
_ISO = re.compile(r"(\d{4}|-)(?:-(\d\d))?(?:-(\d\d))?(?:T(.+))?")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]m|uhr))?")


class Wording(NamedTuple):
    """One value of a record."""

    text: str
    value: Value
    currency: str | None


@dataclass(frozen=True)
class Sameness:
    now: datetime
    then: datetime | None = None  # when the known values were last read
    language: str | None = None  # the page's

    def differs(self, rule: FieldRule, old: Record, new: Record) -> bool:
        before, after = wordings(rule, old), wordings(rule, new)
        if len(before) != len(after):
            return True
        if len(before) == 1:
            return not self._is_same(rule, before[0], after[0])
        were, are = ({spelling(one.text, rule.type) for one in side} for side in (before, after))
        pairs = zip(before, after, strict=True)
        return were != are and not all(self._is_same(rule, *pair) for pair in pairs)

    def words_beside(self, rule: FieldRule, text: str) -> list[str]:
        """What a text says apart from its typed value: "per year", "GB", "Review pending"."""
        if rule.type == "date":
            return self._dates_in(rule, text)[1]
        if rule.type in ("price", "number"):
            text = plain(text)
            amount = sole_price(text) if rule.type == "price" else sole_number(text)
            if amount is None:
                return []  # such as "Free"
            unit = amount.sign if rule.type == "number" else ""
            return [*_WORD.findall(fold(f"{text[: amount.start]} {text[amount.end :]}")), *unit]
        is_bare = rule.type == "availability" and is_stock_phrase(text)
        return [] if is_bare else _WORD.findall(fold(text))

    def tells_an_age(self, rule: FieldRule, text: str) -> bool:
        """Whether the text says how long ago something was, and little else."""
        dates, words = self._dates_in(rule, text)
        is_past = any(isinstance(d, RelativeDate) and _offset(d) <= timedelta() for d in dates)
        return rule.type in ("text", "date") and is_past and len(words) <= _FEW_WORDS

    def says_as_much(self, rule: FieldRule, old: Wording, new: Wording) -> bool:
        """Whether the typed values agree, whatever words stand beside them."""
        if rule.type in ("text", "date"):
            return self._are_same_dates(rule, old, new, restyled=True)
        is_same_money = len({old.currency, new.currency} - {None}) < 2
        return old.value is not None and old.value == new.value and is_same_money

    def _is_same(self, rule: FieldRule, old: Wording, new: Wording) -> bool:
        if rule.type in ("url", "image"):
            return spelling(old.text, rule.type) == spelling(new.text, rule.type)
        if spelling(old.text, rule.type) == spelling(new.text, rule.type):
            return True
        if rule.type in ("text", "date"):
            is_equal = self._are_same_dates(rule, old, new, restyled=False)
            words = (self._dates_in(rule, one.text)[1] for one in (old, new))
        else:
            is_equal = self.says_as_much(rule, old, new)
            words = (self.words_beside(rule, one.text) for one in (old, new))
        return is_equal and len({bare_text("".join(side)) for side in words}) == 1

    def _dates_in(self, rule: FieldRule, text: str) -> tuple[list[WrittenDate], list[str]]:
        """Its dates, and its other words. A calendar date speaks for a "(3 days ago)" beside it."""
        language, text = rule.format.language or self.language, fold(text)
        if len(text) > LONGEST_VALUE:
            return [], [text]
        words = date_words(language)
        relative = find_relative(text, words)
        sole = date_in_field(text, language) if rule.type == "date" else sole_date(text, language)
        dates: list[WrittenDate] = [sole] if sole else [*relative]
        if not dates and rule.type == "date" and _TIME_OF_DAY.fullmatch(text):
            return [RelativeDate(0, len(text), "day", 0)], []  # today's posts show only the time
        for date in (*dates, *relative):
            text = text[: date.start].ljust(date.end) + text[date.end :]
        rest = _WORD.findall(_TIME_OF_DAY.sub("", text))
        idle = words.weekdays | BESIDE_A_DATE
        return dates, [word for word in rest if word not in idle]

    def _are_same_dates(self, rule: FieldRule, old: Wording, new: Wording, restyled: bool) -> bool:
        were = self._dates_in(rule, old.text)[0]
        if not were or len(were) != len(are := self._dates_in(rule, new.text)[0]):
            return False
        if isinstance(were[0], CalendarDate) and isinstance(are[0], CalendarDate):
            days = [date.iso(rule.format.date_order) for date in (were[0], are[0])]
            if rule.type == "date":
                return _is_same_day(old.value or days[0], new.value, restyled)
            # In a text, only a relative part beside the date may have moved.
            written = {fold(w.text)[d.start : d.end] for w, d in ((old, were[0]), (new, are[0]))}
            return len(written) == 1 or (restyled and _is_same_day(days[0], days[1], restyled))
        clocks = [_CLOCK.findall(one.text) for one in (old, new)]
        if all(clocks) and clocks[0] != clocks[1]:
            return False
        pairs = zip(were, are, strict=True)
        return all(self._has_only_aged(rule, old, was, now) for was, now in pairs)

    def _has_only_aged(
        self, rule: FieldRule, old: Wording, was: WrittenDate, now: WrittenDate
    ) -> bool:
        """A past moment may seem to recede on a page from a cache, but not to advance."""
        units = {date.unit for date in (was, now) if isinstance(date, RelativeDate)}
        slack = max(_UNITS[unit] for unit in units)
        both_relative = isinstance(was, RelativeDate) and isinstance(now, RelativeDate)
        if isinstance(was, RelativeDate) and isinstance(now, RelativeDate):
            rounding = slack if len(units) > 1 else timedelta()
            if _offset(now) > _offset(was) + rounding:
                return False
        before, after = self._moment(rule, was, self.then), self._moment(rule, now, self.now)
        if rule.type == "date" and isinstance(was, RelativeDate) and was.unit in ("day", "week"):
            before = self._parsed(old.value) or before  # as it was read then
        if before is None or after is None:
            return isinstance(was, RelativeDate)
        if isinstance(was, RelativeDate) and _offset(was) <= timedelta():
            return after - before <= slack + _DAY * both_relative
        return abs(after - before) <= slack + (_UNITS["hour"] if both_relative else _DAY / 2)

    def _moment(self, rule: FieldRule, date: WrittenDate, at: datetime | None) -> datetime | None:
        if isinstance(date, CalendarDate):
            return self._parsed(date.iso(rule.format.date_order))
        with suppress(OverflowError):
            return at and at.replace(tzinfo=None) + _offset(date)
        return None

    def _parsed(self, iso: str | None) -> datetime | None:
        """Noon of that day. One without a year is the nearest such day."""
        found = _ISO.fullmatch(iso or "")
        if found is None:
            return None
        today, days = self.now.replace(tzinfo=None), []
        for year in range(today.year - 1, today.year + 2) if found[1] == "-" else [int(found[1])]:
            with suppress(ValueError):
                days.append(datetime(year, int(found[2] or 7), int(found[3] or 15), 12))
        past = [day for day in days if day <= today + _UNITS["month"]]
        return max(past or days, default=None)


def wordings(rule: FieldRule, record: Record) -> list[Wording]:
    """None for an empty field, and several for one with `many`."""
    raw, value = record.raw.get(rule.name), record.values.get(rule.name)
    currency = record.values.get(f"{rule.name}_currency") if rule.type == "price" else None
    if isinstance(raw, list):
        values = value if isinstance(value, list) else [None] * len(raw)
        return [Wording(*both, currency) for both in zip(raw, values, strict=False)]
    return [Wording(raw, value, currency)] if raw else []


def _offset(date: RelativeDate) -> timedelta:
    return date.offset * _UNITS[date.unit] + date.months * _UNITS["month"]


def _is_same_day(old: str | None, new: str | None, restyled: bool) -> bool:
    """As a date ages it gains its year and loses its time; a new design may show more or less."""
    before, after = _ISO.fullmatch(old or ""), _ISO.fullmatch(new or "")
    if before is None or after is None:
        return False
    years = {before[1], after[1]} - {"-"}
    if len(years) > 1 or before.group(2, 3) != after.group(2, 3):
        return False
    if restyled:
        return not (before[4] and after[4]) or before[4][:5] == after[4][:5]
    return after[4] in (before[4], None)
