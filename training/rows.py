"""Feature rows: numbers only, with a site's number in place of anything that it showed."""

import csv
import lzma
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from urllib.parse import urlsplit
from zlib import crc32

from islm_watch.scoring.model import Features

FOLDER = Path(__file__).parent / "rows"
FOLDS = 5
_LEADING = ("site", "choice", "weight", "generated", "right")
_SUFFIXES = frozenset({"co", "com", "org", "gov", "net", "ac", "edu", "gob", "gouv", "or", "ne"})


@dataclass
class Choice:
    """One decision as it came up on one page. If no option is right, "none" is."""

    site: int
    options: list[Features]
    right: list[bool]
    weight: float = 1.0
    generated: bool = False  # it teaches its generator, so it is fitted on and never judged

    @property
    def fold(self) -> int:
        return self.site % FOLDS


def site_number(url: str) -> int:
    """The same for a site's subdomains and its shops in other countries, which share a design."""
    labels = (urlsplit(url).hostname or url).split(".")[:-1] or [url]
    name = labels[-2] if len(labels) > 1 and labels[-1] in _SUFFIXES else labels[-1]
    return crc32(name.encode()) % 100_000


def write(decision: str, choices: Iterable[Choice], folder: Path = FOLDER) -> None:
    offered = [choice for choice in choices if choice.options]
    names = sorted({name for choice in offered for option in choice.options for name in option})
    folder.mkdir(exist_ok=True)
    with lzma.open(_file(decision, folder), "wt", newline="", preset=4) as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow([*_LEADING, *names])
        for number, choice in enumerate(offered):
            leading = [choice.site, number, f"{choice.weight:.3g}", int(choice.generated)]
            for option, right in zip(choice.options, choice.right, strict=True):
                values = (f"{round(option.get(name, 0), 2) or 0:g}" for name in names)
                table.writerow([*leading, int(right), *values])


def read(decision: str, folder: Path = FOLDER) -> list[Choice]:
    with lzma.open(_file(decision, folder), "rt", newline="") as file:
        header, *lines = csv.reader(file)
    names, start = header[len(_LEADING) :], len(_LEADING)
    choices = []
    for _, group in groupby(lines, key=lambda line: line[1]):
        rows = list(group)
        site, _, weight, generated, _ = rows[0][:start]
        options = [
            {name: float(v) for name, v in zip(names, row[start:], strict=True) if v != "0"}
            for row in rows
        ]
        right = [row[start - 1] == "1" for row in rows]
        choices.append(Choice(int(site), options, right, float(weight), generated == "1"))
    return choices


def _file(decision: str, folder: Path) -> Path:
    return folder / f"{decision.replace(' ', '_')}.csv.xz"
