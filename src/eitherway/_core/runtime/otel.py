"""Spans and metrics, where the app has set up OpenTelemetry. They hold no input and no answer."""

import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Any

from opentelemetry import trace
from opentelemetry.metrics import Histogram, Observation, get_meter

from eitherway._core.define.definition import defined_names
from eitherway._core.outcome import Outcome
from eitherway._core.runtime import metrics
from eitherway._core.runtime.metrics import Metric, Reading, contained
from eitherway._models.exchange import Attempt
from eitherway._models.model import provider_and_name

_tracer = trace.get_tracer("eitherway", version("eitherway"))
_meter = get_meter("eitherway", version("eitherway"))


def _histogram(name: str, unit: str, about: str, buckets: Sequence[float]) -> Histogram:
    try:
        return _meter.create_histogram(
            name, unit, about, explicit_bucket_boundaries_advisory=buckets
        )
    except TypeError:  # Before OpenTelemetry 1.30.
        return _meter.create_histogram(name, unit, about)


def _observe(metric: Metric, _options: object) -> Iterator[Observation]:
    """The SDK calls this on its own thread, before each export."""
    is_shared = metric in metrics.OF_STORE
    found = _of_store(int(time.monotonic())) if is_shared else metrics.of_process(defined_names())
    for reading in found:
        if reading.metric is metric:
            yield Observation(float(reading.value), _attributes(reading))


@lru_cache(1)
def _of_store(_second: int) -> list[Reading]:
    """One look at the store serves all the gauges of an export."""
    return metrics.of_store(defined_names())


def _instruments() -> dict[str, Callable[[float, dict[str, str]], None]]:
    for one in (*metrics.OF_PROCESS, *metrics.OF_STORE):
        is_gauge = one.kind == "gauge"
        create: Any = (
            _meter.create_observable_gauge if is_gauge else _meter.create_observable_counter
        )
        create(one.name, [partial(_observe, one)], one.unit, one.about)
    return {
        name: _meter.create_counter(name, unit, about).add
        if kind == "counter"
        else _histogram(name, unit, about, metrics.SECONDS).record
        for name, kind, unit, about, _ in metrics.OF_EVENTS
    }


_recorders = _instruments()
# By the GenAI semantic conventions, with their buckets.
_operation_duration = _histogram(
    "gen_ai.client.operation.duration", "s", "Time of a request", [0.01 * 2**n for n in range(14)]
)
_token_usage = _histogram(
    "gen_ai.client.token.usage", "{token}", "Tokens of a request", [4**n for n in range(14)]
)


def record(reading: Reading) -> None:
    _recorders[reading.metric.name](reading.value, _attributes(reading))


def _attributes(reading: Reading) -> dict[str, str]:
    return dict(zip(reading.metric.labels, reading.labels, strict=True))


async def traced(decision: str, call: Awaitable[Outcome[Any]]) -> Outcome[Any]:
    """The span is current throughout, so that those of the rule and the hooks nest in it."""
    labels: dict[str, Any] = {"eitherway.decision": decision}
    span: trace.Span = trace.INVALID_SPAN
    with contained():
        span = _tracer.start_span(f"decide {decision}", attributes=labels)
    try:
        # An exception's message may quote the input, so only its type is kept.
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            outcome = await call
    except Exception as error:
        with contained():
            _mark_failed(span, type(error).__qualname__)
        raise
    else:
        with contained():
            _report_outcome(span, labels, outcome)
        return outcome
    finally:
        with contained():
            span.end()


def _report_outcome(span: trace.Span, labels: dict[str, Any], outcome: Outcome[Any]) -> None:
    labels = labels | {"eitherway.source": outcome.source, "eitherway.reason": outcome.reason}
    span.set_attributes(labels)
    span.set_attribute("eitherway.id", outcome.id)
    span.set_attribute("eitherway.rule", str(outcome.rule))
    span.set_attribute("eitherway.fell_back", outcome.fell_back)
    for reading in metrics.of_outcome(labels["eitherway.decision"], outcome):
        record(reading)


def trace_attempts(decision: str, attempts: Iterable[Attempt]) -> None:
    """Make a span for each request, afterwards: only then is it known if its answer was taken."""
    for attempt in attempts:
        with contained():
            _report_attempt(decision, attempt)


def _report_attempt(decision: str, attempt: Attempt) -> None:
    provider, name = provider_and_name(attempt.model)
    detailed: dict[str, Any] = {
        "eitherway.decision": decision,
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": name,
    }
    if attempt.server:
        detailed["server.address"], detailed["server.port"] = attempt.server
    if attempt.response_model:
        detailed["gen_ai.response.model"] = attempt.response_model
    result, ended = str(attempt.result), attempt.ended or time.monotonic()
    error = {} if result in ("answered", "cancelled") else {"error.type": result}
    _operation_duration.record(ended - attempt.started, detailed | error)

    epoch = time.time() - time.monotonic()
    span = _tracer.start_span(
        f"chat {name}",
        kind=trace.SpanKind.CLIENT,
        attributes={**detailed, "gen_ai.output.type": "json"},
        start_time=int((epoch + attempt.started) * 1e9),
    )
    for kind, count in zip(("input", "output"), attempt.tokens or (), strict=False):
        span.set_attribute(f"gen_ai.usage.{kind}_tokens", count)
        if count:  # A request that failed is billed no tokens, and is no sample of their use.
            _token_usage.record(count, {**detailed, "gen_ai.token.type": kind})
    if attempt.tokens:
        span.set_attribute("gen_ai.usage.cache_read.input_tokens", attempt.tokens.cache_read)
        span.set_attribute("gen_ai.usage.cache_creation.input_tokens", attempt.tokens.cache_write)
    if error:
        _mark_failed(span, result)
    span.end(int((epoch + ended) * 1e9))


def _mark_failed(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)
