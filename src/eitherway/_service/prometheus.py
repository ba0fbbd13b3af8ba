"""`/metrics`. With several workers, each keeps its figures in a file, and a scrape sums them."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import prometheus_client as client
from prometheus_client import multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from eitherway._core.runtime import metrics
from eitherway._core.runtime.metrics import Metric, Reading

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


class Exporter(Collector):
    def __init__(self, decisions: Sequence[str]) -> None:
        self._decisions, self._dropped = decisions, 0.0
        self._registry, self._folder = client.CollectorRegistry(), os.environ.get(FOLDER_VARIABLE)
        own = None if self._folder else self._registry
        if self._folder:
            multiprocess.MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        self._registry.register(self)
        every = (*metrics.OF_EVENTS, *metrics.OF_PROCESS)
        self._families = {metric.name: _family(metric, own) for metric in every}
        self._series = lru_cache(10_000)(self._find_series)
        self.look_at_process()

    def record(self, reading: Reading) -> None:
        self._series(reading.metric.name, reading.metric.kind, reading.labels)(reading.value)

    def look_at_process(self) -> None:
        """Call it every second, since a scrape may come to another worker."""
        for reading in metrics.of_process(self._decisions):
            if reading.metric is metrics.DROPPED:
                new, self._dropped = reading.value - self._dropped, reading.value
                reading = reading._replace(value=new)
            self.record(reading)

    def scrape(self) -> bytes:
        """It waits for the store."""
        self._forget_dead_workers()
        return client.generate_latest(self._registry)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families: dict[Metric, GaugeMetricFamily] = {}
        for metric, value, labels in metrics.of_store(self._decisions):
            new = GaugeMetricFamily(_name(metric.name), metric.about, labels=_labels(metric))
            families.setdefault(metric, new).add_metric(labels, value)
        yield from families.values()

    def _find_series(self, name: str, kind: str, labels: tuple[str, ...]) -> Any:
        series = self._families[name].labels(*labels) if labels else self._families[name]
        return getattr(series, {"counter": "inc", "histogram": "observe", "gauge": "set"}[kind])

    def _forget_dead_workers(self) -> None:
        """Their counts stay, but not their open breakers."""
        for file in Path(self._folder).glob("gauge_live*.db") if self._folder else ():
            try:
                os.kill(pid := int(file.stem.rpartition("_")[2]), 0)
            except ProcessLookupError:
                with contextlib.suppress(FileNotFoundError):  # Another scrape came first.
                    multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]


def _family(metric: Metric, registry: client.CollectorRegistry | None) -> Any:
    name = _name(metric.name) + "_seconds" * (metric.unit == "s")
    common: dict[str, Any] = {"labelnames": _labels(metric), "registry": registry}
    if metric.kind == "histogram":
        return client.Histogram(name, metric.about, buckets=metrics.SECONDS, **common)
    if metric.kind == "gauge":
        return client.Gauge(name, metric.about, multiprocess_mode="livemax", **common)
    return client.Counter(name, metric.about, **common)


def _name(name: str) -> str:
    """As OpenTelemetry's exporters spell it, so that one set of alert rules serves both."""
    return name.replace(".", "_")


def _labels(metric: Metric) -> list[str]:
    return [*map(_name, metric.labels)]
