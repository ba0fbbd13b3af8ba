"""Hands a call's events to whatever is listening. It never fails a call.

OpenTelemetry listens once the app itself has imported the SDK. `eitherway serve` adds its own.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from eitherway._base.notices import report_error
from eitherway._core.runtime import metrics
from eitherway._core.runtime.metrics import Reading
from eitherway._models.exchange import Attempt
from eitherway._store.prices import Price

SDK = "opentelemetry.sdk"

sinks: list[metrics.Sink] = []
"""Each is given the readings of every request and audit."""


def tracer() -> Any:
    """The module `otel`, or None while telemetry is off."""
    return _load() if SDK in sys.modules else None


def report_attempts(
    decision: str, attempts: Sequence[Attempt], prices: Mapping[str, Price]
) -> None:
    if otel := tracer():
        otel.trace_attempts(decision, attempts)
    if sinks:
        _publish(metrics.of_attempts(decision, attempts, prices))


def report_audit(decision: str, reason: str, agrees: bool | None) -> None:
    result = "failed" if agrees is None else "agreed" if agrees else "differed"
    _publish([Reading(metrics.AUDITS, 1, (decision, reason, result))])


def _publish(readings: Iterable[Reading]) -> None:
    with metrics.contained():
        for reading in readings:
            for sink in sinks:
                sink(reading)


@cache
def _load() -> Any:
    try:
        otel = import_module("eitherway._core.runtime.otel")
    except Exception as error:
        report_error("Setting up telemetry", error)
        return None
    if otel.record not in sinks:  # Two threads may come here at once.
        sinks.append(otel.record)
    return otel
