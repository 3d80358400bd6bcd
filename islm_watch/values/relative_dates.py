"""Dates that are told from now: "3 days ago", "vor 1 Jahr und 2 Monaten", "昨日"."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from islm_watch.values.date_words import LETTER, NAMED_MOMENTS, DateWords, span_key

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_MONTHS = {"month": 1, "year": 12}
_RANKS = {unit: rank for rank, unit in enumerate([*_SECONDS, *_MONTHS])}

_ANY_LETTER = re.compile(r"[^\W\d_]")
_WORD_STARTS = re.compile(rf"(?<![{LETTER}])[^\s\d]")
_WORD_ENDS = re.compile(rf"[^\s\d](?![{LETTER}])")
_LONGEST_FIRST = "|".join(sorted(NAMED_MOMENTS, key=len, reverse=True))
_NAMED = re.compile(rf"(?<![{LETTER}])(?:{_LONGEST_FIRST})(?![{LETTER}'])")
_BEFORE, _AFTER = 10, 18  # characters of a unit on either side of its count, at most
_ROUGHLY = (
    "(?:about|around|over|almost|nearly|etwa|ca|über|fast|environ|plus de|presque|cerca de|más de"
    "|mais de|casi|quase|circa|oltre|ongeveer|około|přibližně|около|близько|约|約)"
)
# Between two parts of one span: a comma, and at most one short word such as "and".
_JOINT = re.compile(r"[\s.,、]*(?:[^\s\d]{1,4} *)?")
_CUT_SHORT = re.compile(rf"(?:\d ?[^\s\d]+,? (?:[^\s\d]{{1,4}} )?|\d ?[^\s\d{LETTER}]{{1,3}},?)$")
_NEXT_COUNT = re.compile(r"\.?,? (?:[^\s\d]{1,3} )?\d\d? ?([^\s\d:.,]{1,3})")
_PART_OF_COUNT = re.compile(r"(?:\b(?:half|halben|\w+ty|hundred|\w+ et|\w+ta [ye])|\d ?[-–])[- ]?$")


class RelativeDate(NamedTuple):
    start: int
    end: int
    unit: str
    offset: int  # negative in the past
    months: int = 0  # to be added first, where the unit is finer: "1 month and 2 days ago"

    def iso(self, now: datetime) -> str | None:
        """No finer than the phrase: "2 months ago" names a month, not a day."""
        months = self.months + self.offset * _MONTHS.get(self.unit, 0)
        year, month = divmod(now.year * 12 + now.month - 1 + months, 12)
        if not 1000 <= year <= 9000:
            return None
        if self.unit in _MONTHS:
            return f"{year}" if self.unit == "year" else f"{year}-{month + 1:02}"
        day = min(now.day, monthrange(year, month + 1)[1])
        moment = now.replace(year=year, month=month + 1, day=day)
        moment += timedelta(seconds=self.offset * _SECONDS[self.unit])
        if self.unit in ("day", "week"):
            return moment.date().isoformat()
        return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


class _Span(NamedTuple):
    start: int
    end: int
    unit: str
    number: int


def find_relative(text: str, words: DateWords) -> list[RelativeDate]:
    """The relative dates of a folded text."""
    if not _ANY_LETTER.search(text):
        return []
    found = [date for run in _runs(text, words) if (date := _directed(text, run, words))]
    named = (RelativeDate(*m.span(), *NAMED_MOMENTS[m[0]]) for m in _NAMED.finditer(text))
    return found or _uncounted(text, words) or list(named)


def is_whole_phrase(text: str, date: RelativeDate, words: DateWords) -> bool:
    """False beside a count whose unit is unknown: "1 decade, 2 years ago" is not 2 years ago."""
    before, after = text[: date.start], text[date.end :]
    if _CUT_SHORT.search(before) or _PART_OF_COUNT.search(before):
        return False
    more = _NEXT_COUNT.match(after)
    return not (more and any(span.startswith(f"#{more[1]}") for span in words.units))


def _runs(text: str, words: DateWords) -> Iterator[list[_Span]]:
    """Spans that follow each other in ever finer units."""
    run: list[_Span] = []
    for count in _count_pattern(tuple(words.counts)).finditer(text):
        span = _span_around(text, count, words)
        if span is None or (run and span.start < run[-1].end):
            continue
        if run and not _continues(text, run[-1], span, words):
            yield run
            run = []
        run.append(span)
    if run:
        yield run


@lru_cache(maxsize=16)
def _count_pattern(spelled: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join(sorted(spelled, key=len, reverse=True))
    return re.compile(
        rf"(?<![\d:])(?<!\d[.,])\d{{1,4}}(?![\d:]|[.,]\d)|\b(?:{names})(?:(?<=')|(?= ))"
    )


def _span_around(text: str, count: re.Match[str], words: DateWords) -> _Span | None:
    left, right = count.span()
    number = int(count[0]) if count[0].isdigit() else words.counts[count[0]]
    starts = [m.start() for m in _WORD_STARTS.finditer(text, max(0, left - _BEFORE), left)]
    ends = [m.end() for m in _WORD_ENDS.finditer(text, right) if m.end() <= right + _AFTER]
    for start in (left, *starts):
        head = span_key(text[start:left]) + "#"
        for end in (*reversed(ends), right):
            if unit := words.units.get(head + span_key(text[right:end]).lstrip("+")):
                return _Span(start, end, unit, number)
    return None


def _continues(text: str, last: _Span, span: _Span, words: DateWords) -> bool:
    between = text[last.end : span.start]
    for frame in words.frames:  # some sites say "ago" after each part
        head, _, tail = frame.partition("#")
        between = between.strip(" .,").removeprefix(tail).removesuffix(head)
    return _RANKS[span.unit] < _RANKS[last.unit] and bool(_JOINT.fullmatch(between))


def _directed(text: str, run: list[_Span], words: DateWords) -> RelativeDate | None:
    """The run as a date, if the words around it say which way it points."""
    # What follows a span counts first: "checked in 3 days ago" is past.
    for frame in sorted(words.frames, key=lambda frame: (frame.endswith("#"), -len(frame))):
        head, tail = _frame_patterns(frame)
        before = head.search(text, max(0, run[0].start - 40), run[0].start)
        if before and (after := tail.match(text, run[-1].end)):
            return _summed(run, words.frames[frame], before.start(), after.end())
    return None


@lru_cache(maxsize=256)
def _frame_patterns(frame: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    head, tail = (re.escape(side).replace(r"\ ", " ?") for side in frame.split("#"))
    return (
        re.compile(rf"(?<![{LETTER}]){head}\.? ?(?:{_ROUGHLY}\.? ?)?$" if head else "$"),
        re.compile(rf"\.? ?{tail}(?![{LETTER}])" if tail else ""),
    )


def _summed(run: list[_Span], direction: int, start: int, end: int) -> RelativeDate:
    unit = run[-1].unit
    months = direction * sum(span.number * _MONTHS.get(span.unit, 0) for span in run)
    if unit in _MONTHS:
        return RelativeDate(start, end, unit, months // _MONTHS[unit])
    seconds = direction * sum(span.number * _SECONDS.get(span.unit, 0) for span in run)
    return RelativeDate(start, end, unit, seconds // _SECONDS[unit], months)


def _uncounted(text: str, words: DateWords) -> list[RelativeDate]:
    """Only as the whole text is "час назад" an hour ago: "a few" might stand before it."""
    for span, (unit, number) in words.uncounted.items():
        if span and (start := text.find(span)) >= 0:
            date = _directed(text, [_Span(start, start + len(span), unit, number)], words)
            if date and (date.start, date.end) == (0, len(text)):
                return [date]
    return []
