"""What the daemon has done since it started."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

from islm_watch.runner.model import Report

_BOUNDS = (0.01, 0.05, 0.25, 1.0, 5.0, 30.0, 120.0, 600.0)  # seconds


class Histogram:
    def __init__(self) -> None:
        self.total = 0.0
        self._counts = [0] * (len(_BOUNDS) + 1)

    def add(self, seconds: float) -> None:
        self.total += seconds
        self._counts[bisect_left(_BOUNDS, seconds)] += 1

    def buckets(self) -> list[tuple[str, float]]:
        """How many took at most each bound."""
        return list(zip([*map(str, _BOUNDS), "+Inf"], accumulate(self._counts), strict=True))


@dataclass
class Tally:
    checks: Counter[str] = field(default_factory=Counter)  # by status
    changes: int = 0
    merged: int = 0  # due times that a later check stood in for
    repeated: int = 0  # checks made again because their result could not be stored
    waiting: int = 0
    running: int = 0
    lateness: Histogram = field(default_factory=Histogram)
    duration: Histogram = field(default_factory=Histogram)

    def count(self, report: Report, lateness: float, duration: float, merged: int) -> None:
        self.checks[report.status] += 1
        self.changes += len(report.changes)
        self.merged += merged
        self.lateness.add(lateness)
        self.duration.add(duration)
