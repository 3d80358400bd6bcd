"""Dates that are told from now: "3 days ago", "vor 2 Stunden", "昨日"."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from islm_watch.values.date_words import NAMED_MOMENTS, DateWords, phrase_key

_COUNT = re.compile(r"(?<![\d.,:])\d{1,4}(?![\d:]|[.,]\d)|\b(?:an?|one|eine[mr]|une?|una|uma?)\b")
_WORD_STARTS = re.compile(r"(?<![a-zà-ɏа-ї])\S")
_WORD_ENDS = re.compile(r"[^\s](?![a-zà-ɏа-ї])")
_NAMED = re.compile(rf"(?<![a-zà-ɏа-ї])(?:{'|'.join(NAMED_MOMENTS)})(?![a-zà-ɏа-ї'])")
_BEFORE, _AFTER = 12, 22  # characters of a phrase on either side of its number, at most


class RelativeDate(NamedTuple):
    start: int
    end: int
    unit: str
    offset: int  # negative in the past

    def iso(self, now: datetime) -> str | None:
        """No finer than the phrase: "2 months ago" names a month, not a day."""
        if self.unit in ("year", "month"):
            months = (
                now.year * 12 + now.month - 1 + self.offset * (12 if self.unit == "year" else 1)
            )
            year, month = divmod(months, 12)
            text = f"{year}" if self.unit == "year" else f"{year}-{month + 1:02}"
            return text if 1000 <= year <= 9999 else None
        moment = now + timedelta(**{f"{self.unit}s": self.offset})
        if self.unit in ("day", "week"):
            return moment.date().isoformat()
        return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def find_relative(text: str, words: DateWords) -> list[RelativeDate]:
    """The relative dates of a folded text."""
    found = [date for count in _COUNT.finditer(text) if (date := _around(text, count, words))]
    return found or [RelativeDate(*m.span(), *NAMED_MOMENTS[m[0]]) for m in _NAMED.finditer(text)]


def _around(text: str, count: re.Match[str], words: DateWords) -> RelativeDate | None:
    left, right = count.span()
    starts = [m.start() for m in _WORD_STARTS.finditer(text, max(0, left - _BEFORE), left)]
    ends = [m.end() for m in _WORD_ENDS.finditer(text, right) if m.end() <= right + _AFTER]
    for start in (*starts, left):
        head = phrase_key(text[start:left]) + "#"
        for end in reversed(ends):
            if offset := words.relative.get(head + phrase_key(text[right:end]).lstrip("+")):
                number = int(count[0]) if count[0].isdigit() else 1
                return RelativeDate(start, end, offset[0], offset[1] * number)
    return None
