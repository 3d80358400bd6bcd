"""What one value looks like."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

_READ = 80  # characters of a text; more say nothing new about its make-up
_PATTERN_TOKENS = 6
_CLASSES = {
    "letters": re.compile(r"[^\W\d_A-ZÀ-ÞА-Я]"),
    "capitals": re.compile(r"[A-ZÀ-ÞА-Я]"),
    "digits": re.compile(r"\d"),
    "spaces": re.compile(" "),
}
_TOKEN = re.compile(r"(\d+(?:[.,]\d+)*)|([^\W\d_]+(?: [^\W\d_]+)+)|([^\W\d_]+)|(\S)")
_VARYING = re.compile(r"\d+")
_LONGEST_SECTION = 14  # a longer piece of a path is a slug


class _ClassOf(dict[int, str]):
    """A table for `str.translate`, from a character to its class's initial. It fills with use."""

    def __missing__(self, code: int) -> str:
        found = (name[0] for name, pattern in _CLASSES.items() if pattern.match(chr(code)))
        return self.setdefault(code, next(found, "?"))


_CLASS_OF = _ClassOf()


@lru_cache(maxsize=2048)
def character_counts(text: str) -> tuple[tuple[str, float], ...]:
    """The share of each class of character."""
    text = text[:_READ]
    classes = text.translate(_CLASS_OF)
    counts = {name: classes.count(name[0]) for name in _CLASSES}
    counts["signs"] = len(text) - sum(counts.values())
    return tuple((name, count / len(text)) for name, count in counts.items() if count > 0)


@lru_cache(maxsize=2048)
def token_pattern(text: str) -> str:
    """ "May 3, 2024" gives "a 9 , 9"; a run of words is "aa"."""
    tokens = _TOKEN.findall(text[:_READ])
    shown = [
        "9" if digits else "aa" if words else "a" if word else sign
        for digits, words, word, sign in tokens
    ]
    return " ".join(shown[:_PATTERN_TOKENS]) + ("…" if len(shown) > _PATTERN_TOKENS else "")


@lru_cache(maxsize=2048)
def link_pattern(link: str) -> str:
    """The host and the first section: "shop.example/books/*"."""
    try:
        parts = urlsplit(link)
        host = (parts.hostname or parts.scheme).removeprefix("www.")
    except ValueError:
        return "?"
    pieces = [piece for piece in parts.path.split("/") if piece]
    is_section = len(pieces) > 1 or (pieces and parts.query)
    section = (
        _VARYING.sub("9", pieces[0]) if is_section and len(pieces[0]) <= _LONGEST_SECTION else ""
    )
    return f"{host}/{section}/*" if section else f"{host}/*"
