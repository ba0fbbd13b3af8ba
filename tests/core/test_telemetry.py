"""With the real SDK, in a process of its own, since its providers can be set only once."""

import json

import pytest
from opentelemetry.semconv._incubating.metrics import gen_ai_metrics

from tests.support.processes import run_quietly
from tests.support.server import answer, error

SCRIPT = """
import json
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

@ew.decision(prompt="Count.")
def fails(text: str) -> int: return int(text)

route("refund before the providers are set")
exporter, reader, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
metrics.set_meter_provider(MeterProvider([reader]))

with trace.get_tracer("app").start_as_current_span("request"):
    try:
        %s
    except ValueError:
        pass
ew.flush()
print(json.dumps({
    "spans": [json.loads(span.to_json()) for span in exporter.get_finished_spans()],
    "metrics": json.loads(data.to_json()) if (data := reader.get_metrics_data()) else None,
}))
"""


def observed(tmp_path, call):
    printed = run_quietly(tmp_path, SCRIPT % call)
    assert "private" not in printed
    found = json.loads(printed)
    named = {}
    for span in found["spans"]:
        named.setdefault(span["name"], []).append(span)
    return named, found["metrics"]


@pytest.mark.parametrize(
    ("call", "source", "reason"),
    [
        ("route('private')", "llm", "unsure"),
        ("asyncio.run(route.acall('private'))", "llm", "unsure"),
        ("route.using(mode='shadow')('private')", "rule", "mode"),
    ],
)
def test_a_span_a_decision_and_a_child_a_request(server, tmp_path, call, source, reason):
    server.replies(error(503, "private"), answer(["private"]), answer("private"))
    spans, metrics = observed(tmp_path, call)
    (request,), (decision,), chats = spans["request"], spans["decide route"], spans["chat test"]
    assert decision["parent_id"] == request["context"]["span_id"]
    assert (
        decision["attributes"].items()
        >= {"eitherway.source": source, "eitherway.reason": reason}.items()
    )
    assert [chat["parent_id"] for chat in chats] == [decision["context"]["span_id"]] * 3
    assert [chat["attributes"].get("error.type") for chat in chats] == [
        "unavailable",
        "invalid",
        None,
    ]
    assert decision["start_time"] < chats[0]["end_time"] <= chats[1]["start_time"]
    assert chats[2]["attributes"] == {
        "eitherway.decision": "route",
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "test",
        "gen_ai.response.model": "test",
        "server.address": "127.0.0.1",
        "server.port": int(server.url.rpartition(":")[2]),
        "gen_ai.output.type": "json",
        "gen_ai.usage.input_tokens": 11,
        "gen_ai.usage.output_tokens": 7,
        "gen_ai.usage.cache_read.input_tokens": 0,
        "gen_ai.usage.cache_creation.input_tokens": 0,
    }
    (scope,) = metrics["resource_metrics"][0]["scope_metrics"]
    totals = {
        metric["name"]: sum(p.get("value", p.get("count")) for p in metric["data"]["data_points"])
        for metric in scope["metrics"]
    }
    assert totals == {
        "eitherway.decisions": 1,
        "eitherway.decision.duration": 1,
        "eitherway.model.requests": 3,
        "eitherway.model.tokens": 36,
        "eitherway.model.cached_tokens": 0,
        "eitherway.model.cost": 0,
        "eitherway.records.dropped": 0,
        "eitherway.breaker.open": 0,
        "eitherway.store.up": 1,
        gen_ai_metrics.GEN_AI_CLIENT_OPERATION_DURATION: 3,
        gen_ai_metrics.GEN_AI_CLIENT_TOKEN_USAGE: 4,
    }


def test_a_rule_s_exception_marks_the_span_without_its_message(tmp_path):
    spans, _ = observed(tmp_path, "fails('private')")
    (span,) = spans["decide fails"]
    assert (span["status"]["status_code"], span["attributes"]["error.type"]) == (
        "ERROR",
        "ValueError",
    )
