"""The words of dates in a language: months, weekdays and relative phrases."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from islm_watch.values.cldr import own_data, split_tag
from islm_watch.values.folding import fold

Offset: TypeAlias = tuple[str, int]  # a unit, and how many of it from now

# Tried, by script, on a page that does not say what it is written in, or says it wrongly.
_LATIN = "de fr es pt it nl pl tr sv da no fi cs sk hu ro id ca hr sl lt lv et"
_OTHER_SCRIPTS = "ru uk bg sr el zh ja ko ar fa he th hi vi"
_UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_SHORT_UNITS = {
    "second": "s sec secs",
    "minute": "m min mins",
    "hour": "h hr hrs",
    "day": "d",
    "week": "w wk wks",
    "month": "mo mos",
    "year": "y yr yrs",
}
# CLDR keeps these where Babel does not: 0 is today, -1 yesterday, and so on.
_DAYS = {
    0: "today heute aujourd'hui hoy hoje oggi vandaag dzisiaj dziś dnes idag bugün tänään сегодня "
    "сьогодні 今天 今日 本日 오늘",
    -1: "yesterday gestern hier ayer ontem ieri gisteren wczoraj včera igår dün eilen вчера вчора "
    "昨天 昨日 어제",
    -2: "vorgestern avant-hier anteayer anteontem eergisteren позавчера 前天 一昨日",
    1: "tomorrow morgen demain mañana amanhã domani jutro zítra завтра 明天 明日 내일",
}
_NOW = (
    "just now",
    "moments ago",
    "gerade eben",
    "à l'instant",
    "только что",
    "刚刚",
    "たった今",
    "방금",
)
NAMED_MOMENTS: dict[str, Offset] = {
    **{word: ("day", days) for days, words in _DAYS.items() for word in words.split()},
    **dict.fromkeys(_NOW, ("second", 0)),
    **{f"last {unit}": (unit, -1) for unit in ("week", "month", "year")},
}


class DateWords(NamedTuple):
    months: Mapping[str, int]
    weekdays: frozenset[str]
    relative: Mapping[str, Offset]  # by `phrase_key`; the count is the direction, 1 or -1
    spellings: str  # all of these run together, to rule out a word at a glance


def phrase_key(phrase: str) -> str:
    """A relative phrase with `#` for its number, and without spaces or full stops."""
    return phrase.replace(" ", "").replace(".", "")


@lru_cache(maxsize=128)
def date_words(language: str | None) -> DateWords:
    """The language's words over the English ones, which turn up on pages of every language."""
    english = _english()
    if language is None or split_tag(language)[0] in ("", "en"):
        return english
    months, weekdays, relative = dict(english.months), set(english.weekdays), dict(english.relative)
    for data in own_data(language):
        months |= _with_stems(dict(_names(data.get("months", {}))))
        weekdays |= {name for name, _ in _names(data.get("days", {}))}
        relative |= dict(_phrases(data.get("date_fields", {})))
    return _date_words(months, frozenset(weekdays), relative)


def likely_languages(text: str) -> list[str]:
    is_latin = not re.search(r"[Ͱ-῿぀-퟿]", text)
    return (_LATIN if is_latin else _OTHER_SCRIPTS).split()


@cache
def _english() -> DateWords:
    months = _with_stems({name: number for number, name in enumerate(_MONTHS.split(), 1)})
    weekdays = frozenset(day[:size] for day in _WEEKDAYS.split() for size in (3, 4, 5, 9))
    relative: dict[str, Offset] = {}
    for unit, short in _SHORT_UNITS.items():
        relative |= {f"#{word}ago": (unit, -1) for word in (unit, f"{unit}s", *short.split())}
        relative |= {f"in#{word}": (unit, 1) for word in (unit, f"{unit}s")}
    return _date_words(months, weekdays, relative)


def _date_words(
    months: Mapping[str, int], weekdays: frozenset[str], relative: Mapping[str, Offset]
) -> DateWords:
    spellings = " ".join([*months, *weekdays, *relative, *NAMED_MOMENTS])
    return DateWords(months, weekdays, relative, spellings)


def _names(contexts: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    for widths in contexts.values():
        for width in ("abbreviated", "wide"):
            names = widths.get(width)
            for number, name in names.items() if isinstance(names, dict) else ():
                yield fold(name).removeprefix("de ").replace(".", ""), number


def _with_stems(months: dict[str, int]) -> dict[str, int]:
    """Sites shorten months as they like, so add the stems that only one month has."""
    stems: dict[str, set[int]] = {}
    for name, number in months.items():
        for size in (3, 4):
            stems.setdefault(name[:size], set()).add(number)
    return {stem: min(numbers) for stem, numbers in stems.items() if len(numbers) == 1} | months


def _phrases(fields: Mapping[str, Any]) -> Iterator[tuple[str, Offset]]:
    for unit in _UNITS:
        for name in (f"{unit}-short", unit):
            for tense, direction in (("past", -1), ("future", 1)):
                for pattern in fields.get(name, {}).get(tense, {}).values():
                    if "{0}" in pattern and pattern[0] not in "+-":
                        yield phrase_key(fold(pattern).replace("{0}", "#")), (unit, direction)
