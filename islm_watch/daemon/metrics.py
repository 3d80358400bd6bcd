"""The daemon's figures in Prometheus' text format."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_args

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from islm_watch.check.model import Status
from islm_watch.daemon.tally import Histogram, Tally
from islm_watch.store.watches import WatchRow

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_STATUSES = get_args(Status)


def metrics_text(tally: Tally, healthy: bool, watches: list[WatchRow]) -> bytes:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_Figures([*_of_daemon(tally, healthy), *_of_watches(watches)]))
    ProcessCollector(registry=registry)
    return generate_latest(registry)


class _Figures(Collector):
    def __init__(self, figures: list[Metric]) -> None:
        self._figures = figures

    def collect(self) -> list[Metric]:
        return self._figures


def _of_daemon(tally: Tally, healthy: bool) -> Iterator[Metric]:
    yield Gauge("islm_watch_healthy", "1 while /healthz answers 200.", int(healthy))
    checks = Counter("islm_watch_checks", "Checks stored.", labels=["status"])
    for status in _STATUSES:
        checks.add_metric([status], tally.checks[status])
    yield checks
    yield Counter("islm_watch_changes", "Changes found.", tally.changes)
    yield Counter("islm_watch_checks_merged", "Due times met by a later check.", tally.merged)
    yield Counter("islm_watch_checks_repeated", "Checks that were not stored.", tally.repeated)
    yield Gauge("islm_watch_checks_waiting", "Checks that are due.", tally.waiting)
    yield Gauge("islm_watch_checks_running", "Checks under way.", tally.running)
    yield _histogram("islm_watch_check_lateness_seconds", "From due to start.", tally.lateness)
    yield _histogram("islm_watch_check_duration_seconds", "From start to end.", tally.duration)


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
