"""Read the one date that a text holds, and learn how a column writes its dates."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from islm_watch.values import cldr
from islm_watch.values.calendar_dates import CalendarDate, find_calendar_dates, partial_date
from islm_watch.values.date_words import date_words, likely_languages
from islm_watch.values.folding import CACHED_TEXTS, LONGEST_VALUE, fold
from islm_watch.values.model import DateOrder, ValueFormat
from islm_watch.values.relative_dates import RelativeDate, find_relative, is_whole_phrase

WrittenDate: TypeAlias = CalendarDate | RelativeDate

_WORD = re.compile(r"[^\W_]+(?:-feira)?")
_LONG_WORD = re.compile(r"\b[a-z]{5,}\b")
_DIGIT = re.compile(r"\d")
_FILLERS = frozenset(
    {"about", "over", "almost", "the", "den", "le", "el", "etwa", "einem", "einer", "约", "約"}
)
_TIME_OF_DAY = re.compile(r"(?:\b(?:at|um|à|в) )?\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]m|uhr))?")
# Worth loading other languages for: "23 апреля 2018", "März 5, 2018", "3小时前".
_FOREIGN = re.compile(
    r"(?:\D{2,14},? )?(?:\d\d?\.? (?:de )?[^\W\d]{3,}\.?,? (?:de )?|[^\W\d]{3,}\.? \d\d?, )"
    r"(?:19|20)\d\d\b.{0,14}|\d+ ?\D{1,4}[前전]|(?:vor|il y a|hace|há) \d+ \D+|\d+ \D+ назад"
)
_SAMPLE = 12  # texts of a column on which other languages are tried
_ORDERS: tuple[DateOrder, ...] = ("DMY", "MDY", "YMD")


@lru_cache(maxsize=CACHED_TEXTS)
def sole_date(text: str, language: str | None) -> WrittenDate | None:
    """The only date of a folded text. A calendar date beats the "(3 days ago)" beside it."""
    words = date_words(language)
    if dates := find_calendar_dates(text, words):
        is_alone = all(other.readings == dates[0].readings for other in dates)
        return dates[0] if is_alone and not _is_in_range(text, dates[0]) else None
    relative = find_relative(text, words)
    is_one = len(relative) == 1 and is_whole_phrase(text, relative[0], words)
    return relative[0] if is_one else None


def date_in_field(text: str, language: str | None) -> WrittenDate | None:
    """As `sole_date`, for a text that is known to be a date."""
    text = fold(text)
    return sole_date(text, language) or partial_date(text.strip("()[] "))


def is_date(text: str, language: str | None) -> bool:
    """Whether the whole text is a date, give or take a weekday and a time."""
    text = fold(text)
    if _is_whole_date(text, language):
        return True
    if not _FOREIGN.fullmatch(text):
        return False
    return any(_is_whole_date(text, other) for other in likely_languages(text))


def is_relative(text: str, language: str | None = None) -> bool:
    """Whether the text holds a date such as "3 hours ago", which moves while the fact stays."""
    return len(text) <= LONGEST_VALUE and bool(find_relative(fold(text), date_words(language)))


def learn_date_format(
    texts: Sequence[str], language: str | None, locale: str | None
) -> ValueFormat:
    tongue = _language_of(texts[:_SAMPLE], [language, locale] if language else [locale])
    dates = [date_in_field(text, tongue) for text in texts]
    in_digits = [d for d in dates if isinstance(d, CalendarDate) and set(d.readings) - {None}]
    return ValueFormat(date_order=_order_of(in_digits, language, locale), language=tongue)


def _is_whole_date(text: str, language: str | None) -> bool:
    known = date_words(language).spellings
    if any(word not in known and word not in _FILLERS for word in _LONG_WORD.findall(text)):
        return False
    found = sole_date(text, language)
    if found is None or (isinstance(found, CalendarDate) and not _is_convincing(text, found)):
        return False
    rest = _TIME_OF_DAY.sub("", f"{text[: found.start]} {text[found.end :]}")
    weekdays = date_words(language).weekdays
    return all(
        word in weekdays or word in _FILLERS or word in "月火水木金土日"
        for word in _WORD.findall(rest)
    )


def _is_convincing(text: str, found: CalendarDate) -> bool:
    """A version such as "1.2.10" has a date's shape, but a date pads with zeros."""
    written = text[found.start : found.end]
    return bool(found.readings) and not re.fullmatch(r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d", written)


def _is_in_range(text: str, found: CalendarDate) -> bool:
    """Whether it is one end of a span such as "3-5 May" or "May 3-5, 2024"."""
    if found.time:
        return False
    before = re.search(r"(?<![\d:])\d\d?\.? ?[-–] ?$", text[: found.start])
    return bool(before or re.match(r"[-–~]\d| [-–~] \d\d?(?:,|$)", text[found.end :]))


def _language_of(texts: Sequence[str], stated: list[str | None]) -> str | None:
    """The language that reads most of the texts: a stated one if it does as well as any."""

    def readable(language: str | None) -> int:
        return sum(date_in_field(text, language) is not None for text in texts)

    best = max(stated, key=readable)
    unread = [
        text
        for text in texts
        if date_in_field(text, best) is None and (_DIGIT.search(text) or " " in text)
        if any(map(str.isalpha, text))
    ]
    return max([best, *likely_languages(" ".join(unread))], key=readable) if unread else best


def _order_of(
    dates: Sequence[CalendarDate], language: str | None, locale: str | None
) -> DateOrder | None:
    """The order that reads most of the dates; among equals, the locale's or the language's."""
    if not dates:
        return cldr.date_order(locale)
    votes = Counter(order for found in dates for order in found.readings)
    best = [order for order in _ORDERS if votes[order] == max(votes.values())]
    if len(best) == 1:
        return best[0]
    # Templates say `en` or `en-US` wherever the site is, so these settle nothing.
    is_telling = cldr.split_tag(language) not in (("en", ""), ("en", "US"))
    usual = cldr.date_order(locale or (language if is_telling else None))
    if usual in best:
        return usual
    # Outside East Asia nobody leads with a two-digit year; without a year, YMD is MDY.
    best = [order for order in best if order != "YMD"]
    return best[0] if len(best) == 1 else None
