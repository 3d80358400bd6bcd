"""What the daemon has done since it started, and those figures in Prometheus' text format."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Total
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from islm_watch.check.model import Status
from islm_watch.service.model import Report
from islm_watch.store.watches import WatchRow

_BOUNDS = (0.01, 0.05, 0.25, 1.0, 5.0, 30.0, 120.0, 600.0)  # seconds
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_STATUSES = get_args(Status)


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
class Counters:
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


def metrics_text(counters: Counters, healthy: bool, watches: list[WatchRow]) -> bytes:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_Figures([*_of_daemon(counters, healthy), *_of_watches(watches)]))
    ProcessCollector(registry=registry)
    return generate_latest(registry)


class _Figures(Collector):
    def __init__(self, figures: list[Metric]) -> None:
        self._figures = figures

    def collect(self) -> list[Metric]:
        return self._figures


def _of_daemon(counters: Counters, healthy: bool) -> Iterator[Metric]:
    yield Gauge("islm_watch_healthy", "1 while /healthz answers 200.", int(healthy))
    checks = Total("islm_watch_checks", "Checks stored.", labels=["status"])
    for status in _STATUSES:
        checks.add_metric([status], counters.checks[status])
    yield checks
    yield Total("islm_watch_changes", "Changes found.", counters.changes)
    yield Total("islm_watch_checks_merged", "Due times met by a later check.", counters.merged)
    yield Total("islm_watch_checks_repeated", "Checks that were not stored.", counters.repeated)
    yield Gauge("islm_watch_checks_waiting", "Checks that are due.", counters.waiting)
    yield Gauge("islm_watch_checks_running", "Checks under way.", counters.running)
    yield _histogram("islm_watch_check_lateness_seconds", "From due to start.", counters.lateness)
    yield _histogram("islm_watch_check_duration_seconds", "From start to end.", counters.duration)


def _histogram(name: str, meaning: str, histogram: Histogram) -> Metric:
    return HistogramMetricFamily(name, meaning, histogram.buckets(), histogram.total)


def _of_watches(watches: list[WatchRow]) -> list[Metric]:
    status = Gauge("islm_watch_status", "1 for the present status.", labels=["watch", "status"])
    records = Gauge("islm_watch_records", "Records in the list.", labels=["watch"])
    verified = Gauge(
        "islm_watch_verified_timestamp_seconds", "The last check with records.", labels=["watch"]
    )
    for watch in watches:
        if watch.configured and watch.enabled:
            status.add_metric([watch.name, "paused" if watch.paused else watch.status], 1)
            records.add_metric([watch.name], watch.record_count)
            if watch.trusted_at:
                moment = datetime.fromisoformat(watch.trusted_at)
                verified.add_metric([watch.name], moment.timestamp())
    return [status, records, verified]
