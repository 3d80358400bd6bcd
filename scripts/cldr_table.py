#!/usr/bin/env python3
"""Write islm_watch/values/cldr.json from Unicode's CLDR, through Babel's public API.

Babel keeps about a megabyte for each language that it has loaded, and a date in an unknown language
is tried in dozens. The table holds only the words and marks that values are read with.
"""

import json
import re
from collections import defaultdict, namedtuple
from datetime import timedelta
from itertools import product
from pathlib import Path

from babel import Locale, localedata
from babel.core import get_global
from babel.dates import TIMEDELTA_UNITS, format_timedelta
from babel.numbers import get_decimal_symbol, get_territory_currencies

from islm_watch.values.folding import fold

TABLE = Path(__file__).parents[1] / "islm_watch" / "values" / "cldr.json"
COUNTS = (1, 2, 3, 5, 11, 21, 22, 100)  # between them, every plural form
ORDERS = {"d": "DMY", "M": "MDY", "y": "YMD"}
LEAST_UNITS = 3  # a word that stands beside this many units tells the direction, not the unit
STARTS_WORD = re.compile("[ \u0e00-\u109f\u1780-\u17ff\u3040-\ud7ff]")  # or needs no space to
STAND_IN = re.compile(r"# ?[a-z]")  # what CLDR gives for a unit that it has no word for

Phrase = namedtuple("Phrase", "text unit direction count")  # `#` stands for the count


def names(contexts):
    for widths in contexts.values():
        for width in ("abbreviated", "wide"):
            for key, name in widths[width].items():
                name = fold(name).removeprefix("de ").replace(".", "")
                if not re.search(r"\d", name):
                    yield name, key


def conventions(locale):
    pattern = locale.date_formats["short"].pattern
    return {
        "decimal": "," if get_decimal_symbol(locale) == "," else ".",
        "order": next(ORDERS[letter] for letter in pattern if letter in ORDERS),
    }


def phrases(locale):
    for unit, seconds in TIMEDELTA_UNITS:
        for direction, width, count in product((0, 1, -1), ("short", "long"), COUNTS):
            span = timedelta(seconds=seconds * count * (direction or 1))
            text = format_timedelta(span, unit, 1e9, bool(direction), width, locale)
            text = fold(text).replace(str(count), "#").replace(".", "")
            if text and text[0] not in "+-" and (direction or not STAND_IN.fullmatch(text)):
                yield Phrase(text, unit, direction, count)


def edges(phrase, bare):
    """The words at the phrase's start, and those at its end, that might say "in" or "ago"."""
    head, _, tail = phrase.text.partition("#")
    before, after = head.split(), tail.split()
    heads = [" ".join(before[:size]) for size in range(1, len(before) + 1)]
    tails = [" ".join(after[start:]) for start in range(1, len(after))]
    if len(after) == 1:  # a script without spaces, or a unit that stands before its count
        rests = (phrase.text.split(span)[-1] for span in bare if span in phrase.text)
        tails += [rest.strip() for rest in rests if STARTS_WORD.match(rest)]
    return heads, tails


def relative_words(found):
    """Cut "vor # Tagen" into a frame, "vor #", and a span of time, "# Tagen"."""
    bare = {phrase.text for phrase in found if not phrase.direction and "#" in phrase.text}
    directed = {p: edges(p, bare) for p in found if p.direction and "#" in p.text}
    units = defaultdict(set)
    for phrase, sides in directed.items():
        for side, words in enumerate(sides):
            for word in words:
                units[side, word].add(phrase.unit)
    frames = defaultdict(set)
    for phrase, sides in directed.items():
        head, tail = (
            max((w for w in words if len(units[side, w]) >= LEAST_UNITS), key=len, default="")
            for side, words in enumerate(sides)
        )
        if head or tail:
            frames[head, tail].add(phrase.direction)
    for (_, tail), directions in frames.items():  # CLDR has a few futures that end in "ago"
        directions |= frames.get(("", tail), set())
    spans, uncounted = defaultdict(set), {}
    for phrase in sorted(found):
        fitting = (f for f in frames if phrase.text.startswith(f[0]) and phrase.text.endswith(f[1]))
        head, tail = max(fitting, key=lambda frame: len("".join(frame)), default=("", ""))
        if phrase.direction and not head + tail:
            continue
        span = phrase.text.removeprefix(head).removesuffix(tail).strip()
        if "#" in span:
            spans[phrase.unit].add(span)
        if phrase.direction and (phrase.count == 1 or (phrase.count == 2 and "#" not in span)):
            uncounted[span.replace("#", "").strip()] = [phrase.unit, phrase.count]
    return {
        "frames": {"#".join(frame): min(ways) for frame, ways in frames.items() if len(ways) == 1},
        "spans": {unit: sorted(texts - {"#"}) for unit, texts in spans.items()},
        "uncounted": uncounted,
    }


def words_of(locales):
    months, weekdays, halves, found = {}, set(), {}, set()
    for locale in reversed(locales):  # the language's own spelling wins
        months |= dict(names(locale.months))
        weekdays |= {name for name, _ in names(locale.days)}
        halves |= {name: half for name, half in names(locale.day_periods) if half in ("am", "pm")}
        if not locale.territory:
            found |= set(phrases(locale))
    words = {"months": months, "weekdays": sorted(weekdays), "halves": halves}
    return words | relative_words(found)


def table():
    by_language = defaultdict(list)
    for name in sorted(localedata.locale_identifiers()):
        if name != "root":
            by_language[name.partition("_")[0]].append(Locale.parse(name))
    entries = {}
    for language, locales in by_language.items():
        own = conventions(locales[0])
        entries[language] = own if language == "en" else own | words_of(locales)
        for locale in locales:
            if (
                locale.territory
                and not (locale.script or locale.variant)
                and conventions(locale) != own
            ):
                entries[f"{language}_{locale.territory}"] = conventions(locale)
    for region in get_global("territory_currencies"):
        for currency in get_territory_currencies(region)[:1]:
            entries[region] = {"currency": currency}
    return entries


def main():
    options = {"ensure_ascii": False, "sort_keys": True, "separators": (",", ":")}
    lines = [f'"{tag}":{json.dumps(entry, **options)}' for tag, entry in sorted(table().items())]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
