"""Spans and metrics, where the app has set up OpenTelemetry. They hold no input and no answer."""

import contextlib
import time
from collections.abc import Awaitable, Iterable, Iterator
from importlib.metadata import version
from typing import Any

from opentelemetry import metrics, trace

from eitherway._base.notices import report_error
from eitherway._core.outcome import Outcome
from eitherway._models.exchange import Attempt

_SECONDS = (0.0001, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)

_tracer = trace.get_tracer("eitherway", version("eitherway"))
_meter = metrics.get_meter("eitherway", version("eitherway"))
_decisions = _meter.create_counter("eitherway.decisions", "{call}", "Calls of decisions")
_DURATION = ("eitherway.decision.duration", "s", "Time to answer")
try:
    _duration = _meter.create_histogram(*_DURATION, explicit_bucket_boundaries_advisory=_SECONDS)
except TypeError:  # Before OpenTelemetry 1.30.
    _duration = _meter.create_histogram(*_DURATION)
_requests = _meter.create_counter("eitherway.model.requests", "{request}", "Requests to models")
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
    now, epoch = time.monotonic(), time.time() - time.monotonic()
    for attempt in attempts:
        provider, _, name = attempt.model.partition(":")
        result = str(attempt.result)
        labels = {
            "eitherway.decision": decision,
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider,
            "gen_ai.request.model": name,
        }
        with _contained():
            span = _tracer.start_span(
                f"chat {name}",
                kind=trace.SpanKind.CLIENT,
                attributes={**labels, "gen_ai.output.type": "json"},
                start_time=int((epoch + attempt.started) * 1e9),
            )
            _requests.add(1, {**labels, "eitherway.result": result})
            for kind, count in zip(("input", "output"), attempt.tokens or (), strict=False):
                span.set_attribute(f"gen_ai.usage.{kind}_tokens", count)
                _tokens.add(count, {**labels, "gen_ai.token.type": kind})
            if result not in ("answered", "cancelled"):
                _mark_failed(span, result)
            span.end(int((epoch + (attempt.ended or now)) * 1e9))


def _mark_failed(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)
