"""What Unicode's CLDR knows of a language, through Babel, loaded only when a text needs it."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from islm_watch.values.model import DateOrder, DecimalMark

_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?![a-z])", re.IGNORECASE)
_STORED_AS = {"nb": "no", "iw": "he", "in": "id", "jp": "ja", "cn": "zh"}


@lru_cache(maxsize=256)
def split_tag(tag: str | None) -> tuple[str, str]:
    """The language and the region of a tag such as `pt-BR`; either may be empty."""
    found = _TAG.match((tag or "").strip())
    if not found:
        return "", ""
    language = found[1].lower()
    return _STORED_AS.get(language, language), (found[2] or "").upper()


def own_data(tag: str) -> list[dict[str, Any]]:
    """The language's own entries, and its region's.

    `Locale` would add the root's stand-ins ("M01") and keep a megabyte a language for ever.
    """
    import pickle

    from babel import localedata

    language, region = split_tag(tag)
    names = [language, "zh_Hant" if language == "zh" else f"{language}_{region}"]
    files = [Path(localedata.resolve_locale_filename(name)) for name in names if language]
    return [pickle.loads(file.read_bytes()) for file in files if file.is_file()]


@lru_cache(maxsize=256)
def decimal_mark(tag: str | None) -> DecimalMark | None:
    if split_tag(tag) in (("en", ""), ("en", "US"), ("en", "GB")):  # spares most pages the import
        return "."
    if (locale := _locale(tag)) is None:
        return None
    return "," if locale.number_symbols["latn"]["decimal"] == "," else "."


@lru_cache(maxsize=256)
def date_order(tag: str | None) -> DateOrder | None:
    if (locale := _locale(tag)) is None:
        return None
    orders: dict[str, DateOrder] = {"d": "DMY", "M": "MDY", "y": "YMD"}
    return next((orders[c] for c in locale.date_formats["short"].pattern if c in orders), None)


@lru_cache(maxsize=256)
def region_currency(region: str) -> str | None:
    from babel.core import get_global

    history: Any = get_global("territory_currencies").get(region, ())
    return next((code for code, _, end, tender in history if tender and end is None), None)


def _locale(tag: str | None) -> Any:
    language, region = split_tag(tag)
    if not language:
        return None
    from babel import Locale, UnknownLocaleError

    for name in (f"{language}_{region}" if region else language, language):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return None
