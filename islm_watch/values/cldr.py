"""What Unicode's CLDR knows of a language, from the table that scripts/cldr_table.py writes."""

import re
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Raw, Struct, json

from islm_watch.values.model import DateOrder, DecimalMark

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?![a-z])", re.IGNORECASE)
_STORED_AS = {"nb": "no", "iw": "he", "in": "id", "jp": "ja", "cn": "zh", "tl": "fil"}


class Entry(Struct, frozen=True):
    """Of a language, of a language in a region that has other conventions, or of a region."""

    decimal: DecimalMark | None = None
    order: DateOrder | None = None
    currency: str | None = None
    months: dict[str, int] = {}
    weekdays: list[str] = []
    halves: dict[str, str] = {}  # of the day: the language's words for `am` and `pm`
    frames: dict[str, int] = {}  # "vor#" is -1: a span of time at the `#` lies in the past
    spans: dict[str, list[str]] = {}  # by unit: "# tagen", with `#` for the count
    uncounted: dict[str, tuple[str, int]] = {}  # spans without digits: "час" is one hour


@lru_cache(maxsize=256)
def split_tag(tag: str | None) -> tuple[str, str]:
    """The language and the region of a tag such as `pt-BR`; either may be empty."""
    found = _TAG.match((tag or "").strip())
    if not found:
        return "", ""
    language = found[1].lower()
    return _STORED_AS.get(language, language), (found[2] or "").upper()


def language_of(tag: str | None) -> Entry:
    return _entry(split_tag(tag)[0])


def decimal_mark(tag: str | None) -> DecimalMark | None:
    if split_tag(tag) in (("en", ""), ("en", "US"), ("en", "GB")):  # spares most pages the table
        return "."
    return _regional(tag).decimal


def date_order(tag: str | None) -> DateOrder | None:
    return _regional(tag).order


def region_currency(region: str) -> str | None:
    return _entry(region).currency


def _regional(tag: str | None) -> Entry:
    regional = _entry("_".join(split_tag(tag)))
    return regional if regional.decimal else language_of(tag)


@lru_cache(maxsize=128)
def _entry(key: str) -> Entry:
    written = _table().get(key) if key.strip("_") else None
    return json.decode(written, type=Entry) if written else Entry()


@cache
def _table() -> dict[str, Raw]:
    return json.decode(Path(__file__).with_name("cldr.json").read_bytes(), type=dict[str, Raw])
