"""One spelling for texts that read alike."""

import re
import unicodedata

# No number, price, date or stock phrase is looked for in a longer text.
LONGEST_VALUE = 300
# Readings that a cache keeps: those of a long list, and few enough that a daemon stays small.
CACHED_TEXTS = 2048

_UNSEEN = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# NFKC would turn "12⁹⁹" into 1299, "m²" into "m2" and "1½" into "11/2".
_RAISED = re.compile("[²³¹⁰⁴-⁹¼-¾⅐-⅞]")
_MARKS = str.maketrans("−‐‑’ʼ′٫٬", "---'''.,")


def plain(text: str) -> str:
    """The text with ordinary digits, spaces and signs, and without invisible marks."""
    if text.isascii():
        return text.strip()
    text = _RAISED.sub("^", _UNSEEN.sub("", text))
    return unicodedata.normalize("NFKC", text).translate(_MARKS).strip()


def fold(text: str) -> str:
    return plain(text).lower().replace("i\u0307", "i")  # the Turkish İ lowers to two characters
