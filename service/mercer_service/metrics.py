"""Prometheus metrics, summed over all the processes of a server."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

_registry = CollectorRegistry()
_requests = Counter(
    "mercer_requests", "Requests answered.", ["method", "route", "status"], registry=_registry
)
_durations = Histogram(
    "mercer_request_duration_seconds",
    "The time from the arrival of a request to the end of its answer.",
    ["method", "route"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30, 300),
    registry=_registry,
)
_predictions = Counter("mercer_predictions", "Rows predicted.", registry=_registry)


def count_requests(method: str, route: str, status: int, seconds: Sequence[float]) -> None:
    """Count a request for each of `seconds`."""
    requests, durations = _series(method, route, status)
    requests.inc(len(seconds))
    for duration in seconds:
        durations.observe(duration)


def count_predictions(rows: int) -> None:
    _predictions.inc(rows)


def exposition(job_counts: Mapping[str, int]) -> bytes:
    """All metrics, in Prometheus's text format."""
    shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    counted = MultiProcessCollector(None) if shared else _registry  # type: ignore[no-untyped-call]
    return generate_latest(counted) + generate_latest(_JobCounts(job_counts))


@dataclass(frozen=True)
class _JobCounts:
    """Read from the catalogue at each scrape, so never summed over processes."""

    counts: Mapping[str, int]

    def collect(self) -> list[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("mercer_jobs", "Jobs on record, by state.", labels=["state"])
        for state, count in self.counts.items():
            jobs.add_metric([state], count)
        return [jobs]


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(method, route, status), _durations.labels(method, route)
