"""Spans and metrics, where the app has set up OpenTelemetry. They hold no input and no answer."""

import contextlib
import time
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from importlib.metadata import version
from typing import Any

from opentelemetry import metrics, trace

from eitherway._base.notices import report_error
from eitherway._core.outcome import Outcome
from eitherway._models.exchange import Attempt

_SECONDS = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

_tracer = trace.get_tracer("eitherway", version("eitherway"))
_meter = metrics.get_meter("eitherway", version("eitherway"))


def _histogram(name: str, unit: str, about: str, buckets: Sequence[float]) -> metrics.Histogram:
    try:
        return _meter.create_histogram(
            name, unit, about, explicit_bucket_boundaries_advisory=buckets
        )
    except TypeError:  # Before OpenTelemetry 1.30.
        return _meter.create_histogram(name, unit, about)


_decisions = _meter.create_counter("eitherway.decisions", "{call}", "Calls of decisions")
_duration = _histogram("eitherway.decision.duration", "s", "Time to answer", _SECONDS)
_requests = _meter.create_counter("eitherway.model.requests", "{request}", "Requests to models")
# By the GenAI semantic conventions, with their buckets.
_operation_duration = _histogram(
    "gen_ai.client.operation.duration", "s", "Time of a request", [0.01 * 2**n for n in range(14)]
)
_token_usage = _histogram(
    "gen_ai.client.token.usage", "{token}", "Tokens of a request", [4**n for n in range(14)]
)
_tokens = _meter.create_counter("eitherway.model.tokens", "{token}", "Tokens that models reported")


async def traced(decision: str, call: Awaitable[Outcome[Any]]) -> Outcome[Any]:
    """The span is current throughout, so that those of the rule and the hooks nest in it."""
    labels: dict[str, Any] = {"eitherway.decision": decision}
    span: trace.Span = trace.INVALID_SPAN
    with _contained():
        span = _tracer.start_span(f"decide {decision}", attributes=labels)
    try:
        # An exception's message may quote the input, so only its type is kept.
        with trace.use_span(span, record_exception=False, set_status_on_exception=False):
            outcome = await call
    except Exception as error:
        with _contained():
            _mark_failed(span, type(error).__qualname__)
        raise
    else:
        with _contained():
            _report_outcome(span, labels, outcome)
        return outcome
    finally:
        with _contained():
            span.end()


def _report_outcome(span: trace.Span, labels: dict[str, Any], outcome: Outcome[Any]) -> None:
    labels = labels | {"eitherway.source": outcome.source, "eitherway.reason": outcome.reason}
    span.set_attributes(labels)
    span.set_attribute("eitherway.id", outcome.id)
    span.set_attribute("eitherway.rule", str(outcome.rule))
    span.set_attribute("eitherway.fell_back", outcome.fell_back)
    _decisions.add(1, labels)
    _duration.record(outcome.elapsed, labels)


@contextlib.contextmanager
def _contained() -> Iterator[None]:
    """A faulty sampler, processor or exporter must change no answer."""
    try:
        yield
    except Exception as error:
        report_error("Telemetry", error)


def report_attempts(decision: str, attempts: Iterable[Attempt]) -> None:
    """Make a span for each request, afterwards: only then is it known if its answer was taken."""
    for attempt in attempts:
        with _contained():
            _report_attempt(decision, attempt)


def _report_attempt(decision: str, attempt: Attempt) -> None:
    provider, _, name = (
        attempt.model.partition(":") if ":" in attempt.model else ("", "", attempt.model)
    )
    labels = {
        "eitherway.decision": decision,
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": name,
    }
    detailed: dict[str, Any] = labels.copy()
    if attempt.server:
        detailed["server.address"], detailed["server.port"] = attempt.server
    if attempt.response_model:
        detailed["gen_ai.response.model"] = attempt.response_model
    result, ended = str(attempt.result), attempt.ended or time.monotonic()
    error = {} if result in ("answered", "cancelled") else {"error.type": result}
    _requests.add(1, {**labels, "eitherway.result": result})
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
        _tokens.add(count, {**labels, "gen_ai.token.type": kind})
        if count:  # A request that failed is billed no tokens, and is no sample of their use.
            _token_usage.record(count, {**detailed, "gen_ai.token.type": kind})
    if error:
        _mark_failed(span, result)
    span.end(int((epoch + ended) * 1e9))


def _mark_failed(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)
