"""Mistakes in a config, each with its place and a suggestion."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from islm_watch.errors import IslmWatchError

SHOWN_CHARACTERS = 60  # of a value quoted in a message: enough to recognise it
LETTERS_A_SLIP = 4  # with more slips, `detail` would pass for `email`


class Problem(NamedTuple):
    file: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class ConfigError(IslmWatchError):
    """The config cannot be found, read or changed."""


class BadValueError(ConfigError):
    """A value that makes no sense; whoever read it adds the place."""


class MissingFileError(BadValueError):
    """A setting names a file that is not there, though it may be by the time it is used."""


class InvalidConfigError(ConfigError):
    """Every mistake that was found, in the order of the files."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem[:2])
        lines = [str(problem) for problem in self.problems]
        if len(lines) > 1:
            lines.insert(0, f"{len(lines)} mistakes in the config")
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,)


class NameInUseError(ConfigError):
    """Another watch has the name."""


class UnknownWatchError(ConfigError):
    def __init__(self, name: str, known: Iterable[str]) -> None:
        super().__init__(f"there is no watch named {quoted(name)}{suggestion(name, known)}")


def quoted(text: str) -> str:
    return repr(text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…")


def closest(word: str, known: Iterable[str]) -> str | None:
    """Only a near miss: a slip of the keys, another ending, or the word cut short."""
    return _closest(word, tuple(known))


@lru_cache(maxsize=256)  # a generated config repeats one mistake thousands of times
def _closest(word: str, known: tuple[str, ...]) -> str | None:
    from rapidfuzz.distance import OSA  # only mistakes need it

    word = word.casefold()[:SHOWN_CHARACTERS]
    near = []
    for name in known:
        short, long = sorted([word, name.casefold()], key=len)
        slips = OSA.distance(short, long)
        is_cut_short = len(short) >= max(3, 0.6 * len(long)) and long.startswith(short)
        if is_cut_short or slips <= max(len(long) // LETTERS_A_SLIP, len(long) >= 3):
            near.append((slips, name))
    return min(near, key=lambda pair: pair[0])[1] if near else None


def suggestion(word: str, known: Iterable[str], *, listed: int = 12) -> str:
    """The end of a message: the nearest of the known words, or all of them if they are few."""
    names = list(known)
    if match := closest(word, names):
        return f"; did you mean {match!r}?"
    return f"; choose from {', '.join(names)}" if 0 < len(names) <= listed else ""
